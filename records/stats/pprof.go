package stats

import (
	"cmp"
	"compress/gzip"
	"encoding/binary"
	"io"
)

// A message is an encoded protocol buffer. It replaces github.com/google/pprof/profile, whose package initialization
// compiles regular expressions for 0.4 ms: importing it makes every command on a small file 13% slower.
type message []byte

func (m message) appendVarint(field, v uint64) message {
	return binary.AppendUvarint(binary.AppendUvarint(m, field<<3), v)
}

func (m message) appendBytes(field uint64, data []byte) message {
	return append(binary.AppendUvarint(binary.AppendUvarint(m, field<<3|2), uint64(len(data))), data...)
}

// newMessage returns a message whose fields 1, 2, ... are the varints in values.
func newMessage(values ...uint64) (m message) {
	for i, v := range values {
		m = m.appendVarint(uint64(i)+1, v)
	}
	return m
}

// Field numbers in profile.proto, apart from those that newMessage assigns.
const (
	sampleTypeField = 1
	sampleField     = 2
	mappingField    = 3
	locationField   = 4
	functionField   = 5
	stringField     = 6

	sampleLocation      = 1
	sampleValue         = 2
	mappingFile         = 5
	mappingHasFunctions = 7
	locationLine        = 4
)

// Write writes the profile, compressed.
func (p *Profile) Write(w io.Writer) error {
	out, stringCount := message{}.appendBytes(stringField, nil), uint64(0)
	addString := func(s string) uint64 {
		out, stringCount = out.appendBytes(stringField, []byte(s)), stringCount+1
		return stringCount
	}
	addField := func(field uint64, m message) { out = out.appendBytes(field, m) }
	addField(sampleTypeField, newMessage(addString("records"), addString("count")))
	addField(sampleTypeField, newMessage(addString("size"), addString("bytes")))
	// has_functions keeps pprof from looking for a binary to symbolize.
	const mapping = 1
	addField(mappingField, newMessage(mapping).appendVarint(mappingFile, addString("bitcode")).appendVarint(mappingHasFunctions, 1))

	locations := map[string]uint64{}
	getLocationID := func(name string) uint64 {
		if locations[name] == 0 {
			id := uint64(len(locations) + 1)
			locations[name] = id
			// Without a system name, pprof does not demangle the name, which would strip a suffix such as "(12)".
			addField(functionField, newMessage(id, addString(name)))
			addField(locationField, newMessage(id, mapping).appendBytes(locationLine, newMessage(id)))
		}
		return locations[name]
	}
	var bits uint64 // carries the remainder of rounding to bytes, so that the total is exact
	for _, f := range p.nodes {
		bits += f.bits
		sample := message{}.appendVarint(sampleValue, uint64(f.records)).appendVarint(sampleValue, bits/8)
		bits %= 8
		for ; f.parent != nil; f = f.parent {
			sample = sample.appendVarint(sampleLocation, getLocationID(f.name))
		}
		addField(sampleField, sample)
	}
	zipped := gzip.NewWriter(w)
	_, err := zipped.Write(out)
	return cmp.Or(err, zipped.Close())
}
