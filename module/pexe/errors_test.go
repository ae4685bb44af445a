package pexe_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
	ct "github.com/bitcode/bitcode/module/internal/codectest"
	"github.com/bitcode/bitcode/module/pexe"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/pnacl"
)

const hugeValue = 1 << 40

func checkRejected(t *testing.T, fixture string, block uint32, cases ...corruption) {
	t.Helper()
	var corruptions []ct.Corruption
	for _, c := range cases {
		corruptions = append(corruptions, ct.Corruption{Block: block, Code: c.code, Edit: c.edit, Expected: c.expectedError})
	}
	ct.CheckRejected(t, testenv.Fixture(t, "pexe/"+fixture+".pexe"), func(data []byte) (*module.Module, error) { return pexe.Decode(data) }, corruptions)
}

type corruption struct {
	code          uint32
	edit          ct.Edit
	expectedError string
}

func TestCorruptModule(t *testing.T) {
	checkRejected(t, "globals", pnacl.BlockModule,
		corruption{pnacl.ModuleVersion, ct.SetOperand(0, 0), "version 0"},
		corruption{pnacl.ModuleVersion, ct.AppendOperands(1), "unexpected value 1: expected only 1 operands"},
		corruption{pnacl.ModuleVersion, ct.InsertRecord(2, 'x'), "unknown record code 2 in block MODULE (8)"},
		corruption{pnacl.ModuleVersion, ct.InsertBlock(15, 1), "unexpected block 15"},
		corruption{pnacl.ModuleFunction, ct.SetOperand(0, 0), "expected a function type, found type i32"},
		corruption{pnacl.ModuleFunction, ct.SetOperand(0, 99), "type 99 is not defined"},
		corruption{pnacl.ModuleFunction, ct.TruncateOperands(2), "operand 2 (is_declaration): missing operand"},
		corruption{pnacl.ModuleFunction, ct.SetOperand(2, 1), "too many function blocks"},
		corruption{pnacl.ModuleFunction, ct.DuplicateRecord, "missing function body"},
		corruption{pnacl.ModuleFunction, ct.InsertBlock(pnacl.BlockType, pnacl.TypeNumEntry, 0), "duplicate type table"},
		corruption{pnacl.ModuleFunction, ct.InsertBlock(pnacl.BlockGlobals, pnacl.GlobalCount, 0), "duplicate GLOBALVAR block"},
	)
	checkRejected(t, "instructions", pnacl.BlockType,
		corruption{pnacl.TypeNumEntry, ct.SetOperand(0, hugeValue), "exceeds the capacity of the remaining"},
		corruption{pnacl.TypeNumEntry, ct.SetOperand(0, 3), "but NUMENTRY declares 3"},
		corruption{pnacl.TypeInteger, ct.SetOperand(0, 0), "integer width 0"},
		corruption{pnacl.TypeInteger, ct.SetOperand(0, hugeValue), "IntegerWidth"},
		corruption{pnacl.TypeVector, ct.SetOperand(0, 0), "invalid vector type <0 x"},
		corruption{pnacl.TypeVoid, ct.ReplaceRecord(8, 0, 0), "unknown"},
	)
	checkRejected(t, "globals", pnacl.BlockGlobals,
		corruption{pnacl.GlobalCount, ct.DeleteRecord, "expected a COUNT record"},
		corruption{pnacl.GlobalCount, ct.SetOperand(0, hugeValue), "exceeds the capacity of the remaining"},
		corruption{pnacl.GlobalCount, ct.SetOperand(0, 8), "but COUNT declares 8"},
		corruption{pnacl.GlobalVar, ct.SetOperand(0, 200), "value 200 exceeds the maximum 64"},
		corruption{pnacl.GlobalVar, ct.DeleteRecord, "unexpected at this position"},
		corruption{pnacl.GlobalZeroFill, ct.DeleteRecord, "unexpected at this position"},
		corruption{pnacl.GlobalData, ct.SetOperand(1, 256), "operand 1 (bytes): value 256 exceeds the maximum 255"},
		corruption{pnacl.GlobalReloc, ct.SetOperand(0, 8), "value 8 is out of range: the module has 8 globals"},
		corruption{pnacl.GlobalCompound, ct.SetOperand(0, hugeValue), "exceeds the capacity of the remaining"},
	)
	checkRejected(t, "globals", pnacl.BlockValueSymtab,
		corruption{pnacl.VSTEntry, ct.SetOperand(0, 99), "value 99 is not in the scope"},
		corruption{pnacl.VSTEntry, ct.ReplaceRecord(pnacl.VSTBBEntry, 0, 'x'), "block 0 is out of range"},
		corruption{pnacl.VSTEntry, ct.ReplaceRecord(3, 0, 0), "unknown"},
	)
}

