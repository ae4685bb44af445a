package llvm_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/teststream"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

func ExampleWriter() {
	w := llvm.NewWriter(records.LLVMHeader())
	w.Enter(llvm.BlockModule, 3)
	w.Record(records.Unabbreviated, llvm.ModuleVSTOffset, []uint64{0})
	w.Enter(llvm.BlockType, 3)
	w.End()
	fmt.Println("the symbol table is at word", w.Pos()/32)
	w.Enter(llvm.BlockValueSymtab, 3)
	w.End()
	w.End()
	data, _ := w.Bytes()
	for r := records.NewReader(data); r.Next(); {
		if e := r.Entry(); e.Kind == records.Record {
			fmt.Println("VSTOFFSET", e.Ops)
		}
	}
	// Output:
	// the symbol table is at word 8
	// VSTOFFSET [8]
}

// rewrite copies the entries that edit keeps.
func rewrite(data []byte, edit func(*records.Entry) bool) ([]byte, error) {
	r := records.NewReader(data)
	w := llvm.NewWriter(r.Header())
	w.Grow(len(data))
	for r.Next() {
		if e := r.Entry().Clone(); edit(&e) {
			w.WriteEntry(&e)
		}
	}
	return w.Bytes()
}

func corruptOffsets(e *records.Entry) bool {
	switch [2]uint32{e.Block, e.Code} {
	case [2]uint32{llvm.BlockModule, llvm.ModuleVSTOffset}, [2]uint32{llvm.BlockMetadata, llvm.MetadataIndexOffset}:
		clear(e.Ops)
	case [2]uint32{llvm.BlockValueSymtab, llvm.VSTFnEntry}:
		e.Ops[1] = 0
	case [2]uint32{llvm.BlockMetadata, llvm.MetadataIndex}:
		e.Ops = nil
	}
	return true
}

func unabbreviate(e *records.Entry) bool {
	e.Abbrev, e.Width = records.Unabbreviated, e.Width+1
	return e.Kind != records.Define
}

// generateSource has enough debug information to get a metadata index.
func generateSource(prefix string) string {
	text := "struct point { int x, y; double weight; const char *name; };\n"
	for i := range 12 {
		text += fmt.Sprintf("struct point %sp%d; int %[1]sf%[2]d(struct point *p) { return p->x + %[2]d; }\n", prefix, i)
	}
	return text
}

func checkOffsetsAreRestored(t *testing.T, data []byte) {
	t.Helper()
	if got, err := rewrite(data, corruptOffsets); err != nil || !bytes.Equal(got, data) {
		t.Errorf("the offsets are not those that LLVM wrote; error %v", err)
	}
}

func TestWriterRestoresLLVMsOffsets(t *testing.T) {
	for _, name := range testenv.Fixtures(t, "llvm/*.bc", "pexe/*.pexe") {
		checkOffsetsAreRestored(t, testenv.Fixture(t, name))
	}
	a, b := teststream.Clang(t, generateSource("a"), "-g", "-emit-llvm"), teststream.Clang(t, generateSource("b"), "-g", "-flto=thin")
	checkOffsetsAreRestored(t, a)
	checkOffsetsAreRestored(t, testenv.Run(t, nil, "llvm-cat-22", "-b", "-o", "-", testenv.TempFile(t, "a", a), testenv.TempFile(t, "b", b)))
}

// ThinLTO's importer is the one reader that uses the metadata index.
func TestLLVMReadsUnabbreviatedModulesLazily(t *testing.T) {
	original := teststream.Clang(t, generateSource(""), "-g", "-O1", "-flto=thin")
	moved, err := rewrite(original, unabbreviate)
	if err != nil || len(moved) <= len(original) {
		t.Fatalf("%d bytes from %d, %v", len(moved), len(original), err)
	}
	user := testenv.TempFile(t, "user.bc", teststream.Clang(t, "int f7(void *); int main(void) { return f7(0); }", "-g", "-O1", "-flto=thin"))
	results := func(data []byte) []byte {
		path := testenv.TempFile(t, "lib.bc", data)
		index := testenv.TempFile(t, "index.bc", nil)
		testenv.Run(t, nil, "llvm-lto-22", "-thinlto-action=thinlink", "-o", index, user, path)
		imported := testenv.Run(t, nil, "opt-22", "-S", "-passes=function-import", "-summary-file", index, "-import-all-index=false", user)
		if !bytes.Contains(imported, []byte(`name: "weight"`)) {
			t.Fatalf("no debug information was imported:\n%s", imported)
		}
		return slices.Concat(imported, testenv.Run(t, data, "llvm-extract-22", "-S", "-func=f7"))
	}
	if !bytes.Equal(results(moved), results(original)) {
		t.Error("LLVM reads another module")
	}
}

func TestWriterRefusesOffsetsThatCannotBeRight(t *testing.T) {
	const function = "1 1; 8 0 0 0 0;"
	for listing, expected := range map[string]string{
		`{8 13 0 }`:        "no symbol table follows",
		`{8 13 0; {14 } }`: "the symbol table must directly follow another block",
		`{8 ` + function + ` 2; {12 } {14 3 0 0 } }`: "a function's block must directly follow another block",
		`{8 ` + function + ` {17 } {14 3 0 0 } }`:    "no function body precedes it",
		`{8 ` + function + ` {12 } {14 3 9 0 } }`:    "FNENTRY record for value 9",
		`{8 {15 38 0 0; 3 } }`:                       "no INDEX record follows",
	} {
		_, err := rewrite(teststream.LLVM(t, listing), unabbreviate)
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", listing, err, expected)
		}
	}
	_, err := rewrite(teststream.LLVM(t, `{8 13 0 }`), func(e *records.Entry) bool { e.Width = 2; return true })
	if err == nil || !strings.Contains(err.Error(), "no free abbreviation ID") {
		t.Errorf("in a narrow block: %v", err)
	}
}
