package records

import (
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"strconv"
	"strings"
	"unsafe"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/bitstream"
)

// A scalarKind is the representation of an operand in memory. Those of one signedness are in order of size.
type scalarKind uint8

const (
	kindUint8 scalarKind = iota // also bool
	kindUint16
	kindUint32 // also float32
	kindUint64 // also float64
	kindInt8
	kindInt16
	kindInt32
	kindInt64
)

// An operandPlan describes a scalar field of a record's struct, or the elements of its last field.
type operandPlan struct {
	offset   uintptr
	kind     scalarKind
	maxValue uint64 // of the Go type
	encoding abbrev.Op
	goType   reflect.Type
	path     string // within the record's struct
}

func (o *operandPlan) getSize() uintptr { return 1 << (o.kind & 3) }

// newRangeError reports that operand v does not fit destination. index is that of an array element, or -1.
func (o *operandPlan) newRangeError(index int, v uint64, destination fmt.Stringer) error {
	path := o.path
	if index >= 0 {
		path = fmt.Sprintf("%s[%d]", path, index)
	}
	if o.kind >= kindInt8 {
		return newFieldError(path, "value %d (sign-rotated: %d) does not fit %v", bitstream.Unrotate(v), v, destination)
	}
	return newFieldError(path, "value %d does not fit %v", v, destination)
}

// A tailKind is the form of the last field of a record's struct, if that has a variable length.
type tailKind uint8

const (
	noTail tailKind = iota
	stringTail
	sliceTail
)

// A recordPlan describes the struct of a record.
type recordPlan struct {
	scalars   []operandPlan
	optionals []operandPlan // pointers, which follow scalars; a record with some has no tail
	tailKind  tailKind
	tail      operandPlan
}

// maxScalarCount bounds the size of an abbreviation, for which arrays of fixed length are unrolled.
const maxScalarCount = 1 << 12

func buildRecordPlan(t reflect.Type) (*recordPlan, error) {
	r := new(recordPlan)
	return r, r.addStruct(t, "", 0)
}

func (r *recordPlan) addStruct(t reflect.Type, pathPrefix string, offset uintptr) error {
	fields, err := getEncodedFields(t)
	if err != nil {
		return prependPath(strings.TrimSuffix(pathPrefix, "."), err)
	}
	for _, f := range fields {
		if err := r.addField(f.Type, f.Tag.Get(tagKey), pathPrefix+f.Name, offset+f.Offset); err != nil {
			return err
		}
	}
	return nil
}

func (r *recordPlan) addField(t reflect.Type, tag, path string, offset uintptr) (err error) {
	kind := t.Kind()
	switch {
	case r.tailKind != noTail:
		return newFieldError(r.tail.path, "a string or slice must be the last field of a record, but %s follows it", path)
	case len(r.optionals) > 0 && kind != reflect.Pointer:
		return newFieldError(path, "only pointers can follow the optional operand %s", r.optionals[0].path)
	case len(r.scalars) >= maxScalarCount || kind == reflect.Array && t.Len() > maxScalarCount:
		return newFieldError(path, "a record's struct can have at most %d scalars; use a slice", maxScalarCount)
	case kind == reflect.Struct && tag != "":
		return newFieldError(path, "invalid tag %q: a struct within a record takes none", tag)
	case kind == reflect.Struct:
		if t.NumField() > 0 && !hasVisibleField(t) {
			return newFieldError(path, "type %v has no exported fields", t)
		}
		return r.addStruct(t, path+".", offset)
	case kind == reflect.Array:
		for i := 0; i < t.Len() && err == nil; i++ {
			err = r.addField(t.Elem(), tag, fmt.Sprintf("%s[%d]", path, i), offset+uintptr(i)*t.Elem().Size())
		}
		return err
	}
	o := operandPlan{offset: offset, goType: t, path: path}
	if kind == reflect.String {
		o.goType = reflect.TypeFor[byte]()
	} else if kind == reflect.Slice || kind == reflect.Pointer {
		o.goType = t.Elem()
	}
	if !o.setKind() {
		return newFieldError(path, "type %v cannot be an operand", t)
	}
	if err := o.setEncoding(tag, (kind == reflect.String || kind == reflect.Slice) && o.isByte()); err != nil {
		return err
	}
	switch kind {
	case reflect.String:
		r.tailKind, r.tail = stringTail, o
	case reflect.Slice:
		r.tailKind, r.tail = sliceTail, o
	case reflect.Pointer:
		r.optionals = append(r.optionals, o)
	default:
		r.scalars = append(r.scalars, o)
	}
	return nil
}

