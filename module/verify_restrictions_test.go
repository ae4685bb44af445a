package module_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	. "github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
)

// restrictedTexts has assembly that every release from parsedSince on parses, and only those from allowedSince on allow.
var restrictedTexts = []struct {
	parsedSince, allowedSince uint8
	expected, text            string
}{
	{5, 8, "from a vector to a pointer", "define ptr @f(<1 x ptr> %v) {\n%p = bitcast <1 x ptr> %v to ptr\nret ptr %p\n}"},
	{5, 10, "private key", "$g = comdat any\n@g = private global i32 0, comdat"},
	{5, 10, "!dereferenceable on", "define ptr @f(i64 %n) {\n%p = inttoptr i64 %n to ptr, !dereferenceable !{i64 8}\nret ptr %p\n}"},
	{5, 12, "without a file name", `!named = !{!0}` + "\n" + `!0 = !DICompositeType(tag: DW_TAG_class_type, name: "C")`},
	{5, 12, "specification G", `target datalayout = "e-G1"`},
	{5, 12, "DW_OP_over", "!named = !{!0}\n!0 = !DIExpression(DW_OP_dup, DW_OP_over)"},
	{5, 12, "extern_weak", "@g = extern_weak dllimport global i32"},
	{5, 12, "without entries", "define void @f() {\nret void\ndead:\n%x = phi i32\nret void\n}"},
	{5, 13, "non-integral", `target datalayout = "ni:1"` + "\ndefine i64 @f(i8 addrspace(1)* %p) {\n%n = ptrtoint i8 addrspace(1)* %p to i64\nret i64 %n\n}"},
	{5, 15, "alloca outside", "define void @f() {\n%a = alloca i32, addrspace(5)\nret void\n}"},
	{14, 17, "scalable vectors in memory", "define void @f() {\n%a = alloca { <vscale x 1 x i32>, <vscale x 1 x i32> }\nret void\n}"},
	{14, 19, "without count", "!named = !{!0}\n!0 = !DISubrange(lowerBound: 1)"},
	{14, 22, "DW_OP_neg", "!named = !{!0}\n!0 = !DIExpression(DW_OP_neg)"},
	{15, 22, "atomic loads and stores", "define void @f(ptr %p) {\n%v = load atomic <2 x i32>, ptr %p seq_cst, align 8\nret void\n}"},
}

func adaptPointers(text string, major uint8) []byte {
	if LLVM(major).TypedPointers {
		text = regexp.MustCompile(`\bptr\b`).ReplaceAllString(text, "i8*")
	} else {
		text = strings.ReplaceAll(text, "i8 addrspace(1)*", "ptr addrspace(1)")
	}
	return []byte(text)
}

func TestRestrictionsMatchEachRelease(t *testing.T) {
	testenv.EachRelease(t, func(t *testing.T, major uint8) {
		for _, c := range restrictedTexts {
			if major < c.parsedSince {
				continue
			}
			m := testmodule.Must(ll.Parse(adaptPointers(c.text, major), ll.WithVersion(major)))(t)
			isAllowed, err := major >= c.allowedSince, m.Verify()
			if (err == nil) != isAllowed || err != nil && !strings.Contains(err.Error(), c.expected) {
				t.Errorf("%s: got the error %v", c.expected, err)
			}
			data, err := bc.Encode(m) // it fails if the release's record has no field for what is restricted
			messages := fmt.Sprint(err)
			if err == nil {
				messages = findLLVMErrors(t, major, data)
			}
			if (messages == "") != isAllowed {
				t.Errorf("%s: the encoder or LLVM reports %.200q", c.expected, messages)
			}
		}
	})
}

func TestRestrictionsRaiseTheReleaseOfAText(t *testing.T) {
	for _, c := range restrictedTexts {
		if strings.Contains(c.text, "ptr ") && c.allowedSince < 15 {
			continue
		}
		m := testmodule.Must(ll.Parse([]byte(c.text), ll.WithVerifier()))(t)
		if actual, expected := m.Dialect().Version.Major, max(c.allowedSince, 14); actual != expected {
			t.Errorf("%s: the text is parsed as LLVM %d, expected %d", c.expected, actual, expected)
		}
	}
}

func TestDataLayoutVerdictsMatchLLVM(t *testing.T) {
	for layout, isValid := range map[string]bool{
		"e-m:e-p:32:32:64-i64:32:64-a:0:64-n8:16-S128-Fi8": true, "a0:0:64-s0:64:64": true,
		"m:z": false, "i64:64:32": false, "i64:64:96": false, "p:32:32:16": false, "a64:64": false, "a:": false,
		"n0": false, "S24": false, "Fi24": false, "e--i8:8": false, "x": false,
	} {
		m := New(LLVM(22))
		m.DataLayout = layout
		own, llvm := m.Verify(), findLLVMErrors(t, 22, testmodule.Encode(t, m))
		if (own == nil) != isValid || (llvm == "") != isValid {
			t.Errorf("%q: the verifier reports %v, and LLVM %.200q", layout, own, llvm)
		}
	}
}
