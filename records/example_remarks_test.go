package records_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/bitcode/bitcode/records"
)

// RemarksBlock is a top-level block of a file from clang 22's -fsave-optimization-record=bitstream. Its numbers are mostly
// indexes into the string table, which comes last.
type RemarksBlock struct {
	Meta *struct {
		Strings *struct {
			Table string `bitstream:"blob"`
		} `bitstream:"record=3"`
	} `bitstream:"block=8"`
	Remark *Remark `bitstream:"block=9"`
}

type Remark struct {
	Header    struct{ Kind, Name, Pass, Function uint32 } `bitstream:"record=5"`
	Location  *RemarkLocation                             `bitstream:"record=6"`
	Arguments []struct {
		Located *struct {
			RemarkArgument
			Location RemarkLocation
		} `bitstream:"record=8"`
		Plain *RemarkArgument `bitstream:"record=9"`
	} `bitstream:"oneof"`
}

type RemarkLocation struct{ File, Line, Column uint32 }

type RemarkArgument struct{ Key, Value uint32 }

func readRemarks(r io.Reader) (remarks []*Remark, stringTable []string, err error) {
	for decoder := records.NewDecoder(r); ; {
		var block RemarksBlock
		switch err := decoder.Decode(&block); {
		case errors.Is(err, io.EOF):
			return remarks, stringTable, nil
		case err != nil:
			return nil, nil, err
		case block.Remark != nil:
			remarks = append(remarks, block.Remark)
		case block.Meta.Strings != nil:
			stringTable = strings.Split(block.Meta.Strings.Table, "\x00")
		}
	}
}

func (r *Remark) formatMessage(stringTable []string) (message string) {
	for _, argument := range r.Arguments {
		if argument.Located != nil {
			message += stringTable[argument.Located.Value]
		} else {
			message += stringTable[argument.Plain.Value]
		}
	}
	return message
}

func ExampleDecoder_optimizationRemarks() {
	file, err := os.Open("testdata/warning.remarks")
	if err != nil {
		log.Fatal(err)
	}
	remarks, stringTable, err := readRemarks(file)
	if err := errors.Join(err, file.Close()); err != nil {
		log.Fatal(err)
	}
	for _, remark := range remarks {
		fmt.Printf("line %d: %s\n", remark.Location.Line, remark.formatMessage(stringTable))
	}
	// Output:
	// line 5: 'twice' inlined into 'check' with (cost=-15035, threshold=337) at callsite check:2:21;
}
