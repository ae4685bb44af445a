package bc_test

import (
	"encoding/json/v2"
	"errors"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	ct "github.com/bitcode/bitcode/module/internal/codectest"
	"github.com/bitcode/bitcode/records/llvm"
)

// rowsOfLLVM23 has, for each source file, a pattern for what LLVM 23 added to it, and the replacement.
var rowsOfLLVM23 = []struct{ path, pattern, replacement string }{
	{"internal/spec/spec.go", `Version\{23, 0\}`, "Version{22, 0}"},
	{"internal/spec/attributes.go", `(?m)^\t\d+: .*since\(23\).*`, ""},
	{"internal/spec/instructions.go", `.*since\(23\).*`, ""},
	{"internal/spec/metadatakinds.go", `.*since\(23\).*`, ""},
	{"internal/spec/opcodes.go", `\{"\w+", since\(23\)\},?|fastMath, since\(23\)`, ""},
	{"internal/spec/features.go", `\{since\(23\), 20\}`, ""},
	{"internal/spec/debuginfo/kinds.go", `\w+@23|.*since: llvm\(23\).*`, ""},
	{"module/migrate/attributes.go", `spec.Attributes\[module.AttrDenormalFPEnv\].Span`, "spec.Span{}"},
	{"records/llvm/types.go", `record\(TypeByte.*`, ""},
	{"records/llvm/constants.go", `record\(Const(Wide)?Byte.*`, ""},
	{"records/llvm/module.go", `record\(Module(AsmProperty|GUIDList).*`, ""},
}

// buildWithoutLLVM23 returns the path of the command, built as if LLVM 22 were the newest release.
func buildWithoutLLVM23(t *testing.T) string {
	replacements := map[string]string{}
	for _, rows := range rowsOfLLVM23 {
		path := filepath.Join(testenv.Root(t), rows.path)
		source, pattern := testenv.ReadFile(t, path), regexp.MustCompile(rows.pattern)
		if !pattern.Match(source) {
			t.Fatalf("%s has no match for %s", rows.path, rows.pattern)
		}
		replacements[path] = testenv.TempFile(t, filepath.Base(path), pattern.ReplaceAll(source, []byte(rows.replacement)))
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replacements})
	if err != nil {
		t.Fatal(err)
	}
	command := filepath.Join(t.TempDir(), "bitcode.exe")
	testenv.Run(t, nil, "go", "build", "-C", testenv.Root(t), "-overlay", testenv.TempFile(t, "overlay.json", overlay), "-o", command, "./cmd/bitcode")
	return command
}

func TestLLVM23AsAnUnknownRelease(t *testing.T) {
	command, editedCount := buildWithoutLLVM23(t), 0
	eachLLVM23Fixture(t, func(t *testing.T, data []byte, _ string) {
		// Every file has a GUIDLIST, which alone prevents all edits.
		withoutGUIDs := ct.Corruption{Block: llvm.BlockModule, Code: llvm.ModuleGUIDList, Edit: ct.DeleteRecord}.Apply(t, data)
		expected := testmodule.Print(t, optimize(t, decode(t, data)))
		for _, input := range [][]byte{data, withoutGUIDs} {
			path := testenv.TempFile(t, "input.bc", input)
			output := filepath.Join(t.TempDir(), "output.bc")
			testenv.Run(t, nil, command, "convert", path, "-o", output)
			ct.RequireSameRecords(t, input, testenv.ReadFile(t, output))
			if text := testenv.Run(t, nil, command, "dis", path); !regexp.MustCompile(`(?m)^unknown |unknown\.|attribute\.`).Match(text) {
				t.Errorf("nothing is marked as unknown in:\n%s", text)
			}
			if _, err := testenv.Try(t, nil, command, "opt", "-p", "fold,sccp", path, "-o", output); err != nil {
				testenv.ExpectSubstrings(t, err.Error(), "unknown", "record ")
				continue
			}
			editedCount++
			edited := decode(t, testenv.ReadFile(t, output))
			testenv.ExpectSubstrings(t, testmodule.Print(t, edited), "ret i32 3")
			requireSameText(t, "edited", expected, testmodule.Print(t, optimize(t, edited)))
		}
	})
	if editedCount != 3 {
		t.Errorf("%d files were edited, expected the 3 that add only attributes, flags and operations", editedCount)
	}
}

