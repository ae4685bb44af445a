package container

import (
	"cmp"
	"strconv"
	"strings"
)

const (
	offloadMagic          = "\x10\xff\x10\xad"
	compressedBundleMagic = "CCOB"
	bundleMagic           = "__CLANG_OFFLOAD_BUNDLE__"
)

var (
	// offloadFormat is one or more offload binaries in a row, as CUDA, HIP and OpenMP embed in a host object.
	offloadFormat = &format{
		name: "offload binary", description: "an offload binary", matches: matchMagic(offloadMagic), parse: parseOffload, write: writeOffload,
	}
	// bundleFormat is one or more of clang-offload-bundler's binary bundles in a row.
	bundleFormat = &format{
		name: "offload bundle", description: "a Clang offload bundle", matches: matchMagic(bundleMagic), parse: parseBundle, write: writeBundle,
	}
)

// addSection adds a section of an object file, if its name is that of a section for bitstreams or for device code.
func (r *reader) addSection(name string, offset, size uint64) {
	switch {
	case isBitstreamSection(name):
		r.addChild(name, offset, size, sequenceFormat)
	case isDeviceSection(name) && r.checkRange("part "+name, offset, size):
		r.addChild(name, offset, size, nil)
		if r.err == nil {
			r.Children[len(r.Children)-1].isDeviceCode = true
		}
		if hasPrefix(r.readBytes(offset, size), compressedBundleMagic) {
			r.root.hint = "with a compressed offload bundle in section " + name + ": extract and unbundle it first"
		}
	}
}

func isDeviceSection(name string) bool {
	return name == ".llvm.offloading" || name == ".hip_fatbin" || strings.HasPrefix(name, bundleMagic)
}

// The fields of an offload binary's header and of an entry. Each has 8 bytes, and offsets are relative to the header.
const (
	offloadSizeField       = 8
	offloadEntriesField    = 16
	offloadEntryCountField = 24 // in version 1, the size of the only entry
	offloadHeaderLen       = 32

	offloadStringsField     = 8
	offloadStringCountField = 16
	offloadImageField       = 24
	offloadImageSizeField   = 32
	offloadEntryLen         = 40

	offloadAlign = 8
)

// An offloadBinary is the position of one binary and of its entries.
type offloadBinary struct {
	start, end uint64
	stringLen  uint64 // of an element of a string table: the offsets of a key and a value and, from version 2, a size
	entries    []uint64
}

func readOffloadBinaries(r *reader) (binaries []offloadBinary) {
	for start := uint64(0); r.err == nil && hasPrefix(r.Data[start:], offloadMagic); {
		version, size := r.readUint(start+4, 4), r.readUint(start+offloadSizeField, 8)
		b, count := offloadBinary{start: start, end: start + size, stringLen: 16}, uint64(1)
		if version == 2 {
			b.stringLen, count = 24, r.readUint(start+offloadEntryCountField, 8)
		} else if version != 1 {
			r.setError(start+4, "unknown offload binary version %d", version)
		}
		if size < offloadHeaderLen || count > size/offloadEntryLen {
			r.setError(start+offloadSizeField, "offload binary size %d is too small for its header and %d entries", size, count)
		}
		if !r.checkRange("contents", start, size) {
			return nil
		}
		for i := range count {
			b.entries = append(b.entries, start+r.readUint(start+offloadEntriesField, 8)+i*offloadEntryLen)
		}
		binaries = append(binaries, b)
		start = b.end + uint64(countPadding(r.Data[b.end:]))
	}
	return binaries
}

// listStrings returns the offset of each element of an entry's string table.
func (b offloadBinary) listStrings(r *reader, entry uint64) (elements []uint64) {
	table, count := b.start+r.readUint(entry+offloadStringsField, 8), r.readUint(entry+offloadStringCountField, 8)
	for i := uint64(0); i < count && r.checkRange("string table", table+i*b.stringLen, b.stringLen); i++ {
		r.chargeName(table, int(b.stringLen))
		elements = append(elements, table+i*b.stringLen)
	}
	return elements
}

