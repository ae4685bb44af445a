package store

import (
	"maps"
	"slices"
	"strconv"

	"github.com/bitcode/bitcode/internal/alloc"
)

// Side holds the optional tables of a body. The tables that a node indexes may be shorter than Body.Nodes, except for Links.
// The getters accept a nil Side.
type Side struct {
	Links []Link
	// A block's label starts as its index. Two blocks can swap labels, so that splitting or joining them need only
	// visit the shorter. Each entry is the XOR of the two numbers.
	labels, labelled []int32

	Symbols       []Symbol // in the order of the file; a Symbol whose name was removed stays, with an empty one
	symbolIndices [Block + 1][]int32
	usedNames     map[string]bool // built for the first Rename
	nextSuffix    int             // lower bound of the next suffix that Rename tries

	LocationAt []uint32 // position in Locations, plus one
	Locations  []Location

	AttachedAt []Span
	Attached   []Attachment

	Bundles map[int32][]Bundle
	Extra   map[int32][]uint64 // trailing operands that the decoder did not know
	Unknown []Unknown          // all that the decoder did not know in this body
}

// A Symbol names an argument, block or instruction.
type Symbol struct {
	Ref  Ref
	Name string
}

// A Location is a position in source code.
type Location struct {
	Line, Column     uint32
	Scope, InlinedAt Ref
	AtomGroup        uint64
	AtomRank         uint8
	Implicit         bool
	Form             uint8  // number of operands in the file's record
	Extra            uint32 // if not 0, the key in Side.Extra of its unknown operands is its negation
}

// An Attachment is a metadata node attached under one of Module.AttachmentKinds.
type Attachment struct {
	Kind uint32
	Node Ref
}

// A Bundle is one operand bundle of a call.
type Bundle struct {
	Tag   uint32 // index in Module.BundleTags
	Start uint32 // index of its first operand among those of the call's bundles
	Count uint32
	// AsMetadata marks the operands that are values wrapped as metadata. It may be shorter than Count, and never changes.
	AsMetadata []bool
}

// IsMetadata reports whether operand k of the bundle is a value wrapped as metadata.
func (b *Bundle) IsMetadata(k int) bool { return at(b.AsMetadata, k) }

func at[T any](table []T, i int) (entry T) {
	if i < len(table) {
		return table[i]
	}
	return entry
}

// Name returns the name of a local value.
func (s *Side) Name(r Ref) string {
	if s == nil {
		return ""
	}
	if i := at(s.symbolIndices[r.Tag()], r.Index()); i != 0 {
		return s.Symbols[i-1].Name
	}
	return ""
}

// SetName names a local value, whether or not another has that name.
func (s *Side) SetName(r Ref, name string) {
	index := s.symbolIndices[r.Tag()]
	if r.Index() >= len(index) {
		index = alloc.Extend(index, r.Index()+1)
		s.symbolIndices[r.Tag()] = index
	}
	if i := index[r.Index()]; i != 0 {
		s.Symbols[i-1].Name = name
		return
	}
	s.Symbols = append(s.Symbols, Symbol{r, name})
	index[r.Index()] = int32(len(s.Symbols))
}

// ClearNames removes all names.
func (s *Side) ClearNames() {
	s.Symbols, s.symbolIndices, s.usedNames, s.nextSuffix = nil, [Block + 1][]int32{}, nil, 0
}

// A PendingName says where in a text the name of a value ends. It starts where that of the one before ends.
type PendingName struct {
	Ref Ref
	End int
}

// SetNames is SetName for each name, in a function with that many nodes, arguments and blocks.
func (s *Side) SetNames(names []PendingName, text string, nodes, args, blocks int) {
	if s.Symbols == nil {
		if !slices.ContainsFunc(names, func(n PendingName) bool { return n.Ref.Tag() == Inst }) {
			nodes = 0
		}
		all := make([]int32, nodes+args+blocks)
		s.symbolIndices[Inst], s.symbolIndices[Arg] = all[:nodes:nodes], all[nodes:nodes+args:nodes+args]
		s.symbolIndices[Block], s.Symbols = all[nodes+args:], make([]Symbol, 0, len(names))
	}
	start := 0
	for _, n := range names {
		s.SetName(n.Ref, text[start:n.End])
		start = n.End
	}
}

