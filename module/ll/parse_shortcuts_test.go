package ll_test

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"weak"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
)

// This file tests that the parser's caches, guesses and fast paths change no result.

const sampleFunctions = `%pair = type { i32, ptr addrspace(1) }
@table = global [2 x %pair] [%pair { i32 12345678, ptr addrspace(1) @later }, %pair zeroinitializer], align 16
@later = addrspace(1) global [3 x i16] [i16 -1, i16 1234, i16 0], align 2
declare void @variadic(ptr noundef, ...)
define <4 x float> @f(ptr %0, i64 %named, <4 x float> %1000000) {
  %1000002 = getelementptr inbounds %pair, ptr %0, i64 %named, i32 1
  %p = load ptr addrspace(1), ptr %1000002, align 8
  store i64 9999999, ptr addrspace(1) %p, align 16
  tail call void (ptr, ...) @variadic(ptr noundef align 4 %0, float 1.5, double 1.5, float 1.5) nounwind
  br i1 true, label %align, label %align
align:
  %v = fadd nnan <4 x float> %1000000, splat (float 1.5)
  ret <4 x float> %v
}`

func TestParseIsIndependentOfSpacing(t *testing.T) {
	expected := testmodule.PrintWithDialect(t, parseText(t, sampleFunctions))
	for _, space := range []string{"\t", "  ", "\n", "/**/", " ; ]>)\n", strings.Repeat(" ", 9)} {
		text := strings.NewReplacer(" ", space, ",", space+",", "(", space+"("+space).Replace(sampleFunctions)
		if diff := cmp.Diff(expected, testmodule.PrintWithDialect(t, parseText(t, text))); diff != "" {
			t.Errorf("with %q as space (-expected +got):\n%s", space, diff)
		}
	}
}

// The fast paths read several bytes at once, so each must stop at the end of the text.
func TestParseReadsNothingAfterText(t *testing.T) {
	for length := range len(sampleFunctions) {
		text := []byte(sampleFunctions)
		_, err := ll.Parse(text[:length])
		copy(text[length:], strings.Repeat("9", len(text)))
		if _, other := ll.Parse(text[:length]); fmt.Sprint(err) != fmt.Sprint(other) {
			t.Errorf("%q: got %v, and with other bytes after it %v", text[:length], err, other)
		}
	}
}

func TestParseFindsEndOfInitializer(t *testing.T) {
	for text, expected := range map[string]string{
		"@a = global [1 x ptr] [ptr @a], section \"]\"":                       `[ptr @a], section "]"`,
		"@a = global [1 x ptr] [ptr @a], align 4 ; [x], align 8":              "[ptr @a], align 4\n",
		"@a = global [1 x ptr] [ptr @a] ; [x], align 8":                       "[ptr @a]\n",
		"@a = global {ptr} {ptr @a}, !x !{}":                                  "{ ptr @a }, !x !0",
		"@a = global [1 x ptr] [ptr @b] @b = global [1 x ptr] [ptr @a]":       "@b = global [1 x ptr] [ptr @a]",
		"@a = global [2 x [1 x ptr]] [[1 x ptr] [ptr @a]\n, [1 x ptr] undef]": "[[1 x ptr] [ptr @a], [1 x ptr] undef]",
	} {
		if got := testmodule.PrintWithDialect(t, parseText(t, text)); !strings.Contains(got, expected) {
			t.Errorf("%q: expected %q in:\n%s", text, expected, got)
		}
	}
}

// A feature that raises the release comes after something whose encoding depends on the release.
func TestParseInferredReleaseEqualsRequestedRelease(t *testing.T) {
	const later = "\ndefine void @later( ptr %p) {\n  icmp samesign eq i8 1, 2\n  ret void\n}\ndeclare void @llvm.lifetime.end.p0(ptr)"
	for _, text := range []string{
		"declare void @f() memory(read, argmem: write)",
		"declare void @f(ptr nocapture) readonly",
		"@g = global i8 0, !custom !{}, !annotation !{}",
		"@g = global ptr getelementptr inbounds (i8, ptr @g, i8 1)",
		"@g = global i8 0, !type !DIBasicType(size: 8)",
		"define void @f() {\n  call void @f() memory(read)\n  getelementptr inbounds i8, ptr @f, i8 1\n  ret void\n}",
	} {
		for _, suffix := range []string{later, later[:strings.LastIndexByte(later, '\n')]} {
			inferred := parseText(t, text+suffix)
			requested := parseText(t, text+suffix, ll.WithRelease(inferred.Dialect().Version))
			if !bytes.Equal(testmodule.Encode(t, inferred), testmodule.Encode(t, requested)) {
				t.Errorf("%q: the bitcode differs from that for %v", text+suffix, inferred.Dialect().Version)
			}
		}
	}
}

func TestParseIgnoresPtrInCommentsAndStrings(t *testing.T) {
	for _, text := range []string{"; a ptr b\n@p = global i8* null", `@s = global [5 x i8] c" ptr "`} {
		if d := parseText(t, text).Dialect(); d.Version.Major != 14 || !d.TypedPointers {
			t.Errorf("%q: got %+v, expected LLVM 14", text, d)
		}
	}
}

func TestConcurrentParsesShareNoState(t *testing.T) {
	var group sync.WaitGroup
	for i := range 4 {
		text := strings.ReplaceAll(sampleFunctions, "align 4", fmt.Sprint("align ", 8<<i))
		expected := testmodule.PrintWithDialect(t, parseText(t, text))
		group.Go(func() {
			for range 50 {
				_, _ = ll.Parse([]byte(text[:len(text)-9])) // leaves a parser in the middle of a body
				var got strings.Builder
				if m, err := ll.Parse([]byte(text)); err != nil || ll.Print(&got, m) != nil || got.String() != expected {
					t.Errorf("got error %v and text:\n%s", err, &got)
					return
				}
			}
		})
	}
	group.Wait()
}

// Parallel workers create types in an order that depends on timing.
func TestBitcodeIsIndependentOfTypeCreationOrder(t *testing.T) {
	const variables = "\n@a = global i8 1\n@b = global i16 2"
	first, second := parseText(t, "%unused = type {i8, i16}"+variables), parseText(t, "%unused = type {i16, i8}"+variables)
	if !bytes.Equal(testmodule.Encode(t, first), testmodule.Encode(t, second)) {
		t.Error("the bitcode differs")
	}
}

// A pool keeps its contents through one collection, so anything that they refer to would survive it.
func TestPoolsKeepNoModuleOrText(t *testing.T) {
	weakModule, weakText := func() (weak.Pointer[module.Module], weak.Pointer[byte]) {
		text := []byte(sampleFunctions + "\ndeclare void @g(ptr byval(%pair)) #0\nattributes #0 = {\"a\"}\n!n = !{!0}\n!0 = !{!\"b\", !DIExpression()}")
		m, err := ll.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		testmodule.PrintWithDialect(t, m)
		return weak.Make(m), weak.Make(&text[0])
	}()
	runtime.GC()
	if weakModule.Value() != nil || weakText.Value() != nil {
		t.Errorf("the module is alive: %v; the text is alive: %v", weakModule.Value() != nil, weakText.Value() != nil)
	}
}