func TestUnknownRecordsOfALaterRelease(t *testing.T) {
	setProducer := ct.Corruption{Block: llvm.BlockIdentification, Code: llvm.IdentificationString, Edit: ct.SetOperand(4, '9')}
	sample := setProducer.Apply(t, readSample(t))
	setCallFlag := func(buffer *ct.RecordBuffer, i int) { ct.SetOperand(1, buffer.Entries[i].Ops[1]|1<<20)(buffer, i) }
	for _, c := range []ct.Corruption{
		{Block: llvm.BlockModule, Code: llvm.ModuleTriple, Edit: ct.InsertRecord(77, 1, 2), Expected: "code 77 in MODULE with operands [1 2]"},
		{Block: llvm.BlockModule, Code: llvm.ModuleTriple, Edit: ct.InsertBlock(78, 1, 2), Expected: "block 78"},
		{Block: llvm.BlockModule, Code: llvm.ModuleFunction, Edit: ct.AppendOperands(0, 3), Expected: "operands [3] from index 22"},
		{Block: llvm.BlockParamAttr, Code: llvm.ParamAttrEntry, Edit: ct.SetOperand(0, 99), Expected: "attribute group 99"},
		{Block: llvm.BlockParamAttrGroup, Code: llvm.ParamAttrGroupEntry, Edit: ct.AppendOperands(99, 1), Expected: "operands [99 1]"},
		{Block: llvm.BlockConstants, Code: llvm.ConstCString, Edit: ct.ReplaceRecord(99, 4), Expected: "code 99 in CONSTANTS"},
		{Block: llvm.BlockMetadata, Code: llvm.MetadataNode, Edit: ct.ReplaceRecord(60, 0, 1), Expected: "code 60 in METADATA"},
		{Block: llvm.BlockMetadata, Code: llvm.MetadataSubprogram, Edit: ct.AppendOperands(2), Expected: "operands [2]"},
		{Block: llvm.BlockMetadata, Code: llvm.MetadataSubprogram, Edit: ct.SetOperand(0, 15), Expected: "flags 0xf in operand 0"},
		{Block: llvm.BlockFunction, Code: llvm.FuncLoad, Edit: ct.AppendOperands(0), Expected: "operands [0] from index 4 of record LOAD"},
		{Block: llvm.BlockFunction, Code: llvm.FuncCall, Edit: setCallFlag, Expected: "flags 0x100000"},
		{Block: llvm.BlockFunction, Code: llvm.FuncStoreAtomic, Edit: ct.SetOperand(-2, 9), Expected: "ordering 9"},
		{Block: llvm.BlockFunction, Code: llvm.FuncStoreAtomic, Edit: ct.SetOperand(-1, 9), Expected: "synchronization scope 9"},
		{Block: llvm.BlockFunction, Code: llvm.FuncBinOp, Edit: ct.SetOperand(2, 13), Expected: "record BINOP in FUNCTION"},
		{Block: llvm.BlockFunction, Code: llvm.FuncBinOp, Edit: ct.ReplaceRecord(99, 5), Expected: "code 99 in FUNCTION with operands [5]"},
	} {
		t.Run(c.Expected, func(t *testing.T) {
			data := c.Apply(t, sample)
			for _, m := range []*module.Module{decode(t, data), decode(t, data, bc.WithLazyBodies())} {
				ct.RequireSameRecords(t, data, encode(t, m))
				testenv.ExpectSubstrings(t, testmodule.Print(t, m), "unknown ", c.Expected)
				copied := module.New(m.Dialect())
				module.NewMapper(m, copied)
				for _, edited := range []*module.Module{m.Clone(), copied} {
					if _, err := bc.Encode(edited); !errors.Is(err, bc.ErrUnknownRecord) || !strings.Contains(err.Error(), c.Expected) {
						t.Errorf("after an edit: got the error %v", err)
					}
				}
			}
		})
	}
}

// An edited module keeps an operand that is too large to be an ID. A copy in another module has it only on an instruction.
func TestCopyNeverLosesUnknownOperands(t *testing.T) {
	const operand = 1 << 40
	for name, c := range map[string]ct.Corruption{
		"type":        {Block: llvm.BlockType, Code: llvm.TypeInteger},
		"constant":    {Block: llvm.BlockConstants, Code: llvm.ConstInteger},
		"instruction": {Block: llvm.BlockFunction, Code: llvm.FuncLoad},
	} {
		t.Run(name, func(t *testing.T) {
			c.Edit = ct.AppendOperands(operand)
			m := decode(t, c.Apply(t, readSample(t)), bc.WithLazyBodies())
			copied := module.New(m.Dialect())
			mapper := module.NewMapper(m, copied)
			for g := range m.Globals() {
				mapper.MapValue(g.Value())
			}
			if err := mapper.Flush(); err != nil {
				t.Fatal(err)
			}
			expected := strconv.FormatUint(operand, 10)
			testenv.ExpectSubstrings(t, testmodule.Print(t, decode(t, encode(t, m.Clone()))), expected)
			if name == "instruction" {
				testenv.ExpectSubstrings(t, testmodule.Print(t, decode(t, encode(t, copied))), expected)
			} else if _, err := bc.Encode(copied); !errors.Is(err, bc.ErrUnknownRecord) || !strings.Contains(err.Error(), expected) {
				t.Errorf("got the error %v, expected one that names the operand", err)
			}
		})
	}
}
