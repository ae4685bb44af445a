package summary

import (
	"fmt"
	"iter"
	"slices"

	"github.com/bitcode/bitcode/module"
)

// A detailKey identifies a type test or a virtual call within a function, which lists each once.
type detailKey struct {
	list   *[]VirtualCall // nil for a type test
	typeID GUID
	offset uint64
	args   string
}

// markDetail reports whether key is new in the current function.
func (s *scanner) markDetail(key detailKey) bool {
	if s.detailKeys == nil {
		s.detailKeys = map[detailKey]bool{}
	}
	isNew := !s.detailKeys[key]
	s.detailKeys[key] = true
	return isNew
}

// A typeCheck is a call of llvm.type.test or llvm.type.checked.load, whose virtual calls are being searched for.
type typeCheck struct {
	*scanner
	check       module.Inst
	typeID      GUID
	isLoad      bool
	needsResult bool // the link must lower the test, since devirtualization would not remove it
	visited     map[module.Value]bool
}

func (s *scanner) scanTypeIntrinsic(inst module.Inst, name string) {
	isLoad := isOverloadOf(name, "llvm.type.checked.load")
	argCount := 2
	if isLoad {
		argCount = 3
	}
	if inst.NumArgs() != argCount || !isLoad && name != "llvm.type.test" && name != "llvm.public.type.test" {
		return
	}
	typeName, isNamed := getText(inst.Arg(argCount - 1))
	if !isNamed { // the type is local to the module
		return
	}
	c := &typeCheck{scanner: s, check: inst, typeID: ComputeGUID(typeName), isLoad: isLoad, visited: map[module.Value]bool{}}
	if isLoad {
		c.followCheckedLoad()
	} else {
		c.followTest()
	}
	if c.needsResult && s.markDetail(detailKey{typeID: c.typeID}) {
		s.makeDetails().TypeTests = append(s.makeDetails().TypeTests, c.typeID)
	}
}

// iterateUses iterates over the uses of v in the current function, other than as metadata. It yields nothing for a
// value that it was given before, which ends cycles in unreachable code.
func (c *typeCheck) iterateUses(v module.Value) iter.Seq[module.Use] {
	return func(yield func(module.Use) bool) {
		if c.visited[v] {
			return
		}
		c.visited[v] = true
		for u := range v.Uses() {
			if u.User.Parent() == c.function && !u.IsMetadata() && !yield(u) {
				return
			}
		}
	}
}

func (c *typeCheck) followTest() {
	isAssumed := false
	for u := range c.iterateUses(c.check.Value()) {
		if getCalleeName(u.User) == "llvm.assume" {
			isAssumed = true
		} else {
			c.needsResult = true
		}
	}
	if vtable := stripPointerCasts(c.check.Arg(0)); isAssumed && (!vtable.IsConstant() || vtable.Global() != nil || vtable.NumOperands() > 0) {
		c.followVTable(vtable, 0)
	}
}

func (c *typeCheck) followCheckedLoad() {
	offset, isConstant := c.check.Arg(1).Uint64()
	if !isConstant {
		c.needsResult = true
		return
	}
	for u := range c.iterateUses(c.check.Value()) {
		switch {
		case u.User.Op() != module.OpExtractValue:
			c.needsResult = true
		case slices.Equal(u.User.Indices(), []uint32{0}):
			c.followFunction(u.User.Value(), offset)
		}
	}
}

// followVTable finds the loads through pointer, which is offset bytes from the address point of a vtable.
func (c *typeCheck) followVTable(pointer module.Value, offset uint64) {
	for u := range c.iterateUses(pointer) {
		switch user := u.User; user.Op() {
		case module.OpBitCast:
			c.followVTable(user.Value(), offset)
		case module.OpLoad:
			c.followFunction(user.Value(), offset)
		case module.OpGetElementPtr:
			if step, isConstant := computeOffset(c.layout, user.Value()); isConstant && u.Index == 0 {
				c.followVTable(user.Value(), offset+uint64(step))
			}
		case module.OpCall:
			if isOverloadOf(getCalleeName(user), "llvm.load.relative") && user.NumArgs() == 2 {
				if step, isConstant := user.Arg(1).Int64(); isConstant {
					c.followFunction(user.Value(), offset+uint64(step))
				}
			}
		}
	}
}

// followFunction adds the calls of a function pointer that was loaded from offset.
func (c *typeCheck) followFunction(pointer module.Value, offset uint64) {
	for u := range c.iterateUses(pointer) {
		switch op := u.User.Op(); {
		case !c.dominates(c.check, u.User):
		case op == module.OpBitCast:
			c.followFunction(u.User.Value(), offset)
		case op == module.OpCall || op == module.OpInvoke:
			c.addVirtualCall(u.User, offset)
		case c.isLoad:
			c.needsResult = true
		}
	}
}

func (c *typeCheck) addVirtualCall(inst module.Inst, offset uint64) {
	call := VirtualCall{Type: c.typeID, Offset: offset, HasConstantArgs: true}
	for k := 1; k < inst.NumArgs(); k++ {
		arg := inst.Arg(k)
		value, isConstant := arg.Uint64()
		if !isConstant || !arg.Type().IsInt() || arg.Type().Bits() > 64 {
			call.HasConstantArgs, call.Args = false, nil
			break
		}
		call.Args = append(call.Args, value)
	}
	list := &c.makeDetails().AssumedCalls
	if c.isLoad {
		list = &c.makeDetails().CheckedCalls
	}
	if c.markDetail(detailKey{list, c.typeID, offset, fmt.Sprint(call.HasConstantArgs, call.Args)}) {
		*list = append(*list, call)
	}
}

// dominates reports whether every path to user passes the instruction first.
func (s *scanner) dominates(first, user module.Inst) bool {
	if !user.Block().IsValid() {
		return false
	}
	if first.Block() != user.Block() {
		return s.function.Dominators().Dominates(first.Block(), user.Block())
	}
	if len(s.positions) == 0 {
		s.positions = append(s.positions, make([]int32, s.function.InstIndexLimit())...)
		position := int32(0)
		for inst := range s.function.Insts() {
			s.positions[inst.Index()] = position
			position++
		}
	}
	return s.positions[first.Index()] < s.positions[user.Index()]
}
