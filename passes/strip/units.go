package strip

import (
	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module"
)

// A unitFinder finds the compile units that a stripped module still refers to, through metadata that is not debug
// information. For example, BPF's !llvm.preserve.access.index is a type, whose scope may be a subprogram. A module is
// valid only if !llvm.dbg.cu lists those units. The methods of a nil unitFinder do nothing.
type unitFinder struct {
	isVisited []bool // by the index of a node
	stack     []module.Metadata
	units     []module.Metadata
}

// visitNode adds the units that are reachable from root, and removes their lists of types, globals, imports and macros.
func (u *unitFinder) visitNode(root module.Metadata) {
	if u == nil {
		return
	}
	for u.pushNode(root); len(u.stack) > 0; {
		n := u.stack[len(u.stack)-1]
		u.stack = u.stack[:len(u.stack)-1]
		isUnit := n.Kind() == "DICompileUnit"
		if isUnit {
			u.units = append(u.units, n)
		}
		for k := range n.NumOperands() {
			operand := n.Operand(k).Metadata()
			if isTuple := operand.IsValid() && !operand.IsString() && operand.Kind() == ""; isUnit && isTuple {
				n.SetOperand(k, module.Value{})
			} else {
				u.pushNode(operand)
			}
		}
	}
}

func (u *unitFinder) pushNode(n module.Metadata) {
	if !n.IsValid() {
		return
	}
	u.isVisited = alloc.Extend(u.isVisited, n.Index()+1)
	if !u.isVisited[n.Index()] {
		u.isVisited[n.Index()] = true
		u.stack = append(u.stack, n)
	}
}

// visitArguments visits the metadata that call passes to an intrinsic.
func (u *unitFinder) visitArguments(call module.Inst) {
	if callee := call.Callee().Function(); u == nil || callee == nil || !callee.IsIntrinsic() {
		return
	}
	for k := range call.NumArgs() {
		u.visitNode(call.Arg(k).Metadata())
	}
}
