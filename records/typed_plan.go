package records

import (
	"errors"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/blockinfo"
)

// A FieldError is an error in the declaration or the value of a struct's field. Unmarshal wraps it in an [*Error] if it
// has a position in the stream.
type FieldError struct {
	Path string // such as "Diagnostics.Diagnostics[2].Files[0].Size", from the name of the top-level type
	Err  error
}

func (e *FieldError) Error() string { return fmt.Sprintf("field %s: %v", e.Path, e.Err) }

// Unwrap returns the cause.
func (e *FieldError) Unwrap() error { return e.Err }

func newFieldError(path, format string, args ...any) error {
	return &FieldError{path, fmt.Errorf(format, args...)}
}

// prependPath adds prefix to the path of the FieldError in err, if there is one. Paths are built only as an error
// propagates, so they cost nothing otherwise.
func prependPath(prefix string, err error) error {
	if e, ok := errors.AsType[*FieldError](err); ok {
		e.Path = strings.TrimSuffix(strings.TrimPrefix(prefix+"."+e.Path, "."), ".")
	}
	return err
}

const tagKey = "bitstream"

// A formatPlan is the compiled form of a top-level struct type. It is immutable.
type formatPlan struct {
	name       string
	topLevel   *blockPlan
	blockInfo  []*blockDeclaration // in order of first use
	fieldCount int
}

// A blockDeclaration is what BLOCKINFO holds for one block ID, which several struct types may share.
type blockDeclaration struct {
	id      uint32
	name    string
	abbrevs []*abbrev.Abbrev
	records []*fieldPlan // the first field of each code
}

func (d *blockDeclaration) getAbbrevWidth() uint32 {
	return uint32(bits.Len(uint(FirstAbbrev - 1 + len(d.abbrevs))))
}

// A blockPlan describes the struct of a block.
type blockPlan struct {
	declaration   *blockDeclaration // nil for the top level
	fields        []*fieldPlan
	slices        []*fieldPlan // the fields that repeat
	requiredCount int
	// The fields and their variants, by record code and block ID.
	records, blocks fieldIndex
}

// A fieldIndex maps a record code or a block ID to a field.
type fieldIndex struct {
	dense  [64]*fieldPlan
	sparse map[uint32]*fieldPlan
}

func (x *fieldIndex) get(id uint32) *fieldPlan {
	if id < uint32(len(x.dense)) {
		return x.dense[id]
	}
	return x.sparse[id]
}

func (x *fieldIndex) add(f *fieldPlan) error {
	if other := x.get(f.id); other != nil {
		return newFieldError("", "the number %d is also that of field %s", f.id, other.name)
	}
	if f.id < uint32(len(x.dense)) {
		x.dense[f.id] = f
		return nil
	}
	if x.sparse == nil {
		x.sparse = map[uint32]*fieldPlan{}
	}
	x.sparse[f.id] = f
	return nil
}

// A cardinality is how often a block or record may occur in its parent.
type cardinality uint8

const (
	required cardinality = iota // a struct
	optional                    // a pointer to one
	repeated                    // a slice of them
)

// A fieldPlan describes a field of a block's struct. Exactly one of record, block and variants is set.
type fieldPlan struct {
	name        string
	offset      uintptr
	cardinality cardinality
	index       int          // among all fields of the format
	position    int          // among the required fields of its block
	sliceType   reflect.Type // of its elements, whatever its cardinality
	elementSize uintptr
	isFlatSlice bool // a slice of records that have only scalars

	id       uint32 // the record's code or the block's ID
	abbrevID uint32
	label    string // the name in BLOCKINFO
	record   *recordPlan
	block    *blockPlan
	variants []*fieldPlan // the fields of the element of a oneof slice
	parent   *fieldPlan   // the oneof slice, if this is a variant
}

var formatPlans sync.Map // from reflect.Type to *formatPlan

func getFormatPlan(t reflect.Type) (*formatPlan, error) {
	if cached, ok := formatPlans.Load(t); ok {
		return cached.(*formatPlan), nil
	}
	b := &planBuilder{
		format: &formatPlan{name: t.Name(), topLevel: new(blockPlan)},
		blocks: map[blockKey]*blockPlan{}, declarations: map[uint32]*blockDeclaration{},
	}
	if err := b.fillBlock(b.format.topLevel, t); err != nil {
		return nil, prependPath(t.Name(), err)
	}
	cached, _ := formatPlans.LoadOrStore(t, b.format)
	return cached.(*formatPlan), nil
}

type blockKey struct {
	structType reflect.Type
	id         uint32
}

type planBuilder struct {
	format       *formatPlan
	blocks       map[blockKey]*blockPlan
	declarations map[uint32]*blockDeclaration
}

func (b *planBuilder) fillBlock(block *blockPlan, t reflect.Type) (err error) {
	block.fields, err = b.buildFields(block, t, nil)
	for _, f := range block.fields {
		switch f.cardinality {
		case required:
			f.position = block.requiredCount
			block.requiredCount++
		case repeated:
			block.slices = append(block.slices, f)
		case optional:
		}
	}
	return err
}

