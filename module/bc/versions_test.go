package bc_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/fuzz/generate"
	"github.com/bitcode/bitcode/internal/samples"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	ct "github.com/bitcode/bitcode/module/internal/codectest"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

func newDialect(major, minor uint8) module.Dialect {
	return module.Dialect{Version: module.Version{Major: major, Minor: minor}, TypedPointers: major < 15}
}

// buildPortableModule builds a module from features that every release has, but encodes in different record variants.
func buildPortableModule(d module.Dialect) *module.Module {
	m := module.New(d)
	i8, i32 := m.IntType(8), m.IntType(32)
	pair := m.NewStructType("pair")
	m.DefineStruct(pair, false, i32, m.AddressType(pair, 0))
	zero, one := m.Int(i32, 0), m.Int(i32, 1)

	words := m.NewVariable("words", m.Aggregate(m.ArrayType(i32, 2), one, m.Int(i32, 2)))
	words.Linkage, words.Section = module.WeakODR, "data"
	second := m.Expr(module.Expr{
		Op: module.OpGetElementPtr, Type: m.AddressType(i32, 0), ElementType: words.ValueType(), Flags: module.InBounds,
		Operands: []module.Value{words.Value(), zero, one},
	})
	m.NewVariable("second", second)
	m.NewAlias("other", words.ValueType(), words.Value())
	m.SetNamedMetadata("notes", m.NewTuple(m.NewMetadataString("note").Value(), one, module.Value{}, m.NewTuple(words.Value()).Value()))

	f := m.NewFunction("f", m.FuncType(i32, i32, m.AddressType(i8, 0), m.VectorType(i32, 2)))
	f.SetAttributes(m.NewAttributes(
		module.AttributeGroup{Slot: module.FunctionSlot, Attributes: []module.Attribute{
			{Kind: module.AttrNoUnwind}, {Form: module.IntAttribute, Kind: module.AttrAlignStack, Int: 16},
		}},
		module.AttributeGroup{Slot: module.ParamSlot(1), Attributes: []module.Attribute{
			{Kind: module.AttrNoCapture}, {Form: module.IntAttribute, Kind: module.AttrAlign, Int: 8},
		}}))
	if d.Version.AtLeast(3, 4) {
		f.SetPrefix(one)
	}
	entry, use, define := f.NewBlock("entry"), f.NewBlock("use"), f.NewBlock("define")
	b := module.NewBuilder(entry)
	b.Br(define)
	carried := b.AtEnd(define).Phi(i32)
	late := b.Add(carried.Value(), f.Arg(0)).SetName("late")
	carried.AddIncoming(zero, entry)
	carried.AddIncoming(late, define)
	field := b.GetElementPtr(pair, b.Alloca(pair, one, 8), zero, zero)
	b.Switch(late, use).AddCase(one, define)

	b.AtEnd(use).Store(late, field, 4).SetAttachment("note", m.NewTuple(one))
	order := module.Atomicity{Ordering: module.Acquire}
	b.AtomicRMW(module.RMWAdd, field, late, 0, order)
	if d.Version.AtLeast(3, 5) {
		order.Failure = module.Monotonic
	}
	b.CmpXchg(second, late, one, 0, order)
	nop := m.FuncType(m.VoidType())
	b.CallIndirect(nop, m.InlineAsm(module.InlineAsm{Signature: nop, Text: "nop", Flags: module.AsmSideEffect}))
	b.Ret(b.Call(f, b.Load(i32, field, 4), f.Arg(1), b.InsertElement(f.Arg(2), b.ExtractElement(f.Arg(2), late), late)))
	return m
}

func TestEveryVersionIsWrittenInItsOwnRecords(t *testing.T) {
	for _, d := range []module.Dialect{
		newDialect(3, 0), newDialect(3, 2), newDialect(3, 4), newDialect(3, 5), newDialect(3, 6), newDialect(3, 7), newDialect(3, 8), newDialect(3, 9),
		newDialect(4, 0), newDialect(5, 0), newDialect(9, 0), newDialect(12, 0),
	} {
		t.Run(d.Version.String(), func(t *testing.T) {
			built := buildPortableModule(d)
			data := encode(t, built)
			m := decode(t, data)
			if m.Dialect() != d {
				t.Errorf("the dialect is read as %+v", m.Dialect())
			}
			requireSameText(t, "our text", testmodule.Print(t, built), testmodule.Print(t, m))
			ct.RequireSameRecords(t, data, encode(t, m))
			store := uint32(llvm.FuncStoreOld)
			if d.Version.AtLeast(3, 7) {
				store = llvm.FuncStore
			}
			ct.ReadRecords(t, data).FindRecord(t, llvm.BlockFunction, store)

			text := string(testenv.Run(t, data, "llvm-dis-22"))
			for _, expected := range []string{
				`@words = weak_odr global [2 x i32] [i32 1, i32 2], section "data"`,
				"@second = global ptr getelementptr inbounds ([2 x i32], ptr @words, i32 0, i32 1)",
				"@other = alias [2 x i32], ptr @words", "ptr align 8 captures(none) %1", "{ nounwind alignstack=16 }",
				"store i32 %late, ptr %", "i32 %late, i32 1 acquire", "phi i32 [ 0, %entry ], [ %late, %define ]",
				"extractelement <2 x i32> %2, i32 %late", `asm sideeffect "nop"`, `!0 = !{!"note", i32 1, null, !1}`,
			} {
				if !strings.Contains(text, expected) {
					t.Fatalf("LLVM does not read %q, but\n%s", expected, text)
				}
			}
		})
	}
}

