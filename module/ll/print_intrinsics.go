package ll

import (
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// omitsInferredAttributes is the first release for which the attributes that the optimizer inferred for an intrinsic's
// declaration are omitted. They have no effect, and llvm-dis never prints them, because LLVM replaces an intrinsic's
// attributes when it reads a file. No table of intrinsics is needed: inference adds only nofree, nosync and
// mustprogress, and the other attributes determine whether those were inferred.
var omitsInferredAttributes = spec.Version{Major: 22}

// Intrinsics that have nocallback are also declared nofree and nosync, except for these families.
var (
	neverNoFree = []string{"llvm.nvvm.ldmatrix.", "llvm.nvvm.ldu.", "llvm.nvvm.mma.", "llvm.nvvm.wmma."}
	neverNoSync = append([]string{"llvm.amdgcn.if.break", "llvm.amdgcn.perm", "llvm.amdgcn.softwqm", "llvm.amdgcn.wqm"}, neverNoFree...)
)

// An intrinsicKey holds the inputs that determine the printed attributes of an intrinsic.
type intrinsicKey struct {
	group                    *module.AttributeGroup
	neverNoFree, neverNoSync bool
}

// numberFunctionAttributes numbers and returns the attributes that the header of a function shows.
func (t *tables) numberFunctionAttributes(f *module.Function) *attributeList {
	groups := f.Attributes().Groups()
	const maxGroups = 32 // more than any intrinsic has; bounds the work per declaration
	if t.syntax.Before(omitsInferredAttributes) || !strings.HasPrefix(f.Name(), "llvm.") || !f.IsDeclaration() ||
		len(groups) == 0 || len(groups) > maxGroups || groups[0].Slot != module.FunctionSlot {
		return t.numberAttributes(uint32(f.Attributes().Index()))
	}
	isFamily := func(prefix string) bool { return strings.HasPrefix(f.Name(), prefix) }
	key := intrinsicKey{groups[0], slices.ContainsFunc(neverNoFree, isFamily), slices.ContainsFunc(neverNoSync, isFamily)}
	if t.attributes.intrinsics[key] == nil {
		setMapEntry(&t.attributes.intrinsics, key, key.withoutInferred(f.Attributes()))
	}
	return t.newAttributeList(append([]*module.AttributeGroup{t.attributes.intrinsics[key]}, groups[1:]...))
}

func (k intrinsicKey) withoutInferred(list *module.Attributes) *module.AttributeGroup {
	const anyAccess, anyWrite = 0xFFF, 0xAAA
	memory, limited := list.Find(module.FunctionSlot, module.AttrMemory)
	mayCallBack, convergent := !list.Has(module.FunctionSlot, module.AttrNoCallback), list.Has(module.FunctionSlot, module.AttrConvergent)
	inferred := func(a module.Attribute) bool {
		switch a.Kind {
		case module.AttrNoFree:
			return limited && memory.Int&anyWrite == 0 && (mayCallBack || k.neverNoFree)
		case module.AttrNoSync:
			return limited && memory.Int&anyAccess == 0 && !convergent && (mayCallBack || k.neverNoSync)
		}
		return a.Kind == module.AttrMustProgress
	}
	return &module.AttributeGroup{Slot: module.FunctionSlot, Attributes: slices.DeleteFunc(slices.Clone(k.group.Attributes), inferred)}
}
