package bc_test

import (
	"strings"
	"testing"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	ct "github.com/bitcode/bitcode/module/internal/codectest"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// The encoder writes a BLOCKINFO of its own, so the bytes of a block that depends on the file's cannot be copied.
func TestUnmodelledBlockThatUsesBlockInfo(t *testing.T) {
	inherited := abbrev.New(abbrev.Literal(1), abbrev.Fixed(13), abbrev.Array(), abbrev.Char6())
	for name, writeBlock := range map[string]func(*records.Writer){
		"directly": func(w *records.Writer) {
			w.Enter(llvm.BlockUseList, 3)
			w.RecordString(records.FirstAbbrev, 1, []uint64{4000}, "text")
			w.End()
		},
		"in a nested block": func(w *records.Writer) {
			w.Enter(llvm.BlockFullLTOSummary, 3)
			w.Record(w.Define(abbrev.New(abbrev.Literal(llvm.SummaryVersion), abbrev.Fixed(7))), llvm.SummaryVersion, []uint64{9})
			w.Enter(llvm.BlockUseList, 3)
			w.RecordString(records.FirstAbbrev, 1, []uint64{4000}, "text")
			w.End()
			w.Record(records.FirstAbbrev, llvm.SummaryVersion, []uint64{10})
			w.End()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, w := records.NewReader(readSample(t)), records.NewWriter(records.LLVMHeader())
			for e := r.Entry(); r.Next(); {
				if e.Kind == records.End && e.Block == llvm.BlockInfo {
					w.DefineFor(llvm.BlockUseList, inherited)
				} else if e.Kind == records.End && e.Block == llvm.BlockModule {
					writeBlock(w)
				}
				w.WriteEntry(e)
			}
			data, err := w.Bytes()
			if err != nil {
				t.Fatal(err)
			}
			ct.RequireSameRecords(t, data, encode(t, decode(t, data)))
		})
	}
}

func TestModulesDoNotShareAddedNames(t *testing.T) {
	kinds := []string{"first.kind", "second.kind"}
	var modules []*module.Module
	for _, kind := range kinds {
		m := decode(t, readSample(t))
		encode(t, m) // caches the bytes of the unedited table
		m.Function("f").SetAttachment(kind, m.NewTuple())
		modules = append(modules, m)
	}
	for i, m := range modules {
		text := testmodule.Print(t, decode(t, encode(t, m)))
		if !strings.Contains(text, "!"+kinds[i]) || strings.Contains(text, kinds[1-i]) {
			t.Errorf("expected only the attachment %s in\n%s", kinds[i], text)
		}
	}
}

// A table that has more effects than its names must have them each time that it is read.
func TestUnusualNameTablesAreNotCached(t *testing.T) {
	for name, corruption := range map[string]ct.Corruption{
		"character above 255":     {Block: llvm.BlockMetadataKind, Code: llvm.MetadataKind, Edit: ct.SetOperand(1, 0x100+'d')},
		"sign-extended character": {Block: llvm.BlockOperandBundleTags, Code: 1, Edit: ct.SetOperand(0, 1<<32-23)},
		"ID that is no index":     {Block: llvm.BlockMetadataKind, Code: llvm.MetadataKind, Edit: ct.InsertRecord(llvm.MetadataKind, 900, 'k')},
		"unknown record":          {Block: llvm.BlockMetadataKind, Code: llvm.MetadataKind, Edit: ct.InsertRecord(99, 1)},
		"second block":            {Block: llvm.BlockModule, Code: llvm.ModuleTriple, Edit: ct.InsertBlock(llvm.BlockMetadataKind, llvm.MetadataKind, 900, 'k')},
	} {
		t.Run(name, func(t *testing.T) {
			data := corruption.Apply(t, readSample(t))
			for range 3 {
				ct.RequireSameRecords(t, data, encode(t, decode(t, data)))
			}
		})
	}
}
