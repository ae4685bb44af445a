package container

import (
	"debug/elf"
	"iter"
	"slices"
	"strings"
)

var elfFormat = &format{name: "ELF", description: "an ELF file", matches: matchMagic("\x7fELF"), parse: parseELF, write: writeELF, readSymbols: (*reader).readELFSymbols}

func parseELF(r *reader) {
	file := openObject(r, elf.NewFile)
	if file == nil {
		return
	}
	r.isLinked = file.Type != elf.ET_REL || len(file.Progs) > 0
	for _, s := range file.Sections {
		if !isBitstreamSection(s.Name) && !isDeviceSection(s.Name) || s.Type == elf.SHT_NOBITS {
			r.hasMachineCode = r.hasMachineCode || s.Flags&elf.SHF_ALLOC != 0 && s.Size > 0 && s.Type != elf.SHT_NOTE && s.Name != commandLineSection
			continue
		}
		if s.Flags&elf.SHF_COMPRESSED != 0 {
			r.setError(0, "section %s is compressed (llvm-objcopy --compress-sections=%[1]s=none decompresses it)", s.Name)
		}
		r.addSection(s.Name, s.Offset, s.FileSize)
	}
}

// An elfSymbol is an entry of the symbol table.
type elfSymbol struct {
	entry, valueField, nameOffset uint64 // offsets in the file; the size follows the value
	info                          uint8
	index                         elf.SectionIndex
	section                       uint64 // the index of its section, or 0
}

// listELFSymbols decodes the entries itself, since debug/elf ignores SHT_SYMTAB_SHNDX and does not bound the size of the names.
func (r *reader) listELFSymbols(file *elf.File) iter.Seq[elfSymbol] {
	return func(yield func(elfSymbol) bool) {
		table, extendedIndexes := file.SectionByType(elf.SHT_SYMTAB), file.SectionByType(elf.SHT_SYMTAB_SHNDX)
		if table == nil {
			return
		}
		if uint64(table.Link) >= uint64(len(file.Sections)) {
			r.setError(table.Offset, "the symbol table links to section %d of %d", table.Link, len(file.Sections))
			return
		}
		entrySize, infoOffset, valueOffset := uint64(elf.Sym32Size), uint64(12), uint64(4)
		if file.Class == elf.ELFCLASS64 {
			entrySize, infoOffset, valueOffset = elf.Sym64Size, 4, 8
		}
		for i := uint64(1); i < table.FileSize/entrySize && r.err == nil; i++ {
			entry := table.Offset + i*entrySize
			s := elfSymbol{entry: entry, valueField: entry + valueOffset, nameOffset: file.Sections[table.Link].Offset + r.readUint(entry, 4)}
			s.info, s.index = uint8(r.readUint(entry+infoOffset, 1)), elf.SectionIndex(r.readUint(entry+infoOffset+2, 2))
			if s.index == elf.SHN_XINDEX && extendedIndexes != nil {
				s.section = r.readUint(extendedIndexes.Offset+4*i, 4)
			} else if s.index < elf.SHN_LORESERVE {
				s.section = uint64(s.index)
			}
			if !yield(s) {
				return
			}
		}
	}
}

func (r *reader) readELFSymbols() {
	file := openObject(r, elf.NewFile)
	if file == nil {
		return
	}
	r.order, r.table.Is64Bit = file.ByteOrder, file.Class == elf.ELFCLASS64
	wordSize := uint64(4)
	if r.table.Is64Bit {
		wordSize = 8
	}
	for s := range r.listELFSymbols(file) {
		name, info, index, sectionIndex := r.readName(s.nameOffset), s.info, s.index, s.section
		kind, address := elf.ST_TYPE(info), r.readUint(s.valueField, wordSize)
		if kind == elf.STT_FILE || kind == elf.STT_SECTION || isMappingSymbol(file.Machine, name) {
			continue
		}
		sectionLetter := byte('?')
		switch {
		case index == elf.SHN_COMMON:
			address = r.readUint(s.valueField+wordSize, wordSize)
		case index == elf.SHN_ABS:
			sectionLetter = 'a'
		case sectionIndex != 0 && sectionIndex < uint64(len(file.Sections)):
			section := file.Sections[sectionIndex]
			sectionLetter = classifyELFSection(section)
			if kind == elf.STT_FUNC && (file.Machine == elf.EM_ARM || file.Machine == elf.EM_MIPS) {
				address &^= 1 // selects Thumb or microMIPS
			}
			if file.Type == elf.ET_REL {
				address += section.Addr
			}
		}
		if letter := classifyELFSymbol(info, index); letter != 0 {
			r.addSymbol(name, letter, false, address)
			r.table.Symbols[len(r.table.Symbols)-1].IsExternal = elf.ST_BIND(info) != elf.STB_LOCAL
		} else {
			r.addSymbol(name, sectionLetter, elf.ST_BIND(info) != elf.STB_LOCAL, address)
		}
	}
}

// classifyELFSymbol returns the letter of a symbol, or 0 if that depends on its section.
func classifyELFSymbol(info uint8, index elf.SectionIndex) byte {
	const bindingGNUUnique = elf.STB_LOOS
	isWeak, isObject := elf.ST_BIND(info) == elf.STB_WEAK, elf.ST_TYPE(info) == elf.STT_OBJECT
	switch {
	case index == elf.SHN_UNDEF && !isWeak:
		return 'U'
	case index == elf.SHN_UNDEF && isObject:
		return 'v'
	case index == elf.SHN_UNDEF:
		return 'w'
	case elf.ST_TYPE(info) == elf.STT_GNU_IFUNC:
		return 'i'
	case isWeak && isObject:
		return 'V'
	case isWeak:
		return 'W'
	case index == elf.SHN_COMMON:
		return 'C'
	case elf.ST_BIND(info) == bindingGNUUnique:
		return 'u'
	}
	return 0
}

func classifyELFSection(section *elf.Section) byte {
	isAllocated, isWritable := section.Flags&elf.SHF_ALLOC != 0, section.Flags&elf.SHF_WRITE != 0
	switch {
	case section.Flags&elf.SHF_EXECINSTR != 0:
		return 't'
	case section.Type == elf.SHT_NOBITS:
		return 'b'
	case isAllocated && isWritable:
		return 'd'
	case isAllocated:
		return 'r'
	case strings.HasPrefix(section.Name, ".debug"):
		return 'N'
	case !isWritable:
		return 'n'
	}
	return '?'
}

var mappingSymbolPrefixes = map[elf.Machine][]string{
	elf.EM_ARM: {"$a", "$d", "$t"}, elf.EM_AARCH64: {"$d", "$x"}, elf.EM_RISCV: {"$d", "$x", ".L0 "},
}

// isMappingSymbol reports whether a symbol only marks a transition between code and data, or is an assembler's label.
func isMappingSymbol(machine elf.Machine, name string) bool {
	return slices.ContainsFunc(mappingSymbolPrefixes[machine], func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
