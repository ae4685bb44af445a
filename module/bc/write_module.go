package bc

import (
	"cmp"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// moduleWriter writes the module block. The body writers share it, read-only.
type moduleWriter struct {
	*codec.Writer
	job       encodeJob
	layout    *layout
	encoding  *encoding
	release   spec.Version
	abbrevs   *abbrevs
	constants constantWriter
	metadata  metadataWriter

	reusesStringTable bool              // the decoded file's string table and offsets are written again
	stringTable       []byte            // otherwise, the new table; else the strings that the summary adds
	comdatNames       map[string]uint64 // in the new table; a global often has the name of its comdat

	// Each ID is a 1-based index into the layout, so that a missing key gives 0, which means none.
	attributeIDs          []uint32 // by index
	sectionIDs, gcNameIDs map[string]uint64
	comdatIDs             map[*module.Comdat]uint64
	comdatForms           map[*module.Comdat]comdatForm

	allocaAddrSpace, programAddrSpace uint32

	// The items that no moduleSection has written yet.
	remaining struct {
		values                       []store.Ref
		libraries, sections, gcNames []string
		comdats                      []*module.Comdat
		named                        []module.NamedMetadata
		definitions                  []*module.Function
		nextKind                     uint32
	}
	start           uint64   // the bit position that offsets are relative to
	symtabOffsetPos uint64   // the bit position of the VSTOFFSET operand, or 0
	bodyStarts      []uint64 // by global index; 0 for a declaration
}

func assignIDs[T comparable](list []T) map[T]uint64 {
	if len(list) == 0 {
		return nil
	}
	ids := make(map[T]uint64, len(list))
	for i, item := range slices.Backward(list) {
		ids[item] = uint64(i) + 1
	}
	var none T
	delete(ids, none)
	return ids
}

func newModuleWriter(stream *records.Writer, j encodeJob, l *layout, o codec.Options) *moduleWriter {
	m := j.module
	w := &moduleWriter{
		Writer: codec.NewWriter(stream, m, l.Layout, j.encoding.Encoding, o),
		job:    j, layout: l, encoding: j.encoding, release: m.Dialect().Version,
		reusesStringTable: j.edits&store.EditedGlobals == 0,
		attributeIDs:      make([]uint32, len(storage.Of(m).AttributeLists())),
		sectionIDs:        assignIDs(l.sectionNames), gcNameIDs: assignIDs(l.gcNames), comdatIDs: assignIDs(l.comdats),
		allocaAddrSpace: m.AllocaAddrSpace(), programAddrSpace: m.ProgramAddrSpace(),
	}
	w.AbsoluteIDs, w.abbrevs = j.encoding.version == 0, getAbbrevs(len(l.Types), len(l.Values), w.release)
	w.InstAbbrevs, w.CurrentNode = w.abbrevs.function, -1
	w.constants, w.metadata = constantWriter{Writer: w.Writer, module: w}, metadataWriter{Writer: w.Writer, module: w}
	for i, list := range l.attributes {
		w.attributeIDs[list.Index()] = uint32(i) + 1
	}
	if len(l.comdats) > 0 {
		w.comdatNames, w.comdatForms = map[string]uint64{}, make(map[*module.Comdat]comdatForm, len(j.encoding.comdats))
	}
	if !w.reusesStringTable {
		w.stringTable = make([]byte, 0, len(j.stringTable))
	}
	for c := range m.Comdats() {
		if i := len(w.comdatForms); i < len(j.encoding.comdats) && w.comdatForms != nil {
			w.comdatForms[c] = j.encoding.comdats[i]
		}
	}
	w.metadata.ids[store.Metadata] = make([]uint32, len(w.Store.Metadata.Nodes))
	for _, p := range l.moduleSections {
		if p.metadata != nil {
			w.metadata.assignIDs(p.metadata.entries)
		}
	}
	w.remaining.values, w.remaining.libraries = l.Values, m.DependentLibraries
	w.remaining.sections, w.remaining.gcNames = l.sectionNames, l.gcNames
	w.remaining.comdats, w.remaining.named, w.remaining.definitions = l.comdats, m.NamedMetadata(), w.ListDefinitions()
	w.bodyStarts = make([]uint64, len(w.Store.Globals()))
	stream.Grow(max(w.EstimateSize(w.remaining.definitions), j.file.size/max(j.file.moduleCount, 1)) + 1<<10)
	return w
}

// popFront removes the first n items from a list, and returns them.
func popFront[T any](list *[]T, n int) (taken []T) {
	taken, *list = (*list)[:n], (*list)[n:]
	return taken
}

func (w *moduleWriter) enterBlock(block, width uint32, a *codec.Abbrevs) {
	w.Stream.Enter(block, width)
	a.Define(w.Stream)
}

// writeModule writes the module's block. Its offsets count from start.
func (w *moduleWriter) writeModule(start uint64) {
	w.start = start
	w.Stream.Enter(llvm.BlockModule, moduleWidth)
	contentsStart, parts := w.Stream.Pos(), w.layout.moduleSections
	// Tools that detect the file type expect the VERSION record first.
	if len(parts) > 0 && parts[0].code == llvm.ModuleVersion {
		w.writeRecords(popFront(&parts, 1)[0])
	}
	w.Stream.CopyBlock(llvm.BlockInfo, blockInfoWidth, w.abbrevs.blockInfo)
	w.abbrevs.module.Define(w.Stream)
	deferSymbols := false
	for _, p := range parts {
		switch {
		case p.opaque != nil:
			if !p.opaque.isLTOData() || w.job.keepsLTOData() {
				p.opaque.write(w.Stream)
			}
		case p.code < codec.BlockCode:
			w.writeRecords(p)
		case p.code == codec.BlockCode+llvm.BlockValueSymtab && w.layout.hasBodyOffsets && len(w.remaining.definitions) > 0:
			deferSymbols = true // until the offsets of the bodies are known
		default:
			w.writeBlock(p)
		}
	}
	if deferSymbols {
		w.writeSymbols()
	}
	w.writeLTOData(contentsStart)
	w.Stream.End()
}

func (w *moduleWriter) writeRecords(p moduleSection) {
	m, code := w.Module, uint32(p.code)
	text := func(texts ...string) {
		for _, text := range texts {
			w.EmitText(w.abbrevs.module, code, text)
		}
	}
	switch code {
	case llvm.ModuleVersion:
		w.Stream.Record(records.Unabbreviated, code, append([]uint64{w.encoding.version}, w.encoding.versionExtra...))
	case llvm.ModuleTriple:
		text(m.Triple)
	case llvm.ModuleDataLayout:
		text(m.DataLayout)
	case llvm.ModuleAsm, llvm.ModuleAsmProperty:
		text(p.text)
	case llvm.ModuleGUIDList:
		w.Stream.Record(records.Unabbreviated, code, p.extra)
	case llvm.ModuleSourceFilename:
		text(cmp.Or(m.SourceName, p.text))
	case llvm.ModuleDepLib:
		text(popFront(&w.remaining.libraries, p.count)...)
	case llvm.ModuleSectionName:
		text(popFront(&w.remaining.sections, p.count)...)
	case llvm.ModuleGCName:
		text(popFront(&w.remaining.gcNames, p.count)...)
	case llvm.ModuleComdat:
		for _, c := range popFront(&w.remaining.comdats, p.count) {
			w.writeComdat(c)
		}
	case llvm.ModuleGlobalVar:
		for _, ref := range popFront(&w.remaining.values, p.count) {
			w.writeGlobal(w.Store.Globals()[ref.Index()])
		}
	case llvm.ModuleVSTOffset:
		w.Put(0)
		w.Emit(w.abbrevs.module, code)
		w.symtabOffsetPos = w.Stream.Pos() - 32
	}
}

func (w *moduleWriter) writeBlock(p moduleSection) {
	switch block := uint32(p.code - codec.BlockCode); block {
	case llvm.BlockType:
		w.enterBlock(block, typesWidth, w.abbrevs.types)
		w.WriteTypes(w.abbrevs.types)
		w.Stream.End()
	case llvm.BlockParamAttrGroup:
		w.writeAttributeGroups()
	case llvm.BlockParamAttr:
		w.writeAttributeLists()
	case llvm.BlockConstants:
		w.constants.writeBlock(popFront(&w.remaining.values, p.count), w.layout.constantExtra)
	case llvm.BlockMetadataKind:
		w.writeKindBlock(p.metadata.kindCount)
	case llvm.BlockMetadata:
		w.writeMetadata(p.metadata)
	case llvm.BlockOperandBundleTags:
		w.writeNames(block, w.Store.BundleTags)
	case llvm.BlockSyncScopeNames:
		w.writeNames(block, w.Store.SyncScopes)
	case llvm.BlockValueSymtab:
		w.writeSymbols()
	case llvm.BlockFunction:
		functions := popFront(&w.remaining.definitions, p.count)
		for i, start := range w.WriteBodies(functions, functionWidth, w.newBodyWriter) {
			w.bodyStarts[functions[i].Value().Index()] = start
		}
	}
}

func (w *moduleWriter) getKindID(kind uint32) uint64 {
	if ids := w.layout.kindIDs; ids != nil {
		return ids[kind]
	}
	return uint64(kind)
}

func (w *moduleWriter) writeKinds(count int, a *codec.Abbrevs) {
	for range count {
		w.Put(w.getKindID(w.remaining.nextKind))
		w.EmitText(a, llvm.MetadataKind, w.Store.AttachmentKinds[w.remaining.nextKind])
		w.remaining.nextKind++
	}
}

func (w *moduleWriter) writeMetadata(b *metadataBlock) {
	a := w.abbrevs.metadata
	w.Stream.Enter(llvm.BlockMetadata, metadataWidth)
	w.metadata.writeEntries(b)
	for _, list := range popFront(&w.remaining.named, b.namedCount) {
		w.EmitText(a, llvm.MetadataName, list.Name)
		for _, node := range list.Nodes {
			w.Put(w.metadata.getID(w.Store.Ref(node.Value())))
		}
		w.Emit(a, llvm.MetadataNamedNode)
	}
	w.writeKinds(b.kindCount, a)
	for _, ref := range b.attached {
		w.Put(uint64(w.ID(ref)))
		w.metadata.putAttachments(*w.Store.Attachments(w.Store.Globals()[ref.Index()]))
		w.Emit(a, llvm.MetadataGlobalDeclAttachment)
	}
	w.Stream.End()
}

// getWordOffset returns the offset in words of the block whose contents start at the bit position contents, after a
// header of two words.
func (w *moduleWriter) getWordOffset(contents uint64) uint64 { return (contents-w.start)/32 - 2 }

// writeSymbols writes the module's symbol table: the offsets of bodies, and names unless a string table has those.
func (w *moduleWriter) writeSymbols() {
	w.Stream.Enter(llvm.BlockValueSymtab, codec.SymbolWidth+1)
	if w.symtabOffsetPos != 0 {
		w.Stream.Patch32(w.symtabOffsetPos, uint32(w.getWordOffset(w.Stream.Pos())))
	}
	named, offsetOnly := w.encoding.version < 2, uint32(records.Unabbreviated)
	if !named {
		offsetOnly = w.Stream.Define(w.abbrevs.bodyOffset)
	}
	for _, ref := range w.Layout.Symbols {
		code := uint32(llvm.VSTEntry)
		w.Put(uint64(w.ID(ref)))
		if start := w.bodyStarts[ref.Index()]; start != 0 && w.layout.hasBodyOffsets {
			w.Put(w.getWordOffset(start))
			code = llvm.VSTFnEntry
		}
		if !named {
			w.Stream.Record(offsetOnly, code, w.Ops)
			w.Ops = w.Ops[:0]
		} else if name := w.Store.Globals()[ref.Index()].Name(); code == llvm.VSTEntry {
			w.EmitText(codec.SymbolAbbrevs, code, name)
		} else {
			w.EmitText(noAbbrevs, code, name)
		}
	}
	w.Stream.End()
}
