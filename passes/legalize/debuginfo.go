package legalize

import (
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module"
)

// maxTypeDepth bounds a chain of typedefs and qualifiers, which is cyclic in malformed debug information.
const maxTypeDepth = 64

// getVariableBits returns the size of a DILocalVariable, or 0 if its type states none.
func getVariableBits(variable module.Metadata) int {
	t := variable.Field("type").Node()
	for range maxTypeDepth {
		if size := t.Field("size").Int(); size != 0 || !t.IsValid() {
			return int(min(size, 1<<30))
		}
		t = t.Field("baseType").Node()
	}
	return 0
}

// findExpressionOperand returns the position of the DIExpression if use is the value of a #dbg_value, a
// #dbg_assign or a call of their intrinsics, and otherwise -1. The variable is the operand before it.
func findExpressionOperand(use module.Use) int {
	switch user := use.User; {
	case (user.Op() == module.OpDbgValue || user.Op() == module.OpDbgAssign) && use.Index == 0:
		return 2
	case user.Callee().Name() == "llvm.dbg.assign" && use.Index == 1 && user.NumArgs() == 6:
		return 3
	case user.Callee().Name() == "llvm.dbg.value" && use.Index == 1 && user.NumArgs() >= 3:
		return user.NumArgs()
	}
	return -1
}

// describeFragments replaces a debug value of a wide integer with one for each word. It leaves one whose expression
// computes on the integer, since that cannot be applied to each word.
func (s *splitter) describeFragments(use module.Use, words wordList) {
	record, position := use.User, findExpressionOperand(use)
	if position < 0 || !s.m.Dialect().Version.AtLeast(4, 0) {
		return
	}
	expression := record.Operand(position).Metadata()
	start, total := 0, getVariableBits(record.Operand(position-1).Metadata())
	// Operand 0 of a DIExpression is its record's header.
	if expression.NumOperands() == 4 && expression.Number(1) == debuginfo.OpFragment {
		start, total = int(expression.Number(2)), int(expression.Number(3))
	} else if expression.NumOperands() != 1 {
		return
	}
	if total <= 0 {
		return
	}
	if total <= s.bits {
		use.Set(words[0])
		return
	}
	width := min(total, record.Operand(use.Index).Type().Bits())
	for low := 0; low < width; low += s.bits {
		offset, size := low, min(s.bits, width-low)
		if s.layout.IsBigEndian() {
			offset = total - low - size
		}
		fragment, err := s.m.NewDebugExpression(debuginfo.OpFragment, uint64(start+offset), uint64(size))
		if err != nil {
			return
		}
		part := s.builder.Before(record).Copy(record, nil)
		part.SetOperand(use.Index, words[low/s.bits])
		part.SetOperand(position, fragment.Value())
		if offset > 0 && (record.Op() == module.OpDbgAssign || record.Callee().Name() == "llvm.dbg.assign") {
			s.addAddressOffset(part, position+3, offset/8)
		}
	}
	record.Remove()
}

// addAddressOffset adds byteOffset to the address of an assignment, whose address expression is operand position.
func (s *splitter) addAddressOffset(assignment module.Inst, position, byteOffset int) {
	expression := assignment.Operand(position).Metadata()
	var elements []uint64
	for k := 1; k < expression.NumOperands(); k++ {
		elements = append(elements, expression.Number(k))
	}
	if moved, err := s.m.NewDebugExpression(append(elements, debuginfo.OpPlusUConst, uint64(byteOffset))...); err == nil {
		assignment.SetOperand(position, moved.Value())
	}
}
