package container

import (
	"bytes"
	"crypto/md5"
	"encoding"
	"encoding/binary"
	"slices"
)

var dxbcFormat = &format{
	name: "DXBC", description: "a DirectX shader", matches: matchMagic("DXBC"), parse: parseDXBC, write: writeDXBC, verifyHashes: verifyDXBC,
}

const (
	dxbcDigestField = 4
	dxbcDigestEnd   = 20 // the digest covers the bytes from here on
	dxbcSizeField   = 24
	dxbcCountField  = 28
	dxbcPartTable   = 32

	// Offsets in a part.
	dxbcPartSizeField    = 4
	dxbcPartHeaderLen    = 8
	dxbcProgramSizeField = 12 // in 32-bit words
	dxbcProgramMagic     = 16
	dxbcStreamField      = 24 // relative to dxbcProgramMagic
	dxbcStreamSizeField  = 28
	dxbcProgramHeaderEnd = 32
	dxbcHashFlagsField   = 8 // 0 if the hash is that of the DXIL part's stream, and not of the source
	dxbcHashField        = 12
)

// A dxbcPart is a part of a DirectX container. One that holds a program, as DXIL, STAT and ILDB do, has a stream.
type dxbcPart struct {
	name               string
	offset, size       uint64 // the size excludes the header
	stream, streamSize uint64
}

func readDXBCParts(r *reader) (parts []dxbcPart) {
	count := r.readUint(dxbcCountField, 4)
	r.checkRange("part table", dxbcPartTable, 4*count)
	for i := uint64(0); i < count && r.err == nil; i++ {
		offset := r.readUint(dxbcPartTable+4*i, 4)
		p := dxbcPart{name: string(r.readBytes(offset, 4)), offset: offset, size: r.readUint(offset+dxbcPartSizeField, 4)}
		if data := r.readBytes(offset, dxbcPartHeaderLen+p.size); len(data) >= dxbcProgramHeaderEnd && hasPrefix(data[dxbcProgramMagic:], "DXIL") {
			p.stream, p.streamSize = offset+dxbcProgramMagic+r.readUint(offset+dxbcStreamField, 4), r.readUint(offset+dxbcStreamSizeField, 4)
		}
		parts = append(parts, p)
	}
	return parts
}

func parseDXBC(r *reader) {
	r.root.hint = "with no DXIL, so for shader model 5 or earlier"
	for _, p := range readDXBCParts(r) {
		if p.stream != 0 {
			r.addChild(p.name, p.stream, p.streamSize, sequenceFormat)
		}
	}
}

// findHashedProgram returns the HASH part and the DXIL part, if the shader has both.
func findHashedProgram(parts []dxbcPart) (hash, program dxbcPart, ok bool) {
	i := slices.IndexFunc(parts, func(p dxbcPart) bool { return p.name == "HASH" && p.size >= 4+md5.Size })
	j := slices.IndexFunc(parts, func(p dxbcPart) bool { return p.name == "DXIL" && p.stream != 0 })
	if i < 0 || j < 0 {
		return hash, program, false
	}
	return parts[i], parts[j], true
}

func writeDXBC(w *writer) {
	parts := readDXBCParts(w.reader)
	extents := w.getChangedExtents()
	for i, e := range extents {
		extents[i].data = append(slices.Clip(e.data), make([]byte, (e.size-uint64(len(e.data)))%4)...) // a program is whole words
	}
	w.copyExtents(extents)
	for i, p := range parts {
		w.updateOffset(dxbcPartTable+4*uint64(i), 4, 0)
		if data, ok := w.findChange(p.stream, p.streamSize); ok {
			growth := int64(w.mapOffset(p.stream+p.streamSize)-w.mapOffset(p.stream)) - int64(p.streamSize)
			w.updateOffset(p.offset+dxbcPartSizeField, 4, p.offset+dxbcPartHeaderLen)
			w.writeUint(p.offset+dxbcProgramSizeField, 4, w.readUint(p.offset+dxbcProgramSizeField, 4)+uint64(growth/4))
			w.writeUint(p.offset+dxbcStreamSizeField, 4, uint64(len(data)))
		}
	}
	w.updateOffset(dxbcSizeField, 4, 0)
	if hash, program, ok := findHashedProgram(parts); ok {
		if data, isChanged := w.findChange(program.stream, program.streamSize); isChanged {
			sum := md5.Sum(data)
			w.writeUint(hash.offset+dxbcHashFlagsField, 4, 0) // the program no longer follows from its source
			w.writeBytes(hash.offset+dxbcHashField, sum[:])
		}
	}
	if size := w.readUint(dxbcSizeField, 4); isSigned(w.reader) && w.checkRange("contents", 0, size) {
		w.writeBytes(dxbcDigestField, computeDXBCDigest(w.output[:w.mapOffset(size)]))
	}
}

// isSigned reports whether the container has a digest. Sixteen bytes of 0 mark an unsigned shader, and of 1 or 2 one
// for which the runtime skips the check.
func isSigned(r *reader) bool {
	digest := r.readBytes(dxbcDigestField, md5.Size)
	return digest != nil && (digest[0] > 2 || bytes.Count(digest, digest[:1]) < md5.Size)
}

func verifyDXBC(r *reader) {
	if hash, program, ok := findHashedProgram(readDXBCParts(r)); ok && r.readUint(hash.offset+dxbcHashFlagsField, 4) == 0 {
		sum := md5.Sum(r.readBytes(program.stream, program.streamSize))
		r.checkHash("the MD5 in the HASH part", hash.offset+dxbcHashField, sum[:])
	}
	if size := r.readUint(dxbcSizeField, 4); isSigned(r) && r.checkRange("contents", 0, size) {
		r.checkHash("the digest of the DXBC container", dxbcDigestField, computeDXBCDigest(r.Data[:size]))
	}
}

// computeDXBCDigest returns the digest of a container: the state of MD5 after a padding of its own. The last block starts
// with the length in bits and ends with twice the length in bytes plus 1. Between them are the remaining bytes and 0x80,
// if those fit; otherwise they get a block of their own before it.
func computeDXBCDigest(container []byte) []byte {
	data := container[min(dxbcDigestEnd, len(container)):]
	length, wholeLen := uint32(len(data)), len(data)/md5.BlockSize*md5.BlockSize
	rest := append(slices.Clone(data[wholeLen:]), 0x80)
	hash := md5.New()
	hash.Write(data[:wholeLen])
	var last [md5.BlockSize]byte
	if len(rest) <= md5.BlockSize-8 {
		copy(last[4:], rest)
	} else {
		hash.Write(appendPadding(rest, md5.BlockSize, 0))
	}
	binary.LittleEndian.PutUint32(last[:], length*8)
	binary.LittleEndian.PutUint32(last[md5.BlockSize-4:], length*2+1)
	hash.Write(last[:])

	// Sum would add MD5's own padding. The marshaled state is a 4-byte magic number and then the four words, big-endian.
	state, _ := hash.(encoding.BinaryMarshaler).MarshalBinary() // never fails
	digest := state[4 : 4+md5.Size]
	for word := range slices.Chunk(digest, 4) {
		slices.Reverse(word)
	}
	return digest
}
