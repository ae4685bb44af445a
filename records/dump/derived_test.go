package dump_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/teststream"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/compress"
	"github.com/bitcode/bitcode/records/dump"
	"github.com/bitcode/bitcode/records/llvm"
)

var digestsPattern = regexp.MustCompile(`,"digests":\{[^}]*\}`)

// removeDigests turns the headers of a dump into those of version 1.
func removeDigests(text []byte) (out []byte) {
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(line, []byte(`{"kind":"header"`)) {
			line = bytes.Replace(digestsPattern.ReplaceAll(line, nil), []byte(`"version":2`), []byte(`"version":1`), 1)
		}
		out = append(out, line...)
	}
	return out
}

// The files in testdata/version1 were written by the command at commit e98a876. The HASH records of compressed.bc and
// encoded.bc are those of thinlto.bc, and so are not the hashes of their own bytes.
func TestVersion1DumpsAssembleToTheSameBytes(t *testing.T) {
	for name, path := range map[string]string{
		"forward":    testenv.FixturePath(t, "pexe/forward.pexe"),
		"constants":  "testdata/version1/constants.bc",
		"thinlto":    "testdata/thinlto.bc",
		"compressed": "testdata/version1/compressed.bc",
		"encoded":    "testdata/version1/encoded.bc",
	} {
		expected := testenv.ReadFile(t, path)
		if got, err := dump.Assemble(testenv.ReadFile(t, "testdata/version1/"+name+".json")); err != nil || !bytes.Equal(got, expected) {
			t.Errorf("%s: other bytes, or the error %v", name, err)
		}
		checkRoundTrip(t, expected, dumpJSON(t, expected))
	}
}

func TestLargeOperandsAreStrings(t *testing.T) {
	text := dumpJSON(t, teststream.LLVM(t, `{99 1 9007199254740992 9007199254740993 0xffffffffffffffff }`))
	if expected := `"ops":[9007199254740992,"9007199254740993","18446744073709551615"]`; !bytes.Contains(text, []byte(expected)) {
		t.Errorf("got %s, expected %s", text, expected)
	}
}

func TestDumpSurvivesFloat64Numbers(t *testing.T) {
	literal := must(dump.Assemble([]byte(`{"kind":"header","magic":"41424344"}{"kind":"enter","block":4294967295}
		{"kind":"define","layout":"4294967295 18446744073709551615"}
		{"kind":"record","code":4294967295,"ops":[18446744073709551615],"abbrev":4}{"kind":"end"}`)))
	filters := map[string]func(t *testing.T, text []byte) []byte{
		"jq": func(t *testing.T, text []byte) []byte { return testenv.Run(t, text, "jq", ".") },
		"float64": func(t *testing.T, text []byte) (out []byte) {
			for line := range bytes.Lines(text) {
				var object any
				if err := json.Unmarshal(line, &object); err != nil {
					t.Fatal(err)
				}
				out = append(out, must(json.Marshal(object))...)
			}
			return out
		},
	}
	for name, filter := range filters {
		t.Run(name, func(t *testing.T) {
			for i, data := range [][]byte{literal, testenv.ReadFile(t, "testdata/thinlto.bc"), testenv.Fixture(t, "llvm/constants.bc")} {
				if got, err := dump.Assemble(filter(t, dumpJSON(t, data))); err != nil || !bytes.Equal(got, data) {
					t.Errorf("stream %d: other bytes, or the error %v", i, err)
				}
			}
		})
	}
}

// derivedData describes what a stream stores about its module.
type derivedData struct {
	Hash                  string
	HasSummary, HasSymtab bool
}

func readDerivedData(data []byte) (d derivedData) {
	r := records.NewReader(data)
	for e := r.Entry(); r.Next(); {
		d.HasSummary = d.HasSummary || e.Block == llvm.BlockSummary
		d.HasSymtab = d.HasSymtab || e.Block == llvm.BlockSymtab
		if e.Kind == records.Record && e.Block == llvm.BlockModule && e.Code == llvm.ModuleHash {
			d.Hash += fmt.Sprint(e.Ops)
		}
	}
	return d
}

// A dumpEdit replaces text in the dump of thinlto.bc.
type dumpEdit struct{ old, new string }

var (
	constantEdit = dumpEdit{`"code":4,"ops":[84]`, `"code":4,"ops":[86]`}           // get_answer returns 43
	opcodeEdit   = dumpEdit{`"code":2,"ops":[1,4,0,2]`, `"code":2,"ops":[1,4,2,2]`} // add_offset multiplies
	nameEdit     = dumpEdit{hex.EncodeToString([]byte("get_answer")), hex.EncodeToString([]byte("get_number"))}
	linkageEdit  = dumpEdit{`"code":8,"ops":[9,10,4,0,0,0,`, `"code":8,"ops":[9,10,4,0,0,16,`} // get_answer is weak
	summaryEdit  = dumpEdit{`"code":20,"ops":[0]`, `"code":20,"ops":[8]`}
)

func (e dumpEdit) assemble(t *testing.T, text []byte) []byte {
	t.Helper()
	if !bytes.Contains(text, []byte(e.old)) {
		t.Fatalf("the dump does not contain %s", e.old)
	}
	return must(dump.Assemble(bytes.Replace(text, []byte(e.old), []byte(e.new), 1)))
}

