package fuzz

import (
	"bytes"
	"errors"
	"io"
	"reflect"

	"github.com/bitcode/bitcode/records"
)

// typedStream has every kind of field, under block IDs and record codes that are common in IR.
type typedStream struct {
	Blocks []struct {
		Module         *typedBlock `bitstream:"block=8"`
		Identification *typedBlock `bitstream:"block=13"`
		Strings        *struct {
			Table struct {
				Data []byte `bitstream:"blob"`
			} `bitstream:"record=1"`
		} `bitstream:"block=23"`
	} `bitstream:"oneof"`
}

type typedBlock struct {
	Counts []struct {
		Count uint32
		Extra *int64
	} `bitstream:"record=1"`
	Texts []struct {
		Text string
	} `bitstream:"record=16"`
	Types   *struct{} `bitstream:"block=17"`
	Entries []struct {
		Operands *struct {
			First int64 `bitstream:"vbr=4"`
			Rest  []uint64
		} `bitstream:"record=2"`
		Small    *struct{ Values []uint16 } `bitstream:"record=11"`
		Function *typedBlock                `bitstream:"block=12"`
	} `bitstream:"oneof"`
}

// FuzzUnmarshal reads data into a struct with every kind of field. If that succeeds, then the value survives Marshal and
// Unmarshal, and a Decoder reads the same blocks. If not, the error has a position, and a Decoder reports one too.
func FuzzUnmarshal(data []byte) int {
	var value, streamed, block typedStream
	err := records.Unmarshal(data, &value)
	decoder := records.NewDecoder(bytes.NewReader(data))
	decodeErr := decoder.Decode(&block)
	for ; decodeErr == nil; decodeErr = decoder.Decode(&block) {
		streamed.Blocks = append(streamed.Blocks, block.Blocks...)
	}
	if errors.As(errors.Join(err, decodeErr), new(*records.LimitError)) {
		return rejected // a Decoder applies the limits to each block
	} else if err != nil {
		checkInputError(decodeErr, data)
		return checkInputError(err, data)
	}
	assert(errors.Is(decodeErr, io.EOF), "a Decoder rejects what Unmarshal accepts: %w", decodeErr)
	assert(reflect.DeepEqual(value, streamed), "a Decoder and Unmarshal read different values")

	var copied typedStream
	check(records.Unmarshal(must(records.Marshal(records.LLVMHeader(), &value)), &copied))
	assert(reflect.DeepEqual(value, copied), "the value changes in a round trip")
	return accepted
}
