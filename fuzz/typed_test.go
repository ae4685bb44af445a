package fuzz_test

import (
	"bytes"
	"fmt"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/bitstream"
	"github.com/bitcode/bitcode/fuzz"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/records"
)

func FuzzUnmarshal(f *testing.F) { runNativeTarget(f, fuzz.FuzzUnmarshal, "pexe/*.pexe", "llvm/*.bc") }

func TestUnmarshalOfMutants(t *testing.T) {
	stream := testenv.Fixture(t, "llvm/instructions.bc")
	if fuzz.FuzzUnmarshal(stream) != 1 {
		t.Fatal("the target rejects the fixture")
	}
	testenv.Check(t, 100, func(t *rapid.T) {
		mutant := fuzz.Mutant(stream).Draw(t, "mutant")
		fuzz.FuzzUnmarshal(mutant)
		fuzz.FuzzUnmarshal(mutant[:rapid.IntRange(0, len(mutant)).Draw(t, "length")])
	})
}

// A generatedField is the type and tag of a field, with a generator of its values. fill sets a value, and returns the
// operands or the listing of entries that it must be encoded as.
type generatedField[T any] struct {
	fieldType reflect.Type
	tag       string
	fill      func(t *rapid.T, value reflect.Value) []T
}

func combineFields[T any](fields []generatedField[T], tag string) generatedField[T] {
	var structFields []reflect.StructField
	for i, f := range fields {
		structFields = append(structFields, reflect.StructField{
			Name: fmt.Sprint("F", i), Type: f.fieldType, Tag: reflect.StructTag(fmt.Sprintf("bitstream:%q", f.tag)),
		})
	}
	return generatedField[T]{reflect.StructOf(structFields), tag, func(t *rapid.T, value reflect.Value) (expected []T) {
		for i, f := range fields {
			expected = append(expected, f.fill(t, value.Field(i))...)
		}
		return expected
	}}
}

func repeatField[T any](element generatedField[T], maxLength int) generatedField[T] {
	return generatedField[T]{reflect.SliceOf(element.fieldType), element.tag, func(t *rapid.T, value reflect.Value) (expected []T) {
		length := rapid.IntRange(0, maxLength).Draw(t, "length")
		value.Set(reflect.MakeSlice(value.Type(), length, length))
		for i := range length {
			expected = append(expected, element.fill(t, value.Index(i))...)
		}
		return expected
	}}
}

func drawScalarField(t *rapid.T) generatedField[uint64] {
	zero := rapid.SampledFrom([]any{false, uint8(0), uint16(0), uint32(0), uint64(0), uint(0), int8(0), int16(0), int32(0), int64(0), 0}).Draw(t, "type")
	width := rapid.UintRange(1, 64).Draw(t, "width")
	tag := rapid.SampledFrom([]string{"", fmt.Sprint("fixed=", width), fmt.Sprint("vbr=", max(2, width/2))}).Draw(t, "tag")
	if tag != fmt.Sprint("fixed=", width) {
		width = 64
	}
	return generatedField[uint64]{reflect.TypeOf(zero), tag, func(t *rapid.T, value reflect.Value) []uint64 {
		switch {
		case value.CanUint():
			value.SetUint(rapid.Uint64Max(bitstream.Mask(min(width, uint(value.Type().Bits())))).Draw(t, "value"))
			return []uint64{value.Uint()}
		case value.CanInt():
			maxValue := int64(bitstream.Mask(min(width, uint(value.Type().Bits())) - 1))
			minValue := -maxValue
			if width == 64 {
				minValue--
			}
			value.SetInt(rapid.Int64Range(minValue, maxValue).Draw(t, "value"))
			return []uint64{bitstream.Rotate(value.Int())}
		}
		bit := rapid.Uint64Max(1).Draw(t, "value")
		value.SetBool(bit == 1)
		return []uint64{bit}
	}}
}

