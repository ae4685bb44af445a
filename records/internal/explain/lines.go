package explain

import (
	"runtime"

	"github.com/bitcode/bitcode/internal/parallel"
	"github.com/bitcode/bitcode/records"
)

// A Formatter appends the line of a Reader's current entry.
type Formatter func(line []byte, r *Reader) []byte

const (
	chunkBits  = 8 << 13 // the input size of one task
	maxWorkers = 4       // with more, the time is dominated by reading, which every worker repeats
)

// WriteEntries reads the rest of r and writes a line for each entry.
//
// Formatting takes several times as long as reading. So every worker reads the whole stream with its own fork of r, and
// formats only the entries that start in the chunks that it is given.
func (o *Output) WriteEntries(r *Reader, newFormatter func() Formatter) {
	o.flush()
	start, end := r.Pos(), r.Pos()+r.BitsLeft()
	workerCount := int(min(uint64(min(runtime.GOMAXPROCS(0), maxWorkers)), 1+r.BitsLeft()/(4*chunkBits)))
	readers := make(chan *Reader, workerCount)
	readers <- r
	for range workerCount - 1 {
		readers <- &Reader{Reader: r.Fork(), Versions: r.Versions, format: r.format, functions: r.functions}
	}
	chunks := func(yield func(uint64) bool) {
		for offset := start; offset < end && yield(offset); offset += chunkBits {
		}
	}
	// o.write stores the error, and the printers return no other.
	_ = parallel.WriteOrdered(o.write, chunks, workerCount, func() parallel.Printer[uint64] {
		r, format := <-readers, newFormatter()
		return func(offset uint64, b []byte, flush parallel.FlushFunc) (_ []byte, err error) {
			r.skipTo(offset)
			for err == nil && r.Pos() < offset+chunkBits && r.Next() {
				b = append(format(b, r), '\n')
				if len(b) >= parallel.FlushSize {
					b, err = flush(b)
				}
			}
			return b, err
		}
	})
	if o.Err == nil {
		r.skipTo(end + 1) // for r.Err and r.Trailing
	}
}

// skipTo reads the entries that start before the bit offset, and keeps r.Versions up to date.
func (r *Reader) skipTo(offset uint64) {
	for e := r.Entry(); r.Pos() < offset && r.Next(); {
		if e.Kind == records.Record {
			r.Declaration(e)
		}
	}
}