// getEncodedFields returns the fields of t, without those that are tagged "-", or unexported and untagged.
func getEncodedFields(t reflect.Type) (fields []reflect.StructField, err error) {
	for f := range t.Fields() {
		tag, hasTag := f.Tag.Lookup(tagKey)
		switch isVisible := f.IsExported() || f.Anonymous; {
		case !hasTag && strings.Contains(string(f.Tag), tagKey+":"):
			return nil, newFieldError(f.Name, "malformed struct tag %q", f.Tag)
		case tag == "-" || !isVisible && !hasTag:
		case !isVisible:
			return nil, newFieldError(f.Name, "an unexported field cannot have the tag %q", tag)
		default:
			fields = append(fields, f)
		}
	}
	return fields, nil
}

// buildFields plans the fields of t, which is the struct of block or, if parent is not nil, of that slice's elements.
func (b *planBuilder) buildFields(block *blockPlan, t reflect.Type, parent *fieldPlan) (plans []*fieldPlan, err error) {
	fields, err := getEncodedFields(t)
	if err != nil {
		return nil, err
	}
	useCount := map[reflect.Type]int{}
	for _, field := range fields {
		elementType, _ := getElementType(field.Type)
		useCount[elementType]++
	}
	for _, field := range fields {
		elementType, cardinality := getElementType(field.Type)
		f := &fieldPlan{
			name: field.Name, offset: field.Offset, cardinality: cardinality, index: b.format.fieldCount, parent: parent,
			sliceType: reflect.SliceOf(elementType), elementSize: elementType.Size(), label: elementType.Name(),
		}
		b.format.fieldCount++
		if f.label == "" || useCount[elementType] > 1 {
			f.label = f.name
		}
		if err := b.fillField(block, f, field.Tag.Get(tagKey)); err != nil {
			return nil, prependPath(f.name, err)
		}
		plans = append(plans, f)
	}
	return plans, nil
}

func getElementType(t reflect.Type) (reflect.Type, cardinality) {
	switch t.Kind() {
	case reflect.Pointer:
		return t.Elem(), optional
	case reflect.Slice:
		return t.Elem(), repeated
	default:
		return t, required
	}
}

func (b *planBuilder) fillField(block *blockPlan, f *fieldPlan, tag string) (err error) {
	kind, number, _ := strings.Cut(tag, "=")
	id, numberErr := strconv.ParseUint(number, 10, 32)
	f.id = uint32(id)
	switch t := f.sliceType.Elem(); {
	case tag != "oneof" && (kind != "block" && kind != "record" || numberErr != nil):
		return newFieldError("", `invalid tag %q in a block: expected block=N or record=N with a 32-bit N, oneof, or "-"`, tag)
	case t.Kind() != reflect.Struct:
		return newFieldError("", "the tag %q needs a struct, a pointer to one or a slice of them, but the element type is %v", tag, t)
	case f.parent != nil && f.cardinality != optional:
		return newFieldError("", "a field in the element of a oneof slice must be a pointer")
	case kind == "block":
		return b.fillBlockField(block, f)
	case kind == "record":
		return b.fillRecordField(block, f)
	case f.cardinality != repeated:
		return newFieldError("", "the tag oneof needs a slice")
	default:
		f.variants, err = b.buildFields(block, t, f)
		return err
	}
}

func (b *planBuilder) fillBlockField(parent *blockPlan, f *fieldPlan) error {
	if f.id == blockinfo.BlockID {
		return newFieldError("", "block ID %d is reserved for BLOCKINFO", f.id)
	}
	if err := parent.blocks.add(f); err != nil {
		return err
	}
	key := blockKey{f.sliceType.Elem(), f.id}
	f.block = b.blocks[key]
	if f.block != nil {
		return nil // possibly incomplete, if the type is recursive
	}
	if b.declarations[f.id] == nil {
		b.declarations[f.id] = &blockDeclaration{id: f.id, name: f.label}
		b.format.blockInfo = append(b.format.blockInfo, b.declarations[f.id])
	}
	f.block = &blockPlan{declaration: b.declarations[f.id]}
	b.blocks[key] = f.block
	return b.fillBlock(f.block, key.structType)
}

func (b *planBuilder) fillRecordField(block *blockPlan, f *fieldPlan) (err error) {
	d := block.declaration
	if d == nil {
		return newFieldError("", "a record cannot be at the top level, which holds only blocks")
	}
	f.record, err = buildRecordPlan(f.sliceType.Elem())
	if err != nil {
		return err
	}
	f.isFlatSlice = f.cardinality == repeated && f.record.tailKind == noTail && len(f.record.optionals) == 0
	a := f.record.deriveAbbrev(f.id)
	if !slices.ContainsFunc(d.abbrevs, a.Equal) {
		d.abbrevs = append(d.abbrevs, a)
	}
	f.abbrevID = FirstAbbrev + uint32(slices.IndexFunc(d.abbrevs, a.Equal))
	if !slices.ContainsFunc(d.records, func(other *fieldPlan) bool { return other.id == f.id }) {
		d.records = append(d.records, f)
	}
	return block.records.add(f)
}

// formatPath returns the name of f in a path, with index if f repeats.
func (f *fieldPlan) formatPath(index int) string {
	if f.cardinality == repeated {
		return fmt.Sprintf("%s[%d]", f.name, index)
	}
	return f.name
}