func drawRecordField(t *rapid.T, code uint32) generatedField[string] {
	fields := rapid.SliceOfN(rapid.Custom(drawScalarField), 0, 5).Draw(t, "operands")
	switch tail := rapid.SampledFrom([]string{"none", "slice", "", "blob", "char6", "vbr=5"}).Draw(t, "tail"); tail {
	case "none":
	case "slice":
		fields = append(fields, repeatField(drawScalarField(t), 40))
	default:
		fields = append(fields, generatedField[uint64]{reflect.TypeFor[string](), tail, func(t *rapid.T, value reflect.Value) []uint64 {
			value.SetString(rapid.StringOfN(rapid.RuneFrom([]rune("azAZ09._")), 0, 40, -1).Draw(t, "text"))
			return appendBytes(nil, []byte(value.String()))
		}})
	}
	record := combineFields(fields, fmt.Sprint("record=", code))
	return generatedField[string]{record.fieldType, record.tag, func(t *rapid.T, value reflect.Value) []string {
		return []string{fmt.Sprint("record ", code, record.fill(t, value))}
	}}
}

func appendBytes(operands []uint64, data []byte) []uint64 {
	for _, c := range data {
		operands = append(operands, uint64(c))
	}
	return operands
}

// drawBlockContents returns the struct of a block at depth, where 0 is the top level.
func drawBlockContents(t *rapid.T, depth int) generatedField[string] {
	var fields []generatedField[string]
	for _, id := range rapid.SliceOfNDistinct(rapid.SampledFrom([]uint32{1, 8, 9, 63, 64, 1<<32 - 1}), 0, 4, rapid.ID).Draw(t, "ids") {
		var f generatedField[string]
		if depth == 0 || depth < 3 && rapid.Bool().Draw(t, "isBlock") {
			contents := drawBlockContents(t, depth+1)
			f = generatedField[string]{contents.fieldType, fmt.Sprint("block=", id), func(t *rapid.T, value reflect.Value) []string {
				return append(append([]string{fmt.Sprint("enter ", id)}, contents.fill(t, value)...), "end")
			}}
		} else {
			f = drawRecordField(t, id)
		}
		switch element := f; rapid.IntRange(0, 2).Draw(t, "cardinality") {
		case 1:
			f = repeatField(element, 4)
		case 2:
			f.fieldType, f.fill = reflect.PointerTo(element.fieldType), func(t *rapid.T, value reflect.Value) []string {
				if rapid.Bool().Draw(t, "isNil") {
					return nil
				}
				value.Set(reflect.New(element.fieldType))
				return element.fill(t, value.Elem())
			}
		}
		fields = append(fields, f)
	}
	return combineFields(fields, "")
}

func TestGeneratedStructTypes(t *testing.T) {
	testenv.Check(t, 300, func(t *rapid.T) {
		format, header := drawBlockContents(t, 0), records.Header{Magic: "TEST"}
		value := reflect.New(format.fieldType)
		expected := format.fill(t, value.Elem())
		data, err := records.Marshal(header, value.Interface())
		if err != nil {
			t.Fatal(err)
		}
		var streamed bytes.Buffer
		if err := records.NewEncoder(&streamed, header).Encode(value.Interface()); err != nil || !bytes.Equal(streamed.Bytes(), data) {
			t.Fatalf("an Encoder and Marshal differ; error: %v", err)
		}

		var actual []string
		r, unabbreviated := records.NewReader(data), records.NewWriter(header)
		r.Next()
		r.Skip() // BLOCKINFO
		unabbreviated.EnterBlockInfo()
		unabbreviated.End()
		for e := r.Entry(); r.Next(); {
			switch e.Kind {
			case records.Enter:
				actual = append(actual, fmt.Sprint("enter ", e.Block))
				unabbreviated.Enter(e.Block, 2)
			case records.Record:
				actual = append(actual, fmt.Sprint("record ", e.Code, appendBytes(e.Clone().Ops, e.Blob)))
				unabbreviated.RecordBytes(records.Unabbreviated, e.Code, e.Ops, e.Blob)
			default:
				actual = append(actual, e.Kind.String())
				unabbreviated.End()
			}
		}
		plain, err := unabbreviated.Bytes()
		if diff := cmp.Diff(expected, actual); diff != "" || r.Err() != nil || err != nil {
			t.Fatalf("errors %v and %v; entries (-expected +got):\n%s", r.Err(), err, diff)
		}
		for _, data := range [][]byte{data, plain} {
			decoded := reflect.New(format.fieldType).Interface()
			err := records.Unmarshal(data, decoded)
			if diff := cmp.Diff(value.Interface(), decoded, cmpopts.EquateEmpty()); diff != "" || err != nil {
				t.Fatalf("error %v; value (-expected +got):\n%s", err, diff)
			}
		}
	})
}
