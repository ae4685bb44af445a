// Package blockinfo is the registry that a BLOCKINFO block fills: for each
// block ID, the abbreviations that every such block starts with, and names for
// the block and its records.
//
// It sits on package abbrev. The reader and the writer of package records each
// keep a registry up to date.
package blockinfo

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/internal/chars"
)

// BlockID is the ID of a BLOCKINFO block.
const BlockID = 0

// The codes of its records.
const (
	SetBID        = 1 // [block ID]: the block that the following entries describe
	BlockName     = 2 // [name...]
	SetRecordName = 3 // [code, name...]
)

var errNoTarget = errors.New("BLOCKINFO describes a block before any SETBID record")

// A Registry holds the contents of one BLOCKINFO block. The zero value is empty, and a nil *Registry behaves as an
// empty one.
type Registry struct {
	// The abbreviations of each described block, as a slice that is not nil. The lowest block IDs are in an array,
	// which saves a map lookup each time that a block is entered.
	common [32][]*abbrev.Abbrev
	others map[uint32][]*abbrev.Abbrev
	names  map[nameKey]string

	target      uint32 // chosen by the last SETBID
	hasTarget   bool
	abbrevCount int
	// storage holds the first abbreviations in order of definition, so that a usual registry is one allocation.
	storage [48]*abbrev.Abbrev
}

// A nameKey identifies a block if kind is BlockName, and one of its record codes if kind is SetRecordName.
type nameKey struct{ kind, block, code uint32 }

// Apply processes a record of a BLOCKINFO block. It ignores unknown codes.
func (r *Registry) Apply(code uint32, ops []uint64) error {
	switch {
	case code < SetBID || code > SetRecordName:
	case code != BlockName && (len(ops) == 0 || ops[0] > math.MaxUint32):
		return fmt.Errorf("BLOCKINFO record %d needs a 32-bit first operand", code)
	case code == SetBID:
		r.target, r.hasTarget = uint32(ops[0]), true
		if r.getAbbrevs(r.target) == nil {
			r.setAbbrevs(r.target, r.storage[:0:0])
		}
	case !r.hasTarget:
		return errNoTarget
	case code == BlockName:
		r.setName(nameKey{BlockName, r.target, 0}, ops)
	default:
		r.setName(nameKey{SetRecordName, r.target, uint32(ops[0])}, ops[1:])
	}
	return nil
}

func (r *Registry) setName(key nameKey, characters []uint64) {
	if r.names == nil {
		r.names = map[nameKey]string{}
	}
	r.names[key] = chars.String(characters)
}

func (r *Registry) getName(key nameKey) string {
	if r == nil {
		return ""
	}
	return r.names[key]
}

func (r *Registry) getAbbrevs(block uint32) []*abbrev.Abbrev {
	if block < uint32(len(r.common)) {
		return r.common[block]
	}
	return r.others[block]
}

func (r *Registry) setAbbrevs(block uint32, list []*abbrev.Abbrev) {
	if block < uint32(len(r.common)) {
		r.common[block] = list
		return
	}
	if r.others == nil {
		r.others = map[uint32][]*abbrev.Abbrev{}
	}
	r.others[block] = list
}

// IsSelected reports whether the last SETBID record chose block.
func (r *Registry) IsSelected(block uint32) bool { return r != nil && r.hasTarget && r.target == block }

// Define adds an abbreviation for the block that the last SETBID record chose,
// and returns its index among those of that block.
func (r *Registry) Define(a *abbrev.Abbrev) (int, error) {
	if !r.hasTarget {
		return 0, errNoTarget
	}
	list, used := r.getAbbrevs(r.target), r.abbrevCount
	if start := used - len(list); used < len(r.storage) && (len(list) == 0 || &list[0] == &r.storage[start]) {
		r.storage[used], list = a, r.storage[start:used+1:used+1] // the list ends where the used storage does
	} else {
		list = append(list, a)
	}
	r.setAbbrevs(r.target, list)
	r.abbrevCount++
	return len(list) - 1, nil
}

// Len returns the number of abbreviations, for all blocks together.
func (r *Registry) Len() int {
	if r == nil {
		return 0
	}
	return r.abbrevCount
}

// Blocks returns the IDs of the blocks that the registry describes, in order.
func (r *Registry) Blocks() (ids []uint32) {
	if r == nil {
		return nil
	}
	for id, list := range r.common {
		if list != nil {
			ids = append(ids, uint32(id))
		}
	}
	return append(ids, slices.Sorted(maps.Keys(r.others))...)
}

// Abbrevs returns the abbreviations that a block starts with. The caller may
// append to the slice, but must not change its elements.
func (r *Registry) Abbrevs(block uint32) []*abbrev.Abbrev {
	if r == nil {
		return nil
	}
	return slices.Clip(r.getAbbrevs(block))
}

// BlockName returns the name of a block, or "". It may hold any bytes.
func (r *Registry) BlockName(block uint32) string { return r.getName(nameKey{BlockName, block, 0}) }

// RecordName returns the name of a record code, or "". It may hold any bytes.
func (r *Registry) RecordName(block, code uint32) string {
	return r.getName(nameKey{SetRecordName, block, code})
}
