package container

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/parallel"
)

const (
	gnu64IndexName = "/SYM64/"
	ecIndexName    = "/<ECSYMBOLS>/"
	bsdIndexName   = "__.SYMDEF" // may be followed by "_64" and " SORTED"
)

// An indexKind is a layout of an archive's symbol index. Names are NUL-terminated, and offsets are those of member headers.
type indexKind int

const (
	gnuIndex     indexKind = iota // big-endian: symbol count, an offset for each symbol, names
	bsdIndex                      // table size, a name offset and an offset for each symbol, size of the names, names
	windowsIndex                  // member count, an offset for each member, and then as ecIndex
	ecIndex                       // of ARM64EC: symbol count, a 16-bit member number for each symbol, sorted names
)

// An archiveIndex maps symbols to the members that define them.
type archiveIndex struct {
	entry    int // of the index itself
	kind     indexKind
	order    binary.ByteOrder
	wordSize uint64
	isSorted bool
	symbols  []indexSymbol
}

type indexSymbol struct {
	name  string
	entry int
}

// findEntry returns the index of the entry whose key is offset, or -1.
func findEntry(entries []archiveEntry, offset uint64, getKey func(archiveEntry) uint64) int {
	i, ok := slices.BinarySearchFunc(entries, offset, func(e archiveEntry, offset uint64) int { return cmp.Compare(getKey(e), offset) })
	if !ok {
		return -1
	}
	return i
}

// readIndexes reads every symbol index. A Windows archive has two or three.
func (w *writer) readIndexes(entries []archiveEntry) (indexes []*archiveIndex) {
	const maxIndexCount = 3
	var members []uint64 // the offsets in the windowsIndex
	for i, e := range entries {
		if !e.isIndex {
			continue
		} else if len(indexes) == maxIndexCount {
			w.setError(e.header, "the archive has more than %d symbol indexes", maxIndexCount)
			break
		}
		index := &archiveIndex{entry: i, order: binary.LittleEndian, wordSize: 4}
		if strings.Contains(e.name, "64") {
			index.wordSize = 8
		}
		switch {
		case strings.HasPrefix(e.name, bsdIndexName):
			index.kind, index.isSorted = bsdIndex, strings.HasSuffix(e.name, "SORTED")
		case e.name == ecIndexName:
			index.kind, index.isSorted = ecIndex, true
		case e.name == "/" && len(indexes) > 0:
			index.kind, index.isSorted = windowsIndex, true
		default:
			index.order = binary.BigEndian
		}
		r := newReader(w.parser, &Part{Format: "ar symbol index", Offset: w.Offset + int(e.offset), Data: w.readBytes(e.offset, e.size), In: w.In})
		r.order = index.order
		members = index.read(r, entries, members)
		indexes = append(indexes, index)
	}
	return indexes
}

// read sets x.symbols. It returns members, or the member offsets that the index lists.
func (x *archiveIndex) read(r *reader, entries []archiveEntry, members []uint64) []uint64 {
	addSymbol := func(nameOffset, header uint64) (next uint64) {
		name := r.readName(nameOffset)
		entry := findEntry(entries, header, func(e archiveEntry) uint64 { return e.header })
		if entry < 0 || !entries[entry].isMember {
			r.setError(nameOffset, "the archive's index has symbol %s at offset %d, where no member starts (ranlib repairs it)", name, header)
		}
		x.symbols = append(x.symbols, indexSymbol{name, entry})
		return nameOffset + uint64(len(name)) + 1
	}
	word, start := x.wordSize, uint64(0)
	switch x.kind {
	case gnuIndex:
		count := r.readUint(0, word)
		for i, name := uint64(0), word+count*word; i < count && r.err == nil; i++ {
			name = addSymbol(name, r.readUint(word+i*word, word))
		}
	case bsdIndex:
		if r.readUint(0, word) > uint64(len(r.Data)) {
			x.order, r.order = binary.BigEndian, binary.BigEndian // that of the target
		}
		size := r.readUint(0, word)
		for offset := word; offset < word+size && r.err == nil; offset += 2 * word {
			addSymbol(size+2*word+r.readUint(offset, word), r.readUint(offset+word, word))
		}
	case windowsIndex:
		members = nil
		for i, count := uint64(0), r.readUint(0, word); i < count && r.err == nil; i++ {
			members = append(members, r.readUint(word+i*word, word))
		}
		start = word + uint64(len(members))*word
		fallthrough
	case ecIndex:
		count := r.readUint(start, word)
		for i, name := uint64(0), start+word+2*count; i < count && r.err == nil; i++ {
			name = addSymbol(name, getOrZero(members, r.readUint(start+word+2*i, 2)-1))
		}
	}
	return members
}

