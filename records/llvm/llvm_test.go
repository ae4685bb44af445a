package llvm_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
	"github.com/bitcode/bitcode/records/outline"
	"github.com/bitcode/bitcode/records/schema"
)

func ExampleLookup() {
	store := llvm.Lookup(llvm.BlockFunction, llvm.FuncStore)
	ops := []uint64{2, 1, 3, 0}
	fmt.Println(store.Name)
	for _, f := range store.AppendFields(nil, schema.Versions{Module: 2}, ops) {
		fmt.Println(f.Name, ops[f.Start:f.End])
	}
	// Output:
	// STORE
	// pointer [2]
	// value [1]
	// align [3]
	// is_volatile [0]
}

func TestLayouts(t *testing.T) {
	const forwardReference = 1<<32 - 1
	v1, v2 := schema.Versions{Module: 1}, schema.Versions{Module: 2, Summary: 9}
	for _, c := range []struct {
		block, code uint64
		versions    schema.Versions
		ops         []uint64
		expected    string
	}{
		{llvm.BlockModule, llvm.ModuleComdat, v2, []uint64{0, 4, 1}, "name_offset name_size selection"},
		{llvm.BlockModule, llvm.ModuleComdat, v1, []uint64{1, 2, 'a', 'b'}, "selection name_size name*2"},
		{llvm.BlockFunction, llvm.FuncBinOp, v2, []uint64{forwardReference, 7, 1, 0, 2}, "lhs forward_type rhs opcode flags"},
		{llvm.BlockFunction, llvm.FuncBinOp, v2, []uint64{0, 7, 1, 0}, "lhs forward_type rhs opcode"},
		{llvm.BlockFunction, llvm.FuncBinOp, schema.Versions{}, []uint64{0, 1, 0}, "lhs ops*2"},
		{llvm.BlockFunction, llvm.FuncCast, v2, []uint64{1, 2, 3, 4, 5, 6}, "value type opcode flags ops*2"},
		{llvm.BlockFunction, llvm.FuncLoad, v1, []uint64{1, 3, 0}, "pointer align is_volatile"},
		{llvm.BlockFunction, llvm.FuncLoad, v2, []uint64{1, 5, 3, 0}, "pointer type align is_volatile"},
		{llvm.BlockFunction, llvm.FuncCall, v2, []uint64{0, 1<<15 | 1<<17, 2, 5, 9, 1, 2}, "attributes convention flags type callee arguments*2"},
		{llvm.BlockFunction, llvm.FuncPhi, v2, []uint64{1, 2, 0, 4, 1, 8}, "type value block value block flags"},
		{llvm.BlockFunction, llvm.FuncSwitch, v1, []uint64{0x4B5 << 16, 1, 2, 3, 0}, "magic type condition default count"},
		{llvm.BlockConstants, llvm.ConstInlineAsm, v2, []uint64{1, 0, 2, 'a', 'b', 1 << 60, 'c'}, "type flags asm_size asm*2 constraints_size constraints*1"},
		{llvm.BlockConstants, llvm.ConstGEPWithInrange, v2, []uint64{1, 3, 64, 0, 8, 2, 5}, "source flags width range*2 type value"},
		{llvm.BlockConstants, llvm.ConstGEPWithInrange, v2, []uint64{1, 3, 128, 1<<32 | 2, 0, 0, 8, 2}, "source flags width range*4 type"},
		{llvm.BlockMetadataAttachment, llvm.MetadataAttachment, v2, []uint64{4, 1, 2}, "instruction kind node"},
		{llvm.BlockMetadata, llvm.MetadataLexicalBlock, v2, []uint64{1, 2, 3, 4, 5}, "distinct scope file line column"},
		{llvm.BlockUseList, llvm.UseListDefault, v2, []uint64{1, 0, 9}, "indexes*2 value"},
		{llvm.BlockSummary, llvm.SummaryPerModuleProfile, v2, []uint64{0, 0, 5, 0, 1, 0, 0, 7, 3, 0},
			"value flags instructions function_flags ref_count read_only write_only refs*1 calls*2"},
		{99, 1, v2, []uint64{1, 2}, "ops*2"},
	} {
		var names []string
		for _, f := range llvm.Lookup(c.block, c.code).AppendFields(nil, c.versions, c.ops) {
			names = append(names, f.Name)
			if f.Len != nil {
				names[len(names)-1] += fmt.Sprint("*", f.End-f.Start)
			}
		}
		if got := strings.Join(names, " "); got != c.expected {
			t.Errorf("%s %s %v: got %s, expected %s", llvm.Format.BlockName(c.block), llvm.Format.RecordName(c.block, c.code), c.ops, got, c.expected)
		}
	}
}

