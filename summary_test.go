package bitcode_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/summary"
)

func TestAssembleDumpRecomputesSummary(t *testing.T) {
	text := testenv.ReadFile(t, "records/dump/testdata/thinlto.json")
	assemble := func(old, replacement string) (summaries []*summary.Index, leftOut string) {
		if !bytes.Contains(text, []byte(old)) {
			t.Fatalf("the dump does not contain %s", old)
		}
		edited := bytes.Replace(text, []byte(old), []byte(replacement), 1)
		data, err := bitcode.AssembleDump(edited, bitcode.WithLeftOut(func(what string) { leftOut += what }))
		if err != nil {
			t.Fatal(err)
		}
		summaries, _ = bc.DecodeSummaries(data)
		return summaries, leftOut
	}
	const sourceName = `"code":16,"ops":[116,`
	original, _ := assemble(sourceName, sourceName)
	edited, leftOut := assemble(sourceName, sourceName+"120,")
	if len(edited) != 1 || leftOut != "" {
		t.Fatalf("got %d summaries and left out %q, expected one summary and nothing left out", len(edited), leftOut)
	}
	before, after := original[0].Modules[0], edited[0].Modules[0]
	if after.Path != "tx"+before.Path[1:] || after.Hash == before.Hash || len(edited[0].Entries) != len(original[0].Entries) {
		t.Errorf("got %v with %d entries, from %v with %d", after, len(edited[0].Entries), before, len(original[0].Entries))
	}
	if _, leftOut := assemble(`"code":1,"ops":[2]`, `"code":1,"ops":[9]`); !strings.HasPrefix(leftOut, "LTO summary (") {
		t.Errorf("for a module that cannot be decoded, left out %q, expected the LTO summary and the cause", leftOut)
	}
}