// encodeIndex returns the data of an index, given the new offset of each entry's header.
func (w *writer) encodeIndex(x *archiveIndex, entries []archiveEntry, headers []uint64) (data []byte) {
	w.order = x.order
	word := x.wordSize
	var names []byte
	memberNumbers, memberCount := make([]uint64, len(entries)), uint64(0)
	for i, e := range entries {
		if e.isMember {
			memberCount++
			memberNumbers[i] = memberCount
		}
	}
	if x.kind == windowsIndex {
		data = w.appendUint(data, word, memberCount)
		for i, e := range entries {
			if e.isMember {
				data = w.appendUint(data, word, headers[i])
			}
		}
	}
	if x.kind == bsdIndex {
		data = w.appendUint(data, word, 2*word*uint64(len(x.symbols)))
	} else {
		data = w.appendUint(data, word, uint64(len(x.symbols)))
	}
	for _, s := range x.symbols {
		switch x.kind {
		case gnuIndex:
			data = w.appendUint(data, word, headers[s.entry])
		case bsdIndex:
			data = w.appendUint(w.appendUint(data, word, uint64(len(names))), word, headers[s.entry])
		default:
			data = w.appendUint(data, 2, memberNumbers[s.entry])
		}
		names = append(append(names, s.name...), 0)
	}
	if x.kind == bsdIndex {
		return appendPadding(append(w.appendUint(data, word, uint64(len(names))), names...), darwinAlign, 0)
	}
	return appendPadding(append(data, names...), 2, 0)
}

// memberSymbols is what a bitcode member defines.
type memberSymbols struct {
	names   []string
	isARM64 bool // as opposed to ARM64EC or x86-64, which an ecIndex lists
}

// readMemberSymbols returns the symbols of a member that consists of streams.
func (w *writer) readMemberSymbols(member []byte) (symbols memberSymbols, err error) {
	streams, err := w.findStreams(member)
	if err != nil {
		return symbols, err
	}
	for _, s := range streams {
		contents, err := w.readOutline(s.Data)
		if err != nil {
			return symbols, err
		}
		for _, m := range contents.Modules {
			symbols.names = append(symbols.names, m.ListExternalDefinitions()...)
			symbols.isARM64 = strings.HasPrefix(m.Triple, "aarch64")
		}
	}
	return symbols, nil
}

