package bc_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	ct "github.com/bitcode/bitcode/module/internal/codectest"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

const (
	hugeValue = 1 << 40
	voidType  = 15 // in the sample
)

func readSample(t *testing.T) []byte { return testenv.ReadFile(t, "testdata/sample.bc") }

type corruption struct {
	code          uint32
	edit          ct.Edit
	expectedError string
}

func checkRejected(t *testing.T, block uint32, cases ...corruption) {
	t.Helper()
	var corruptions []ct.Corruption
	for _, c := range cases {
		corruptions = append(corruptions, ct.Corruption{Block: block, Code: c.code, Edit: c.edit, Expected: c.expectedError})
	}
	ct.CheckRejected(t, readSample(t), func(data []byte) (*module.Module, error) { return bc.Decode(data) }, corruptions)
}

func TestErrorIncludesPosition(t *testing.T) {
	_, err := bc.Decode(ct.Corruption{Block: llvm.BlockFunction, Code: llvm.FuncBinOp, Edit: ct.SetOperand(2, 77)}.Apply(t, readSample(t)))
	for _, expected := range []string{"byte ", "block 8/12", "function @f", "record BINOP", "operand 2 (opcode)", "written by LLVM22."} {
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q in it", err, expected)
		}
	}
}

func TestCorruptModule(t *testing.T) {
	checkRejected(t, llvm.BlockIdentification, corruption{llvm.IdentificationEpoch, ct.SetOperand(0, 1), "epoch 1"})
	checkRejected(t, llvm.BlockModule,
		corruption{llvm.ModuleVersion, ct.SetOperand(0, 3), "operand 0 (version): value 3 exceeds the maximum 2"},
		corruption{llvm.ModuleVersion, ct.DuplicateRecord, "expected only once"},
		corruption{llvm.ModuleGlobalVar, ct.InsertRecord(llvm.ModuleDataLayout, 'e'), "expected before the first global"},
		corruption{llvm.ModuleGlobalVar, ct.SetOperand(1, hugeValue), "exceeds the string table"},
		corruption{llvm.ModuleGlobalVar, ct.SetOperand(3, 0), "expected a typed pointer"},
		corruption{llvm.ModuleGlobalVar, ct.SetOperand(4, 999), "operand 4 (initializer): value 998 is never defined"},
		corruption{llvm.ModuleGlobalVar, ct.SetOperand(4, 1), "but its initializer has type ptr"},
		corruption{llvm.ModuleGlobalVar, ct.SetOperand(7, 9), "operand 7 (section): value 9 exceeds the maximum"},
		corruption{llvm.ModuleGlobalVar, ct.TruncateOperands(5), "operand 5 (linkage): missing operand"},
		corruption{llvm.ModuleFunction, ct.SetOperand(2, 1), "expected a function type"},
		corruption{llvm.ModuleFunction, ct.InsertBlock(llvm.BlockParamAttr, llvm.ParamAttrEntry), "duplicate PARAMATTR block"},
	)
	checkRejected(t, llvm.BlockType,
		corruption{llvm.TypeStructNamed, ct.AppendOperands(99), "type 99 is not defined"},
		corruption{llvm.TypeArray, ct.SetOperand(1, 5), "was forward-referenced"},
		corruption{llvm.TypeVoid, ct.ReplaceRecord(99), "unknown record code 99 in block TYPE (17)"},
		corruption{llvm.TypeVoid, ct.InsertRecord(llvm.TypeFunction, 0, 15, 15), "parameter 0 has type void"},
		corruption{llvm.TypeStructNamed, func(buffer *ct.RecordBuffer, i int) {
			id := i - buffer.FindRecord(t, llvm.BlockType, llvm.TypeNumEntry) - 2 // its name is a record too
			ct.AppendOperands(uint64(id))(buffer, i)
		}, "contains itself"},
	)
	checkRejected(t, llvm.BlockParamAttrGroup,
		corruption{llvm.ParamAttrGroupEntry, ct.DuplicateRecord, "duplicate attribute group"},
		corruption{llvm.ParamAttrGroupEntry, ct.AppendOperands(3, 'x'), "missing operand"},
		corruption{llvm.ParamAttrGroupEntry, ct.AppendOperands(7, 92, hugeValue, 0, 0), "IntegerWidth"},
	)
	checkRejected(t, llvm.BlockParamAttr,
		corruption{llvm.ParamAttrEntry, ct.InsertRecord(llvm.ParamAttrEntryOld, 0, 0), "unexpected at this position in block PARAMATTR (9)"},
	)
	checkRejected(t, llvm.BlockSyncScopeNames, corruption{llvm.SyncScopeName, ct.ReplaceRecord(2), "unknown"})
}

