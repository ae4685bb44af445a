package ll_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/fuzz/generate"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
)

func printWithComment(t *testing.T, m *module.Module) (comment, text string) {
	t.Helper()
	comment, text, _ = strings.Cut(testmodule.PrintWithDialect(t, m), "\n")
	return comment, text
}

// decodeAsProducer returns m as a file that names another producer.
func decodeAsProducer(t *testing.T, m *module.Module, producer string) *module.Module {
	t.Helper()
	m.Producer = producer
	return testmodule.Decode(t, testmodule.Encode(t, m))
}

func TestBackportedFeaturesSurviveAssembly(t *testing.T) {
	for _, major := range []uint8{8, 10, 12, 13, 14, 16, 18, 19, 20, 21, 22, 23} {
		extendedCount := 0
		for seed := range uint64(25) {
			vendor := decodeAsProducer(t, generate.Module(generate.Seed(seed), module.LLVM(major)), fmt.Sprintf("LLVM%d.0.0git", major-1))
			comment, expected := printWithComment(t, vendor)
			if strings.HasSuffix(comment, ", extended") {
				extendedCount++
			}
			parsed := parseText(t, comment+"\n"+expected, ll.WithVerifier())
			_, actual := printWithComment(t, testmodule.Decode(t, testmodule.Encode(t, parsed)))
			if difference := cmp.Diff(expected, actual); difference != "" {
				t.Fatalf("LLVM %d, seed %d: %s", major, seed, difference)
			}
		}
		if extendedCount == 0 {
			t.Errorf("no module of LLVM %d has a feature that LLVM %d lacks", major, major-1)
		}
	}
}

func TestExtendedComment(t *testing.T) {
	const backported = "define i64 @f(i32 %x) {\n  %y = zext nneg i32 %x to i64\n  ret i64 %y\n}\n"
	for _, c := range []struct{ text, producer, expected string }{
		{backported, "LLVM17.0.0git", "; Dialect: LLVM 17, extended"},
		{backported, "LLVM17.0.6", "; Dialect: LLVM 17"},
		{strings.Replace(backported, "nneg ", "", 1), "LLVM17.0.0git", "; Dialect: LLVM 17"},
	} {
		comment, text := printWithComment(t, decodeAsProducer(t, testmodule.Parse(t, 18, c.text), c.producer))
		if comment != c.expected {
			t.Errorf("%s: the comment is %q, expected %q", c.producer, comment, c.expected)
		}
		m, err := ll.Parse([]byte(comment+"\n"+text), ll.WithVerifier())
		if c.producer == "LLVM17.0.6" {
			if err == nil || !strings.Contains(err.Error(), `LLVM 18 added (name that release in the Dialect comment or`) {
				t.Errorf("the error is %v, expected one with the remedy", err)
			}
			continue
		}
		testmodule.RequireNoError(t, err)
		if again, _ := printWithComment(t, testmodule.Decode(t, testmodule.Encode(t, m))); again != comment {
			t.Errorf("%s: the comment becomes %q, expected %q", c.producer, again, comment)
		}
	}
}
