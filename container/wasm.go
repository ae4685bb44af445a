package container

import "encoding/binary"

var wasmFormat = &format{name: "wasm", description: "a wasm file", matches: matchMagic("\x00asm"), parse: parseWasm, write: writeWasm, readSymbols: (*reader).readWasmSymbols}

const wasmHeaderLen = 8

func parseWasm(r *reader) {
	w := &wasmReader{reader: r, position: wasmHeaderLen}
	r.isLinked = true
	w.readSections(uint64(len(r.Data)), func(id, end uint64) {
		if id == wasmCodeSection || id == wasmDataSection {
			r.hasMachineCode = r.hasMachineCode || w.position < end && r.Data[w.position] != 0 // the count
		}
		if id != wasmCustomSection {
			return
		}
		if name := string(w.readSized()); name == "linking" {
			r.isLinked = false
		} else if w.position <= end {
			r.addSection(name, w.position, end-w.position)
		}
	})
}

// writeWasm updates the size of each replaced section. Symbols and relocations refer to a section by its index.
func writeWasm(w *writer) {
	sections := &wasmReader{reader: w.reader, position: wasmHeaderLen}
	extents, sizeField := w.getChangedExtents(), uint64(wasmHeaderLen+1)
	sections.readSections(uint64(len(w.Data)), func(id, end uint64) {
		if start := sections.position; id == wasmCustomSection {
			sections.readSized() // name
			if data, ok := w.findChange(sections.position, end-sections.position); ok {
				size := binary.AppendUvarint(nil, sections.position-start+uint64(len(data)))
				for uint64(len(size)) < start-sizeField { // LLVM pads the field to 5 bytes
					size[len(size)-1] |= 0x80
					size = append(size, 0)
				}
				extents = append(extents, extent{offset: sizeField, size: start - sizeField, data: size})
			}
		}
		sizeField = end + 1
	})
	w.copyExtents(extents)
}

// Section IDs, symbol kinds and symbol flags of WebAssembly's linking convention.
const (
	wasmCustomSection = 0
	wasmImportSection = 2
	wasmCodeSection   = 10
	wasmDataSection   = 11
	wasmSymbolTable   = 8 // a subsection of "linking"

	wasmSymbolFunction = 0
	wasmSymbolData     = 1
	wasmSymbolGlobal   = 2
	wasmSymbolSection  = 3
	wasmSymbolTag      = 4
	wasmSymbolTableRef = 5

	wasmFlagWeak         = 0x01
	wasmFlagLocal        = 0x02
	wasmFlagUndefined    = 0x10
	wasmFlagExplicitName = 0x40
)

// A wasmReader reads a wasm object sequentially, and collects what its symbols refer to.
type wasmReader struct {
	*reader
	position        uint64
	importNames     [wasmSymbolTableRef + 1][]string // by symbol kind
	sectionNames    []string                         // empty unless the section is custom
	functionOffsets []uint64                         // in the code section
	segmentOffsets  []uint64                         // in memory
}

func (r *reader) readWasmSymbols() {
	w := &wasmReader{reader: r, position: wasmHeaderLen}
	w.readSections(uint64(len(r.Data)), func(id, end uint64) {
		name := ""
		if id == wasmCustomSection {
			name = string(w.readSized())
		}
		w.sectionNames = append(w.sectionNames, name)
		switch start := w.position; id {
		case wasmImportSection:
			w.readVector(w.readImport)
		case wasmCodeSection:
			w.readVector(func() {
				w.functionOffsets = append(w.functionOffsets, w.position-start)
				w.readSized()
			})
		case wasmDataSection:
			w.readVector(w.readSegment)
		case wasmCustomSection:
			if name == "linking" {
				w.readVarint() // version
				w.readSections(end, func(id, _ uint64) {
					if id == wasmSymbolTable {
						w.readVector(w.readSymbol)
					}
				})
			}
		}
	})
}

func (w *wasmReader) readVarint() uint64 {
	value, size := binary.Uvarint(w.Data[w.position:])
	if size <= 0 {
		w.setError(w.position, "invalid LEB128 integer in a wasm object")
		return 0
	}
	w.position += uint64(size)
	return value
}

// readSized reads a length and that many bytes.
func (w *wasmReader) readSized() []byte {
	size := w.readVarint()
	data := w.readBytes(w.position, size)
	w.position += uint64(len(data))
	return data
}