func TestCorruptConstants(t *testing.T) {
	checkRejected(t, llvm.BlockConstants,
		corruption{llvm.ConstAggregate, ct.AppendOperands(0), "element count 3 does not match"},
		corruption{llvm.ConstAggregate, ct.SetOperand(0, 999), "operand 0 (elements): value 999 is never defined"},
		corruption{llvm.ConstAggregate, ct.SetOperand(1, hugeValue), "operand 1 (elements): value 1099511627776 exceeds the maximum"},
		corruption{llvm.ConstCString, ct.AppendOperands('x'), "element count 4 or element width"},
		corruption{llvm.ConstCString, ct.ReplaceRecord(llvm.ConstInteger, 2), "expected an integer value and type"},
		corruption{llvm.ConstCString, ct.ReplaceRecord(llvm.ConstFloat, 2), "expected a floating-point type"},
		corruption{llvm.ConstBlockAddress, ct.SetOperand(1, 0), "operand 1 (function): expected a function"},
		corruption{llvm.ConstBlockAddress, ct.ReplaceRecord(llvm.ConstNoCFIValue, 0, 8), "expected a global"},
		corruption{llvm.ConstInlineAsm, ct.SetOperand(0, 0), "expected a function type"},
		corruption{llvm.ConstSetType, ct.InsertRecord(llvm.ConstUnOp, 0, 8), "contains itself"},
	)
}

func TestExtraOperandsAreNotWideIntegerWords(t *testing.T) {
	m := module.New(module.LLVM(22))
	m.NewVariable("v", m.Int(m.IntType(65), 29))
	data, err := bc.Encode(m)
	if err != nil {
		t.Fatal(err)
	}
	data = ct.Corruption{Block: llvm.BlockConstants, Code: llvm.ConstWideInteger, Edit: ct.ReplaceRecord(llvm.ConstInteger, 2*29, 2)}.Apply(t, data)
	m, err = bc.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	reencoded, err := bc.Encode(m)
	if err != nil {
		t.Fatal(err)
	}
	ct.RequireSameRecords(t, data, reencoded)
}

// Before LLVM 3.7, only the type operand of its base gives the source element type of a constant getelementptr.
func TestOldConstantGEPChecksBaseType(t *testing.T) {
	m := module.New(module.Dialect{Version: module.Version{Major: 3, Minor: 6}, TypedPointers: true})
	i16, i32 := m.IntType(16), m.IntType(32)
	base := m.NewVariable("base", m.Int(i32, 1))
	m.NewVariable("other", m.Int(i16, 2))
	m.NewVariable("address", m.Expr(module.Expr{
		Op: module.OpGetElementPtr, Type: base.Value().Type(), ElementType: i32, Operands: []module.Value{base.Value(), m.Int(i32, 1)},
	}))
	data, err := bc.Encode(m)
	if err != nil {
		t.Fatal(err)
	}
	ct.CheckRejected(t, data, func(data []byte) (*module.Module, error) { return bc.Decode(data) }, []ct.Corruption{
		{Block: llvm.BlockConstants, Code: llvm.ConstGEPOld, Edit: ct.SetOperand(1, 1), Expected: "the base has type i16*, but the record declares a pointer to i32"},
		{Block: llvm.BlockConstants, Code: llvm.ConstGEPOld, Edit: ct.SetOperand(1, 3), Expected: "the base has type i"},
	})
}