// updateIndexes replaces the symbols of each changed bitcode member. An object file's own symbols never change.
func (w *writer) updateIndexes(entries []archiveEntry, indexes []*archiveIndex) {
	if w.err != nil || len(indexes) == 0 {
		return
	}
	names := make([][][]string, len(indexes)) // by index and entry
	for i, index := range indexes {
		names[i] = make([][]string, len(entries))
		for _, s := range index.symbols {
			names[i][s.entry] = append(names[i][s.entry], s.name)
		}
	}
	hasECIndex := slices.ContainsFunc(indexes, func(x *archiveIndex) bool { return x.kind == ecIndex })
	isWindows := slices.ContainsFunc(indexes, func(x *archiveIndex) bool { return x.kind == windowsIndex })
	updateMember := func(c change) error {
		symbols, err := w.readMemberSymbols(c.data)
		if err != nil {
			return err
		}
		entry := findEntry(entries, c.offset, func(e archiveEntry) uint64 { return e.offset })
		for i, index := range indexes {
			if hasECIndex && (index.kind == ecIndex) == symbols.isARM64 {
				continue
			}
			// A name that neither version of the member is found to define came from module assembly that only an
			// assembler understands, such as a macro, and stays.
			unexplained := subtractNames(names[i][entry], symbols.names)
			if len(unexplained) > 0 {
				old, err := w.readMemberSymbols(c.child.Data)
				if err != nil {
					return err
				}
				unexplained = subtractNames(unexplained, old.names)
			}
			names[i][entry] = slices.Concat(symbols.names, unexplained)
		}
		return nil
	}
	w.err = parallel.Each(len(w.changes), w.workers, func() func(int) error {
		return func(i int) error {
			if c := w.changes[i]; c.child.format == sequenceFormat {
				if err := updateMember(c); err != nil {
					return fmt.Errorf("%s: cannot read the symbols for the archive's index: %w", c.child.Where(), err)
				}
			}
			return nil
		}
	})
	for i, index := range indexes {
		if isWindows {
			w.restoreDuplicates(index, entries, names[i])
		}
		index.setSymbols(names[i], isWindows)
	}
}

// restoreDuplicates finds another definition for each symbol that a member no longer defines, since a Windows archive
// lists only the first. names has the new symbols of each entry.
func (w *writer) restoreDuplicates(index *archiveIndex, entries []archiveEntry, names [][]string) {
	removed := map[string]bool{}
	for _, s := range index.symbols {
		removed[s.name] = true
	}
	for _, name := range slices.Concat(names...) {
		delete(removed, name)
	}
	for _, member := range w.Children {
		offset := uint64(member.Offset - w.Offset)
		if len(removed) == 0 || w.err != nil {
			return
		} else if _, isChanged := w.findChange(offset, uint64(len(member.Data))); isChanged && member.format == sequenceFormat {
			continue
		}
		entry := findEntry(entries, offset, func(e archiveEntry) uint64 { return e.offset })
		for _, name := range w.listDefinitions(member) {
			if removed[name] {
				names[entry] = append(names[entry], name)
				delete(removed, name)
			}
		}
	}
}

// listDefinitions returns the external symbols that an unchanged member defines.
func (w *writer) listDefinitions(member *Part) (names []string) {
	if member.format == sequenceFormat {
		symbols, err := w.readMemberSymbols(member.Data)
		if err != nil {
			w.err = fmt.Errorf("%s: %w", member.Where(), err)
		}
		return symbols.names
	}
	table, err := member.ReadSymbolTable()
	if table == nil {
		w.err = err
		return nil
	}
	for _, s := range table.Symbols {
		if s.IsDefined() && 'A' <= s.Type && s.Type <= 'Z' {
			names = append(names, s.Name)
		}
	}
	return names
}

// setSymbols lists the names of each entry. With isUnique, it keeps only the first definition of a name.
func (x *archiveIndex) setSymbols(names [][]string, isUnique bool) {
	x.symbols = x.symbols[:0]
	isListed := map[string]bool{}
	for entry := range names {
		for _, name := range names[entry] {
			if isListed[name] {
				continue
			} else if isUnique {
				isListed[name] = true
			}
			x.symbols = append(x.symbols, indexSymbol{name, entry})
		}
	}
	if x.isSorted {
		slices.SortStableFunc(x.symbols, func(a, b indexSymbol) int { return strings.Compare(a.name, b.name) })
	}
}

// subtractNames returns the elements of names that are not in others.
func subtractNames(names, others []string) []string {
	if slices.Equal(names, others) {
		return nil
	}
	isOther := make(map[string]bool, len(others))
	for _, name := range others {
		isOther[name] = true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return isOther[name] })
}