func TestEditUpdatesDerivedData(t *testing.T) {
	data := testenv.ReadFile(t, "testdata/thinlto.bc")
	version1, version2 := testenv.ReadFile(t, "testdata/version1/thinlto.json"), dumpJSON(t, data)
	for name, c := range map[string]struct {
		text     []byte
		edit     dumpEdit
		expected derivedData
	}{
		"constant":            {version2, constantEdit, derivedData{HasSummary: true, HasSymtab: true}},
		"constant, bare keys": {keepFixedKeys(version2), constantEdit, derivedData{HasSummary: true, HasSymtab: true}},
		"summary":             {version2, summaryEdit, derivedData{HasSummary: true, HasSymtab: true}},
		"opcode":              {version2, opcodeEdit, derivedData{HasSymtab: true}},
		"name":                {version2, nameEdit, derivedData{}},
		"linkage":             {version2, linkageEdit, derivedData{}},
		"constant, version 1": {version1, constantEdit, derivedData{}},
		"name, version 1":     {version1, nameEdit, derivedData{}},
	} {
		t.Run(name, func(t *testing.T) {
			edited := c.edit.assemble(t, c.text)
			got := readDerivedData(edited)
			if got.Hash == "" || got.Hash == readDerivedData(data).Hash {
				t.Errorf("the hash is %q, expected a new one", got.Hash)
			}
			got.Hash = ""
			if diff := cmp.Diff(c.expected, got); diff != "" {
				t.Error(diff)
			}
			checkRoundTrip(t, edited, dumpJSON(t, edited))
		})
	}
}

func TestRecomputedHashIsThatOfLLVM(t *testing.T) {
	data := testenv.ReadFile(t, "testdata/thinlto.bc")
	edited := constantEdit.assemble(t, dumpJSON(t, data))
	if restored := (dumpEdit{constantEdit.new, constantEdit.old}).assemble(t, dumpJSON(t, edited)); !bytes.Equal(restored, data) {
		t.Error("reverting the edit does not give the bytes that clang wrote")
	}
}

func TestRecordAfterHashIsHashed(t *testing.T) {
	text := dumpJSON(t, testenv.ReadFile(t, "testdata/thinlto.bc"))
	hashLine := regexp.MustCompile(`.*"name":"HASH".*`).Find(text)
	getHash := func(asm string) string {
		edit := dumpEdit{string(hashLine), string(hashLine) + `{"kind":"record","code":4,"ops":[` + asm + `]}`}
		return readDerivedData(edit.assemble(t, text)).Hash
	}
	if getHash("32") == getHash("10") {
		t.Error("two different modules have the same hash")
	}
}

func TestVersion1EditWithoutHashIsDetectedByOffsets(t *testing.T) {
	text := removeDigests(dumpJSON(t, teststream.LLVM(t, `{8 16 "a"; {17 } } {25 1 b"x" }`)))
	if !readDerivedData(must(dump.Assemble(text))).HasSymtab {
		t.Error("the unedited dump lost its SYMTAB block")
	}
	if readDerivedData(dumpEdit{"[97]", "[97,98]"}.assemble(t, text)).HasSymtab {
		t.Error("the edited dump kept its SYMTAB block")
	}
}

func TestEditedIndexKeepsItsSummary(t *testing.T) {
	data := teststream.LLVM(t, `{8 1 2; {19 1 0 "a" } {20 10 9 } 17 1 2 3 4 5 }`)
	edited := dumpEdit{"[0,97]", "[0,98,99]"}.assemble(t, removeDigests(dumpJSON(t, data)))
	if diff := cmp.Diff(readDerivedData(data), readDerivedData(edited)); diff != "" {
		t.Error(diff)
	}
}

func TestLinkerUsesEditedModule(t *testing.T) {
	data, directory := testenv.ReadFile(t, "testdata/thinlto.bc"), t.TempDir()
	// The path of the object stays the same, and all links share one cache.
	link := func(object []byte) string {
		input, output := filepath.Join(directory, "a.o"), filepath.Join(directory, "a.so")
		if err := os.WriteFile(input, object, 0o666); err != nil {
			t.Fatal(err)
		}
		testenv.Run(t, nil, "ld.lld-22", "-shared", "--thinlto-cache-dir="+filepath.Join(directory, "cache"), input, "-o", output)
		return string(testenv.Run(t, nil, "llvm-objdump-22", "-d", "-t", output))
	}
	for _, object := range [][]byte{must(compress.Stream(data)), data} {
		if got := link(object); !strings.Contains(got, "$0x2a") {
			t.Fatalf("the unedited module links to\n%s", got)
		}
	}
	for _, text := range [][]byte{dumpJSON(t, data), testenv.ReadFile(t, "testdata/version1/thinlto.json")} {
		for edit, pattern := range map[dumpEdit]string{
			constantEdit: `\$0x2b`, opcodeEdit: `leal\s+\(,%rdi,8\)|imul`, nameEdit: `<get_number>`, linkageEdit: ` w +F .*get_answer`,
		} {
			if got := link(edit.assemble(t, text)); !regexp.MustCompile(pattern).MatchString(got) {
				t.Errorf("after the edit %v, expected %s in\n%s", edit, pattern, got)
			}
		}
	}
}

func TestHashOfEveryReleaseIsRecognized(t *testing.T) {
	const source = `$c = comdat any
		@v = global i32 1, comdat($c), partition "p"
		@a = alias i32, ptr @v
		define i32 @f() comdat($c) { ret i32 42 }`
	for _, release := range []string{"15", "16", "19", "22"} {
		t.Run(release, func(t *testing.T) {
			data := testenv.Run(t, []byte(source), "opt-"+release, "-module-summary", "-module-hash")
			path := testenv.TempFile(t, "a.bc", data)
			for _, stream := range [][]byte{data, slices.Concat(data, data), testenv.Run(t, nil, "llvm-cat-"+release, "-b", "-o", "-", path, path)} {
				text := dumpJSON(t, stream)
				checkRoundTrip(t, stream, text)
				if readDerivedData(constantEdit.assemble(t, removeDigests(text))).Hash == readDerivedData(stream).Hash {
					t.Error("the edit of a version 1 dump kept the hash")
				}
			}
		})
	}
}
