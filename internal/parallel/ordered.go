package parallel

import (
	"io"
	"iter"
	"sync"
)

// FlushSize is the length at which a [Printer] should flush its buffer. Buffers have some more capacity, so that the
// line that crosses FlushSize does not reallocate.
const FlushSize = 32 << 10

type buffer [FlushSize + FlushSize/8]byte

var bufferPool = sync.Pool{New: func() any { return new(buffer) }}

func getBuffer() []byte { return bufferPool.Get().(*buffer)[:0] }

// putBuffer returns b to the pool, unless append has reallocated it.
func putBuffer(b []byte) {
	if cap(b) == len(buffer{}) {
		bufferPool.Put((*buffer)(b[:cap(b)]))
	}
}

// A FlushFunc takes ownership of b, outputs it, and returns an empty buffer. After an error, the caller must stop.
type FlushFunc func(b []byte) ([]byte, error)

// A Printer appends the text of a task to b, calling flush whenever b reaches [FlushSize], and returns the text that it
// has not flushed. That text is discarded if there is an error.
type Printer[T any] func(task T, b []byte, flush FlushFunc) ([]byte, error)

// WriteOrdered prints tasks on workerCount goroutines and passes their text to write in task order, up to the first
// error. Each goroutine calls newPrinter once, and its Printer receives tasks in ascending order. write is called on
// the caller's goroutine; if workerCount is 1, so is everything else.
func WriteOrdered[T any](write func([]byte) error, tasks iter.Seq[T], workerCount int, newPrinter func() Printer[T]) error {
	if workerCount > 1 {
		return writeConcurrently(write, tasks, workerCount, newPrinter)
	}
	printTask, b := newPrinter(), getBuffer()
	defer func() { putBuffer(b) }()
	flush := func(b []byte) ([]byte, error) { return b[:0], write(b) }
	for task := range tasks {
		var err error
		b, err = printTask(task, b, flush)
		if err != nil {
			return err
		}
	}
	if len(b) == 0 {
		return nil
	}
	return write(b)
}

// A job is a task and the channel that carries its text from the worker to the writer.
type job[T any] struct {
	task T
	text chan []byte
	err  error // set before text is closed
}

// writeConcurrently is a pipeline: one goroutine iterates over tasks, the workers print them, and the caller writes.
// Workers take jobs in order, so the job that the writer waits for always has a worker and the pipeline cannot deadlock.
func writeConcurrently[T any](write func([]byte) error, tasks iter.Seq[T], workerCount int, newPrinter func() Printer[T]) error {
	const jobsPerWorker, buffersPerJob = 16, 8
	var (
		toWriter = make(chan *job[T], jobsPerWorker*workerCount)
		toWorker = make(chan *job[T], jobsPerWorker*workerCount)
		stop     = make(chan struct{})
		group    sync.WaitGroup
	)
	defer group.Wait()
	defer close(stop)
	group.Go(func() {
		defer close(toWriter)
		defer close(toWorker)
		for task := range tasks {
			j := &job[T]{task: task, text: make(chan []byte, buffersPerJob)}
			if !trySend(toWriter, j, stop) || !trySend(toWorker, j, stop) {
				return
			}
		}
	})
	for range workerCount {
		group.Go(func() {
			printTask, b := newPrinter(), getBuffer()
			for j := range toWorker {
				flush := func(full []byte) ([]byte, error) {
					if !trySend(j.text, full, stop) {
						return full[:0], io.ErrClosedPipe
					}
					return getBuffer(), nil
				}
				b, j.err = printTask(j.task, b[:0], flush)
				if j.err == nil && len(b) > 0 {
					b, j.err = flush(b)
				}
				close(j.text)
			}
		})
	}
	for j := range toWriter {
		for b := range j.text {
			if err := write(b); err != nil {
				return err
			}
			putBuffer(b)
		}
		if j.err != nil {
			return j.err
		}
	}
	return nil
}

// trySend sends item to a channel, or returns false once stop is closed.
func trySend[T any](to chan<- T, item T, stop <-chan struct{}) bool {
	select {
	case to <- item:
		return true
	case <-stop:
		return false
	}
}
