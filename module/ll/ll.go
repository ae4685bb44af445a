// Package ll prints a [module.Module] as LLVM assembly, and parses assembly of every release.
//
// The text is in the syntax of the module's [module.Dialect], and nothing is upgraded: a file from LLVM 22 is printed as
// llvm-dis prints it, and an older one as the LLVM that wrote it would. A pexe has modern syntax with i32 addresses,
// for display only: llvm-as does not accept it. A module need not be valid to be printed, and the text is ASCII
// without control characters whatever its names hold. Like llvm-dis, it leaves out the attributes that LLVM 22's
// optimizer inferred for the declaration of an intrinsic, which have no effect.
//
// The package depends on package module and not on the bitstream encoding.
package ll

import (
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/bitcode/bitcode/internal/limits"
	"github.com/bitcode/bitcode/internal/parallel"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records"
)

// An Option adjusts printing or parsing.
type Option func(*options)

type options struct {
	limits  limits.Limits
	workers int

	onlyFunctions []*module.Function
	omitsDialect  bool

	version  module.Version
	fileName string
	verifies bool
}

// WithLimits replaces the default limits. Printing enforces TypeDepth, ConstantDepth, IntegerWidth and OutputPerByte.
// For OutputPerByte it estimates the input size from the module's contents, so that the limit does not depend on how
// the file was encoded. Parsing enforces the first three, and OperandsPerByte for what the text only implies.
func WithLimits(l records.Limits) Option { return func(o *options) { o.limits = l } }

// WithWorkers sets how many goroutines work at once. The default is GOMAXPROCS. The result is the same for any number.
func WithWorkers(n int) Option { return func(o *options) { o.workers = n } }

// WithOnlyFunctions makes [NewPrinter] and [PrintFunction] decode only the given bodies, which are then the only ones
// that may be printed. The metadata and attribute groups that only bodies use are numbered as if the module had no other
// body, and so not as in [Print].
func WithOnlyFunctions(functions ...*module.Function) Option {
	return func(o *options) { o.onlyFunctions = functions }
}

// WithoutDialectComment makes [Print] omit its first line, the comment that states the module's dialect.
func WithoutDialectComment() Option { return func(o *options) { o.omitsDialect = true } }

func applyOptions(opts []Option) (o options) {
	for _, opt := range opts {
		opt(&o)
	}
	o.limits = o.limits.WithDefaults()
	if o.workers <= 0 {
		o.workers = runtime.GOMAXPROCS(0)
	}
	return o
}

// Print writes m to w, after decoding any lazily loaded function bodies. It writes large chunks from the calling
// goroutine, and buffers only a few of them at a time.
func Print(w io.Writer, m *module.Module, opts ...Option) error {
	if err := m.Load(); err != nil {
		return err
	}
	t := newTables(m, applyOptions(opts))
	defer t.release()
	return t.runTasks(w, t.yieldModuleTasks)
}

// PrintFunction writes the lines that [Print] writes for one function.
func PrintFunction(w io.Writer, f *module.Function, opts ...Option) error {
	p, err := NewPrinter(f.Module(), opts...)
	if err != nil {
		return err
	}
	return p.Function(w, f)
}

// A Printer prints parts of a module, with the numbers that [Print] gives to values, attributes and metadata. It is
// fastest to finish one function before the next. It must not be used after the module changes, or concurrently.
type Printer struct {
	t   *tables
	p   *printer
	out *limitedWriter

	// The state of appendTruncated, which is kept so that it does not allocate.
	buffer, text  []byte
	maxTextLength int
	collectText   parallel.FlushFunc
}

// NewPrinter returns a Printer for m. Since any function can affect the numbering in a later one, it decodes all lazily
// loaded function bodies, unless m is a pexe or [WithOnlyFunctions] is given.
func NewPrinter(m *module.Module, opts ...Option) (*Printer, error) {
	o := applyOptions(opts)
	for _, f := range o.onlyFunctions {
		if err := f.Load(); err != nil {
			return nil, err
		}
	}
	// The numbers of unnamed structures are all that tells those apart, so they stay as in Print.
	isLazy := m.Dialect().PNaCl || o.onlyFunctions != nil && !slices.ContainsFunc(storage.Of(m).Types(), isNumbered)
	if !isLazy {
		if err := m.Load(); err != nil {
			return nil, err
		}
	}
	t := newTables(m, o)
	t.numberModule()
	if !isLazy {
		for _, f := range t.functions {
			t.numberFunction(f, nil)
		}
	}
	return &Printer{t: t, p: newPrinter(t), out: newLimitedWriter(nil, t)}, nil
}

