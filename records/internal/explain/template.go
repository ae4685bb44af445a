package explain

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/schema"
)

// This file has the fast path of AppendRecord: the constant text of each declared record is prepared at its first use,
// and copied in words.

// A shortText is a text in two halves, each of which one instruction copies.
type shortText struct {
	halves [2][16]byte
	size   uint8
}

func newShortText(text []byte) (t shortText, fits bool) {
	n := copy(t.halves[0][:], text)
	t.size = uint8(n + copy(t.halves[1][:], text[n:]))
	return t, int(t.size) == len(text) && t.size < 32
}

// put writes t and some more bytes, and returns the length of t.
func (t *shortText) put(target *step) int {
	*(*[16]byte)(target[:16]), *(*[16]byte)(target[16:32]) = t.halves[0], t.halves[1]
	return int(t.size)
}

// A step is the capacity that a shortText and a number need.
type step [stepSize]byte

const stepSize = 64

// A template is the constant text of a record.
type template struct {
	isUsable      bool // its texts are short, and it has no Observe
	hasTypedValue bool // an operand is a TypedRelative
	label         shortText
	operands      []operandTemplate
	repeat        int                                 // as in schema.Record
	getVariant    func(ops []uint64) []schema.Operand // its Variant
	variants      []*template                         // those that have occurred
}

type operandTemplate struct {
	*schema.Operand
	prefix     shortText // " name="
	isOptional bool
	// A value from minPlain up to minPlain+plainCount is only a number, and never has a type after it.
	minPlain, plainCount uint32
	// decoded has the text with the prefix for the smallest values, if they are not only numbers.
	decoded []shortText
}

// maxDecoded limits the length of operandTemplate.decoded.
const maxDecoded = 20

func (o *operandTemplate) prepare(declared *schema.Operand) (fits bool) {
	prefix := appendPrefix(make([]byte, 0, 64), declared)
	o.Operand, o.isOptional = declared, declared.Present != nil
	o.prefix, fits = newShortText(prefix)
	switch {
	case declared.Len != nil:
	case declared.Enum != nil || declared.Kind == schema.Alignment:
		o.decoded = make([]shortText, 0, min(cmp.Or(len(declared.Enum), 8), maxDecoded))
		for v := range uint64(cap(o.decoded)) {
			text, isShort := newShortText(appendScalar(prefix, declared, v))
			if !isShort {
				break
			}
			o.decoded = append(o.decoded, text)
		}
	case declared.Kind == schema.TypedRelative:
		o.minPlain, o.plainCount = 1, decimal.MaxPacked
	case !needsDecoding(declared, 0):
		o.plainCount = decimal.MaxPacked
	}
	return fits
}

const maxTemplateBlocks, maxTemplateCodes = 32, 128

// templateTable holds templates by block ID and code.
type templateTable [maxTemplateBlocks]*[maxTemplateCodes]*template

func (r *Reader) getTemplate(e *records.Entry) *template {
	if e.Block >= maxTemplateBlocks || e.Code >= maxTemplateCodes {
		return &template{}
	}
	if r.templates[e.Block] == nil {
		r.templates[e.Block] = new([maxTemplateCodes]*template)
	}
	t := r.templates[e.Block][e.Code]
	if t == nil {
		t = r.newTemplate(e, r.lookupBlock(e.Block).Record(uint64(e.Code)))
		r.templates[e.Block][e.Code] = t
	}
	if t.getVariant == nil {
		return t
	}
	operands := t.getVariant(e.Ops)
	if len(operands) == 0 {
		return t
	}
	for _, variant := range t.variants {
		if variant.operands[0].Operand == &operands[0] && len(variant.operands) == len(operands) {
			return variant
		}
	}
	t.variants = append(t.variants, r.newTemplate(e, &schema.Record{Operands: operands}))
	return t.variants[len(t.variants)-1]
}

