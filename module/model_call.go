package module

import (
	"slices"
	"sort"

	"github.com/bitcode/bitcode/module/internal/store"
)

// This file has the parts of an Inst that only call, invoke and callbr have.

func (i Inst) callHeader() store.CallHeader {
	if !i.hasAux(auxCall) {
		return store.CallHeader{}
	}
	return i.f.body.Call(i.node())
}

// Callee returns what a call calls, or the zero Value if i is no call.
func (i Inst) Callee() Value {
	if !i.hasAux(auxCall) {
		return Value{}
	}
	return i.Operand(0)
}

// Signature returns the function type that a call treats its callee as.
func (i Inst) Signature() *Type {
	if !i.hasAux(auxCall) {
		return nil
	}
	return i.f.m.types[i.callHeader().Signature]
}

// NumArgs returns the number of arguments of a call.
func (i Inst) NumArgs() int { return int(i.callHeader().NumArgs) }

// Arg returns argument k of a call, which is operand k+1.
func (i Inst) Arg(k int) Value { return i.f.value(i.refs()[1:][:i.NumArgs()][k]) }

// CallConv returns the calling convention of a call.
func (i Inst) CallConv() CallConv {
	if !i.hasAux(auxCall) {
		return 0
	}
	return CallConv(i.node().Imm)
}

// SetCallConv sets the calling convention of a call.
func (i Inst) SetCallConv(c CallConv) {
	i.editNode(i.hasAux(auxCall), "calling convention").Imm = uint16(c)
}

// TailKind says whether a call is a tail call.
func (i Inst) TailKind() TailKind { return TailKind(i.sub(i.Op() == OpCall)) }

// SetTailKind sets whether a call is a tail call.
func (i Inst) SetTailKind(k TailKind) { i.editNode(i.Op() == OpCall, "tail marker").Sub = uint8(k) }

// Attributes returns the attributes of a call, its result and its arguments. The result may be nil.
func (i Inst) Attributes() *Attributes { return i.f.m.attributes[i.callHeader().Attributes] }

// SetAttributes replaces the attributes of a call, its result and its arguments.
func (i Inst) SetAttributes(a *Attributes) {
	n, header := i.editNode(i.hasAux(auxCall), "attributes"), i.callHeader()
	header.Attributes = i.f.m.attributesIndex(a)
	i.f.body.SetCall(n, header)
}

// A Bundle is a tagged list of further operands of a call: [ "deopt"(i32 1) ].
type Bundle struct {
	Tag      string
	Operands []Value
	// AsMetadata marks the operands that are values used as metadata, as in "note"(metadata i32 %x). It may be shorter
	// than Operands.
	AsMetadata []bool
}

// Bundles returns the operand bundles of a call.
func (i Inst) Bundles() []Bundle {
	var bundles []Bundle
	next := 1 + i.NumArgs()
	for _, stored := range i.f.body.Side.BundlesOf(int(i.i)) {
		bundle := Bundle{i.f.m.store.BundleTags[stored.Tag], make([]Value, stored.Count), slices.Clone(stored.AsMetadata)}
		for k := range bundle.Operands {
			bundle.Operands[k] = i.Operand(next + k)
		}
		bundles, next = append(bundles, bundle), next+len(bundle.Operands)
	}
	return bundles
}

// SetBundles replaces the operand bundles of a call.
func (i Inst) SetBundles(bundles ...Bundle) {
	i.editNode(i.hasAux(auxCall), "operand bundles")
	refs := slices.Clone(i.refs()[:1+i.NumArgs()])
	var stored []store.Bundle
	for _, bundle := range bundles {
		tag := i.f.m.store.BundleTags.Intern(bundle.Tag)
		stored = append(stored, store.Bundle{
			Tag: tag, Start: uint32(len(refs) - 1 - i.NumArgs()), Count: uint32(len(bundle.Operands)),
			AsMetadata: slices.Clone(bundle.AsMetadata),
		})
		for _, v := range bundle.Operands {
			refs = append(refs, i.f.refOf(v))
		}
	}
	refs = append(refs, i.refs()[i.firstDestination():]...)
	// The bundles say which operands are metadata, so the old operands leave the use index before they change.
	i.setRefs(refs[:1+i.NumArgs()])
	i.f.body.MakeSide().SetBundles(int(i.i), stored)
	i.setRefs(refs)
}

// firstDestination returns the position after a call's arguments and bundle operands.
func (i Inst) firstDestination() int {
	k := 1 + i.NumArgs()
	for _, bundle := range i.f.body.Side.BundlesOf(int(i.i)) {
		k += int(bundle.Count)
	}
	return k
}

// isBundleMetadata reports whether operand k is a value that an operand bundle uses as metadata.
func (i Inst) isBundleMetadata(k int) bool {
	bundles, index := i.f.body.Side.BundlesOf(int(i.i)), k-1-i.NumArgs()
	if index < 0 {
		return false
	}
	n := sort.Search(len(bundles), func(n int) bool { return int(bundles[n].Start+bundles[n].Count) > index })
	return n < len(bundles) && bundles[n].IsMetadata(index-int(bundles[n].Start))
}
