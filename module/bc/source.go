package bc

import (
	"hash/maphash"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/limits"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
)

// source is the decoder's record of a module's file, which the encoder needs to reproduce it.
type source struct {
	codec.Bodies
	identification
	layout   *layout
	encoding *encoding
	// fingerprint is the result of computeFingerprint right after decoding.
	fingerprint uint64

	file          *file
	moduleIndex   int            // among the modules of the file
	before, after []*opaqueItem  // the top-level blocks around the module's own
	release       module.Version // as decoded
	lto           module.LTO     // as decoded
	nameTables    []*nameTable
	stringTable   string // the string table
}

// file is the state shared by the modules of one stream.
type file struct {
	moduleCount int
	size        int // in bytes
	// original is a copy of the stream if the IR cannot reproduce its records, and otherwise nil.
	original []byte
	implied  *limits.Implied
	wrapper  container.Stream // without its data
}

// encoding holds the record variants of a decoded file; see codec.Encoding.
type encoding struct {
	*codec.Encoding
	version           uint64       // the operand of the VERSION record: 0, 1 or 2
	versionExtra      []uint64     // its unknown trailing operands
	hasIdentification bool         // the file has an IDENTIFICATION block
	hasSourceName     bool         // the module has a SOURCE_FILENAME record, even if the name is empty
	globals           []globalForm // by index
	globalExtra       map[int][]uint64
	comdats           []comdatForm // by position
}

// layout is the order of a module's contents in a file; see codec.Layout.
type layout struct {
	*codec.Layout
	moduleSections []moduleSection

	sectionNames, gcNames []string
	comdats               []*module.Comdat
	kindIDs               []uint64 // of the attachment kinds; nil if each ID equals its index
	hasBodyOffsets        bool     // in the symbol table

	groups             []attributeGroup
	attributes         []*module.Attributes
	listedGroupIDs     []uint64 // of the groups of each list in attributes, concatenated
	usesAttributeMasks bool     // attributes are bit masks, not groups

	constantExtra constantExtra
	bodies        []*bodyLayout // by the index of the function; nil for one that lists only constants
}

// A moduleSection is a run of records or blocks of one kind in the module block. It covers the next count items of the
// layout's list for that kind.
type moduleSection struct {
	code     uint64 // as in codec.Reader.Code; llvm.ModuleGlobalVar for every kind of global
	count    int
	extra    []uint64 // the operands of GUIDLIST
	text     string   // of ASM or ASM_PROPERTY
	metadata *metadataBlock
	opaque   *opaqueItem
}

// constantExtra has the unknown trailing operands of the constants of one list.
type constantExtra map[store.Ref]unknownOperands

// unknownOperands must be written with their original record code: another record variant might interpret them.
type unknownOperands struct {
	code uint8
	ops  []uint64
}

// A metadataBlock lists the contents of one block of metadata, which has them in this order.
type metadataBlock struct {
	entries    []store.Ref // strings, nodes, and values used as metadata, by ID
	namedCount int         // the number of named metadata lists
	// attached has the variables and function declarations whose attachments are here.
	attached  []store.Ref
	kindCount int // the number of attachment kinds, which were in this block before LLVM 3.8

	oldStrings   bool // each string is a record
	oldNodes     bool // a tuple has types and values
	hasIndex     bool
	fnNodeTuples map[store.Ref]bool // tuples with the code OLD_FN_NODE but no function-local operand
}

// bodyLayout is the layout of a function block, except for its constants.
type bodyLayout struct {
	constantExtra constantExtra
	metadata      *metadataBlock
	addressUsers  []store.Ref // the other functions that take the address of a block of this one
	opaque        []*opaqueItem
	// emptyAttachments is set if the body has an empty METADATA_ATTACHMENT block, as old releases wrote.
	emptyAttachments bool
}

func (l *bodyLayout) isEmpty() bool {
	return l.metadata == nil && l.constantExtra == nil && l.addressUsers == nil && l.opaque == nil && !l.emptyAttachments
}

// computeFingerprint hashes the exported fields of m and its globals, which can be assigned without setting Edits.
func computeFingerprint(m *module.Module) (h uint64) {
	for _, g := range storage.Of(m).Globals() {
		h = mixGlobal(h, g)
	}
	return mixModule(h, m)
}

// mixGlobal is one step of computeFingerprint. The decoder takes it while g is in the cache.
func mixGlobal(h uint64, g *module.Global) uint64 {
	bit := codec.BoolToBit
	flags := uint64(g.Linkage) | uint64(g.Visibility)<<8 | uint64(g.DLLStorage)<<16 | uint64(g.ThreadLocal)<<24 |
		uint64(g.UnnamedAddr)<<32 | bit(g.DSOLocal)<<40
	if f := g.Value().Function(); f != nil {
		h, flags = store.Mix(h, f.PreferredAlign), flags|uint64(f.CallConv)<<48
		if f.GC != "" {
			h = store.MixText(h, f.GC)
		}
	} else if v := g.Value().Variable(); v != nil {
		flags |= bit(v.Constant)<<41 | bit(v.ExternallyInitialized)<<42 | uint64(v.Sanitizer)<<48 | uint64(v.CodeModel)<<56
	}
	if g.Section != "" || g.Partition != "" {
		h = store.MixText(store.MixText(h, g.Section), g.Partition)
	}
	if g.Comdat != nil {
		h = store.Mix(h, maphash.Comparable(comdatSeed, g.Comdat))
	}
	return store.Mix(store.Mix(h, g.Align), flags)
}

// mixModule is the last step of computeFingerprint.
func mixModule(h uint64, m *module.Module) uint64 {
	for _, text := range append([]string{m.SourceName, m.Triple, m.DataLayout, m.Asm}, m.DependentLibraries...) {
		h = store.MixText(h, text)
	}
	for c := range m.Comdats() {
		h = store.Mix(store.MixText(h, c.Name), uint64(c.Selection))
	}
	return h
}

var comdatSeed = maphash.MakeSeed()
