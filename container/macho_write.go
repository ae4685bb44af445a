package container

import (
	"debug/macho"
)

// machoOffsetFields has, for each load command other than a segment, its 32-bit fields that hold file offsets.
var machoOffsetFields = map[macho.LoadCmd][]uint64{
	macho.LoadCmdSymtab:   {8, 16},
	macho.LoadCmdDysymtab: {32, 40, 48, 56, 64, 72},
	0x1d:                  {8}, // LC_CODE_SIGNATURE
	0x1e:                  {8}, // LC_SEGMENT_SPLIT_INFO
	0x26:                  {8}, // LC_FUNCTION_STARTS
	0x29:                  {8}, // LC_DATA_IN_CODE
	0x2b:                  {8}, // LC_DYLIB_CODE_SIGN_DRS
	0x2e:                  {8}, // LC_LINKER_OPTIMIZATION_HINT
	0x36:                  {8}, // LC_ATOM_INFO
}

// A machoWriter rewrites a relocatable object, which has one segment. Sections move in the file but keep their addresses,
// which code and debug information hold. A replaced section that no longer fits gets an address after all others.
type machoWriter struct {
	*writer
	file                  *macho.File
	word                  uint64
	segment               *macho.Segment
	command, sectionTable uint64 // the offsets of the segment's load command and of its section headers
}

func writeMachO(base *writer) {
	w := &machoWriter{writer: base, file: openObject(base.reader, macho.NewFile), word: 4}
	if w.file == nil {
		return
	}
	w.order = w.file.ByteOrder
	if w.file.Magic == macho.Magic64 {
		w.word = 8
	}
	offsetFields := w.readLoadCommands()
	if w.err != nil {
		return
	}
	var extents []extent
	for i, s := range w.file.Sections {
		if !isZeroFill(s) {
			extents = append(extents, w.newExtent(uint64(s.Offset), s.Size, 1<<s.Align))
		}
		offsetFields = append(offsetFields, w.getSectionHeader(i)+40+2*w.word) // reloff
	}
	firstTable := uint64(len(w.Data))
	for _, field := range offsetFields {
		if offset := w.readUint(field, 4); offset != 0 {
			firstTable = min(firstTable, offset)
		}
	}
	w.copyExtents(append(extents, extent{offset: firstTable, align: w.word}))
	for _, field := range offsetFields {
		w.updateOffset(field, 4, 0)
	}
	w.updateSections()
}

// readLoadCommands finds the segment, and returns the fields of the other commands that hold file offsets.
func (w *machoWriter) readLoadCommands() (offsetFields []uint64) {
	command, segmentCount := 24+w.word, 0
	for _, load := range w.file.Loads {
		if segment, ok := load.(*macho.Segment); ok {
			w.segment, w.command, w.sectionTable = segment, command, command+40+4*w.word
			segmentCount++
		}
		for _, field := range machoOffsetFields[macho.LoadCmd(w.readUint(command, 4))] {
			offsetFields = append(offsetFields, command+field)
		}
		command += w.readUint(command+4, 4)
	}
	if segmentCount != 1 {
		w.setError(0, "cannot rewrite a Mach-O object with %d segments, expected 1", segmentCount)
	}
	return offsetFields
}

func (w *machoWriter) getSectionHeader(index int) uint64 {
	return w.sectionTable + uint64(index)*(56+3*w.word)
}

func isZeroFill(s *macho.Section) bool {
	const zeroFill, largeZeroFill, threadLocalZeroFill = 0x01, 0x0c, 0x12
	kind := s.Flags & 0xff
	return kind == zeroFill || kind == largeZeroFill || kind == threadLocalZeroFill
}

// updateSections updates the section headers, the segment and the symbols of the replaced sections.
func (w *machoWriter) updateSections() {
	const maxSectionCount = 255
	if len(w.file.Sections) > maxSectionCount {
		w.setError(w.command, "section count %d exceeds Mach-O's maximum %d", len(w.file.Sections), maxSectionCount)
		return
	}
	freeAddress, addressEnd, fileEnd := w.segment.Addr+w.segment.Memsz, w.segment.Addr, w.segment.Offset
	for i, s := range w.file.Sections {
		header, address, size := w.getSectionHeader(i), s.Addr, s.Size
		if isZeroFill(s) {
			addressEnd = max(addressEnd, address+size)
			continue
		}
		if data, ok := w.findChange(uint64(s.Offset), s.Size); ok {
			size = uint64(len(data))
			if !w.canGrow(s, size, freeAddress) {
				address = alignUp(freeAddress, 1<<min(s.Align, 15))
				w.checkReferences(i)
			}
			freeAddress = max(freeAddress, address+size)
			w.writeUint(header+32, w.word, address)
			w.writeUint(header+32+w.word, w.word, size)
			w.updateSymbols(i, address, data)
		}
		w.updateOffset(header+32+2*w.word, 4, 0)
		addressEnd, fileEnd = max(addressEnd, address+size), max(fileEnd, w.mapOffset(uint64(s.Offset))+size)
	}
	fileSize := fileEnd - w.segment.Offset
	w.writeUint(w.command+24+w.word, w.word, max(addressEnd-w.segment.Addr, fileSize)) // vmsize
	w.writeUint(w.command+24+3*w.word, w.word, fileSize)
}

// canGrow reports whether section s can have size bytes at its address. Earlier changes extend the segment to freeAddress.
func (w *machoWriter) canGrow(s *macho.Section, size, freeAddress uint64) bool {
	if oldEnd := w.segment.Addr + w.segment.Memsz; freeAddress > oldEnd && s.Addr+size > oldEnd {
		return false
	}
	for _, other := range w.file.Sections {
		if other != s && other.Addr >= s.Addr+s.Size && other.Addr < s.Addr+size {
			return false
		}
	}
	return true
}

// checkReferences rejects relocations that hold an address in a section, as opposed to one of its symbols.
func (w *machoWriter) checkReferences(index int) {
	const arm64Addend = 10 // its symbol field is the addend
	target := w.file.Sections[index]
	for _, s := range w.file.Sections {
		for _, r := range s.Relocs {
			isAddend := w.file.Cpu&0xff == macho.CpuArm && w.file.Cpu != macho.CpuArm && r.Type == arm64Addend
			if r.Scattered && uint64(r.Value)-target.Addr < target.Size || !r.Scattered && !r.Extern && !isAddend && int(r.Value) == index+1 {
				w.rejectRelocations(uint64(s.Reloff))
			}
		}
	}
}

func (w *machoWriter) updateSymbols(index int, address uint64, data []byte) {
	section := w.file.Sections[index]
	if section.Nreloc > 0 {
		w.rejectRelocations(uint64(section.Reloff))
	}
	if w.file.Symtab == nil {
		return
	}
	table := uint64(w.order.Uint32(w.file.Symtab.Raw()[8:]))
	for i, s := range w.file.Symtab.Syms {
		if entry := table + uint64(i)*(8+w.word); int(s.Sect) == index+1 && s.Type&machoDebugMask == 0 {
			w.writeUint(entry+8, w.word, address+w.mapSymbolOffset(entry, s.Value-section.Addr, section.Size, data))
		}
	}
}
