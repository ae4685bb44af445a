package container

import "debug/elf"

// writeELF moves the sections and the section table of a relocatable object. Nothing else holds a file offset.
func writeELF(w *writer) {
	file := openObject(w.reader, elf.NewFile)
	if file == nil {
		return
	}
	w.order = file.ByteOrder
	word := uint64(4)
	if file.Class == elf.ELFCLASS64 {
		word = 8
	}
	tableField, offsetField, sizeField := 24+2*word, 8+2*word, 8+3*word // e_shoff, sh_offset, sh_size
	table, entrySize := w.readUint(tableField, word), w.readUint(34+3*word, 2)
	extents := []extent{{offset: table, size: entrySize * uint64(len(file.Sections)), align: word}}
	replaced := map[uint64]extent{} // by section index
	for i, s := range file.Sections {
		if s.Type == elf.SHT_NULL || s.Type == elf.SHT_NOBITS {
			continue
		}
		e := w.newExtent(s.Offset, s.FileSize, s.Addralign)
		if e.data != nil {
			replaced[uint64(i)] = e
		}
		extents = append(extents, e)
	}
	w.copyExtents(extents)
	w.updateOffset(tableField, word, 0)
	for i, s := range file.Sections {
		const compactRelocations = 0x40000014 // SHT_CREL
		entry := table + uint64(i)*entrySize
		if s.Type != elf.SHT_NULL {
			w.updateOffset(entry+offsetField, word, 0)
		}
		if e, ok := replaced[uint64(i)]; ok {
			w.writeUint(entry+sizeField, word, uint64(len(e.data)))
		}
		if _, ok := replaced[uint64(s.Info)]; ok && (s.Type == elf.SHT_REL || s.Type == elf.SHT_RELA || s.Type == compactRelocations) {
			w.rejectRelocations(s.Offset)
		}
	}
	for s := range w.listELFSymbols(file) {
		if e, ok := replaced[s.section]; ok {
			value := w.readUint(s.valueField, word)
			start, end := w.mapSymbolOffset(s.entry, value, e.size, e.data), w.mapSymbolOffset(s.entry, value+w.readUint(s.valueField+word, word), e.size, e.data)
			w.writeUint(s.valueField, word, start)
			w.writeUint(s.valueField+word, word, end-start)
		}
	}
}
