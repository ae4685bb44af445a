package container

import (
	"cmp"
	"debug/macho"
)

var machOFormat = &format{
	name: "Mach-O", description: "a Mach-O file", parse: parseMachO, write: writeMachO, readSymbols: (*reader).readMachOSymbols,
	matches: matchMagic("\xce\xfa\xed\xfe", "\xcf\xfa\xed\xfe", "\xfe\xed\xfa\xce", "\xfe\xed\xfa\xcf"),
}

func parseMachO(r *reader) {
	file := openObject(r, macho.NewFile)
	if file == nil {
		return
	}
	r.isLinked = file.Type != macho.TypeObj
	for _, s := range file.Sections {
		switch name := s.Seg + "," + s.Name; {
		case name == "__LLVM,__bundle":
			r.root.hint = "with its bitcode in a xar archive: extract section __LLVM,__bundle and unpack it first"
		case name == "__LLVM,__bitcode" || isBitstreamSection(s.Name):
			r.addChild(name, uint64(s.Offset), s.Size, sequenceFormat)
		case s.Seg != "__LLVM" && s.Seg != "__DWARF" && s.Size > 0:
			r.hasMachineCode = true
		}
	}
}

// The bits and values of a symbol's n_type.
const (
	machoDebugMask = 0xe0
	machoTypeMask  = 0x0e
	machoExternal  = 0x01
	machoUndefined = 0x00
	machoAbsolute  = 0x02
	machoIndirect  = 0x0a
)

var machoSectionLetters = map[[2]string]byte{{"__TEXT", "__text"}: 't', {"__DATA", "__data"}: 'd', {"__DATA", "__bss"}: 'b'}

// readMachOSymbols decodes the entries itself, since debug/macho removes the underscore from a name that contains a dot.
func (r *reader) readMachOSymbols() {
	file := openObject(r, macho.NewFile)
	if file == nil {
		return
	}
	r.order, r.table.Is64Bit = file.ByteOrder, file.Magic == macho.Magic64
	if file.Symtab == nil {
		return
	}
	entrySize := uint64(12)
	if r.table.Is64Bit {
		entrySize = 16
	}
	command := file.Symtab.Raw()
	table, stringTable := uint64(r.order.Uint32(command[8:])), uint64(r.order.Uint32(command[16:]))
	for i, s := range file.Symtab.Syms {
		letter := byte('s')
		switch kind := s.Type & machoTypeMask; {
		case s.Type&machoDebugMask != 0:
			continue
		case kind == machoUndefined && s.Value != 0:
			letter = 'C'
		case kind == machoUndefined:
			letter = 'U'
		case kind == machoAbsolute:
			letter = 'a'
		case kind == machoIndirect:
			letter = 'i'
		case s.Sect != 0 && int(s.Sect) <= len(file.Sections):
			section := file.Sections[s.Sect-1]
			letter = cmp.Or(machoSectionLetters[[2]string{section.Seg, section.Name}], letter)
		}
		name := r.readName(stringTable + r.readUint(table+uint64(i)*entrySize, 4))
		r.addSymbol(name, letter, s.Type&machoExternal != 0, s.Value)
	}
}
