package container

import (
	"debug/pe"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
)

var (
	// COFF is parsed here because debug/pe rejects /bigobj and ARM64EC objects.
	coffFormat = &format{name: "COFF", description: "a COFF file", matches: isCOFF, parse: parseCOFF, write: writeCOFF, readSymbols: (*reader).readCOFFSymbols}
	// coffImportFormat is a short member of an import library.
	coffImportFormat = &format{
		name: "COFF import", description: "a COFF import", matches: matchMagic("\x00\x00\xff\xff\x00\x00"), readSymbols: (*reader).readCOFFImport,
	}
)

const (
	coffHeaderLen   = 20
	bigObjHeaderLen = 56
	coffSectionLen  = 40
	bigObjClass     = "\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8"

	coffClassExternal     = 2
	coffClassStatic       = 3
	coffClassFile         = 103
	coffClassWeakExternal = 105
	coffWeakAlias         = 3 // IMAGE_WEAK_EXTERN_SEARCH_ALIAS
	coffSectionLinkInfo   = 0x200
)

var coffMachines = []uint16{
	pe.IMAGE_FILE_MACHINE_I386, pe.IMAGE_FILE_MACHINE_AMD64, pe.IMAGE_FILE_MACHINE_ARMNT, pe.IMAGE_FILE_MACHINE_ARM64,
	pe.IMAGE_FILE_MACHINE_R4000, 0xa641, 0xa64e, // ARM64EC, ARM64X
}

func isBigObj(data []byte) bool {
	return hasPrefix(data, "\x00\x00\xff\xff") && len(data) >= bigObjHeaderLen && hasPrefix(data[12:], bigObjClass)
}

// findImageHeader returns the offset of the COFF header in a linked image, or 0.
func findImageHeader(data []byte) uint64 {
	const pointerOffset = 0x3c
	if hasPrefix(data, "MZ") && len(data) >= pointerOffset+4 {
		offset := uint64(binary.LittleEndian.Uint32(data[pointerOffset:]))
		if offset+4+coffHeaderLen <= uint64(len(data)) && hasPrefix(data[offset:], "PE\x00\x00") {
			return offset + 4
		}
	}
	return 0
}

// isCOFF recognizes a plain object, which has no magic number, by its machine and its empty optional header.
func isCOFF(data []byte) bool {
	return isBigObj(data) || findImageHeader(data) != 0 ||
		len(data) >= coffHeaderLen && slices.Contains(coffMachines, binary.LittleEndian.Uint16(data)) && hasPrefix(data[16:], "\x00\x00")
}

// A coffHeader locates the tables of a COFF file, by their offsets in bytes.
type coffHeader struct {
	sectionTable, sectionCount           uint64
	symbolTable, symbolCount, symbolSize uint64
	stringTable, symbolTableField        uint64
}

func readCOFFHeader(r *reader) (h coffHeader) {
	if isBigObj(r.Data) {
		h.sectionTable, h.sectionCount = bigObjHeaderLen, r.readUint(44, 4)
		h.symbolTable, h.symbolCount, h.symbolSize = r.readUint(48, 4), r.readUint(52, 4), 20
		h.symbolTableField = 48
	} else {
		start := findImageHeader(r.Data)
		h.sectionTable, h.sectionCount = start+coffHeaderLen+r.readUint(start+16, 2), r.readUint(start+2, 2)
		h.symbolTable, h.symbolCount, h.symbolSize = r.readUint(start+8, 4), r.readUint(start+12, 4), 18
		h.symbolTableField = start + 8
	}
	h.stringTable = h.symbolTable + h.symbolCount*h.symbolSize
	return h
}

func parseCOFF(r *reader) {
	header := readCOFFHeader(r)
	r.isLinked = findImageHeader(r.Data) != 0
	r.checkRange("section table", header.sectionTable, header.sectionCount*coffSectionLen)
	for i := uint64(0); i < header.sectionCount && r.err == nil; i++ {
		entry := header.sectionTable + i*coffSectionLen
		name := readCString(r.readBytes(entry, 8))
		if offset, ok := parseNumberAfter("/", name); ok && r.checkRange("section name", header.stringTable+offset, 1) {
			name = readCString(r.Data[header.stringTable+offset:])
		}
		const contentFlags = pe.IMAGE_SCN_CNT_CODE | pe.IMAGE_SCN_CNT_INITIALIZED_DATA | pe.IMAGE_SCN_CNT_UNINITIALIZED_DATA
		size, flags := r.readUint(entry+16, 4), r.readUint(entry+36, 4)
		if isBitstreamSection(name) || isDeviceSection(name) {
			r.addSection(name, r.readUint(entry+20, 4), size)
		} else if size > 0 && flags&contentFlags != 0 && flags&pe.IMAGE_SCN_MEM_DISCARDABLE == 0 && name != commandLineSection {
			r.hasMachineCode = true
		}
	}
}

