// Package explain names the blocks, records and operands of a stream, for dump, diff and stats. Everything it returns
// is safe to print.
package explain

import (
	"cmp"
	"slices"

	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/internal/escape"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
	"github.com/bitcode/bitcode/records/outline"
	"github.com/bitcode/bitcode/records/schema"
)

// A Reader is a [records.Reader] that can name what it reads.
type Reader struct {
	*records.Reader
	// Versions is kept up to date by [Reader.Declaration].
	Versions schema.Versions

	format       *schema.Format
	functions    []Function // by offset
	fields       []schema.Field
	templates    templateTable
	nextFunction int // the index in functions to try before a binary search
}

// A Function is a function that has a body.
type Function struct {
	*outline.Global
	id int
}

// AppendName appends "@main" or, for a function without a name, "#" and its value ID.
func (f *Function) AppendName(dst []byte) []byte {
	if f.Name == "" {
		return decimal.Append(append(dst, '#'), uint64(f.id))
	}
	return append(append(dst, '@'), escape.String(f.Name)...)
}

// String returns what [Function.AppendName] appends.
func (f *Function) String() string { return string(f.AppendName(make([]byte, 0, 128))) }

// NewReader returns a Reader for the stream that starts data.
func NewReader(data []byte, opts ...records.Option) *Reader {
	r := &Reader{Reader: records.NewReader(data, opts...)}
	r.format = outline.Format(r.Header())
	if r.format == nil {
		return r
	}
	// An error only loses function names: the caller gets it from Next, after the entries that precede it.
	o, _ := outline.Read(data, opts...)
	for _, m := range o.Modules {
		r.functions = slices.Grow(r.functions, len(m.Globals))
		for id := range m.Globals {
			if g := &m.Globals[id]; g.Body != 0 {
				r.functions = append(r.functions, Function{g, id})
			}
		}
	}
	return r
}

// Err is [records.Reader.Err], with the name of the function that contains the error.
func (r *Reader) Err() error {
	err, ok := r.Reader.Err().(*records.Error) //nolint:errorlint // documented, and not wrapped
	if !ok {
		return nil
	}
	if i, found := r.findFunction(err.Offset); !found && i > 0 && len(err.Path) > 1 && err.Path[1] == llvm.BlockFunction {
		err.Function = r.functions[i-1].String()
	}
	return err
}

func (r *Reader) findFunction(offset uint64) (int, bool) {
	return slices.BinarySearchFunc(r.functions, offset, func(f Function, offset uint64) int { return cmp.Compare(f.Body, offset) })
}

// Function returns the function whose body e enters, or nil.
func (r *Reader) Function(e *records.Entry) *Function {
	if e.Block != llvm.BlockFunction {
		return nil
	}
	i := r.nextFunction
	if i >= len(r.functions) || r.functions[i].Body != e.Offset {
		var found bool
		i, found = r.findFunction(e.Offset)
		if !found {
			return nil
		}
	}
	r.nextFunction = i + 1
	return &r.functions[i]
}

// NumFunctions returns how many functions have a body.
func (r *Reader) NumFunctions() int { return len(r.functions) }

func (r *Reader) lookupBlock(id uint32) *schema.Block {
	if id == llvm.BlockInfo {
		return schema.BlockInfo
	}
	return r.format.Block(uint64(id))
}

// Declaration returns a record's declaration, or nil, and updates r.Versions from it.
func (r *Reader) Declaration(e *records.Entry) *schema.Record {
	d := r.lookupBlock(e.Block).Record(uint64(e.Code))
	if d != nil && d.Observe != nil {
		d.Observe(&r.Versions, e.Ops)
	}
	return d
}

// BlockName returns a block's name, from the format or else from BLOCKINFO, or "".
func (r *Reader) BlockName(id uint32) string {
	if b := r.lookupBlock(id); b != nil {
		return b.Name
	}
	return escape.String(r.BlockInfo().BlockName(id))
}

// RecordName returns a record's name, from the format or else from BLOCKINFO, or "".
func (r *Reader) RecordName(block, code uint32) string {
	if d := r.lookupBlock(block).Record(uint64(code)); d != nil {
		return d.Name
	}
	return escape.String(r.BlockInfo().RecordName(block, code))
}

// AppendBlock appends the block that e enters, as in "FUNCTION(12) @main" or "block(99)".
func (r *Reader) AppendBlock(dst []byte, e *records.Entry) []byte {
	dst = AppendLabel(dst, r.BlockName(e.Block), "block", e.Block)
	if f := r.Function(e); f != nil {
		dst = f.AppendName(append(dst, ' '))
	}
	return dst
}

// AppendLabel appends a name, or the fallback if that is empty, and a number in parentheses.
func AppendLabel(dst []byte, name, fallback string, n uint32) []byte {
	return append(decimal.Append(append(append(dst, cmp.Or(name, fallback)...), '('), uint64(n)), ')')
}
