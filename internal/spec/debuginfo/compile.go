package debuginfo

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/bitcode/bitcode/internal/spec"
)

// header is the name of operand 0, which holds the distinct bit and often more.
const header = "distinct"

// A kind is the declaration of one kind of node: its fields and its record layouts.
type kind struct {
	code       uint32
	name       string
	fields     []Field  // in the order of assembly, for all layouts
	visitFirst string   // the reference fields that LLVM numbers first; the others follow in record order
	layouts    []layout // Lookup returns the first that matches, or else the last
}

const maxSchemas, maxCode = 64, 63

var element = Field{Name: "element", Kind: Nodes}

// The tables hold only the tuples until another schema is requested, which saves 0.5 ms at program start.
var (
	schemas = [maxSchemas]Schema{
		{ID: Tuple, Code: codeTuple, Rest: &element, RestRefs: true, MaxHeader: allBits},
		{ID: DistinctTuple, Code: codeDistinctTuple, Rest: &element, RestRefs: true, MaxHeader: allBits},
	}
	numSchemas = DistinctTuple + 1
	byCode     = [maxCode + 1][]Schema{codeTuple: schemas[:1], codeDistinctTuple: schemas[1:2]}
	compiled   sync.Once
)

func compileSchemas() {
	for _, k := range kinds() {
		first := numSchemas
		for _, l := range k.layouts {
			schemas[numSchemas] = k.buildSchema(uint8(numSchemas), l)
			numSchemas++
		}
		byCode[k.code] = schemas[first:numSchemas]
	}
}

func (k *kind) buildSchema(id uint8, l layout) Schema {
	entries := strings.Fields(l.entries)
	s := Schema{ID: id, Code: k.code, Name: k.name, layout: l, Fields: make([]Field, 1+len(entries))}
	s.Fields[0] = Field{Name: header, key: header}
	for i, entry := range entries {
		key, since, _ := strings.Cut(entry, "@")
		release, _ := spec.ParseVersion(since) // zero for a field that the layout has always had
		s.Fields[i+1] = Field{Name: trimKeySuffix(key), key: key, since: release}
	}
	s.MaxHeader = 1
	for _, other := range k.layouts {
		s.MaxHeader |= other.header
	}
	for _, f := range k.fields {
		if f.parentKey == header {
			s.MaxHeader |= f.Mask
		}
	}
	s.Printed = make([]Field, 0, len(k.fields))
	for _, f := range k.fields {
		s.addField(f)
	}
	for name := range strings.FieldsSeq(k.visitFirst) {
		s.addToVisitOrder(slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name }))
	}
	for index := range s.Fields {
		s.addToVisitOrder(index)
	}
	return s
}

func trimKeySuffix(key string) string {
	name, _, _ := strings.Cut(key, "#")
	return name
}

// addField adds f to the schema, unless the layout lacks it.
func (s *Schema) addField(f Field) {
	f.Name = trimKeySuffix(f.key)
	if f.Kind == Nodes || f.Kind == Operations || f.Kind == WideInteger {
		f.Index = uint8(len(s.Fields))
		s.Rest, s.RestRefs = &f, f.Kind == Nodes
		s.Printed = append(s.Printed, f)
		return
	}
	key := cmp.Or(f.parentKey, f.key)
	index := slices.IndexFunc(s.Fields, func(operand Field) bool { return operand.key == key })
	if index < 0 {
		return
	}
	f.Index, f.since = uint8(index), s.Fields[index].since
	s.Printed = append(s.Printed, f)
	if f.parentKey == "" {
		s.Fields[index] = f
	}
	if f.Kind.IsRef() {
		s.Refs |= 1 << index
	}
	if f.nonNull {
		s.NonNullRefs |= 1 << index
	}
	if f.Kind == WideEnumerator {
		s.Rest = &Field{Name: "value"}
		s.Fields[index].Name = "width"
	}
}

func (s *Schema) addToVisitOrder(index int) {
	if index >= 0 && s.Fields[index].Kind.IsRef() && !slices.Contains(s.VisitOrder, uint8(index)) {
		s.VisitOrder = append(s.VisitOrder, uint8(index))
	}
}
