package codec

import (
	"slices"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
	"github.com/bitcode/bitcode/records/pnacl"
)

// A fastPath identifies a record layout that NextInBody decodes inline.
type fastPath uint8

const (
	noFastPath fastPath = iota
	fastBinary
	fastBinaryWithFlags
	fastCompare
	fastCast
	fastLoad
	fastPexeLoad
	fastStore
	fastPexeStore
	fastSelect
	fastExtractElement
	fastBr
	fastCondBr
)

// fastPathTable is indexed by record code and operand count.
type fastPathTable [64][8]fastPath

var llvmFastPaths = fastPathTable{
	llvm.FuncBinOp: {3: fastBinary, 4: fastBinaryWithFlags}, llvm.FuncCmp2: {3: fastCompare}, llvm.FuncCast: {3: fastCast},
	llvm.FuncLoad: {4: fastLoad}, llvm.FuncStore: {4: fastStore}, llvm.FuncBr: {1: fastBr, 3: fastCondBr},
	llvm.FuncVSelect: {3: fastSelect}, llvm.FuncExtractElt: {2: fastExtractElement},
}

var pexeFastPaths = fastPathTable{
	pnacl.FuncBinOp: {3: fastBinary}, pnacl.FuncCmp2: {3: fastCompare}, pnacl.FuncCast: {3: fastCast},
	pnacl.FuncLoad: {3: fastPexeLoad}, pnacl.FuncStore: {3: fastPexeStore}, pnacl.FuncBr: {1: fastBr, 3: fastCondBr},
	pnacl.FuncVSelect: {3: fastSelect},
}

// A typeClass holds the properties of a type that most instructions depend on, which saves loading the type.
type typeClass uint8

const (
	floatClass typeClass = 1 << iota // a floating-point type, or a vector of one
	vectorClass
	plainSignatureClass // a function type without a parameter of type label or metadata
)

func classifyTypes(types []*module.Type) []typeClass {
	classes := make([]typeClass, len(types))
	for i, t := range types {
		isPlain := t.Kind() == module.FuncKind && !slices.ContainsFunc(t.Params(), func(param *module.Type) bool {
			return param.Index() == store.LabelType || param.Index() == store.MetadataType
		})
		classes[i] = typeClass(BoolToBit(t.Scalar().IsFloat()))*floatClass | typeClass(BoolToBit(t.IsVector()))*vectorClass |
			typeClass(BoolToBit(isPlain))*plainSignatureClass
	}
	return classes
}

// HasOnlyValueParams reports whether the function type t is known to have no parameter of type label or metadata.
func (r *Reader) HasOnlyValueParams(t *module.Type) bool {
	return t.Index() < len(r.typeClasses) && r.typeClasses[t.Index()]&plainSignatureClass != 0
}