// The records of LLVM 3.2 that the builder never chooses: a switch on numbers, and tuples local to a function.
func TestObsoleteRecordsRoundTrip(t *testing.T) {
	built := buildPortableModule(newDialect(3, 2))
	buffer := ct.ReadRecords(t, encode(t, built))
	switchIndex := buffer.FindRecord(t, llvm.BlockFunction, llvm.FuncSwitch)
	plain := buffer.Entries[switchIndex].Ops
	const magicAndHash, one = 0x4B5<<16 | 3, 2
	ct.ReplaceRecord(llvm.FuncSwitch, magicAndHash, plain[0], plain[1], plain[2], 1, 1, 1, one, plain[4])(buffer, switchIndex)
	withSwitch := buffer.Bytes(t)
	buffer.Entries[buffer.FindRecord(t, llvm.BlockMetadata, llvm.MetadataOldNode)].Code = llvm.MetadataOldFnNode

	// The first argument's ID follows those of the four globals and the module's constants.
	var values, metadata uint64 = 4, 0
	for _, e := range buffer.Entries[:buffer.FindRecord(t, llvm.BlockFunction, llvm.FuncDeclareBlocks)] {
		if e.Kind == records.Record && e.Block == llvm.BlockConstants && e.Code != llvm.ConstSetType {
			values++
		} else if e.Kind == records.Record && e.Block == llvm.BlockMetadata && (e.Code == llvm.MetadataStringOld || e.Code >= llvm.MetadataOldNode && e.Code <= llvm.MetadataOldFnNode) {
			metadata++
		}
	}
	ct.InsertBlock(llvm.BlockMetadata, llvm.MetadataOldFnNode, plain[0], values)(buffer, buffer.FindRecord(t, llvm.BlockFunction, llvm.FuncBr)-1)
	ct.SetOperand(-1, metadata)(buffer, buffer.FindRecord(t, llvm.BlockMetadataAttachment, llvm.MetadataAttachment))

	data := buffer.Bytes(t)
	m := decode(t, data)
	ct.RequireSameRecords(t, data, encode(t, m))
	requireSameText(t, "after an edit", testmodule.Print(t, m), testmodule.Print(t, decode(t, encode(t, m.Clone()))))
	if text := string(testenv.Run(t, withSwitch, "llvm-dis-22")); !strings.Contains(text, "i32 1, label %define") {
		t.Errorf("LLVM reads another switch:\n%s", text)
	}
}

func findInst(f *module.Function, op module.Opcode) module.Inst {
	insts := slices.Collect(f.Insts())
	return insts[slices.IndexFunc(insts, func(inst module.Inst) bool { return inst.Op() == op })]
}

func TestOldAtomicsAreAlignedToTheirSize(t *testing.T) {
	m := buildPortableModule(newDialect(12, 0))
	findInst(m.Function("f"), module.OpAtomicRMW).SetAlign(4)
	if text := string(testenv.Run(t, encode(t, m), "llvm-dis-22")); !strings.Contains(text, "i32 %late acquire, align 4") {
		t.Error(text)
	}
}

func TestLocationsKeepNewerFields(t *testing.T) {
	for _, expected := range []module.Location{{Line: 1, Implicit: true}, {Line: 2, AtomGroup: 44}, {Line: 3, AtomRank: 2}} {
		m := buildPortableModule(newDialect(7, 0))
		expected.Scope = m.NewDistinctTuple()
		findInst(m.Function("f"), module.OpRet).SetLocation(expected)
		actual := findInst(decode(t, encode(t, m)).Function("f"), module.OpRet).Location()
		actual.Scope = expected.Scope
		if actual != expected {
			t.Errorf("got %+v, expected %+v", actual, expected)
		}
	}
}

func TestDistinctTupleInOldRelease(t *testing.T) {
	m := buildPortableModule(newDialect(3, 5))
	m.SetNamedMetadata("more", m.NewDistinctTuple(m.Variable("words").Value()))
	checkRoundTripText(t, m, "distinct !{[2 x i32]* @words}")
}

