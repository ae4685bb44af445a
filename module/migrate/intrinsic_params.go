package migrate

import (
	"math/bits"
	"slices"

	"github.com/bitcode/bitcode/module"
)

// An intrinsicCall is a call whose intrinsic gains or loses parameters.
type intrinsicCall struct {
	*converter
	inst       module.Inst
	args       []module.Value
	paramCount int // the arguments that are not variadic
	result     *module.Type
	edit       attributeEdit
}

// An attributeEdit is what a change of parameters does to an attribute list.
type attributeEdit struct {
	list         *module.Attributes
	index, shift int    // the slots of the parameters from index on move by shift
	alignedArgs  uint8  // a bit for each argument, in the new numbering, whose alignment is replaced
	align        uint64 // 0 removes it
}

// A paramChange is a parameter that an intrinsic has in only some releases.
type paramChange struct {
	index, paramCount int // paramCount includes it
	// makeArg returns the argument to add.
	makeArg func(*intrinsicCall) module.Value
	// acceptRemoval is called with an argument that has been removed, and reports whether the call remains. Nil accepts.
	acceptRemoval func(*intrinsicCall, module.Value) bool
}

// listParamChanges returns the changes of an intrinsic, named without "llvm.", by increasing number of parameters.
func listParamChanges(name string) []paramChange {
	makeFalse := func(call *intrinsicCall) module.Value { return call.to.Bool(false) }
	switch name {
	case "memcpy", "memmove":
		return []paramChange{makeAlignmentChange(3, 5, 0b11)}
	case "memset":
		return []paramChange{makeAlignmentChange(3, 5, 0b1)}
	case "masked.load", "masked.gather":
		return []paramChange{makeAlignmentChange(1, 4, 0b1)}
	case "masked.store", "masked.scatter":
		return []paramChange{makeAlignmentChange(2, 4, 0b10)}
	case "lifetime.start", "lifetime.end":
		return []paramChange{{0, 2, (*intrinsicCall).makeObjectSize, (*intrinsicCall).requireAlloca}}
	case "ctlz", "cttz":
		return []paramChange{{1, 2, makeFalse, nil}}
	case "objectsize":
		return []paramChange{{2, 3, makeFalse, (*intrinsicCall).foldUnknownSize}, {3, 4, makeFalse, nil}}
	case "var.annotation", "ptr.annotation":
		return []paramChange{{4, 5, func(call *intrinsicCall) module.Value { return call.to.Zero(call.args[1].Type()) }, nil}}
	case "coro.end":
		makeNone := func(call *intrinsicCall) module.Value { return call.to.Zero(call.to.BasicType(module.TokenKind)) }
		return []paramChange{{2, 3, makeNone, nil}} // any other token comes from an intrinsic that is refused
	}
	return nil
}

// makeAlignmentChange returns the change of a parameter that the attribute align on some others superseded.
func makeAlignmentChange(index, paramCount int, pointerArgs uint8) paramChange {
	makeArg := func(call *intrinsicCall) module.Value {
		align := uint64(1 << 29)
		for k := range bits.Len8(pointerArgs) {
			if a, _ := call.inst.Attributes().Find(module.ParamSlot(k), module.AttrAlign); pointerArgs>>k&1 != 0 {
				align = min(align, max(a.Int, 1))
			}
		}
		call.edit.alignedArgs = pointerArgs
		return call.to.Int(call.to.IntType(32), int64(align))
	}
	return paramChange{index, paramCount, makeArg, func(call *intrinsicCall, arg module.Value) bool {
		if align, _ := arg.Uint64(); align&(align-1) == 0 {
			call.edit.alignedArgs, call.edit.align = pointerArgs, align
		}
		return true
	}}
}

// changeParams gives the call the parameters and the result that the target has, and reports whether the call remains.
func (call *intrinsicCall) changeParams(plan *intrinsicPlan) bool {
	expected := len(plan.pattern.Types) - plan.pattern.ResultCount
	if len(call.args) < call.paramCount {
		return false
	}
	for _, change := range plan.paramChanges {
		if call.paramCount == change.paramCount-1 && expected >= change.paramCount {
			call.args = slices.Insert(call.args, change.index, change.makeArg(call))
			call.paramCount, call.edit.index, call.edit.shift = change.paramCount, change.index, 1
		}
	}
	for _, change := range slices.Backward(plan.paramChanges) {
		if call.paramCount == change.paramCount && expected < change.paramCount {
			arg := call.args[change.index]
			call.args = slices.Delete(call.args, change.index, change.index+1)
			call.paramCount, call.edit.index, call.edit.shift = change.paramCount-1, change.index, call.edit.shift-1
			if change.acceptRemoval != nil && !change.acceptRemoval(call, arg) {
				return false
			}
		}
	}
	if plan.name == "llvm.coro.end" || plan.name == "llvm.coro.end.async" {
		call.changeCoroutineResult(plan.pattern.ResultCount > 0)
	}
	if call.edit.shift != 0 && call.edit.alignedArgs == 0 && !call.target.Before(call.source) {
		call.inst.SetAttributes(nil) // as LLVM's reader does; they are only hints
		if call.inst.TailKind() == module.Tail {
			call.inst.SetTailKind(module.PlainCall)
		}
	} else if call.edit.shift != 0 {
		call.applyAttributeEdit(plan)
	}
	return true
}