func TestCorruptBody(t *testing.T) {
	checkRejected(t, "forward", pnacl.BlockFunction,
		corruption{pnacl.FuncForwardTypeRef, ct.DeleteRecord, "function @twice: record BINOP, operand 0 (lhs): forward reference to value 9 without a preceding"},
		corruption{pnacl.FuncForwardTypeRef, ct.SetOperand(1, 2), "has type i64, but its definition has type i32"},
		corruption{pnacl.FuncForwardTypeRef, ct.DuplicateRecord, "already declared"},
		corruption{pnacl.FuncForwardTypeRef, ct.SetOperand(0, 0), "already defined"},
		corruption{pnacl.FuncForwardTypeRef, ct.SetOperand(0, 1<<30), "is not defined"},
		corruption{pnacl.FuncForwardTypeRef, ct.SetOperand(1, 1), "has type void"},
		corruption{pnacl.FuncForwardTypeRef, ct.InsertRecord(pnacl.FuncForwardTypeRef, 20, 0), "block 8/12, function @twice: record FORWARDTYPEREF, operand 1 (type): value 20 is never defined"},
		corruption{pnacl.FuncDeclareBlocks, ct.SetOperand(0, hugeValue), "exceeds the capacity of the remaining"},
		corruption{pnacl.FuncDeclareBlocks, ct.SetOperand(0, 0), "block count 0"},
		corruption{pnacl.FuncDeclareBlocks, ct.SetOperand(0, 4), "3 terminated blocks, but DECLAREBLOCKS declares 4"},
		corruption{pnacl.FuncDeclareBlocks, ct.DuplicateRecord, "duplicate DECLAREBLOCKS"},
		corruption{pnacl.FuncRet, ct.DuplicateRecord, "terminator after the last of the 3 declared blocks"},
		corruption{pnacl.FuncBr, ct.SetOperand(0, 3), "block 3 is out of range"},
		corruption{pnacl.FuncBr, ct.InsertBlock(pnacl.BlockConstants, pnacl.ConstSetType, 0), "constants block after an instruction"},
		corruption{pnacl.FuncBr, ct.InsertRecord(26, 1, 0), "unknown"},
		corruption{pnacl.FuncBinOp, ct.SetOperand(2, 13), "invalid binary opcode 13 for type i32"},
		corruption{pnacl.FuncCast, ct.SetOperand(2, 99), "invalid cast opcode 99"},
		corruption{pnacl.FuncCmp2, ct.SetOperand(2, 20), "invalid comparison predicate 20"},
		corruption{pnacl.FuncSwitch, ct.SetOperand(3, hugeValue), "exceeds the maximum"},
		corruption{pnacl.FuncSwitch, ct.SetOperand(4, 2), "set or range"},
		corruption{pnacl.FuncSwitch, ct.SetOperand(0, 3), "unsupported switch condition type double"},
	)
	checkRejected(t, "instructions", pnacl.BlockFunction,
		corruption{pnacl.FuncCall, ct.SetOperand(1, 1), "not a function"},
		corruption{pnacl.FuncCall, ct.AppendOperands(1), "has 6 arguments"},
		corruption{pnacl.FuncLoad, ct.ReplaceRecord(pnacl.FuncExtractElt, 1, 1), "expected a vector"},
		corruption{pnacl.FuncLoad, ct.AppendOperands(0), "operand 3 (ops): unexpected value 0: expected only 3 operands"},
	)
	checkRejected(t, "instructions", pnacl.BlockConstants,
		corruption{pnacl.ConstSetType, ct.DeleteRecord, "invalid for a constant of type void"},
		corruption{pnacl.ConstInteger, ct.ReplaceRecord(pnacl.ConstFloat, 0), "invalid for a constant of type i32"},
		corruption{pnacl.ConstInteger, ct.ReplaceRecord(2), "unknown"},
	)
}

func TestTruncated(t *testing.T) {
	data := testenv.Fixture(t, "pexe/forward.pexe")
	for n := range len(data) {
		_, err := pexe.Decode(data[:n])
		located, ok := errors.AsType[*records.Error](err)
		// The first body lies between these bytes; see forward.dis.txt.
		if !ok || n > 24 && len(located.Path) == 0 || 240 <= n && n < 292 && located.Function != "@twice" {
			t.Errorf("the first %d bytes: got %v", n, err)
		}
	}
}