func TestUnsupportedFeaturesAreRejected(t *testing.T) {
	for expected, edit := range map[string]func(*module.Function){
		"(freeze): LLVM 3.2 does not have the instruction freeze, which LLVM 10 added": func(f *module.Function) { module.NewBuilder(f.Entry()).Before(f.Entry().Last()).Freeze(f.Arg(0)) },
		"(getelementptr): LLVM 3.2 does not have getelementptr nuw, which LLVM 19 added": func(f *module.Function) {
			findInst(f, module.OpGetElementPtr).SetFlags(module.NoUnsignedWrap)
		},
		"(cmpxchg): LLVM 3.2 does not have cmpxchg weak":     func(f *module.Function) { findInst(f, module.OpCmpXchg).SetFlags(module.WeakExchange) },
		"LLVM 3.2 does not have cmpxchg with an alignment":   func(f *module.Function) { findInst(f, module.OpCmpXchg).SetAlign(16) },
		"LLVM 3.2 does not have atomicrmw with an alignment": func(f *module.Function) { findInst(f, module.OpAtomicRMW).SetAlign(1) },
		"LLVM 3.2 does not have no_cfi":                      func(f *module.Function) { f.Module().NewVariable("plain", f.Module().NoCFI(&f.Global)) },
		"LLVM 3.2 does not have getelementptr nuw": func(f *module.Function) {
			m := f.Module()
			e := m.Variable("second").Initializer().Expr()
			e.Flags = module.NoUnsignedWrap
			m.NewVariable("third", m.Expr(e))
		},
		"LLVM 3.2 does not have partitions": func(f *module.Function) { f.Partition = "part" },
		"LLVM 3.2 does not have the attribute nonnull": func(f *module.Function) {
			f.SetAttributes(f.Module().NewAttributes(module.AttributeGroup{Attributes: []module.Attribute{{Kind: module.AttrNonNull}}}))
		},
	} {
		m := buildPortableModule(newDialect(3, 2))
		edit(m.Function("f"))
		if _, err := bc.Encode(m); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

// The release of a vendor's file is only a lower bound: the features in the file are accepted, but no other newer ones.
func TestInexactReleaseAcceptsDecodedFeatures(t *testing.T) {
	buffer := ct.ReadRecords(t, encode(t, buildPortableModule(newDialect(3, 7))))
	ct.SetOperand(0, 4)(buffer, buffer.FindRecord(t, llvm.BlockFunction, llvm.FuncGEP))                                                   // nuw
	ct.AppendOperands(0, uint64(module.AttrWillReturn))(buffer, buffer.FindRecord(t, llvm.BlockParamAttrGroup, llvm.ParamAttrGroupEntry)) // an enum attribute
	m := decode(t, buffer.Bytes(t)).Clone()
	if err := m.Verify(); err != nil {
		t.Error(err)
	}
	testenv.ExpectSubstrings(t, testmodule.Print(t, decode(t, encode(t, m))), "getelementptr nuw", "willreturn")
	findInst(m.Function("f"), module.OpGetElementPtr).SetFlags(module.NoUnsignedSignedWrap)
	if _, err := bc.Encode(m); err == nil || m.Verify() == nil {
		t.Error("a flag that the file did not have is accepted")
	}
}

// eachTypedPointerRelease runs a subtest for each installed release of LLVM that uses typed pointers by default.
func eachTypedPointerRelease(t *testing.T, test func(t *testing.T, major uint8)) {
	testenv.EachRelease(t, func(t *testing.T, major uint8) {
		if major < 15 {
			test(t, major)
		}
	})
}

func TestOldReleasesReadBuiltModules(t *testing.T) {
	eachTypedPointerRelease(t, func(t *testing.T, major uint8) {
		d := newDialect(major, 0)
		for seed := range uint64(len(testenv.Sample(make([]int, 200), 10))) {
			data := encode(t, generate.Module(generate.Seed(seed), d))
			// The generator keeps to the rules of today's verifier, which has relaxed some.
			_, err := testenv.Try(t, data, testenv.LLVMTool(t, "opt", major), "-verify", "-disable-output")
			if err != nil && !strings.Contains(err.Error(), "input module is broken") {
				t.Errorf("seed %d: %.300v", seed, err)
			}
		}
	})
}

func TestOldReleasesReadConvertedModules(t *testing.T) {
	// These releases declare upgraded intrinsics in an order that differs from run to run.
	sorted := func(text []byte) string {
		return strings.Join(slices.Sorted(strings.SplitSeq(stripSummaryAndPreds(text), "\n")), "\n")
	}
	eachTypedPointerRelease(t, func(t *testing.T, major uint8) {
		d := newDialect(major, 0)
		tool := testenv.LLVMTool(t, "llvm-dis", major)
		samples.Manifest.Run(t, func(t *testing.T, s samples.Sample) {
			m := decode(t, s.Data)
			if v := m.Dialect().Version; !d.Version.AtLeast(v.Major, v.Minor) {
				return
			}
			if expected, err := testenv.Try(t, s.Data, tool); err == nil {
				requireSameText(t, "unedited", sorted(expected), sorted(testenv.Run(t, encode(t, m), tool)))
				requireSameText(t, "renumbered", sorted(expected), sorted(testenv.Run(t, encode(t, m.Clone()), tool)))
			}
		})
	})
}
