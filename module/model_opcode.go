package module

import (
	"strconv"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
)

// An Opcode says what an instruction or a constant expression does. The comment of each constant gives its operands in
// order.
//
// Debug records lie among the instructions, each before the one it describes, like the intrinsic calls that they
// replaced in LLVM 19. All their operands are metadata; a null one, such as a missing location, is the zero Value.
// [OpArgList] and [OpLocalTuple] are the opcodes of a [MetadataList]. A member of a local tuple may be null too.
type Opcode uint8

// auxKind says what an instruction keeps in store.Node.Aux.
type auxKind uint8

const (
	auxNone auxKind = iota
	auxType
	auxScope
	auxCall
	auxIndices
)

var auxKinds = [256]auxKind{
	OpInvoke: auxCall, OpCallBr: auxCall, OpCall: auxCall,
	OpExtractValue: auxIndices, OpInsertValue: auxIndices,
	OpGetElementPtr: auxType, OpAlloca: auxType,
	OpLoad: auxScope, OpStore: auxScope, OpFence: auxScope, OpCmpXchg: auxScope, OpAtomicRMW: auxScope,
}

// String returns the opcode's keyword in assembly.
func (op Opcode) String() string {
	if op == 0 || int(op) >= len(spec.Opcodes) {
		return "opcode " + strconv.Itoa(int(op))
	}
	return spec.Opcodes[op].Keyword
}

// acceptsOperandCount reports whether op can have the given number of operands.
func (op Opcode) acceptsOperandCount(operandCount int) bool {
	operands := &spec.Opcodes[op].Operands
	return int(operands.Min) <= operandCount && operandCount <= int(operands.Max)
}

// IsTerminator reports whether op ends a block.
func (op Opcode) IsTerminator() bool { return op-OpRet <= OpCatchSwitch-OpRet }

// IsBinary reports whether op is an arithmetic or bitwise operator of two operands.
func (op Opcode) IsBinary() bool { return op-OpAdd <= OpFRem-OpAdd }

// IsCast reports whether op converts its operand to another type.
func (op Opcode) IsCast() bool { return op-OpTrunc <= OpPtrToAddr-OpTrunc }

// IsCall reports whether op is call, invoke or callbr.
func (op Opcode) IsCall() bool { return op == OpCall || op == OpInvoke || op == OpCallBr }

// IsPad reports whether op starts a block that only unwinding reaches.
func (op Opcode) IsPad() bool {
	return op-OpLandingPad <= OpCleanupPad-OpLandingPad || op == OpCatchSwitch
}

// IsDebugRecord reports whether op only describes the program to a debugger.
func (op Opcode) IsDebugRecord() bool { return op-OpDbgValue <= OpDbgLabel-OpDbgValue }

func (op Opcode) isMetadataList() bool { return op >= OpArgList }

// inlineOperands returns how many operands fit in the node itself.
func (op Opcode) inlineOperands() int {
	if auxKinds[op] == auxNone {
		return 3
	}
	return 2
}

// A Predicate is the condition of a comparison. The values are LLVM's: for fcmp, bits 0 to 3 accept equal,
// greater, less and unordered operands.
type Predicate uint8

func (p Predicate) String() string { return spec.Predicates.Format(uint64(p)) }

// Opcode returns the comparison that has the predicate, or 0 if none does.
func (p Predicate) Opcode() Opcode {
	switch {
	case p <= FloatTrue:
		return OpFCmp
	case IntEQ <= p && p <= IntSLE:
		return OpICmp
	}
	return 0
}

// An Ordering is the memory order of an atomic instruction.
type Ordering uint8

func (o Ordering) String() string { return spec.Orderings.Format(uint64(o)) }

// An RMWOp is the operation of an atomicrmw.
type RMWOp uint8

func (op RMWOp) String() string { return spec.AtomicOperations.Format(uint64(op)) }

// IsFloat reports whether op works on floating-point numbers.
func (op RMWOp) IsFloat() bool { return strings.HasPrefix(op.String(), "f") }

// A TailKind says whether a call may, must or must not reuse its caller's frame.
type TailKind uint8

func (k TailKind) String() string { return spec.TailKinds.Format(uint64(k)) }
