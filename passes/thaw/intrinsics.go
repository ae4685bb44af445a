package thaw

import (
	"slices"
	"strings"
	"sync"

	"github.com/bitcode/bitcode/internal/nacl"
	"github.com/bitcode/bitcode/module"
)

// This file has the correspondences that both directions use.

const (
	readTPName  = "__nacl_read_tp"
	setjmpName  = "setjmp"
	longjmpName = "longjmp"

	// alignmentParam is the parameter that memcpy, memmove and memset lost in LLVM 7.
	alignmentParam = 3
)

func isMemoryIntrinsic(in *nacl.Intrinsic) bool {
	return in.Family == nacl.Memcpy || in.Family == nacl.Memmove || in.Family == nacl.Memset
}

// getLLVMName returns the function that replaces an intrinsic, or "" if instructions do.
func getLLVMName(in *nacl.Intrinsic) string {
	switch in.Family {
	case nacl.ReadTP:
		return readTPName
	case nacl.Setjmp:
		return setjmpName
	case nacl.Longjmp:
		return longjmpName
	case nacl.StackSave, nacl.StackRestore:
		return in.Name + ".p0"
	}
	if strings.HasPrefix(in.Name, "llvm.nacl.") {
		return ""
	}
	return strings.ReplaceAll(in.Name, ".p0i8", ".p0")
}

// getLLVMParams returns the parameters of the function that getLLVMName names.
func getLLVMParams(in *nacl.Intrinsic) []nacl.Type {
	if isMemoryIntrinsic(in) {
		return slices.Delete(slices.Clone(in.Params), alignmentParam, alignmentParam+1)
	}
	return in.Params
}

// hasSignature reports whether t is the given function type. A pointer may be of any type, or an i32.
func hasSignature(t *module.Type, result nacl.Type, params []nacl.Type) bool {
	same := func(t *module.Type, expected nacl.Type) bool {
		if t.IsPointer() {
			return expected == nacl.Pointer && t.AddrSpace() == 0
		}
		return t.String() == expected.String()
	}
	return !t.IsVariadic() && same(t.Result(), result) && slices.EqualFunc(t.Params(), params, same)
}

// makeSignature returns a function type in the dialect of m.
func makeSignature(m *module.Module, result nacl.Type, params []nacl.Type) *module.Type {
	known := [...]*module.Type{
		nacl.Void: m.VoidType(), nacl.I1: m.IntType(1), nacl.I8: m.IntType(8), nacl.I16: m.IntType(16),
		nacl.I32: m.IntType(32), nacl.I64: m.IntType(64), nacl.Float: m.FloatType(), nacl.Double: m.DoubleType(),
		nacl.Float4: m.VectorType(m.FloatType(), 4), nacl.Pointer: m.AddressType(m.IntType(8), 0),
	}
	types := make([]*module.Type, len(params))
	for k, param := range params {
		types[k] = known[param]
	}
	return m.FuncType(known[result], types...)
}

var getIntrinsicsByName = sync.OnceValue(func() map[string]*nacl.Intrinsic {
	table := map[string]*nacl.Intrinsic{}
	for k := range nacl.Intrinsics() {
		in := &nacl.Intrinsics()[k]
		table[in.Name], table[getLLVMName(in)] = in, in
	}
	delete(table, "")
	return table
})

// findIntrinsic returns the intrinsic that a declaration of any LLVM stands for, or nil.
func findIntrinsic(f *module.Function) *nacl.Intrinsic {
	if f == nil || !f.IsDeclaration() {
		return nil
	}
	in := getIntrinsicsByName()[f.Name()]
	if in == nil || !hasSignature(f.Signature(), in.Result, in.Params) &&
		!hasSignature(f.Signature(), in.Result, getLLVMParams(in)) {
		return nil
	}
	return in
}

var (
	rmwOps = [...]module.RMWOp{
		nacl.RMWAdd: module.RMWAdd, nacl.RMWSub: module.RMWSub, nacl.RMWOr: module.RMWOr, nacl.RMWAnd: module.RMWAnd,
		nacl.RMWXor: module.RMWXor, nacl.RMWExchange: module.RMWXchg,
	}
	orderings = [...]module.Ordering{
		nacl.Relaxed: module.Monotonic, nacl.Acquire: module.Acquire, nacl.Release: module.Release,
		nacl.AcquireRelease: module.AcquireRelease, nacl.SequentiallyConsistent: module.SequentiallyConsistent,
	}
)

// barrier is the empty assembly on each side of the fence that llvm.nacl.atomic.fence.all becomes. A fence alone orders
// only atomic accesses.
var barrier = module.InlineAsm{Constraints: "~{memory}", Flags: module.AsmSideEffect}

// mayBecomePoison reports whether inst, for some operands, gave an arbitrary value in PNaCl's LLVM and gives poison
// now. The optimizer of that time relied on "and false, arbitrary" being false, as in a range check beside a bit test.
func mayBecomePoison(inst module.Inst) bool {
	switch inst.Op() {
	case module.OpShl, module.OpLShr, module.OpAShr:
		amount, constant := inst.Operand(1).Uint64()
		constant = constant || inst.Operand(1).Kind() == module.ConstUndef && inst.Type().IsInt() // it becomes 0
		return !constant || amount >= uint64(inst.Type().Scalar().Bits())
	case module.OpFPToSI, module.OpFPToUI:
		return true
	case module.OpCall:
		name := inst.Callee().Name()
		return (strings.HasPrefix(name, "llvm.ctlz.") || strings.HasPrefix(name, "llvm.cttz.")) &&
			inst.NumArgs() == 2 && inst.Arg(1).Kind() == module.ConstInt && !inst.Arg(1).IsZero()
	}
	return false
}
