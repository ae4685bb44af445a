package container

import (
	"cmp"
	"encoding/binary"
	"fmt"
)

var fatFormat = &format{name: "fat Mach-O", description: "a fat Mach-O file", hasMembers: true, matches: isFat, parse: parseFat, write: writeFat}

// isFat distinguishes a fat Mach-O file from a Java class, which has the same magic number and then a version of at least 45.
func isFat(data []byte) bool {
	return hasPrefix(data, "\xca\xfe\xba\xbe", "\xca\xfe\xba\xbf") && len(data) >= 8 && binary.BigEndian.Uint32(data[4:]) < 45
}

var cpuNames = map[uint64]string{7: "i386", 1<<24 | 7: "x86_64", 12: "arm", 1<<24 | 12: "arm64", 2<<24 | 12: "arm64_32"}

// readFatEntries returns the offsets of the slice table's entries, and the size of their offset and size fields.
func readFatEntries(r *reader) (entries []uint64, word uint64) {
	r.order = binary.BigEndian
	word, entrySize := uint64(4), uint64(20)
	if r.Data[3] == 0xbf {
		word, entrySize = 8, 32
	}
	count := r.readUint(4, 4)
	r.checkRange("slice table", 8, count*entrySize)
	for i := range count {
		entries = append(entries, 8+i*entrySize)
	}
	return entries, word
}

// parseFat adds the slices of a fat Mach-O file. They may be archives or bare bitcode, which debug/macho rejects.
func parseFat(r *reader) {
	entries, word := readFatEntries(r)
	for _, entry := range entries {
		cpu := r.readUint(entry, 4)
		r.addChild(cmp.Or(cpuNames[cpu], fmt.Sprint("cpu", cpu)), r.readUint(entry+8, word), r.readUint(entry+8+word, word), nil)
	}
}

// writeFat moves the slices, each of which states its alignment as a power of two.
func writeFat(w *writer) {
	entries, word := readFatEntries(w.reader)
	var extents []extent
	for _, entry := range entries {
		extents = append(extents, w.newExtent(w.readUint(entry+8, word), w.readUint(entry+8+word, word), 1<<w.readUint(entry+8+2*word, 4)))
	}
	w.copyExtents(extents)
	for _, entry := range entries {
		w.updateRange(entry+8, entry+8+word, word, 0)
	}
}