func (call *intrinsicCall) applyAttributeEdit(plan *intrinsicPlan) {
	e := call.edit
	e.list = call.inst.Attributes()
	list, found := plan.attributeLists[e]
	if !found {
		var added []module.AttributeGroup
		for k := 0; e.align != 0 && k < bits.Len8(e.alignedArgs); k++ {
			if e.alignedArgs>>k&1 != 0 {
				added = append(added, module.AttributeGroup{Slot: module.ParamSlot(k), Attributes: []module.Attribute{module.IntAttr(module.AttrAlign, e.align)}})
			}
		}
		list = editAttributes(call.to, e.list, e.editGroup, added...)
		if plan.attributeLists == nil {
			plan.attributeLists = map[attributeEdit]*module.Attributes{}
		}
		plan.attributeLists[e] = list
	}
	if list != e.list {
		call.inst.SetAttributes(list)
	}
}

func (e attributeEdit) editGroup(g *module.AttributeGroup) {
	switch k := int(int32(g.Slot)) - 1; {
	case k < 0:
	case k >= e.index && k < e.index-e.shift:
		g.Attributes = nil
	case k >= e.index:
		g.Slot = module.ParamSlot(k + e.shift)
	case e.alignedArgs>>k&1 != 0:
		takeAttribute(&g.Attributes, module.Attribute{Kind: module.AttrAlign})
	}
}

// findAlloca returns the alloca whose address v is, through casts and zero offsets, or the zero Inst.
func findAlloca(v module.Value) module.Inst {
	const maxDepth = 16 // unreachable code may have a cycle
	for range maxDepth {
		inst := v.Inst()
		if !inst.IsValid() || inst.Op() == module.OpAlloca {
			return inst
		}
		if op := inst.Op(); op != module.OpBitCast && op != module.OpAddrSpaceCast && op != module.OpGetElementPtr {
			break
		}
		for k := 1; k < inst.NumOperands(); k++ {
			if !inst.Operand(k).IsZero() {
				return module.Inst{}
			}
		}
		v = inst.Operand(0)
	}
	return module.Inst{}
}

// makeObjectSize returns the size of the alloca of a lifetime marker, or -1.
func (call *intrinsicCall) makeObjectSize() module.Value {
	size := int64(-1)
	if alloca := findAlloca(call.args[0]); alloca.IsValid() && call.layout.IsSized(alloca.ElementType()) {
		if count, _ := alloca.Operand(0).Uint64(); count == 1 {
			size = int64(call.layout.Size(alloca.ElementType()))
		}
	}
	return call.to.Int(call.to.IntType(64), size)
}

// requireAlloca makes a lifetime marker refer to its alloca directly. If some marker of the function has none, it may be
// the partner of any other, so all are removed.
func (call *intrinsicCall) requireAlloca(module.Value) bool {
	if call.lifetimes.function != call.function {
		call.lifetimes.function, call.lifetimes.isUnresolved = call.function, call.hasUnresolvedMarker()
	}
	alloca := findAlloca(call.args[0])
	if call.lifetimes.isUnresolved || !alloca.IsValid() {
		call.inst.Detach()
		return false
	}
	call.args[0] = alloca.Value()
	return true
}

func (c *converter) hasUnresolvedMarker() bool {
	for inst := range c.function.Insts() {
		if plan := c.getIntrinsicPlan(inst.Callee()); plan != nil && plan.name == "llvm.lifetime.start" && inst.NumArgs() == 2 {
			if pointer := inst.Arg(1); pointer.Inst().IsValid() && !findAlloca(pointer).IsValid() {
				return true
			}
		}
	}
	return false
}

// foldUnknownSize replaces a call of llvm.objectsize for which null has an unknown size with "unknown".
func (call *intrinsicCall) foldUnknownSize(isNullUnknown module.Value) bool {
	if isNullUnknown.IsZero() || !call.result.IsInt() {
		return true
	}
	unknown := call.to.Zero(call.result)
	if call.args[1].IsZero() { // it asks for the maximum
		unknown = call.to.Int(call.result, -1)
	}
	call.replace(call.inst, unknown)
	return false
}

// changeCoroutineResult adds or removes the result of llvm.coro.end, which llvm.coro.is_in_ramp superseded.
func (call *intrinsicCall) changeCoroutineResult(hasResult bool) {
	i1 := call.to.IntType(1)
	if hasResult {
		call.result = i1
	} else if call.result == i1 {
		b := call.builder.Before(call.inst)
		isResumed := b.Binary(module.OpXor, call.callIntrinsic("llvm.coro.is_in_ramp", i1), call.to.Bool(true))
		call.inst.Value().ReplaceAllUses(isResumed)
		call.inst.Value().SetName("")
		call.function.ForgetAnalyses()
		call.result = call.to.VoidType()
	}
}