// writeCOFF updates the file offsets in the headers, and the length and checksum in the symbol that defines a section.
func writeCOFF(w *writer) {
	header := readCOFFHeader(w.reader)
	w.copyExtents(w.getChangedExtents())
	w.updateOffset(header.symbolTableField, 4, 0)
	replaced, checksums := map[uint64]extent{}, map[uint64]uint32{} // by section number
	for i := range header.sectionCount {
		entry := header.sectionTable + i*coffSectionLen
		if e := w.newExtent(w.readUint(entry+20, 4), w.readUint(entry+16, 4), 1); e.data != nil {
			replaced[i+1] = e
			if len(replaced) > len(w.changes) {
				w.rejectOverlap(e.offset)
				return
			}
			checksums[i+1] = ^crc32.Update(^uint32(0), crc32.IEEETable, e.data) // CRC-32 without its inversions
			if w.readUint(entry+32, 2) > 0 {
				w.rejectRelocations(w.readUint(entry+24, 4))
			}
		}
		w.updateRange(entry+20, entry+16, 4, 0)
		w.updateOffset(entry+24, 4, 0) // relocations
		w.updateOffset(entry+28, 4, 0) // line numbers
	}
	for i := uint64(0); i < header.symbolCount && w.err == nil; i++ {
		entry := header.symbolTable + i*header.symbolSize
		auxiliary, number := entry+header.symbolSize, w.readUint(entry+12, header.symbolSize-16)
		class, auxiliaryCount := w.readUint(auxiliary-2, 1), w.readUint(auxiliary-1, 1)
		i += auxiliaryCount
		e, ok := replaced[number]
		if !ok {
			continue
		}
		w.writeUint(entry+8, 4, w.mapSymbolOffset(entry, w.readUint(entry+8, 4), e.size, e.data))
		if class == coffClassStatic && auxiliaryCount > 0 {
			w.writeUint(auxiliary, 4, uint64(len(e.data)))
			if w.readUint(auxiliary+8, 4) != 0 {
				w.writeUint(auxiliary+8, 4, uint64(checksums[number]))
			}
		}
	}
}

func (r *reader) readCOFFSymbols() {
	header := readCOFFHeader(r)
	numberSize := header.symbolSize - 16 // the section number has 2 bytes, or 4 with /bigobj
	for i := uint64(0); i < header.symbolCount && r.err == nil; i++ {
		entry := header.symbolTable + i*header.symbolSize
		value, number := r.readUint(entry+8, 4), r.readUint(entry+12, numberSize)
		class, auxiliaryCount := r.readUint(entry+header.symbolSize-2, 1), r.readUint(entry+header.symbolSize-1, 1)
		i += auxiliaryCount
		name := readCString(r.readBytes(entry, 8))
		if r.readUint(entry, 4) == 0 {
			name = r.readName(header.stringTable + r.readUint(entry+4, 4))
		}
		letter := byte('n')
		switch {
		case class == coffClassFile, class == coffClassStatic && auxiliaryCount > 0: // the latter defines a section
			continue
		case class == coffClassWeakExternal && r.readUint(entry+header.symbolSize+4, 4) == coffWeakAlias:
			letter = 'W'
		case class == coffClassWeakExternal:
			letter = 'w'
		case number == 0 && class == coffClassExternal && value != 0:
			letter = 'C'
		case number == 0 && class == coffClassExternal:
			letter = 'U'
		case number == 0:
			letter = '?'
		case number == 1<<(8*numberSize)-1:
			letter = 'a'
		case strings.HasPrefix(name, ".debug"), strings.HasPrefix(name, ".sxdata"):
			letter = 'N'
		case number <= header.sectionCount:
			section := header.sectionTable + (number-1)*coffSectionLen
			letter = classifyCOFFSection(readCString(r.readBytes(section, 8)), r.readUint(section+36, 4))
			value += r.readUint(section+12, 4)
		}
		r.addSymbol(name, letter, class == coffClassExternal, value)
	}
}

func classifyCOFFSection(name string, flags uint64) byte {
	switch isData := flags&pe.IMAGE_SCN_CNT_INITIALIZED_DATA != 0; {
	case strings.HasPrefix(name, ".idata"):
		return 'i'
	case flags&pe.IMAGE_SCN_CNT_CODE != 0:
		return 't'
	case isData && flags&pe.IMAGE_SCN_MEM_WRITE != 0:
		return 'd'
	case isData:
		return 'r'
	case flags&pe.IMAGE_SCN_CNT_UNINITIALIZED_DATA != 0:
		return 'b'
	case flags&coffSectionLinkInfo != 0:
		return 'i'
	}
	return '?'
}

// readCOFFImport lists the import address of an imported symbol and, unless that is data, its thunk.
func (r *reader) readCOFFImport() {
	name, letter := r.readName(coffHeaderLen), "TDR?"[r.readUint(18, 2)&3]
	r.addSymbol("__imp_"+name, letter, true, 0)
	if letter != 'D' {
		r.addSymbol(name, letter, true, 0)
	}
}
