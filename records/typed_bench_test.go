package records_test

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/bitcode/bitcode/records"
)

type samples struct {
	Series struct {
		Samples []sample `bitstream:"record=1"`
	} `bitstream:"block=8"`
}

type sample struct {
	Time    uint64
	Sensor  uint32 `bitstream:"fixed=10"`
	Delta   int32
	IsValid bool `bitstream:"fixed=1"`
}

func newSamples() *samples {
	random, value := rand.New(rand.NewPCG(1, 2)), new(samples)
	for i := range 100_000 {
		value.Series.Samples = append(value.Series.Samples, sample{uint64(i), random.Uint32N(1024), random.Int32N(200) - 100, i%7 != 0})
	}
	return value
}

func newDiagnostics() *Diagnostics {
	random, value := rand.New(rand.NewPCG(1, 2)), &Diagnostics{Meta: Meta{Version{2}}}
	newDiagnostic := func() Diagnostic {
		location := Location{1, random.Uint32N(2000), random.Uint32N(80), random.Uint32N(80_000)}
		text := fmt.Sprintf("unused variable 'value%d'", random.Uint32())
		return Diagnostic{Message: Message{2, location, 1, 1, uint32(len(text)), text}, Ranges: []Range{{location, location}}}
	}
	for i := range 10_000 {
		d := newDiagnostic()
		for range i % 3 {
			d.Notes = append(d.Notes, newDiagnostic())
		}
		value.Diagnostics = append(value.Diagnostics, d)
	}
	return value
}

func BenchmarkTypedDiagnostics(b *testing.B) { benchmarkTyped(b, newDiagnostics()) }
func BenchmarkTypedSamples(b *testing.B)     { benchmarkTyped(b, newSamples()) }

func readAllEntries(stream []byte) (entries []records.Entry) {
	for r := records.NewReader(stream); r.Next(); {
		entries = append(entries, r.Entry().Clone())
	}
	return entries
}

// benchmarkTyped compares Marshal and Unmarshal with the Writer and Reader on the same records, and with gob and JSON.
func benchmarkTyped[T any](b *testing.B, value *T) {
	header := records.Header{Magic: "DIAG"}
	stream, err := records.Marshal(header, value)
	if err != nil {
		b.Fatal(err)
	}
	var entries []records.Entry // only while they are needed, since the garbage collector scans them
	for _, codec := range []struct {
		name   string
		encode func() ([]byte, error)
		decode func(data []byte) error
	}{
		{"entries", func() ([]byte, error) {
			if entries == nil {
				entries = readAllEntries(stream)
			}
			w := records.NewWriter(header)
			for i := range entries {
				w.WriteEntry(&entries[i])
			}
			return w.Bytes()
		}, func(data []byte) error {
			r := records.NewReader(data)
			for r.Next() {
			}
			return r.Err()
		}},
		{"typed", func() ([]byte, error) { return records.Marshal(header, value) }, func(data []byte) error { return records.Unmarshal(data, new(T)) }},
		{"gob", func() ([]byte, error) {
			var buffer bytes.Buffer
			err := gob.NewEncoder(&buffer).Encode(value)
			return buffer.Bytes(), err
		}, func(data []byte) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(new(T)) }},
		{"json", func() ([]byte, error) { return json.Marshal(value) }, func(data []byte) error { return json.Unmarshal(data, new(T)) }},
	} {
		getData := func(b *testing.B) []byte {
			data, err := codec.encode()
			if err != nil {
				b.Fatal(err)
			}
			return data
		}
		b.Run("encode/"+codec.name, func(b *testing.B) {
			data := getData(b)
			for b.Loop() {
				if _, err := codec.encode(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(len(data)), "stream-bytes")
		})
		b.Run("decode/"+codec.name, func(b *testing.B) {
			data := getData(b)
			entries = nil
			for b.Loop() {
				if err := codec.decode(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