func (w *wasmReader) readVector(readElement func()) {
	for count := w.readVarint(); count > 0 && w.err == nil; count-- {
		readElement()
	}
}

// readSections calls readSection at the start of the contents of each section or subsection before limit.
func (w *wasmReader) readSections(limit uint64, readSection func(id, end uint64)) {
	for w.position < limit && w.err == nil {
		id, size := w.readVarint(), uint64(len(w.readSized()))
		end := w.position
		w.position -= size
		readSection(id, end)
		if w.position > end {
			w.setError(end, "the contents of wasm section %d exceed its size %d", id, size)
		}
		w.position = end
	}
}

func (w *wasmReader) readImport() {
	const importFunction, importTable, importMemory, importGlobal, importTag = 0, 1, 2, 3, 4
	w.readSized() // module name
	name := string(w.readSized())
	addImport := func(symbolKind, fieldCount int) {
		w.importNames[symbolKind] = append(w.importNames[symbolKind], name)
		for range fieldCount {
			w.readVarint()
		}
	}
	switch kind := w.readVarint(); kind {
	case importFunction:
		addImport(wasmSymbolFunction, 1)
	case importTable:
		addImport(wasmSymbolTableRef, 1)
		w.readLimits()
	case importMemory:
		w.readLimits()
	case importGlobal:
		addImport(wasmSymbolGlobal, 2)
	case importTag:
		addImport(wasmSymbolTag, 2)
	default:
		w.setError(w.position, "unknown wasm import kind %d", kind)
	}
}

func (w *wasmReader) readLimits() {
	const flagMaximum, flagPageSize = 1, 8
	flags := w.readVarint()
	w.readVarint() // minimum
	for _, flag := range []uint64{flagMaximum, flagPageSize} {
		if flags&flag != 0 {
			w.readVarint()
		}
	}
}

func (w *wasmReader) readSegment() {
	const flagPassive, flagMemoryIndex, opcodeEnd = 1, 2, 0x0b
	flags, offset := w.readVarint(), uint64(0)
	if flags&flagMemoryIndex != 0 {
		w.readVarint()
	}
	if flags&flagPassive == 0 {
		w.readVarint() // i32.const or i64.const
		offset = w.readVarint()
		for w.readVarint() != opcodeEnd && w.err == nil {
			continue
		}
	}
	w.segmentOffsets = append(w.segmentOffsets, offset)
	w.readSized()
}

func (w *wasmReader) readSymbol() {
	kind, flags := w.readVarint(), w.readVarint()
	isDefined := flags&wasmFlagUndefined == 0
	var name string
	var address uint64
	switch {
	case kind > wasmSymbolTableRef:
		w.setError(w.position, "unknown wasm symbol kind %d", kind)
		return
	case kind == wasmSymbolSection:
		name = getOrZero(w.sectionNames, w.readVarint())
	case kind == wasmSymbolData:
		name = string(w.readSized())
		if isDefined {
			address = getOrZero(w.segmentOffsets, w.readVarint()) + w.readVarint()
			w.readVarint() // size
		}
	default:
		address = w.readVarint()
		name = getOrZero(w.importNames[kind], address)
		if isDefined || flags&wasmFlagExplicitName != 0 {
			name = string(w.readSized())
		}
		if kind == wasmSymbolFunction {
			address = getOrZero(w.functionOffsets, address-uint64(len(w.importNames[kind])))
		}
	}
	w.chargeName(w.position, len(name))
	switch isWeak := flags&wasmFlagWeak != 0; {
	case isWeak && isDefined:
		w.addSymbol(name, 'W', false, address)
	case isWeak:
		w.addSymbol(name, 'w', false, 0)
	case !isDefined:
		w.addSymbol(name, 'U', false, 0)
	case kind == wasmSymbolFunction:
		w.addSymbol(name, 't', flags&wasmFlagLocal == 0, address)
	default:
		w.addSymbol(name, 'd', flags&wasmFlagLocal == 0, address)
	}
}

// getOrZero returns elements[index], or the zero value if index is out of range.
func getOrZero[T any](elements []T, index uint64) (element T) {
	if index < uint64(len(elements)) {
		return elements[index]
	}
	return element
}
