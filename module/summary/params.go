package summary

import (
	"cmp"
	"slices"

	"github.com/bitcode/bitcode/module"
)

// maxAccessOffset bounds the offsets and sizes that are tracked, so that no sum overflows.
const maxAccessOffset = 1 << 40

// findParamAccesses bounds the bytes that the current function accesses through each pointer parameter. It follows
// only constant offsets. A parameter that is left out may be accessed anywhere, which is the conservative value.
func (s *scanner) findParamAccesses() {
	f := s.function
	for k := range f.NumArgs() {
		if !f.Arg(k).Type().IsPointer() || f.Attributes().Has(module.ParamSlot(k), module.AttrByVal) {
			continue
		}
		if access := (paramTracker{ParamAccess{Param: uint64(k)}, s.layout}); access.followPointer(f.Arg(k), 0) {
			access.mergePasses()
			s.makeDetails().Params = append(s.makeDetails().Params, access.ParamAccess)
		}
	}
}

// A paramTracker accumulates the accesses through one parameter.
type paramTracker struct {
	ParamAccess
	layout *module.Layout
}

// followPointer adds the uses of pointer, which is offset bytes from the parameter. It reports whether all are bounded.
func (p *paramTracker) followPointer(pointer module.Value, offset int64) bool {
	for u := range pointer.Uses() {
		if !u.IsMetadata() && !p.addUse(u, offset) {
			return false
		}
	}
	return true
}

func (p *paramTracker) addUse(u module.Use, offset int64) bool {
	switch user := u.User; user.Op() {
	case module.OpLoad:
		return p.addTypedAccess(offset, user.Type())
	case module.OpStore:
		return u.Index != storedOperand && p.addTypedAccess(offset, user.Operand(storedOperand).Type())
	case module.OpBitCast:
		return p.followPointer(user.Value(), offset)
	case module.OpGetElementPtr:
		step, isConstant := computeOffset(p.layout, user.Value())
		return isConstant && u.Index == 0 && isTracked(step) && isTracked(offset+step) && p.followPointer(user.Value(), offset+step)
	case module.OpCall, module.OpInvoke:
		return u.Index >= 1 && u.Index <= user.NumArgs() && p.addArgument(user, u.Index-1, offset)
	}
	return false
}

func isTracked(offset int64) bool { return -maxAccessOffset < offset && offset < maxAccessOffset }

func (p *paramTracker) addTypedAccess(offset int64, t *module.Type) bool {
	return p.layout.IsSized(t) && !t.IsScalable() && p.addBytes(offset, p.layout.StoreSize(t))
}

func (p *paramTracker) addBytes(offset int64, size uint64) bool {
	if size > 0 {
		p.Bytes = joinRanges(p.Bytes, Range{offset, offset + int64(size)})
	}
	return size < maxAccessOffset
}

// joinRanges returns the smallest range that contains x and y. Only x may be empty.
func joinRanges(x, y Range) Range {
	if x == (Range{}) {
		return y
	}
	return Range{min(x.Lower, y.Lower), max(x.Upper, y.Upper)}
}

// addArgument adds the use of the pointer as argument k of a call.
func (p *paramTracker) addArgument(call module.Inst, k int, offset int64) bool {
	switch name := getCalleeName(call); {
	case isOverloadOf(name, "llvm.lifetime"):
		return true
	case isOverloadOf(name, "llvm.memset") || isOverloadOf(name, "llvm.memcpy") || isOverloadOf(name, "llvm.memmove"):
		if call.NumArgs() < 3 {
			return false
		}
		size, isConstant := call.Arg(2).Uint64()
		return isConstant && p.addBytes(offset, size)
	}
	callee := stripPointerCasts(call.Callee()).Global()
	if callee == nil || isIFunc(callee) || hasParamAttribute(call, k, module.AttrByVal) || hasParamAttribute(call, k, module.AttrReturned) {
		return false
	}
	p.Passes = append(p.Passes, ParamPass{getID(callee), uint64(k), Range{offset, offset + 1}})
	return true
}

// mergePasses leaves one pass for each parameter of each callee.
func (p *paramTracker) mergePasses() {
	compare := func(x, y ParamPass) int {
		return cmp.Or(cmp.Compare(x.Param, y.Param), cmp.Compare(x.Callee, y.Callee))
	}
	slices.SortFunc(p.Passes, compare)
	merged := p.Passes[:0]
	for _, pass := range p.Passes {
		if last := len(merged) - 1; last >= 0 && compare(merged[last], pass) == 0 {
			merged[last].Offsets = joinRanges(merged[last].Offsets, pass.Offsets)
		} else {
			merged = append(merged, pass)
		}
	}
	p.Passes = merged
}
