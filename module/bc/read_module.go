package bc

import (
	"slices"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/records/llvm"
)

// moduleReader reads the module block. Afterwards the body readers share it, read-only.
type moduleReader struct {
	*codec.Reader
	source          *source
	layout          *layout
	isStreamCorrupt bool // the string table may be missing
	constants       constantReader
	metadata        metadataReader
	opaque          opaqueReader

	groups           map[uint64]*module.AttributeGroup // the groups whose ID differs from their 1-based index
	kinds            map[uint64]uint32                 // the index of each attachment kind by ID, or nil if they are all equal
	valueFields      []globalValueField
	asmFragments     []module.AsmFragment
	asmProperties    []module.AsmProperty // of the next fragment
	allocaAddrSpace  uint32
	programAddrSpace uint32
	hasVersion       bool
	uniqueBlocks     uint64 // a bit for each block read so far that may occur only once
	fieldLimits      fieldValues
}

func newModuleReader(reader *codec.Reader, s *source, isStreamCorrupt bool) *moduleReader {
	s.layout, s.encoding.Encoding = &layout{Layout: reader.Layout, moduleSections: make([]moduleSection, 0, 24)}, reader.Encoding
	r := &moduleReader{
		Reader: reader, source: s, layout: s.layout, isStreamCorrupt: isStreamCorrupt, fieldLimits: fieldLimits,
	}
	r.constants.Reader, r.metadata.Reader, r.metadata.module = reader, reader, r
	return r
}

func (r *moduleReader) readModule() {
	for r.Next() {
		p := moduleSection{code: r.Code, count: 1}
		if r.Code >= codec.BlockCode {
			r.readBlock(&p)
		} else {
			r.readRecord(&p)
		}
		r.addSection(&p)
	}
	r.resolveValueFields()
	r.Module.SetAsmFragments(r.asmFragments...)
	r.layout.bodies = make([]*bodyLayout, len(r.Store.Globals()))
}

func (r *moduleReader) addSection(p *moduleSection) {
	parts := r.layout.moduleSections
	switch p.code {
	case codec.BlockCode + llvm.BlockInfo:
		return
	case llvm.ModuleGlobalVar, llvm.ModuleComdat, codec.BlockCode + llvm.BlockFunction:
		if last := len(parts) - 1; last >= 0 && parts[last].code == p.code {
			parts[last].count++
			return
		}
	}
	r.layout.moduleSections = append(parts, *p)
}

func (r *moduleReader) readRecord(p *moduleSection) {
	if !r.IsDeclared() {
		r.NoteUnknownEntry(r.IsLaterRelease) // a known release ignores it, so an edit may drop it
		p.opaque = r.opaque.readItem(r.Stream)
		return
	}
	switch m := r.Module; r.Code {
	case llvm.ModuleVersion:
		if len(r.Values) > 0 || len(r.layout.comdats) > 0 || r.hasVersion {
			r.Failf("expected only once, before all globals and comdats")
		}
		r.source.encoding.version, r.hasVersion = r.ReadAtMost(2), true
		r.Versions.Module, r.source.encoding.versionExtra = r.source.encoding.version, r.ReadExtra()
	case llvm.ModuleTriple:
		m.Triple = r.ReadText()
	case llvm.ModuleDataLayout:
		if len(r.Values) > 0 {
			r.Failf("expected before the first global")
		}
		m.DataLayout = r.ReadText()
		r.allocaAddrSpace, r.programAddrSpace = m.AllocaAddrSpace(), m.ProgramAddrSpace()
	case llvm.ModuleAsm, llvm.ModuleAsmProperty:
		p.text = r.readAsm()
	case llvm.ModuleGUIDList:
		p.extra = slices.Clone(r.ReadOperands(r.Remaining()))
	case llvm.ModuleSourceFilename:
		m.SourceName, r.source.encoding.hasSourceName = r.ReadText(), true
	case llvm.ModuleDepLib:
		m.DependentLibraries = append(m.DependentLibraries, r.ReadText())
	case llvm.ModuleSectionName:
		r.layout.sectionNames = append(r.layout.sectionNames, r.ReadText())
	case llvm.ModuleGCName:
		r.layout.gcNames = append(r.layout.gcNames, r.ReadText())
	case llvm.ModuleComdat:
		r.readComdat()
	case llvm.ModuleGlobalVar, llvm.ModuleFunction, llvm.ModuleAlias, llvm.ModuleAliasOld, llvm.ModuleIFunc:
		r.readGlobal()
		p.code = llvm.ModuleGlobalVar
	case llvm.ModuleVSTOffset:
	default:
		p.opaque = r.opaque.readItem(r.Stream)
	}
}

func (r *moduleReader) checkUniqueBlock() {
	bit := uint64(1) << (r.Code - codec.BlockCode)
	if r.uniqueBlocks&bit != 0 {
		r.Failf("duplicate %s block", llvm.Format.BlockName(r.Code-codec.BlockCode))
	}
	r.uniqueBlocks |= bit
}

func (r *moduleReader) readBlock(p *moduleSection) {
	switch r.Code - codec.BlockCode {
	case llvm.BlockInfo:
		r.SkipBlock()
	case llvm.BlockType:
		r.ReadTypes()
		r.detectPointerKind()
	case llvm.BlockParamAttrGroup:
		r.checkUniqueBlock()
		r.readAttributeGroups()
	case llvm.BlockParamAttr:
		r.checkUniqueBlock()
		r.readAttributeLists()
	case llvm.BlockConstants:
		before := len(r.Values)
		r.constants.readBlock(&r.layout.constantExtra)
		p.count = len(r.Values) - before
	case llvm.BlockMetadataKind:
		p.metadata = r.readKindBlock()
	case llvm.BlockMetadata:
		p.metadata = r.metadata.readBlock()
	case llvm.BlockOperandBundleTags:
		r.checkUniqueBlock()
		r.Store.BundleTags = r.readNameTable(r.readNames)
	case llvm.BlockSyncScopeNames:
		r.checkUniqueBlock()
		r.Store.SyncScopes = r.readNameTable(r.readNames)
	case llvm.BlockValueSymtab:
		r.checkUniqueBlock()
		r.layout.hasBodyOffsets = r.ReadSymbols(r.source.encoding.version < 2)
	case llvm.BlockFunction:
		r.source.SkipBody(r.Reader)
	default:
		p.opaque = r.opaque.readBlock(r.Reader)
	}
}

// detectPointerKind sets Dialect.TypedPointers from the type table, because several releases can write either kind.
func (r *moduleReader) detectPointerKind() {
	for _, index := range r.Layout.Types {
		if t := r.TypeAt(index); t.IsPointer() {
			d := r.Module.Dialect()
			d.TypedPointers = t.Elem() != nil
			r.Store.SetDialect(d)
			if d.TypedPointers {
				return
			}
		}
	}
}