// NextInBody is Next for a function block. It decodes the most frequent instructions inline if their operands are
// defined and in range. It returns any other entry to the caller's slow path, which reports all errors.
func (r *Reader) NextInBody() bool {
	if r.operandIndex > len(r.entry.Ops) || r.err != nil || r.fastPaths == nil {
		return r.Next()
	}
	r.operandIndex = 0
	for r.Stream.Next() {
		e, index, next := r.entry, uint(len(r.Nodes)), uint64(len(r.Values))
		nodes, values := r.Nodes[:cap(r.Nodes)], r.Values[:cap(r.Values)]
		if e.Code >= 64 || len(e.Ops) >= 8 || cap(e.Ops) < 4 || index >= uint(len(nodes)) || next >= uint64(len(values)) {
			if e.Kind == records.Define {
				continue
			}
			return r.acceptEntry()
		}
		ops, n := (*[4]uint64)(e.Ops[:4]), &nodes[index]
		x, y := next-ops[0], next-ops[1]
		*n = store.Node{Form: FormDecoded}
		switch r.fastPaths[e.Code][len(e.Ops)] {
		case fastBinaryWithFlags:
			n.Flags, n.Form = uint16(ops[3]), FormDecoded|FormOptional
			if ops[3] != uint64(n.Flags) {
				return r.acceptEntry()
			}
			fallthrough
		case fastBinary:
			if x >= next || y >= next || ops[2] >= 16 || uint(values[x].Type) >= uint(len(r.typeClasses)) {
				return r.acceptEntry()
			}
			op := binaryOps[r.typeClasses[values[x].Type]&floatClass][ops[2]%16]
			if op == 0 {
				return r.acceptEntry()
			}
			n.Op, n.Count, n.Type, n.Args[0], n.Args[1] = uint8(op), 2, values[x].Type, values[x].Ref, values[y].Ref
		case fastCompare:
			n.Op = uint8(module.Predicate(ops[2]).Opcode())
			if n.Op == 0 || ops[2] >= 64 || x >= next || y >= next || r.types[values[x].Type].IsVector() {
				return r.acceptEntry()
			}
			n.Count, n.Sub, n.Type, n.Args[0], n.Args[1] = 2, uint8(ops[2]), store.BoolType, values[x].Ref, values[y].Ref
		case fastCast:
			if x >= next || ops[1] >= uint64(len(r.typeIndices)) || ops[2] >= uint64(len(castOps)) {
				return r.acceptEntry()
			}
			n.Op, n.Count, n.Type, n.Args[0] = uint8(castOps[ops[2]]), 1, r.typeIndices[ops[1]], values[x].Ref
		case fastLoad:
			if x >= next || ops[1] >= uint64(len(r.typeIndices)) || ops[2] > MaxAlign || ops[3] != 0 {
				return r.acceptEntry()
			}
			n.Op, n.Count, n.Imm, n.Type = uint8(module.OpLoad), 1, uint16(ops[2]), r.typeIndices[ops[1]]
			n.Args[0], n.Args[2] = values[x].Ref, store.SystemScope
		case fastPexeLoad:
			if x >= next || ops[2] >= uint64(len(r.typeIndices)) || ops[1] > MaxAlign {
				return r.acceptEntry()
			}
			n.Op, n.Count, n.Imm, n.Type = uint8(module.OpLoad), 1, uint16(ops[1]), r.typeIndices[ops[2]]
			n.Args[0], n.Args[2] = values[x].Ref, store.SystemScope
		case fastStore:
			if ops[3] != 0 {
				return r.acceptEntry()
			}
			fallthrough
		case fastPexeStore:
			if x >= next || y >= next || ops[2] > MaxAlign {
				return r.acceptEntry()
			}
			n.Op, n.Count, n.Imm = uint8(module.OpStore), 2, uint16(ops[2])
			n.Args[0], n.Args[1], n.Args[2] = values[y].Ref, values[x].Ref, store.SystemScope
		case fastSelect:
			if x >= next || y >= next || next-ops[2] >= next {
				return r.acceptEntry()
			}
			n.Op, n.Count, n.Type = uint8(module.OpSelect), 3, values[x].Type
			n.Args[0], n.Args[1], n.Args[2] = values[next-ops[2]].Ref, values[x].Ref, values[y].Ref
		case fastExtractElement:
			if x >= next || y >= next || !r.types[values[x].Type].IsVector() {
				return r.acceptEntry()
			}
			n.Op, n.Count, n.Type = uint8(module.OpExtractElement), 2, uint32(r.types[values[x].Type].Scalar().Index())
			n.Args[0], n.Args[1] = values[x].Ref, values[y].Ref
		case fastBr:
			if max(ops[0], uint64(r.terminatedBlocks)) >= uint64(len(r.Blocks)) {
				return r.acceptEntry()
			}
			n.Op, n.Count, n.Args[0] = uint8(module.OpBr), 1, store.Block.Ref(int(ops[0]))
			r.Blocks[r.terminatedBlocks].Last = int32(index)
			r.terminatedBlocks++
		case fastCondBr:
			if max(ops[0], ops[1], uint64(r.terminatedBlocks)) >= uint64(len(r.Blocks)) || next-ops[2] >= next {
				return r.acceptEntry()
			}
			n.Op, n.Count, n.Args[0] = uint8(module.OpBr), 3, values[next-ops[2]].Ref
			n.Args[1], n.Args[2] = store.Block.Ref(int(ops[0])), store.Block.Ref(int(ops[1]))
			r.Blocks[r.terminatedBlocks].Last = int32(index)
			r.terminatedBlocks++
		default:
			if e.Kind == records.Define {
				continue
			}
			return r.acceptEntry()
		}
		values[next] = TypedRef{store.Inst.Ref(int(index)), n.Type}
		r.Values = r.Values[:next+BoolToBit(n.Type != store.VoidType)]
		r.Nodes = r.Nodes[:index+1]
	}
	r.CheckStream()
	return false
}