func TestCorruptMetadata(t *testing.T) {
	checkRejected(t, llvm.BlockMetadata,
		corruption{llvm.MetadataStrings, ct.SetOperand(0, hugeValue), "do not fit in the blob"},
		corruption{llvm.MetadataNode, ct.SetOperand(1, 9999), "operand 1 (operands): metadata 9998 is never defined"},
		corruption{llvm.MetadataNode, ct.ReplaceRecord(llvm.MetadataArgList, 0), "unexpected at this position"},
		corruption{llvm.MetadataValue, ct.SetOperand(1, 0), "does not have type"},
		corruption{llvm.MetadataValue, ct.SetOperand(1, 999), "value 999 is not defined"},
		corruption{llvm.MetadataNamedNode, ct.DeleteRecord, "expected a NAMED_NODE record"},
		corruption{llvm.MetadataNamedNode, ct.SetOperand(0, 999), "metadata 999 is not defined"},
		corruption{llvm.MetadataGlobalDeclAttachment, ct.DuplicateRecord, "declaration without attachments"},
		corruption{llvm.MetadataGlobalDeclAttachment, ct.SetOperand(1, 999), "kind 999 is not defined"},
	)
	checkRejected(t, llvm.BlockMetadataKind, corruption{llvm.MetadataKind, ct.DuplicateRecord, "duplicate metadata kind"})
	checkRejected(t, llvm.BlockMetadataAttachment,
		corruption{llvm.MetadataAttachment, ct.InsertRecord(llvm.MetadataAttachment, 999, 0, 0), "value 999 exceeds the maximum"},
		corruption{llvm.MetadataAttachment, ct.ReplaceRecord(1), "unexpected at this position in block METADATA_ATTACHMENT (16)"},
	)
}

func TestCorruptBody(t *testing.T) {
	checkRejected(t, llvm.BlockFunction,
		corruption{llvm.FuncRet, ct.ReplaceRecord(llvm.FuncRet, 0, 1), "record RET, operand 1 (forward_type): value "},
		corruption{llvm.FuncRet, ct.ReplaceRecord(llvm.FuncRet, 0, 1), "never defined"},
		corruption{llvm.FuncBinOp, ct.ReplaceRecord(llvm.FuncFreeze, 1), "has type i32, but its definition has type ptr"},
		corruption{llvm.FuncBinOp, ct.ReplaceRecord(99), "unknown"},
		corruption{llvm.FuncBinOp, ct.ReplaceRecord(llvm.FuncFreeze, 0, voidType), "has type void"},
		corruption{llvm.FuncBinOp, ct.InsertRecord(llvm.FuncGEP, 0, 0, 1), "expected a pointer"},
		corruption{llvm.FuncExtractVal, ct.SetOperand(1, 2), "index 2 is out of range"},
		corruption{llvm.FuncAlloca, ct.SetOperand(3, 0x7FF), "encoded alignment 255 exceeds the maximum 64"},
		corruption{llvm.FuncLoad, ct.TruncateOperands(3), "expected a typed pointer"},
		corruption{llvm.FuncStoreAtomic, ct.SetOperand(-2, 0), "expected an atomic ordering"},
		corruption{llvm.FuncInvoke, ct.TruncateOperands(7), "argument count 1 does not match"},
		corruption{llvm.FuncOperandBundle, ct.SetOperand(0, 99), "tag 99 is not defined"},
		corruption{llvm.FuncRet, ct.InsertRecord(llvm.FuncOperandBundle, 0), "without a following call"},
		corruption{llvm.FuncLandingPad, ct.SetOperand(3, 1), "a filter must be an array"},
		corruption{llvm.FuncDebugLoc, ct.DeleteRecord, "expected a preceding instruction and DEBUG_LOC"},
		corruption{llvm.FuncDebugLoc, ct.SetOperand(2, 999), "metadata 998 is not defined"},
		corruption{llvm.FuncDeclareBlocks, ct.InsertRecord(llvm.FuncDebugRecordLabel, 0, 0), "expected directly after an instruction"},
		corruption{llvm.FuncBinOp, ct.InsertRecord(llvm.FuncVAArg, 0, 1, 0), "but the record declares type ptr"},
		corruption{llvm.FuncDeclareBlocks, func(buffer *ct.RecordBuffer, i int) {
			ct.InsertRecord(llvm.FuncDeclareBlocks, 1)(buffer, i)
			ct.ReplaceRecord(llvm.FuncFence, 6, 1)(buffer, i)
		}, "expected before the first instruction"},
		corruption{llvm.FuncBinOp, ct.InsertRecord(llvm.FuncBlockAddrUsers, 999), "not a function"},
		corruption{llvm.FuncBinOp, ct.InsertBlock(llvm.BlockMetadata, llvm.MetadataNode), "metadata block after an instruction"},
		corruption{llvm.FuncBinOp, ct.InsertBlock(llvm.BlockConstants, llvm.ConstNull), "constants block after an instruction"},
	)
}

