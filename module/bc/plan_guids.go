package bc

import (
	"math"
	"strings"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/module/summary"
	"github.com/bitcode/bitcode/records/llvm"
)

// listGUIDs returns the operands of GUIDLIST: for each global the high and low halves of the identifier that ThinLTO
// knows it by, or zeros if it has none. The record lets a linker find them without reading metadata.
func (p *layoutPlanner) listGUIDs(globals []store.Ref) []uint64 {
	var decoded []uint64
	for _, section := range p.original.moduleSections {
		if section.code == llvm.ModuleGUIDList {
			decoded = append(decoded, section.extra...)
		}
	}
	original := make([]uint64, len(p.Store.Globals()))
	for id := 0; 2*id+1 < len(decoded) && id < len(p.original.Values); id++ {
		if ref := p.original.Values[id]; ref.Tag() == store.Global {
			original[ref.Index()] = decoded[2*id]<<32 | decoded[2*id+1]
		}
	}
	ops := make([]uint64, 0, 2*len(globals))
	for _, ref := range globals {
		guid := getGUID(p.Store.Globals()[ref.Index()], original[ref.Index()])
		ops = append(ops, guid>>32, guid&math.MaxUint32)
	}
	return ops
}

// getGUID returns the GUID of g. A definition keeps the original one unless it has a !guid attachment, while that of a
// declaration or an alias follows its name.
func getGUID(g *module.Global, original uint64) uint64 {
	if node := g.Attachment("guid"); node.NumOperands() > 0 {
		guid, _ := node.Operand(0).Uint64()
		return guid
	}
	if !g.IsDeclaration() && getGlobalCode(g) != llvm.ModuleAlias && !strings.HasPrefix(g.Name(), "llvm.") {
		return original
	}
	m := g.Module()
	return uint64(summary.ComputeGlobalGUID(m.Dialect().Version, m.SourceName, g.Name(), g.Linkage))
}
