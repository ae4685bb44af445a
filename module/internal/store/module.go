package store

import "slices"

// NewAccessor returns the accessor of a *module.Module. Package module sets it and package storage calls it; this
// package cannot name their types, since both import it.
var NewAccessor func(module any) any

// Module holds the tables that a module's functions share.
type Module struct {
	Constants Constants
	Metadata  MetadataTable

	// Names that records refer to by position.
	AttachmentKinds, SyncScopes, BundleTags Names

	// Edits says what has changed since decoding, and so which parts of Source still hold.
	Edits Edits
	// Source is what the decoder knows of the file; nil for a module that was built.
	Source Source
	// Inexact is not nil if the file did not state its release exactly.
	Inexact *Decoded
	// Unknown lists what the decoder did not know outside function bodies; see also Side.Unknown.
	Unknown []Unknown
	// EditBlocker is the first in the file of this module, or of one that was copied into it, or nil.
	EditBlocker *EditBlocker
	// CopyBlocker is the first unknown operand that only Source holds, so that a copy in another module would lose it.
	CopyBlocker *EditBlocker
}

// Decoded counts the entries that a decoder put in a module's tables.
type Decoded struct {
	Types, Globals, AttributeLists int
	// IsWhole is set instead by the parser, for the text of such a file: the module may have anything of any release.
	IsWhole bool
}

// Source is what a decoder retains of a file: the order it listed things in, and the bodies not decoded yet.
type Source interface {
	// LoadBody decodes the body of the function with the given global index.
	LoadBody(global int) error
	// LoadBodies decodes every body that is still pending, in parallel.
	LoadBodies() error
}

// Edits is a set of kinds of change.
type Edits uint8

const (
	EditedBodies  Edits = 1 << iota // instructions, blocks and local names
	EditedGlobals                   // anything outside a body
)

// Every module starts with the types of these indices, so that reading never has to make one.
const (
	VoidType = iota
	LabelType
	MetadataType
	BoolType
)

// The two synchronization scopes that every module has.
const (
	SingleThreadScope = 0
	SystemScope       = 1
)

// Names is a short list of names, each known by its position.
type Names []string

// Intern returns the position of name, adding it if it is new.
func (n *Names) Intern(name string) uint32 {
	for i, known := range *n {
		if known == name {
			return uint32(i)
		}
	}
	*n = append(*n, name)
	return uint32(len(*n) - 1)
}

// Clone returns tables that can be changed apart from those of m. They count as edited, so the Source that
// they share, whose bodies must be loaded, gives them only the record variants of the file.
func (m *Module) Clone() Module {
	return Module{
		Constants: m.Constants.Clone(), Metadata: m.Metadata.Clone(),
		AttachmentKinds: slices.Clip(m.AttachmentKinds), SyncScopes: slices.Clip(m.SyncScopes),
		BundleTags: slices.Clip(m.BundleTags),
		Edits:      EditedBodies | EditedGlobals, Source: m.Source, Inexact: m.Inexact,
		Unknown: slices.Clip(m.Unknown), EditBlocker: m.EditBlocker, CopyBlocker: m.CopyBlocker,
	}
}
