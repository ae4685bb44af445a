package ll

import (
	"math/bits"
	"math/rand/v2"
	"sync"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A location holds the fields by which DILocation nodes are uniqued.
type location struct {
	line, column     uint32
	scope, inlinedAt store.Ref
	atomGroup        uint64
	atomRank         uint8
	implicit         bool
}

type numberedLocation struct {
	location
	slot uint32
}

// A locationLayout has the operand indices of the fields in a DILocation record.
type locationLayout struct {
	schema                                                        *debuginfo.Schema
	line, column, scope, inlinedAt, implicit, atomGroup, atomRank uint8
}

var getLocationLayout = sync.OnceValue(func() *locationLayout {
	schema := debuginfo.Lookup(debuginfo.CodeLocation, nil)
	indexOf := func(name string) uint8 { return schema.Field(name, spec.Newest).Index }
	return &locationLayout{
		schema, indexOf("line"), indexOf("column"), indexOf("scope"), indexOf("inlinedAt"),
		indexOf("isImplicitCode"), indexOf("atomGroup"), indexOf("atomRank"),
	}
})

// locationOperands is the number of operands of a location's record.
const locationOperands = 8

// readUniquedLocation returns the fields of n, and reports whether n is a DILocation that is not distinct.
func readUniquedLocation(table *store.MetadataTable, n *store.MetadataNode) (location, bool) {
	if debuginfo.ByID(n.Schema).Code != debuginfo.CodeLocation ||
		n.Len() == 0 || n.Len() > locationOperands || table.Operand(n, 0)&1 != 0 {
		return location{}, false
	}
	return readLocation(table, n), true
}

// readLocation returns the fields of n, a DILocation with at most locationOperands operands.
func readLocation(table *store.MetadataTable, n *store.MetadataNode) location {
	var ops [locationOperands]uint64
	table.AppendOperands(ops[:0], n)
	layout := getLocationLayout()
	return location{
		uint32(ops[layout.line]), uint32(ops[layout.column]), store.Ref(ops[layout.scope]), store.Ref(ops[layout.inlinedAt]),
		ops[layout.atomGroup], uint8(ops[layout.atomRank]), ops[layout.implicit] != 0,
	}
}

// appendOperands appends the operands of a node that holds l.
func (l *location) appendOperands(ops []uint64) []uint64 {
	var record [locationOperands]uint64
	layout := getLocationLayout()
	record[layout.line], record[layout.column] = uint64(l.line), uint64(l.column)
	record[layout.scope], record[layout.inlinedAt] = uint64(l.scope), uint64(l.inlinedAt)
	record[layout.atomGroup], record[layout.atomRank] = l.atomGroup, uint64(l.atomRank)
	if l.implicit {
		record[layout.implicit] = 1
	}
	return append(ops, record[:]...)
}

// The hash is keyed so that a hostile file cannot make its locations collide.
var locationSeeds = [3]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64()}

func (l *location) hash() uint32 {
	hi, lo := bits.Mul64((uint64(l.line)<<32|uint64(l.column))^locationSeeds[0], (uint64(l.scope)<<32|uint64(l.inlinedAt))^locationSeeds[1])
	hi, lo = bits.Mul64(hi^lo^l.atomGroup, locationSeeds[2]+uint64(l.atomRank))
	return uint32(hi ^ lo)
}

// internLocation returns the slot of l, and assigns the next one if l is new.
func (n *nodeNumbers) internLocation(l location) (slot uint32, isNew bool) {
	i := n.locationIndex.Intern(l.hash(), uint32(len(n.locations)), func(i uint32) bool { return n.locations[i].location == l })
	if int(i) < len(n.locations) {
		return n.locations[i].slot, false
	}
	slot = n.add(store.Pending.Ref(len(n.locations)))
	n.locations = append(alloc.Reserve(n.locations, 1), numberedLocation{l, slot})
	return slot, true
}