// Function writes the declaration or definition of a function.
func (p *Printer) Function(w io.Writer, f *module.Function) error {
	return p.Functions(w, []*module.Function{f})
}

// Functions writes several functions, with a blank line between them. The limit on output applies to their total.
func (p *Printer) Functions(w io.Writer, functions []*module.Function) error {
	for _, f := range functions {
		f = p.t.resolveFunction(f)
		if *p.t.storage.Pending(f) && !p.t.m.Dialect().PNaCl {
			return fmt.Errorf("cannot print %v: it was not given to WithOnlyFunctions", &f.Global)
		}
		if err := f.Load(); err != nil {
			return err
		}
	}
	p.out.w, p.out.written = w, 0
	p.out.measured = p.out.measured && !p.t.m.Dialect().PNaCl // a pexe grows as its bodies are decoded
	tasks := slices.Values([]task{func(printer *printer, b []byte) []byte {
		for i, f := range functions {
			f = p.t.resolveFunction(f)
			b = printer.appendText(b, "")
			b = printer.appendFunction(appendIf(b, i > 0, "\n"), f, p.t.numberFunction(f, nil))
		}
		return b
	}})
	return parallel.WriteOrdered(p.out.write, tasks, 1, func() parallel.Printer[task] { return p.p.runTask })
}

// Inst returns an instruction without its indentation, such as "%3 = add i32 %1, 2". A few take several lines.
func (p *Printer) Inst(inst module.Inst) string {
	return p.printToString(inst.Parent(), func(b []byte) []byte { return p.p.appendInstruction(b, int32(inst.Index()), 0) })
}

// Block returns the lines of a block: its label, which it has even where Print leaves that out, and its instructions.
func (p *Printer) Block(block module.Block) string { return string(p.AppendBlock(nil, block)) }

// AppendBlock appends the result of [Printer.Block] to dst.
func (p *Printer) AppendBlock(dst []byte, block module.Block) []byte {
	return p.appendTruncated(dst, block.Parent(), func(b []byte) []byte {
		b = append(p.p.appendLabel(b, int32(block.Index())), ":\n"...)
		return p.p.appendInstructions(b, int32(block.Index()))
	})
}

// Value returns a value as an operand, without its type: "%3", "@f", "!7" or "42".
func (p *Printer) Value(v module.Value) string {
	ref := p.t.storage.Ref(v)
	return p.printToString(v.Parent(), func(b []byte) []byte {
		if ref.Tag() == store.Metadata || v.Kind() == module.MetadataList {
			return p.p.appendMetadata(b, ref)
		}
		return p.p.appendValue(b, ref)
	})
}

// maxStringLength is the length in bytes at which text that is returned as a string is truncated with "...".
const maxStringLength = 1 << 20

// printToString returns the text that print appends, with local values resolved in f, which may be nil.
func (p *Printer) printToString(f *module.Function, print func([]byte) []byte) string {
	return string(p.appendTruncated(nil, f, print))
}

// appendTruncated appends the result of printToString to dst.
func (p *Printer) appendTruncated(dst []byte, f *module.Function, print func([]byte) []byte) []byte {
	f = p.t.resolveFunction(f)
	if f != nil && f != p.p.locals.f {
		p.p.enterFunction(f, p.t.numberFunction(f, p.p.locals.locations[:0]))
	}
	p.text, p.maxTextLength = dst, len(dst)+maxStringLength
	if p.collectText == nil {
		p.collectText = func(b []byte) ([]byte, error) {
			p.text = append(p.text, b...)
			if len(p.text) > p.maxTextLength {
				return b, io.ErrShortBuffer
			}
			return b, nil
		}
	}
	p.p.resetOutput(p.collectText)
	p.buffer = p.p.flush(print(p.buffer))
	if p.p.err != nil {
		return append(p.text[:min(len(p.text), p.maxTextLength)], "..."...)
	}
	return p.text
}
