package container

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// A NativeSymbol is an entry in the symbol table of an object file.
type NativeSymbol struct {
	Name       string // from the file, so it may hold any bytes
	Type       byte   // llvm-nm's letter
	IsExternal bool   // visible outside the object
	Address    uint64 // for a common symbol, its size
}

// IsDefined reports whether the object file defines the symbol.
func (s NativeSymbol) IsDefined() bool { return s.Type != 'U' && s.Type != 'w' && s.Type != 'v' }

// A SymbolTable is the symbols of an object file that llvm-nm lists, sorted by name.
type SymbolTable struct {
	Symbols []NativeSymbol
	Is64Bit bool // of ELF and Mach-O; llvm-nm prints the addresses of other formats with 32 bits
}

// ReadSymbolTable reads the symbols of an ELF, Mach-O, COFF or wasm part. It returns nil for any other part.
func (p *Part) ReadSymbolTable() (*SymbolTable, error) {
	if p.format == nil || p.format.readSymbols == nil {
		return nil, nil
	}
	r := newReader(&parser{budget: maxNameBytesPerByte * int64(len(p.Data))}, p)
	p.format.readSymbols(r)
	if r.err != nil {
		return nil, r.err
	}
	slices.SortStableFunc(r.table.Symbols, func(a, b NativeSymbol) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.Address, b.Address))
	})
	return &r.table, nil
}

// maxNameBytesPerByte bounds the total length of the names, which can overlap in a string table.
const maxNameBytesPerByte = 64

// readName reads the NUL-terminated string at an offset in the object.
func (r *reader) readName(offset uint64) string {
	if r.readBytes(offset, 1) == nil {
		return ""
	}
	name, _, _ := bytes.Cut(r.Data[offset:], []byte{0})
	r.chargeName(offset, len(name))
	return string(name)
}

// chargeName subtracts the length of the name at offset from the budget.
func (r *reader) chargeName(offset uint64, length int) {
	r.budget -= int64(length)
	if r.budget < 0 {
		r.setError(offset, "symbol names exceed %d times the object's size", maxNameBytesPerByte)
	}
}

// addSymbol appends a symbol. The letter of a global symbol is converted to upper case.
func (r *reader) addSymbol(name string, letter byte, isGlobal bool, address uint64) {
	isExternal := isGlobal || letter != 'N' && 'A' <= letter && letter <= 'Z' || letter == 'w' || letter == 'v' || letter == 'u'
	if isGlobal && 'a' <= letter && letter <= 'z' {
		letter -= 'a' - 'A'
	}
	r.table.Symbols = append(r.table.Symbols, NativeSymbol{name, letter, isExternal, address})
}
