package bc_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/samples"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/internal/codectest"
)

func decode(t testing.TB, data []byte, options ...bc.Option) *module.Module {
	t.Helper()
	m, err := bc.Decode(data, options...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func encode(t testing.TB, m *module.Module, options ...bc.Option) []byte {
	t.Helper()
	data, err := bc.Encode(m, options...)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func requireSameText(t testing.TB, description, expected, actual string) {
	t.Helper()
	if expected == actual {
		return
	}
	expectedLines, actualLines := strings.Split(expected+"\n(end)", "\n"), strings.Split(actual+"\n(end)", "\n")
	for i := range min(len(expectedLines), len(actualLines)) {
		if expectedLines[i] != actualLines[i] {
			t.Fatalf("%s, line %d:\nwant %.300s\n got %.300s", description, i+1, expectedLines[i], actualLines[i])
		}
	}
}

func TestUneditedModulesKeepTheirRecords(t *testing.T) {
	samples.Run(t, samples.All(), func(t *testing.T, s samples.Sample) {
		out := encode(t, decode(t, s.Data, bc.WithWorkers(3)), bc.WithWorkers(3), bc.WithLeftOut(func(description string) {
			t.Errorf("the %s was left out", description)
		}))
		codectest.RequireSameRecords(t, s.Data, out)
		if s.Version >= 14 && len(out)*100 > len(s.Data)*102 {
			t.Errorf("%d bytes became %d, more than 2%% larger", len(s.Data), len(out))
		}
		lazy := decode(t, s.Data, bc.WithLazyBodies(), bc.WithWorkers(1))
		for f := range lazy.Functions() {
			f.Entry()
		}
		if !bytes.Equal(out, encode(t, lazy, bc.WithWorkers(1))) {
			t.Error("the output depends on the workers")
		}
	})
}

func TestEditedModulesRoundTrip(t *testing.T) {
	samples.Run(t, samples.All(), func(t *testing.T, s samples.Sample) {
		m := decode(t, s.Data, bc.WithWorkers(3))
		out := encode(t, m.Clone(), bc.WithWorkers(3))
		requireSameText(t, "our text", printWithoutSummary(t, m), printWithoutSummary(t, decode(t, out)))
		if !bytes.Equal(out, encode(t, decode(t, s.Data, bc.WithWorkers(1)).Clone(), bc.WithWorkers(1))) {
			t.Error("the output depends on the workers")
		}
	})
}

// printWithoutSummary returns the assembly of m up to its summary, whose hash changes with the encoding.
func printWithoutSummary(t *testing.T, m *module.Module) string {
	text, _, _ := strings.Cut(testmodule.Print(t, m), "\n^0 = ")
	return text
}

// stripSummaryAndPreds returns LLVM's text without what it prints from the summary, and from the order of uses.
func stripSummaryAndPreds(text []byte) string {
	var kept strings.Builder
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "; preds = ")
		if !strings.HasPrefix(line, "^") {
			kept.WriteString(strings.TrimSpace(line) + "\n")
		}
	}
	return strings.TrimSpace(kept.String())
}

func TestLLVMReadsOurFiles(t *testing.T) {
	testenv.Tool(t, "llvm-dis-22")
	samples.Run(t, samples.All(), func(t *testing.T, s samples.Sample) {
		if s.DXIL {
			return
		}
		m := decode(t, s.Data)
		kept, renumbered := encode(t, m), encode(t, m.Clone())
		tools := []string{"llvm-dis-22"}
		if s.Version == 14 || s.Version == 16 || s.Version == 19 {
			tools = append(tools, fmt.Sprint("llvm-dis-", s.Version))
		}
		for _, tool := range tools {
			expected := testenv.Run(t, s.Data, tool)
			requireSameText(t, tool, string(expected), string(testenv.Run(t, kept, tool)))
			requireSameText(t, tool+", renumbered", stripSummaryAndPreds(expected), stripSummaryAndPreds(testenv.Run(t, renumbered, tool)))
		}
	})
}
