// Package bitcode is the high-level API: it opens any supported file and returns
// its modules.
//
//	m, err := bitcode.Load("hello.bc")
//
// A file may be a PNaCl executable or LLVM bitcode: bare, wrapped, or inside an
// archive, an object file or a shader container. It may also be LLVM assembly. The package is built on
// these:
//
//   - container finds the bitstreams in a file
//   - records reads and writes their blocks and records, in any format
//   - module is the IR, with its builder and verifier
//   - module/pexe and module/bc decode and encode it, and module/ll prints and parses it
package bitcode

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
	"github.com/bitcode/bitcode/records/outline"
)

// A File is the bitstreams of a file. Its modules are numbered from 0 over all
// of them, and are decoded again on each access.
type File struct {
	Streams []container.Stream
	options options
}

// Load returns the module of a file that has just one; see [File.OnlyModule].
func Load(path string, opts ...Option) (*module.Module, error) {
	f, err := Open(path, opts...)
	if err != nil {
		return nil, err
	}
	m, err := f.OnlyModule()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Open reads a file and finds its streams. Assembly is parsed, and becomes one stream.
// For a thin archive it also reads the members. Nothing needs closing.
func Open(path string, opts ...Option) (*File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	streams, err := container.Find(data, container.WithPath(path))
	if err != nil && ll.IsAssemblyFile(path, data) {
		return assemble(data, opts, ll.WithFileName(path))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return NewFile(streams, opts...), nil
}

// Parse is [Open] for a file in memory, which must not change afterwards. It opens no file, so it rejects a thin archive.
func Parse(data []byte, opts ...Option) (*File, error) {
	streams, err := container.Find(data)
	if err != nil && ll.IsAssembly(data) {
		return assemble(data, opts)
	}
	if err != nil {
		return nil, err
	}
	return NewFile(streams, opts...), nil
}

// assemble returns a file with one stream, which encodes the module that text describes.
func assemble(text []byte, opts []Option, parseOptions ...ll.Option) (*File, error) {
	o := applyOptions(opts)
	m, err := ll.Parse(text, append(parseOptions, ll.WithLimits(o.limits), ll.WithWorkers(o.workers))...)
	if err != nil {
		return nil, err
	}
	data, err := o.encode(m)
	if err != nil {
		return nil, err
	}
	return Parse(data, opts...)
}

// NewFile is [Parse] for streams that package container has already found.
func NewFile(streams []container.Stream, opts ...Option) *File {
	return &File{streams, applyOptions(opts)}
}

// ErrNoModule is wrapped by the error for a file whose streams hold no IR.
var ErrNoModule = errors.New("no module of IR")

// countModules reads only the top level of s. A malformed stream of IR counts
// as at least one module, so that its decoder reports the error.
func countModules(s container.Stream) (n int) {
	r := records.NewReader(s.Data)
	if outline.Format(r.Header()) == nil {
		return 0
	}
	for ; r.Next(); r.Skip() {
		if r.Entry().Block == llvm.BlockModule {
			n++
		}
	}
	if r.Err() != nil {
		return max(n, 1)
	}
	return n
}

// NumModules returns how many modules the file has.
func (f *File) NumModules() (n int) {
	for _, s := range f.Streams {
		n += countModules(s)
	}
	return n
}

func (f *File) newNoModuleError() error {
	if len(f.Streams) == 0 {
		return fmt.Errorf("%w: the file has no bitstream", ErrNoModule)
	}
	if s := f.Streams[0]; s.Magic() != records.MagicLLVM && s.Magic() != records.MagicPexe {
		return fmt.Errorf("%w: the format is %s, which can be read only as records", ErrNoModule, s.Format().Name)
	}
	return fmt.Errorf("%w: the stream has no module block", ErrNoModule)
}

// locateModule returns the stream that has module n, the module's index i in it, and its module count.
func (f *File) locateModule(n int) (s container.Stream, i, count int, err error) {
	for _, s := range f.Streams {
		count = countModules(s)
		if 0 <= n && n < count {
			return s, n, count, nil
		}
		n -= count
	}
	return s, 0, 0, f.newChoiceError()
}

// StreamOf returns the stream that has module n. If there is no such module, the
// error is a [*ChoiceError].
func (f *File) StreamOf(n int) (container.Stream, error) {
	s, _, _, err := f.locateModule(n)
	return s, err
}

// Module decodes module n. If there is none of that number, the error is a [*ChoiceError].
func (f *File) Module(n int) (*module.Module, error) {
	s, i, count, err := f.locateModule(n)
	if err != nil {
		return nil, err
	}
	m, err := f.options.decodeModule(s, i, count)
	return m, s.WrapError(err)
}

// OnlyModule decodes the file's primary module; see [File.SelectPrimary]. If it
// has several, the error is a [*ChoiceError].
func (f *File) OnlyModule() (*module.Module, error) {
	primary := f.SelectPrimary()
	if primary.NumModules() != 1 {
		return nil, f.newChoiceError()
	}
	return primary.Module(0)
}

// SelectPrimary returns the file without the streams that only describe another
// stream: the STAT and ILDB parts of a DirectX shader that has a DXIL part.
func (f *File) SelectPrimary() *File {
	hasProgram := map[string]bool{} // by the name of the shader's member
	for _, s := range f.Streams {
		if shader, part := splitShaderPart(s); part == "DXIL" {
			hasProgram[shader] = true
		}
	}
	return &File{slices.DeleteFunc(slices.Clone(f.Streams), func(s container.Stream) bool {
		shader, part := splitShaderPart(s)
		return part != "" && part != "DXIL" && hasProgram[shader]
	}), f.options}
}

// splitShaderPart returns the names of the DXBC container and part that hold s, or empty strings.
func splitShaderPart(s container.Stream) (shader, part string) {
	last := len(s.In) - 1
	if last < 0 || s.In[last].Container != "DXBC" {
		return "", ""
	}
	return container.Stream{In: s.In[:last]}.Where(), s.In[last].Name
}

// Modules decodes each module in turn. It stops after yielding an error.
func (f *File) Modules() iter.Seq2[*module.Module, error] {
	return func(yield func(*module.Module, error) bool) {
		if f.NumModules() == 0 {
			yield(nil, f.newNoModuleError())
		}
		for _, s := range f.Streams {
			modules, err := f.options.decode(s)
			if err != nil {
				yield(nil, s.WrapError(err))
				return
			}
			for _, m := range modules {
				if !yield(m, nil) {
					return
				}
			}
		}
	}
}

// wrapModuleError prefixes err with the module number n, if the file has several modules.
func (f *File) wrapModuleError(n int, err error) error {
	if f.NumModules() == 1 {
		return err
	}
	return fmt.Errorf("module %d: %w", n, err)
}

// Encode returns a module as a bare stream in its own format: a pexe, or LLVM bitcode.
func Encode(m *module.Module, opts ...Option) ([]byte, error) { return applyOptions(opts).encode(m) }
