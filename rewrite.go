package bitcode

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/parallel"
	"github.com/bitcode/bitcode/module"
)

// ErrMachineCode is wrapped by the error for an edit of a module whose object file also has the machine code compiled
// from it; see [WithMismatchAllowed].
var ErrMachineCode = errors.New("the object also has machine code, which would disagree with the edited bitcode")

// Rewrite decodes every module, lets edit change it, and returns the file with each encoded again in its own format and
// version. Containers, wrapper headers, trailing bytes and streams without IR are kept; see [container.Replace]. A nil
// edit changes nothing, and gives a container's own bytes. The options apply after those that the file was opened with.
//
// Modules are edited one at a time and in order, unless [WithConcurrentEdits] is given. For a linked executable or another
// container that cannot be written, the error wraps [container.ErrNested]. If edit changes a module of an object that also
// has machine code, it wraps [ErrMachineCode].
func (f *File) Rewrite(edit func(*module.Module) error, opts ...Option) ([]byte, error) {
	return f.rewriteRange(0, f.NumModules(), newTransform(edit), opts)
}

// RewriteModule is [File.Rewrite] with an edit of module n only. The streams that
// do not hold that module keep their bytes.
func (f *File) RewriteModule(n int, edit func(*module.Module) error, opts ...Option) ([]byte, error) {
	return f.transformModule(n, newTransform(edit), opts)
}

// ReplaceModule is [File.RewriteModule] with m instead of module n. The file's consumers must be able to read m, so it
// must have the format and the target triple of module n, and may not be of a later release.
//
// If m has no summary, ReplaceModule sets m.LTO to that of module n. It does the same for m.Trailing.
func (f *File) ReplaceModule(n int, m *module.Module, opts ...Option) ([]byte, error) {
	return f.transformModule(n, func(old *module.Module) (*module.Module, error) {
		switch version, oldVersion := m.Dialect().Version, old.Dialect().Version; {
		case m.Dialect().PNaCl != old.Dialect().PNaCl:
			return nil, errors.New("a pexe and LLVM bitcode cannot replace each other: convert the new module first")
		case oldVersion.Before(version):
			return nil, fmt.Errorf("the new module is of %s, later than the %s of the module that it replaces", version.Name(), oldVersion.Name())
		case m.Triple != old.Triple:
			return nil, fmt.Errorf("the new module has the target triple %q, expected %q", m.Triple, old.Triple)
		}
		if m.LTO.Summary == module.NoSummary {
			m.LTO = old.LTO
		}
		if len(m.Trailing) == 0 {
			m.Trailing = old.Trailing
		}
		return m, nil
	}, opts)
}

// A transform returns the module to write instead of its argument.
type transform func(*module.Module) (*module.Module, error)

// newTransform returns nil for a nil edit.
func newTransform(edit func(*module.Module) error) transform {
	if edit == nil {
		return nil
	}
	return func(m *module.Module) (*module.Module, error) { return m, edit(m) }
}

func (f *File) transformModule(n int, apply transform, opts []Option) ([]byte, error) {
	if _, err := f.StreamOf(n); err != nil {
		return nil, err
	}
	return f.rewriteRange(n, n+1, apply, opts)
}

// A streamJob is the rewriting of one stream.
type streamJob struct {
	stream      int // an index into File.Streams
	firstModule int
	leftOut     []string
}

// rewriteRange transforms the modules whose numbers are in [start, end).
func (f *File) rewriteRange(start, end int, apply transform, opts []Option) ([]byte, error) {
	o := f.options
	for _, option := range opts {
		option(&o)
	}
	var jobs []streamJob
	contents, next := make([][]byte, len(f.Streams)), 0
	for i, s := range f.Streams {
		first := next
		contents[i], next = s.Data, next+countModules(s)
		if max(first, start) >= min(next, end) {
			continue
		} else if err := s.Rewritable(); err != nil {
			return nil, err
		}
		jobs = append(jobs, streamJob{stream: i, firstModule: first})
	}
	if len(jobs) == 0 {
		return nil, f.newNoModuleError()
	}
	workers, streamWorkers := o.workers, 1
	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	if apply == nil || o.isConcurrent {
		streamWorkers = workers
	}
	totalSize := 0
	for _, job := range jobs {
		totalSize += len(contents[job.stream])
	}
	err := parallel.Each(len(jobs), streamWorkers, func() func(int) error {
		return func(i int) (err error) {
			job, o := &jobs[i], o
			s := f.Streams[job.stream]
			if streamWorkers > 1 && len(s.Data) < totalSize/(4*streamWorkers) {
				o.workers = 1 // the other streams keep the processors busy
			}
			o.leftOut = func(what string) { job.leftOut = append(job.leftOut, what) }
			contents[job.stream], err = o.rewriteStream(s, apply != nil, func(modules []*module.Module) (err error) {
				for n := max(start, job.firstModule); n < min(end, job.firstModule+len(modules)); n++ {
					modules[n-job.firstModule], err = apply(modules[n-job.firstModule])
					if err != nil {
						return f.wrapModuleError(n, err)
					}
				}
				return nil
			})
			return s.WrapError(err)
		}
	})
	if err != nil {
		return nil, err
	}
	file, err := container.Replace(f.Streams, contents, container.WithWorkers(workers), container.WithOutlineReader(o.readOutline))
	if err == nil && o.leftOut != nil {
		reportLeftOut(jobs, o.leftOut)
	}
	return file, err
}

// reportLeftOut calls report once for each kind of part that any job left out.
func reportLeftOut(jobs []streamJob, report func(what string)) {
	var reported []string
	for _, job := range jobs {
		for _, what := range job.leftOut {
			if !slices.Contains(reported, what) {
				reported = append(reported, what)
				report(what)
			}
		}
	}
}

// rewriteStream decodes s, calls edit if hasEdit is set, and encodes the modules again. In a container, a stream without
// an edit keeps its bytes, and so the container keeps its hashes.
func (o options) rewriteStream(s container.Stream, hasEdit bool, edit func([]*module.Module) error) ([]byte, error) {
	modules, err := o.decode(s)
	if err == nil && hasEdit {
		err = edit(modules)
	}
	if err != nil {
		return nil, err
	} else if !hasEdit && len(s.In) > 0 {
		return s.Data, nil
	}
	data, err := o.encode(modules...)
	if err != nil || o.allowsMismatch || !s.HasMachineCode() {
		return data, err
	}
	// The encoder chooses its own abbreviations, so the edit has changed nothing if the original encodes to the same bytes.
	unedited, err := o.rewriteStream(container.Stream{Data: s.Data}, false, nil)
	if err == nil && !bytes.Equal(data, unedited) {
		return nil, ErrMachineCode
	}
	return s.Data, err
}