func TestEveryCodeInLLVMsHeaderIsDeclared(t *testing.T) {
	dir := strings.TrimSpace(string(testenv.Run(t, nil, "llvm-config-22", "--includedir")))
	path := filepath.Join(dir, "llvm/Bitcode/LLVMBitCodes.h")
	testenv.RequireFile(t, path, "llvm-22-dev")
	header := testenv.ReadFile(t, path)
	blocks := map[string]uint64{
		"IDENTIFICATION_CODE": llvm.BlockIdentification, "MODULE_CODE": llvm.BlockModule, "PARAMATTR_CODE": llvm.BlockParamAttr,
		"TYPE_CODE": llvm.BlockType, "VST_CODE": llvm.BlockValueSymtab, "MST_CODE": llvm.BlockModuleStrtab, "FS": llvm.BlockSummary,
		"METADATA": llvm.BlockMetadata, "CST_CODE": llvm.BlockConstants, "FUNC_CODE": llvm.BlockFunction, "USELIST_CODE": llvm.BlockUseList,
	}
	matches := regexp.MustCompile(`(?m)^ +(FS|METADATA|[A-Z]+_CODE)_(?:INST_)?(\w+?)(?:_UNUSED)? =\s+(\d+)`).FindAllStringSubmatch(string(header), -1)
	if len(matches) < 200 {
		t.Fatalf("found only %d codes", len(matches))
	}
	for _, m := range matches {
		code, _ := strconv.ParseUint(m[3], 10, 32)
		if got := llvm.Format.RecordName(blocks[m[1]], code); got != m[2] {
			t.Errorf("%s: got %s", m[0], got)
		}
	}
}

// A wrong layout leaves operands over, or an enumeration's value without a name.
func TestRealRecordsFitTheirDeclarations(t *testing.T) {
	paths := testenv.Sample(testenv.Debian(t), 30)
	for _, row := range testenv.Manifest(t, "llvm", "dxil", "pexe-standard") {
		if !strings.HasPrefix(row.Name, "metal/") && !strings.HasPrefix(row.Name, "apple-wrapper/") { // Apple adds operands
			paths = append(paths, row.Path)
		}
	}
	reported := map[string]bool{}
	for _, path := range paths {
		streams, err := container.Find(testenv.ReadFile(t, path))
		if err != nil {
			t.Fatal(err)
		}
		r := records.NewReader(streams[0].Data)
		format := outline.Format(r.Header())
		var versions schema.Versions
		var fields []schema.Field
		for e := r.Entry(); r.Next(); {
			if e.Kind != records.Record {
				continue
			}
			d := format.Block(uint64(e.Block)).Record(uint64(e.Code))
			if d != nil && d.Observe != nil {
				d.Observe(&versions, e.Ops)
			}
			fields = d.AppendFields(fields[:0], versions, e.Ops)
			for _, f := range fields {
				if f.Name == "ops" && (d == nil || versions.Module > 0) || f.Enum != nil && e.Ops[f.Start] >= uint64(len(f.Enum)) {
					if key := fmt.Sprint(e.Block, e.Code); !reported[key] {
						reported[key] = true
						t.Errorf("%s: block %d, record %d %v: %s does not fit", path, e.Block, e.Code, e.Ops, f.Name)
					}
				}
			}
		}
	}
}