// parseOffload adds each image, named after its triple and architecture.
func parseOffload(r *reader) {
	for _, b := range readOffloadBinaries(r) {
		for _, entry := range b.entries {
			values := map[string]string{}
			for _, element := range b.listStrings(r, entry) {
				if key := r.readName(b.start + r.readUint(element, 8)); key == "triple" || key == "arch" {
					values[key] = r.readName(b.start + r.readUint(element+8, 8))
				}
			}
			name := cmp.Or(strings.Trim(values["triple"]+"-"+values["arch"], "-"), strconv.Itoa(len(r.Children)))
			r.addChild(name, b.start+r.readUint(entry+offloadImageField, 8), r.readUint(entry+offloadImageSizeField, 8), nil)
		}
	}
}

func writeOffload(w *writer) {
	binaries := readOffloadBinaries(w.reader)
	var extents []extent
	for _, b := range binaries {
		for _, entry := range b.entries {
			extents = append(extents, w.newExtent(b.start+w.readUint(entry+offloadImageField, 8), w.readUint(entry+offloadImageSizeField, 8), offloadAlign))
		}
		extents = append(extents, extent{offset: b.end, align: offloadAlign})
	}
	w.copyExtents(extents)
	for _, b := range binaries {
		w.updateOffset(b.start+offloadSizeField, 8, b.start)
		w.updateOffset(b.start+offloadEntriesField, 8, b.start)
		for _, entry := range b.entries {
			w.updateRange(entry+offloadImageField, entry+offloadImageSizeField, 8, b.start)
			w.updateOffset(entry+offloadStringsField, 8, b.start)
			for _, element := range b.listStrings(w.reader, entry) {
				w.updateOffset(element, 8, b.start)
				w.updateOffset(element+8, 8, b.start)
			}
		}
	}
}

// A bundleEntry is the offsets of a bundle and of an entry in it: the 8-byte offset, size and ID length, and the ID.
type bundleEntry struct{ bundle, offset uint64 }

const bundleEntryLen = 24

func readBundleEntries(r *reader) (entries []bundleEntry) {
	for start := uint64(0); r.err == nil && hasPrefix(r.Data[start:], bundleMagic); {
		offset := start + uint64(len(bundleMagic)) + 8
		end := offset
		for count := r.readUint(offset-8, 8); count > 0 && r.err == nil; count-- {
			entries = append(entries, bundleEntry{start, offset})
			image, size, idLen := start+r.readUint(offset, 8), r.readUint(offset+8, 8), r.readUint(offset+16, 8)
			r.checkRange("entry", image, size)
			r.checkRange("entry ID", offset+bundleEntryLen, idLen)
			offset += bundleEntryLen + idLen
			end = max(end, offset, image+size)
		}
		if r.err != nil {
			return nil
		}
		start = end + uint64(countPadding(r.Data[end:]))
	}
	return entries
}

func parseBundle(r *reader) {
	for _, e := range readBundleEntries(r) {
		id := readCString(r.readBytes(e.offset+bundleEntryLen, r.readUint(e.offset+16, 8)))
		r.addChild(id, e.bundle+r.readUint(e.offset, 8), r.readUint(e.offset+8, 8), nil)
	}
}

func writeBundle(w *writer) {
	entries := readBundleEntries(w.reader)
	// The header does not state the alignment, so it is the largest that all entries have, up to that of HIP.
	offsetBits := uint64(4096)
	for _, e := range entries {
		if e.bundle != 0 {
			w.setError(e.bundle, "cannot rewrite offload bundles that a linker has joined, since code refers to their addresses")
		}
		offsetBits |= w.readUint(e.offset, 8)
	}
	var extents []extent
	for _, e := range entries {
		extents = append(extents, w.newExtent(w.readUint(e.offset, 8), w.readUint(e.offset+8, 8), offsetBits&-offsetBits))
	}
	w.copyExtents(extents)
	for _, e := range entries {
		w.updateRange(e.offset, e.offset+8, 8, 0)
	}
}
