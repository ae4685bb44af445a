// Package strip removes what a module does not need in order to link and run: debug information, and names.
package strip

import (
	"strings"

	"github.com/bitcode/bitcode/module"
)

// Debug removes the debug information of m: locations, debug records, the llvm.dbg intrinsics, the attachments that
// refer to debug information, and the compile units. Loop metadata loses its locations and keeps its properties. A
// unit that other metadata refers to stays, with its lists removed. The error is that of loading a body.
func Debug(m *module.Module) error {
	if err := m.Load(); err != nil {
		return err
	}
	loops, finder := loopStripper{}, &unitFinder{}
	for f := range m.Functions() {
		stripFunction(f, loops, finder)
	}
	var intrinsics []*module.Global
	for g := range m.Globals() {
		removeAttachment(g)
		for _, node := range g.Attachments() {
			finder.visitNode(node)
		}
		if isDebugIntrinsic(g.Value()) {
			intrinsics = append(intrinsics, g)
		}
	}
	if len(intrinsics) > 0 {
		isUsed := m.Used()
		for _, g := range intrinsics {
			if !isUsed(g.Value()) {
				g.Remove()
			}
		}
	}
	for _, list := range m.NamedMetadata() {
		if strings.HasPrefix(list.Name, "llvm.dbg.") || list.Name == "llvm.gcov" {
			m.RemoveNamedMetadata(list.Name)
			continue
		}
		for _, node := range list.Nodes {
			finder.visitNode(node)
		}
	}
	if len(finder.units) > 0 {
		m.SetNamedMetadata("llvm.dbg.cu", finder.units...)
	}
	return nil
}

// FunctionDebug removes the debug information of f alone.
func FunctionDebug(f *module.Function) { stripFunction(f, loopStripper{}, nil) }

// IsDebugInst reports whether inst is a debug record or a call of an llvm.dbg intrinsic.
func IsDebugInst(inst module.Inst) bool {
	op := inst.Op()
	return op.IsDebugRecord() || op == module.OpCall && isDebugIntrinsic(inst.Callee())
}

func isDebugIntrinsic(v module.Value) bool {
	f := v.Function()
	return f != nil && strings.HasPrefix(f.Name(), "llvm.dbg.")
}

func removeAttachment(g *module.Global) {
	if g.Attachment("dbg").IsValid() {
		g.SetAttachment("dbg")
	}
}

func stripFunction(f *module.Function, loops loopStripper, finder *unitFinder) {
	removeAttachment(&f.Global)
	f.ClearLocations()
	for inst := range f.Insts() {
		if IsDebugInst(inst) {
			inst.Remove()
			continue
		}
		if inst.Op() == module.OpCall {
			finder.visitArguments(inst)
		}
		for kind, node := range inst.Attachments() {
			switch kind {
			case "DIAssignID", "heapallocsite":
				inst.SetAttachment(kind, module.Metadata{})
			case "llvm.loop":
				if stripped := loops.stripNode(node, 0); stripped != node {
					inst.SetAttachment(kind, stripped)
				}
			default:
				finder.visitNode(node)
			}
		}
	}
}

// A loopStripper maps each node of loop metadata to the node without debug information, or to the zero Metadata if
// nothing is left. The latches of one loop therefore keep sharing their loop ID.
type loopStripper map[module.Metadata]module.Metadata

// maxLoopDepth bounds the recursion. Loop properties are hints, so deeper ones can be dropped.
const maxLoopDepth = 100

func (s loopStripper) stripNode(n module.Metadata, depth int) module.Metadata {
	if n.IsString() {
		return n
	}
	if stripped, found := s[n]; found || n.Kind() != "" || depth > maxLoopDepth {
		return stripped
	}
	s[n] = module.Metadata{} // cuts any cycle other than a self-reference
	var operands []module.Value
	var selfIndices []int
	isChanged := false
	for k := range n.NumOperands() {
		operand := n.Operand(k)
		if node := operand.Metadata(); node == n {
			selfIndices = append(selfIndices, len(operands))
		} else if node.IsValid() {
			stripped := s.stripNode(node, depth+1)
			isChanged = isChanged || stripped != node
			if !stripped.IsValid() {
				continue
			}
			operand = stripped.Value()
		}
		operands = append(operands, operand)
	}
	switch m := n.Value().Module(); {
	case !isChanged:
		s[n] = n
	case len(operands) == len(selfIndices):
	case n.IsDistinct():
		s[n] = m.NewDistinctTuple(operands...)
	default:
		s[n] = m.NewTuple(operands...)
	}
	if stripped := s[n]; isChanged && stripped.IsValid() {
		for _, k := range selfIndices {
			stripped.SetOperand(k, stripped.Value())
		}
	}
	return s[n]
}