// hasVisibleField is false for a type such as time.Time, whose value would be lost.
func hasVisibleField(t reflect.Type) bool {
	for f := range t.Fields() {
		if f.IsExported() || f.Anonymous {
			return true
		}
	}
	return false
}

func (o *operandPlan) isByte() bool { return o.maxValue == math.MaxUint8 }

// setKind sets kind and maxValue from goType, and reports whether that is a scalar.
func (o *operandPlan) setKind() bool {
	size := o.goType.Size()
	o.kind, o.maxValue = scalarKind(bits.TrailingZeros(uint(size))), bitstream.Mask(8*uint(size))
	switch o.goType.Kind() {
	case reflect.Bool:
		o.maxValue = 1
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		o.kind, o.maxValue = o.kind+kindInt8, o.maxValue>>1
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr, reflect.Float32, reflect.Float64:
	default:
		return false
	}
	return true
}

// setEncoding parses tag. isByteSequence is set for a string or a slice of bytes.
func (o *operandPlan) setEncoding(tag string, isByteSequence bool) error {
	name, number, _ := strings.Cut(tag, "=")
	width, err := strconv.ParseUint(number, 10, 8)
	switch {
	case tag == "" && isByteSequence:
		o.encoding = abbrev.Fixed(8)
	case tag == "":
		o.encoding = abbrev.VBR(6)
	case tag == "char6" && o.kind < kindInt8 && o.maxValue > 1:
		o.encoding = abbrev.Char6()
	case tag == "blob" && isByteSequence:
		o.encoding = abbrev.Blob()
	case name == "fixed" && err == nil && 1 <= width && width <= bitstream.MaxFixed:
		o.encoding = abbrev.Fixed(uint(width))
	case name == "vbr" && err == nil && 2 <= width && width <= bitstream.MaxVBR:
		o.encoding = abbrev.VBR(uint(width))
	default:
		return newFieldError(o.path, "invalid tag %q for an operand: expected fixed=1 to %d, vbr=2 to %d, char6 for unsigned values, "+
			"or blob for a string or []byte", tag, bitstream.MaxFixed, bitstream.MaxVBR)
	}
	return nil
}

func (r *recordPlan) hasBlob() bool { return r.tail.encoding.Kind == abbrev.KindBlob }

func (r *recordPlan) deriveAbbrev(code uint32) *abbrev.Abbrev {
	ops := []abbrev.Op{abbrev.Literal(uint64(code))}
	for _, operands := range [][]operandPlan{r.scalars, r.optionals} {
		for _, o := range operands {
			ops = append(ops, o.encoding)
		}
	}
	if r.hasBlob() {
		ops = append(ops, r.tail.encoding)
	} else if r.tailKind != noTail {
		ops = append(ops, abbrev.Array(), r.tail.encoding)
	}
	return abbrev.New(ops...)
}

// A sliceHeader has the layout of any slice. Its first two fields have that of a string.
type sliceHeader struct {
	data             unsafe.Pointer
	length, capacity int
}

// getElement returns the address of element i, which must be within the capacity.
func (s *sliceHeader) getElement(i int, elementSize uintptr) unsafe.Pointer {
	return unsafe.Add(s.data, uintptr(i)*elementSize)
}
