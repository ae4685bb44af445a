// Package store is the memory layout of the IR: small pointer-free nodes in dense tables.
//
// Package module wraps it in handles and keeps its invariants. The codecs fill and read it directly, which is where
// their speed comes from.
package store

import "github.com/bitcode/bitcode/internal/alloc"

// A Ref names a value: a Tag in the low bits and an index into that tag's table. The zero Ref is no value.
type Ref uint32

// A Tag says which table a Ref points into.
type Tag uint8

const (
	None     Tag = iota
	Inst         // Body.Nodes
	Arg          // the function's parameters
	Block        // Body.Blocks
	Global       // the module's functions, variables and aliases
	Constant     // Constants.Nodes
	Metadata     // MetadataTable.Nodes
	Pending      // an ID that a decoder has yet to resolve

	NumTags = 1 << tagBits
	tagBits = 3

	// MaxIndex is the largest index that a Ref holds.
	MaxIndex = 1<<(32-tagBits) - 1
)

// Ref returns the reference to entry i of the tag's table.
func (t Tag) Ref(i int) Ref { return Ref(i)<<tagBits | Ref(t) }

func (r Ref) Tag() Tag   { return Tag(r & (NumTags - 1)) }
func (r Ref) Index() int { return int(r >> tagBits) }

// IsLocal reports whether r has meaning only within one function.
func (r Ref) IsLocal() bool { return r.Tag()-Inst <= Block-Inst }

// A Span is a run of entries in a pool.
type Span struct{ Start, Len uint32 }

// In returns the entries of pool that s covers.
func In[T any](pool []T, s Span) []T { return pool[s.Start : s.Start+s.Len : s.Start+s.Len] }

// Append adds entries to a pool and returns where they are.
func Append[T any](pool *[]T, entries []T) Span {
	s := Span{uint32(len(*pool)), uint32(len(entries))}
	if len(entries) > cap(*pool)-len(*pool) {
		*pool = alloc.Reserve(*pool, len(entries))
	}
	// Unlike append, this stores no pointer, which is slow while the collector runs.
	*pool = (*pool)[:len(*pool)+len(entries)]
	copy((*pool)[s.Start:], entries)
	return s
}