func TestTruncated(t *testing.T) {
	data := readSample(t)
	for n := 4; n < len(data); n++ {
		if _, err := bc.Decode(data[:n]); !errors.As(err, new(*records.Error)) {
			t.Errorf("the first %d bytes: got %v, expected a located error", n, err)
		}
	}
}

func TestStreamsWithoutIR(t *testing.T) {
	stream := func(blocks ...uint32) []byte {
		w := records.NewWriter(records.LLVMHeader())
		w.Enter(llvm.BlockModule, 3)
		for _, block := range blocks {
			w.Enter(block, 3)
			w.End()
		}
		w.End()
		data, _ := w.Bytes()
		return data
	}
	const oldTypeBlock = 10
	for expected, data := range map[error][]byte{
		bc.ErrTooOld: stream(oldTypeBlock), bc.ErrIndex: stream(llvm.BlockModuleStrtab, llvm.BlockSummary),
	} {
		if _, err := bc.Decode(data); !errors.Is(err, expected) {
			t.Errorf("got %v, expected %v", err, expected)
		}
	}
	if _, err := bc.Decode(testenv.Fixture(t, "pexe/hello.pexe")); err == nil || !strings.Contains(err.Error(), "not LLVM bitcode") {
		t.Errorf("a pexe: got %v", err)
	}
	if _, err := bc.Encode(module.New(module.PNaCl())); err == nil || !strings.Contains(err.Error(), "thaw") {
		t.Errorf("encoding a pexe: got %v", err)
	}
}

// A later or a vendor's LLVM adds operands to records, and kinds and forms of attributes. Those that cannot be
// references are kept after an edit too.
func TestUnknownOperandsAreKept(t *testing.T) {
	const marker = 0x7654321
	for _, recordKind := range [][2]uint32{
		{llvm.BlockModule, llvm.ModuleGlobalVar}, {llvm.BlockModule, llvm.ModuleFunction},
		{llvm.BlockModule, llvm.ModuleAlias}, {llvm.BlockModule, llvm.ModuleComdat},
		{llvm.BlockType, llvm.TypeInteger}, {llvm.BlockType, llvm.TypeOpaquePointer},
		{llvm.BlockConstants, llvm.ConstInteger}, {llvm.BlockConstants, llvm.ConstInlineAsm},
		{llvm.BlockParamAttrGroup, llvm.ParamAttrGroupEntry},
		{llvm.BlockMetadata, llvm.MetadataSubprogram}, {llvm.BlockMetadata, llvm.MetadataCompileUnit},
		{llvm.BlockFunction, llvm.FuncBinOp}, {llvm.BlockFunction, llvm.FuncLoad}, {llvm.BlockFunction, llvm.FuncCall},
		{llvm.BlockFunction, llvm.FuncStoreAtomic}, {llvm.BlockFunction, llvm.FuncCmpXchg}, {llvm.BlockFunction, llvm.FuncRet},
		{llvm.BlockFunction, llvm.FuncDebugLoc}, {llvm.BlockFunction, llvm.FuncDebugRecordValueSimple},
	} {
		t.Run(fmt.Sprint(recordKind), func(t *testing.T) {
			edit := ct.AppendOperands(marker, marker)
			if recordKind == [2]uint32{llvm.BlockModule, llvm.ModuleGlobalVar} {
				edit = ct.AppendOperands(append(make([]uint64, 12), marker, 0)...) // after the fields that LLVM left out
			} else if recordKind == [2]uint32{llvm.BlockModule, llvm.ModuleFunction} || recordKind == [2]uint32{llvm.BlockMetadata, llvm.MetadataCompileUnit} {
				edit = ct.AppendOperands(0, marker, 0) // after the field of LLVM 23
			} else if recordKind[0] == llvm.BlockParamAttrGroup {
				edit = ct.AppendOperands(0, 200, 1, 201, 5, marker, marker)
			}
			data := ct.Corruption{Block: recordKind[0], Code: recordKind[1], Edit: edit}.Apply(t, readSample(t))
			m := decode(t, data)
			ct.RequireSameRecords(t, data, encode(t, m))
			if !slices.ContainsFunc(ct.ReadRecords(t, encode(t, m.Clone())).Entries, func(e records.Entry) bool {
				return e.Block == recordKind[0] && e.Code == recordKind[1] && slices.Index(e.Ops, marker) == len(e.Ops)-2 && len(e.Ops) > 1
			}) {
				t.Error("an edit dropped the operands")
			}
		})
	}
}

