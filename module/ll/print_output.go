package ll

import (
	"cmp"
	"io"
	"iter"
	"sync/atomic"

	"github.com/bitcode/bitcode/internal/limits"
	"github.com/bitcode/bitcode/internal/parallel"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/llsyntax"
	"github.com/bitcode/bitcode/module/internal/store"
)

// bufferSize is the length at which the buffer that the append methods pass along is flushed.
const bufferSize = parallel.FlushSize

// A printer is the state of one goroutine that prints.
//
// A few records can expand to text of exponential length. Code that can repeat therefore checks the buffer length
// against flushThreshold, and code that recurses checks err.
type printer struct {
	*tables
	locals locals
	depth  int // the current nesting depth of constants and metadata lists

	emit           parallel.FlushFunc
	flushThreshold int // 0 after an error
	flushCount     int
	err            error

	// Caches.
	printerCaches
	otherLocals  map[*module.Function]*locals // of the functions that blockaddress constants refer to
	plans        [][]fieldPlan                // by schema
	wideIntegers map[store.Ref]string
	longSplats   map[store.Ref]bool

	ops, expressionOps []uint64
}

func (p *printer) resetOutput(flush parallel.FlushFunc) {
	p.emit, p.flushThreshold, p.err = flush, bufferSize, nil
}

// runTask is a [parallel.Printer].
func (p *printer) runTask(t task, b []byte, flush parallel.FlushFunc) ([]byte, error) {
	p.resetOutput(flush)
	b = t(p, b)
	return b, p.err
}

// flush emits b, or discards it after an error, and returns an empty buffer.
func (p *printer) flush(b []byte) []byte {
	p.flushCount++
	if p.err == nil && len(b) > 0 {
		b, p.err = p.emit(b)
		if p.err != nil {
			p.flushThreshold = 0
		}
	}
	return b[:0]
}

// failWithLimit flushes b and stops printing with an error for the named limit.
func (p *printer) failWithLimit(b []byte, name string, limit int) []byte {
	b = p.flush(b)
	if p.err == nil {
		p.err, p.flushThreshold = limits.Exceeded(name, limit), 0
	}
	return b
}

// appendText appends s, after flushing b if it has reached flushThreshold.
func (p *printer) appendText(b []byte, s string) []byte {
	if len(b) >= p.flushThreshold {
		b = p.flush(b)
		if p.err != nil {
			return b
		}
	}
	return append(b, s...)
}

// appendName appends sigil and an identifier, after flushing b if it has reached flushThreshold.
func (p *printer) appendName(b []byte, sigil, name string) []byte {
	b = p.appendText(b, sigil)
	if p.err != nil {
		return b
	}
	return llsyntax.AppendName(b, name)
}

// appendQuoted appends s, escaped and quoted. It flushes a long string in chunks of bufferSize.
func (p *printer) appendQuoted(b []byte, s string) []byte {
	b = p.appendText(b, `"`)
	for ; len(s) > bufferSize && p.err == nil; s = s[bufferSize:] {
		b = p.flush(llsyntax.AppendEscaped(b, s[:bufferSize]))
	}
	if p.err != nil {
		return b
	}
	return append(llsyntax.AppendEscaped(b, s), '"')
}

// A task prints one contiguous part of the output. Tasks that have been yielded may run concurrently.
type task func(*printer, []byte) []byte

// A limitedWriter enforces the limit on output.
type limitedWriter struct {
	w        io.Writer
	t        *tables
	written  int64
	budget   int64
	measured bool // budget is from estimateInputSize; until then it is a lower bound, which is enough for most modules
}

func newLimitedWriter(w io.Writer, t *tables) *limitedWriter {
	return &limitedWriter{w: w, t: t, budget: t.limits.OutputBudget(t.countEntities())}
}

func (l *limitedWriter) write(b []byte) error {
	l.written += int64(len(b))
	if l.written > l.budget && !l.measured {
		l.budget, l.measured = l.t.limits.OutputBudget(l.t.estimateInputSize()), true
	}
	if over := l.written - l.budget; over > 0 {
		_, err := l.w.Write(b[:int64(len(b))-over])
		return cmp.Or(err, limits.Exceeded("OutputPerByte", l.t.limits.OutputPerByte))
	}
	_, err := l.w.Write(b)
	return err
}

// runTasks writes the text of the tasks, in their order.
func (t *tables) runTasks(w io.Writer, tasks iter.Seq[task]) error {
	workerCount := min(t.workers, 1+t.countEntities()/(4*taskSize)) // a small module is printed before a goroutine starts
	printers := make([]*printer, workerCount)
	for i := range printers {
		printers[i] = newPrinter(t)
		defer printers[i].release()
	}
	var startedCount atomic.Int32
	newWorker := func() parallel.Printer[task] { return printers[startedCount.Add(1)-1].runTask }
	return parallel.WriteOrdered(newLimitedWriter(w, t).write, tasks, workerCount, newWorker)
}
