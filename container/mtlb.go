package container

import (
	"cmp"
	"crypto/sha256"
	"strconv"
)

var mtlbFormat = &format{
	name: "MTLB", description: "a Metal library", matches: matchMagic("MTLB"), parse: parseMTLB, write: writeMTLB, verifyHashes: verifyMTLB,
}

// The header's fields, of 8 bytes each. A section has an offset and then a size.
const (
	mtlbSizeField            = 16
	mtlbListField            = 24
	mtlbPublicMetadataField  = 40
	mtlbPrivateMetadataField = 56
	mtlbBitcodeField         = 72
)

// An mtlbTag is the position of a tag's value.
type mtlbTag struct{ offset, size uint64 }

// An mtlbFunction is an entry of the function list, with the offsets of the fields that describe its module.
type mtlbFunction struct {
	name                   string
	module, moduleSize     uint64
	offsetField, sizeField uint64
	hash                   mtlbTag
}

// readMTLBFunctions also returns the offset after the function list.
func readMTLBFunctions(r *reader) (functions []mtlbFunction, end uint64) {
	list, bitcode := r.readUint(mtlbListField, 8), r.readUint(mtlbBitcodeField, 8)
	r.checkRange("bitcode section", bitcode, 0)
	offset := list + 4
	for i := range r.readUint(list, 4) {
		size := uint64(len(r.readBytes(offset, r.readUint(offset, 4))))
		tags := readMTLBTags(r, offset+4, offset+size)
		if tags["OFFT"].size < 24 || tags["MDSZ"].size < 8 {
			r.setError(offset, "MTLB function %d has no OFFT tag of 24 bytes or no MDSZ tag of 8 bytes", i)
			return nil, 0
		}
		f := mtlbFunction{offsetField: tags["OFFT"].offset + 16, sizeField: tags["MDSZ"].offset, hash: tags["HASH"]}
		f.name = cmp.Or(readCString(r.readBytes(tags["NAME"].offset, tags["NAME"].size)), strconv.FormatUint(i, 10))
		r.checkRange("module", r.readUint(f.offsetField, 8), 0)
		f.module, f.moduleSize = bitcode+r.readUint(f.offsetField, 8), r.readUint(f.sizeField, 8)
		functions = append(functions, f)
		offset += size
	}
	return functions, offset
}

// readMTLBTags returns the tags from offset up to ENDT or end. A tag is four letters, a 16-bit length and the value.
func readMTLBTags(r *reader, offset, end uint64) map[string]mtlbTag {
	const headerLen = 6
	tags := map[string]mtlbTag{}
	for offset+headerLen <= end && r.err == nil {
		name, tag := string(r.readBytes(offset, 4)), mtlbTag{offset + headerLen, r.readUint(offset+4, 2)}
		offset = tag.offset + tag.size
		if name == "ENDT" || offset > end {
			break
		}
		tags[name] = tag
	}
	return tags
}

// parseMTLB adds the module of each function of a Metal library.
func parseMTLB(r *reader) {
	isAdded := map[uint64]bool{} // by offset, since functions may share a module
	functions, _ := readMTLBFunctions(r)
	for _, f := range functions {
		if !isAdded[f.module] {
			isAdded[f.module] = true
			r.addChild(f.name, f.module, f.moduleSize, sequenceFormat)
		}
	}
}

// An mtlbHasher computes the SHA-256 of each module once, by its offset.
type mtlbHasher map[uint64][]byte

func (h mtlbHasher) computeHash(offset uint64, module []byte) []byte {
	if h[offset] == nil {
		sum := sha256.Sum256(module)
		h[offset] = sum[:]
	}
	return h[offset]
}

func writeMTLB(w *writer) {
	functions, listEnd := readMTLBFunctions(w.reader)
	w.copyExtents(w.getChangedExtents())
	bitcode, hasher := w.readUint(mtlbBitcodeField, 8), mtlbHasher{}
	for _, f := range functions {
		w.updateRange(f.offsetField, f.sizeField, 8, bitcode)
		if data, ok := w.findChange(f.module, f.moduleSize); ok && f.hash.size == sha256.Size {
			w.writeBytes(f.hash.offset, hasher.computeHash(f.module, data))
		}
	}
	for _, field := range []uint64{mtlbSizeField, mtlbListField, mtlbPublicMetadataField, mtlbPrivateMetadataField, mtlbBitcodeField} {
		w.updateOffset(field, 8, 0)
	}
	w.updateOffset(mtlbBitcodeField+8, 8, bitcode)
	// Tags after the function list locate the other sections, such as sources and reflection data, by offset and size.
	tags := readMTLBTags(w.reader, listEnd, w.readUint(mtlbPublicMetadataField, 8))
	if variables, ok := tags["VLST"]; ok {
		w.setError(variables.offset, "cannot rewrite a Metal library with a variable list (VLST), whose layout is unknown")
	}
	for name, tag := range tags {
		if tag.size == 16 && name != "UUID" && w.readUint(tag.offset, 8) <= uint64(len(w.Data)) {
			w.updateOffset(tag.offset, 8, 0)
		}
	}
}

func verifyMTLB(r *reader) {
	functions, _ := readMTLBFunctions(r)
	hasher := mtlbHasher{}
	for _, f := range functions {
		if f.hash.size == sha256.Size {
			r.checkHash("the SHA-256 of function "+f.name, f.hash.offset, hasher.computeHash(f.module, r.readBytes(f.module, f.moduleSize)))
		}
	}
}