func TestNotAPexe(t *testing.T) {
	version3 := testenv.Fixture(t, "pexe/hello.pexe")
	version3[12] = 3
	for expected, data := range map[string][]byte{"not a pexe": testenv.Fixture(t, "llvm/flags.bc"), "version 3": version3} {
		if _, err := pexe.Decode(data); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func TestLazyBodies(t *testing.T) {
	corrupt := ct.Corruption{Block: pnacl.BlockFunction, Code: pnacl.FuncSwitch, Edit: ct.TruncateOperands(1)}.Apply(t, testenv.Fixture(t, "pexe/forward.pexe"))
	m := decode(t, corrupt, pexe.WithLazyBodies())
	if n := len(slices.Collect(m.Function("loop").Insts())); n != 9 || m.Err() != nil {
		t.Errorf("a valid body has %d instructions and %v, expected 9", n, m.Err())
	}
	if m.Function("pick").Entry().IsValid() || m.Function("pick").IsDeclaration() || m.Err() == nil {
		t.Errorf("the corrupt body was accepted: %v", m.Err())
	}
	if _, err := pexe.Encode(m); err == nil || !strings.Contains(err.Error(), "@pick") {
		t.Errorf("Encode: got %v, expected the error of @pick", err)
	}
}

type testFunction struct {
	*module.Builder
	m   *module.Module
	f   *module.Function
	x   module.Value
	i32 *module.Type
}

func TestUnsupportedFeaturesAreRejected(t *testing.T) {
	for expected, build := range map[string]func(s testFunction){
		"instruction 0 (freeze): a pexe has no freeze instruction": func(s testFunction) { s.Freeze(s.x) },
		"no type ptr":                            func(s testFunction) { s.Load(s.m.PointerType(nil, 0), s.x, 1) },
		"no type i32 ({ i32 })":                  func(s testFunction) { s.m.NewFunction("g", s.m.FuncType(s.i32, s.m.StructType(s.i32))) },
		"no ptrtoint instruction":                func(s testFunction) { s.Cast(module.OpPtrToInt, s.x, s.i32) },
		"alloca of i32":                          func(s testFunction) { s.Alloca(s.i32, s.x, 4) },
		"volatile or atomic store":               func(s testFunction) { s.Store(s.x, s.x, 1).SetFlags(module.Volatile) },
		"flags on zext":                          func(s testFunction) { s.Cast(module.OpZExt, s.x, s.m.IntType(64)).Inst().SetFlags(module.NonNeg) },
		"musttail":                               func(s testFunction) { s.Call(s.f, s.x).Inst().SetTailKind(module.MustTail) },
		"call of type i32 (...)":                 func(s testFunction) { s.CallIndirect(s.m.VariadicFuncType(s.i32), s.x) },
		"argument count 2 does not match":        func(s testFunction) { s.Call(s.f, s.x, s.x) },
		"of type i128":                           func(s testFunction) { s.Add(s.m.Int(s.m.IntType(128), 1), s.x) },
		"of type <4 x i32>":                      func(s testFunction) { s.ExtractElement(s.m.Zero(s.m.VectorType(s.i32, 4)), s.x) },
		`metadata, such as "tbaa"`:               func(s testFunction) { s.Add(s.x, s.x).Inst().SetAttachment("tbaa", s.m.NewTuple()) },
		"debug locations":                        func(s testFunction) { s.Location.Scope = s.m.NewTuple() },
		"block 1 has no terminator":              func(s testFunction) { s.f.NewBlock("") },
		"terminator before the end of its block": func(s testFunction) { s.Unreachable() },
		"invalid operand count 1":                func(s testFunction) { s.Add(s.x, s.x).Inst().SetOperands(s.x) },
		"cannot have type label":                 func(s testFunction) { s.Add(s.x, s.Block().Value()) },
		"without a result":                       func(s testFunction) { s.Add(s.x, s.Store(s.x, s.x, 1).Value()) },
		"an operand was removed":                 func(s testFunction) { s.Add(s.Add(s.x, s.x), s.x).Inst().Prev().Detach() },
		"@g was removed":                         func(s testFunction) { g := s.m.NewVariable("g", s.f.Value()); s.Add(g.Value(), s.x); g.Remove() },
		"@v: @g was removed": func(s testFunction) {
			g := s.m.NewVariable("g", s.f.Value())
			s.m.NewVariable("v", g.Value())
			g.Remove()
		},
		"requires an initializer":      func(s testFunction) { s.m.DeclareVariable("v", s.i32) },
		"initializer of type i32":      func(s testFunction) { s.m.NewVariable("v", s.m.Int(s.i32, 1)) },
		"must be packed":               func(s testFunction) { s.m.NewVariable("v", s.m.Aggregate(s.m.StructType(s.i32), s.f.Value())) },
		"no aliases":                   func(s testFunction) { s.m.NewAlias("a", s.i32, s.f.Value()) },
		"@f: a pexe has no sections":   func(s testFunction) { s.f.Section = ".text" },
		"no visibility":                func(s testFunction) { s.f.Visibility = module.Hidden },
		"no alignment 3":               func(s testFunction) { s.m.NewVariable("v", s.f.Value()).Align = 3 },
		"no thread-local":              func(s testFunction) { s.m.NewVariable("v", s.f.Value()).ThreadLocal = module.LocalExec },
		"no external variables":        func(s testFunction) { s.m.NewVariable("v", s.f.Value()).Linkage = module.External },
		"no garbage collector":         func(s testFunction) { s.f.GC = "shadow-stack" },
		"no module-level assembly":     func(s testFunction) { s.m.Asm = "nop" },
		`@f: a pexe has no metadata, `: func(s testFunction) { s.f.SetAttachment("prof", s.m.NewTuple()) },
	} {
		m := module.New(module.PNaCl())
		i32 := m.IntType(32)
		f := m.NewFunction("f", m.FuncType(i32, i32))
		s := testFunction{module.NewBuilder(f.NewBlock("")), m, f, f.Arg(0), i32}
		build(s)
		s.Ret(s.x)
		if _, err := pexe.Encode(m); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
	if _, err := pexe.Encode(module.New(module.LLVM(22))); err == nil || !strings.Contains(err.Error(), "thaw") {
		t.Errorf("an LLVM module: got %v, expected a pointer to thaw", err)
	}
}