func TestUnknownBlocksAndRecordsAreKept(t *testing.T) {
	buffer := ct.ReadRecords(t, readSample(t))
	ct.InsertRecord(77, 1, 2)(buffer, buffer.FindRecord(t, llvm.BlockModule, llvm.ModuleTriple))
	ct.InsertBlock(78, 1, 2)(buffer, buffer.FindRecord(t, llvm.BlockModule, llvm.ModuleTriple))
	ct.InsertBlock(79, 1, 2)(buffer, -1)
	ct.InsertBlock(80, 1, 2)(buffer, len(buffer.Entries)-1)
	data := buffer.Bytes(t)
	m := decode(t, data)
	ct.RequireSameRecords(t, data, encode(t, m))
	var omitted []string
	encode(t, m.Clone(), bc.WithLeftOut(func(description string) { omitted = append(omitted, description) }))
	if !slices.Contains(omitted, "block 78") || !slices.Contains(omitted, "module record code 77") {
		t.Errorf("an edit left out %q", omitted)
	}
}

// LLVM tolerates duplicate entries and omitted types. A module that decodes must also encode.
func TestNonCanonicalInputEncodes(t *testing.T) {
	m := module.New(module.LLVM(22))
	m.SetNamedMetadata("list", m.NewTuple(m.Bool(true)))
	listedTwice := ct.Corruption{Block: llvm.BlockMetadata, Code: llvm.MetadataNamedNode, Edit: func(buffer *ct.RecordBuffer, i int) {
		value := buffer.Entries[buffer.FindRecord(t, llvm.BlockMetadata, llvm.MetadataValue)]
		buffer.Entries = slices.Insert(buffer.Entries, i+2,
			records.Entry{Kind: records.Enter, Block: llvm.BlockMetadata, Width: 3}, value, records.Entry{Kind: records.End})
	}}.Apply(t, encode(t, m))

	// Without its first record, a constant is an i32, which this file's table does not list.
	m = module.New(module.LLVM(22))
	m.SetNamedMetadata("list", m.NewTuple(m.Expr(module.Expr{
		Op: module.OpIntToPtr, Type: m.PointerType(nil, 0), Operands: []module.Value{m.Int(m.IntType(64), 1)},
	})))
	typeImplied := ct.Corruption{Block: llvm.BlockConstants, Code: llvm.ConstSetType, Edit: ct.DeleteRecord}.Apply(t, encode(t, m))

	for _, data := range [][]byte{listedTwice, typeImplied} {
		m := decode(t, data)
		if expected, actual := testmodule.Print(t, m), testmodule.Print(t, decode(t, encode(t, m))); actual != expected {
			t.Errorf("got:\n%s\nwant:\n%s", actual, expected)
		}
	}
}

// LLVM rejects a call whose fast-math flags operand is present but 0.
func TestCallOmitsClearedFlags(t *testing.T) {
	m := module.New(module.LLVM(22))
	f := m.NewFunction("f", m.FuncType(m.DoubleType()))
	b := module.NewBuilder(f.NewBlock(""))
	result := b.Call(f)
	result.Inst().SetFlags(module.FastMath)
	b.Ret(result)

	m = decode(t, encode(t, m))
	m.Function("f").Entry().First().SetFlags(0)
	buffer := ct.ReadRecords(t, encode(t, m))
	const explicitType = 1 << 15
	if ops := buffer.Entries[buffer.FindRecord(t, llvm.BlockFunction, llvm.FuncCall)].Ops; len(ops) != 4 || ops[1] != explicitType {
		t.Errorf("the call's operands are %v", ops)
	}
}

func TestPhiWithUndefinedBlock(t *testing.T) {
	checkRejected(t, llvm.BlockFunction, corruption{llvm.FuncBinOp, ct.InsertRecord(llvm.FuncPhi, 0, 2, 99), "operand 2 (block): block 99 is out of range"})
}