// Rename names a local value, with a numeric suffix if another has that name.
func (s *Side) Rename(r Ref, name string) {
	if s.usedNames == nil {
		s.usedNames = make(map[string]bool, len(s.Symbols))
		for _, symbol := range s.Symbols {
			s.usedNames[symbol.Name] = true
		}
	}
	delete(s.usedNames, s.Name(r))
	unique := name
	for n := max(len(s.Symbols), s.nextSuffix); unique != "" && s.usedNames[unique]; n++ {
		s.nextSuffix = n + 1
		unique = name + "." + strconv.Itoa(n)
	}
	s.usedNames[unique] = true
	s.SetName(r, unique)
}

// Location returns the location of node i, or nil.
func (s *Side) Location(i int) *Location {
	if s == nil {
		return nil
	}
	if k := at(s.LocationAt, i); k != 0 {
		return &s.Locations[k-1]
	}
	return nil
}

// SetLocation gives node i a location, sharing the one set last if it is the same.
func (s *Side) SetLocation(i int, l Location) {
	if n := len(s.Locations); n == 0 || s.Locations[n-1] != l {
		s.Locations = append(s.Locations, l)
	}
	s.LocationAt = alloc.Extend(s.LocationAt, i+1)
	s.LocationAt[i] = uint32(len(s.Locations))
}

// Attachments returns the attachments of node i.
func (s *Side) Attachments(i int) []Attachment {
	if s == nil {
		return nil
	}
	return In(s.Attached, at(s.AttachedAt, i))
}

// SetAttachments replaces the attachments of node i with a copy of list.
func (s *Side) SetAttachments(i int, list []Attachment) {
	s.AttachedAt = alloc.Extend(s.AttachedAt, i+1)
	s.AttachedAt[i] = Append(&s.Attached, list)
}

// BundlesOf returns the operand bundles of node i.
func (s *Side) BundlesOf(i int) []Bundle {
	if s == nil || s.Bundles == nil {
		return nil
	}
	return s.Bundles[int32(i)]
}

// SetBundles replaces the operand bundles of node i.
func (s *Side) SetBundles(i int, bundles []Bundle) {
	if s.Bundles == nil {
		s.Bundles = map[int32][]Bundle{}
	}
	s.Bundles[int32(i)] = bundles
}

// ExtraOf returns the unknown trailing operands kept under a key.
func (s *Side) ExtraOf(key int) []uint64 {
	if s == nil || s.Extra == nil {
		return nil
	}
	return s.Extra[int32(key)]
}

// SetExtra keeps unknown trailing operands under a node's index, or a location's key.
func (s *Side) SetExtra(key int, operands []uint64) {
	if s.Extra == nil {
		s.Extra = map[int32][]uint64{}
	}
	s.Extra[int32(key)] = operands
}

// Label returns what the links of a block's nodes call it.
func (s *Side) Label(block int32) int32 { return block ^ at(s.labels, int(block)) }

// Labelled returns the block that has a label, or End for End.
func (s *Side) Labelled(label int32) int32 {
	if label == End {
		return End
	}
	return label ^ at(s.labelled, int(label))
}

// SwapLabels gives each of two blocks the label of the other.
func (s *Side) SwapLabels(a, b int32) {
	ofA, ofB := s.Label(a), s.Label(b)
	s.labels, s.labelled = alloc.Extend(s.labels, int(max(a, b))+1), alloc.Extend(s.labelled, int(max(ofA, ofB))+1)
	s.labels[a], s.labels[b] = a^ofB, b^ofA
	s.labelled[ofB], s.labelled[ofA] = a^ofB, b^ofA
}

// clone shares the tables that only ever grow.
func (s *Side) clone() *Side {
	if s == nil {
		return nil
	}
	clone := &Side{
		Links: slices.Clone(s.Links), labels: slices.Clone(s.labels), labelled: slices.Clone(s.labelled),
		Symbols:    slices.Clone(s.Symbols),
		LocationAt: slices.Clone(s.LocationAt), Locations: slices.Clip(s.Locations),
		AttachedAt: slices.Clone(s.AttachedAt), Attached: slices.Clip(s.Attached),
		Bundles: maps.Clone(s.Bundles), Extra: maps.Clone(s.Extra), Unknown: slices.Clip(s.Unknown),
	}
	for tag, index := range s.symbolIndices {
		clone.symbolIndices[tag] = slices.Clone(index)
	}
	return clone
}