// newTemplate returns the template of the record e, whose declaration is d or nil.
func (r *Reader) newTemplate(e *records.Entry, d *schema.Record) *template {
	if d == nil || d.Observe != nil {
		return &template{}
	}
	t := &template{operands: make([]operandTemplate, len(d.Operands)), repeat: d.Repeat, getVariant: d.Variant}
	t.label, t.isUsable = newShortText(r.AppendCode(make([]byte, 0, 64), e))
	for i := range t.operands {
		t.isUsable = t.operands[i].prepare(&d.Operands[i]) && t.isUsable
		t.hasTypedValue = t.hasTypedValue || d.Operands[i].Kind == schema.TypedRelative
	}
	return t
}

// extend returns dst with the length of its capacity, which is at least stepCount steps more.
func extend(dst []byte, stepCount int) []byte {
	dst = slices.Grow(dst, stepCount*stepSize)
	return dst[:cap(dst)]
}

// A templateCursor is a position in a record, in its template and in the output.
type templateCursor struct {
	schema.Cursor
	operands []operandTemplate // those that remain
	buf      []byte            // with a step for each of them
	size     int               // of the text in buf
}

// putScalars writes operands up to the first that is present and needs more than a table.
func (c *templateCursor) putScalars() {
	i, at, n := 0, c.At, c.size
	for ; i < len(c.operands) && at < len(c.Ops); i++ {
		o := &c.operands[i]
		if o.isOptional {
			c.At = at
			if !o.Present(c.Cursor) {
				continue
			}
		}
		v, target := c.Ops[at], (*step)(c.buf[n:])
		if v-uint64(o.minPlain) < uint64(o.plainCount) {
			size := o.prefix.put(target) % 32
			if v <= decimal.MaxShort {
				n += size + decimal.PutShort((*[4]byte)(target[size:]), v)
			} else {
				digits, digitCount := decimal.Pack(uint32(v))
				binary.LittleEndian.PutUint64(target[size:], digits)
				n += size + digitCount
			}
		} else if v < uint64(len(o.decoded)) {
			n += o.decoded[v].put(target)
		} else {
			break
		}
		at++
	}
	c.operands, c.At, c.size = c.operands[i:], at, n
}

// putField writes the next operand or list. It reports false if a type follows that.
func (c *templateCursor) putField() bool {
	o, count := &c.operands[0], 1
	if o.Len != nil {
		count = int(min(o.Len(c.Cursor), uint64(c.Left())))
	}
	text := appendValue(c.buf[:c.size+o.prefix.put((*step)(c.buf[c.size:]))], o.Operand, c.Ops[c.At:][:count])
	c.buf, c.size, c.operands, c.At = extend(text, len(c.operands)), len(text), c.operands[1:], c.At+count
	return o.Kind != schema.TypedRelative || c.Left() == 0 || int32(c.Ops[c.At-1]) > 0
}

// appendByTemplate is AppendRecord. It reports false for a record with a forward reference or undeclared operands.
func (r *Reader) appendByTemplate(dst []byte, e *records.Entry, t *template) ([]byte, bool) {
	if !t.isUsable || e.Blob != nil || e.Abbrev > decimal.MaxShort || t.hasTypedValue && r.Versions.Module == 0 {
		return dst, false
	}
	var c templateCursor
	c.Versions, c.Ops, c.operands, c.buf = r.Versions, e.Ops, t.operands, extend(dst, 1+len(t.operands))
	target := (*step)(c.buf[len(dst):])
	n := t.label.put(target) % 32
	if e.Abbrev != records.Unabbreviated {
		target[n], target[n+1] = ' ', '#'
		n += 2 + decimal.PutShort((*[4]byte)(target[n+2:]), uint64(e.Abbrev))
	}
	c.size = len(dst) + n
	for c.Left() > 0 {
		c.putScalars()
		switch repeat := t.repeat; {
		case c.Left() == 0:
		case len(c.operands) > 0:
			if !c.putField() {
				return dst, false
			}
		case repeat == 0:
			return dst, false
		default:
			c.operands, c.buf = t.operands[len(t.operands)-repeat:], extend(c.buf[:c.size], repeat)
		}
	}
	return c.buf[:c.size], true
}
