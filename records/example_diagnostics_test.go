package records_test

import (
	"fmt"
	"log"
	"os"

	"github.com/bitcode/bitcode/records"
)

// Diagnostics is a file from clang --serialize-diagnostics.
type Diagnostics struct {
	Meta        Meta         `bitstream:"block=8"`
	Diagnostics []Diagnostic `bitstream:"block=9"`
}

type Meta struct {
	Version Version `bitstream:"record=1"`
}

type Version struct {
	Number uint32 `bitstream:"fixed=32"`
}

// A Diagnostic defines the files, categories and flags that it is the first to use.
type Diagnostic struct {
	Files      []File       `bitstream:"record=6"`
	Categories []Name       `bitstream:"record=5"`
	Flags      []Name       `bitstream:"record=4"`
	Message    Message      `bitstream:"record=2"`
	Ranges     []Range      `bitstream:"record=3"`
	FixIts     []FixIt      `bitstream:"record=7"`
	Notes      []Diagnostic `bitstream:"block=9"`
}

type File struct {
	ID, Size, Time, NameLength uint64
	Name                       string `bitstream:"blob"`
}

type Name struct {
	ID, Length uint32
	Text       string `bitstream:"blob"`
}

type Message struct {
	Severity               uint8 `bitstream:"fixed=3"` // 1 is a note, 2 a warning, 3 an error
	Location               Location
	Category, Flag, Length uint32
	Text                   string `bitstream:"blob"`
}

type Location struct{ File, Line, Column, Offset uint32 }

type Range struct{ Start, End Location }

type FixIt struct {
	Range  Range
	Length uint32
	Text   string `bitstream:"blob"`
}

func ExampleUnmarshal_clangDiagnostics() {
	data, err := os.ReadFile("testdata/warning.dia")
	if err != nil {
		log.Fatal(err)
	}
	var file Diagnostics
	if err := records.Unmarshal(data, &file); err != nil {
		log.Fatal(err)
	}
	for _, d := range file.Diagnostics {
		fmt.Printf("line %d: %s (%d notes)\n", d.Message.Location.Line, d.Message.Text, len(d.Notes))
	}
	// Output:
	// line 5: using the result of an assignment as a condition without parentheses (2 notes)
	// line 4: unused variable 'unused' (0 notes)
}

func ExampleMarshal_clangDiagnostics() {
	const fileName, text = "main.c", "this line is too clever"
	file := Diagnostics{Meta{Version{2}}, []Diagnostic{{
		Files:   []File{{ID: 1, NameLength: uint64(len(fileName)), Name: fileName}},
		Message: Message{Severity: 2, Location: Location{File: 1, Line: 7, Column: 3}, Length: uint32(len(text)), Text: text},
	}}}
	data, err := records.Marshal(records.Header{Magic: "DIAG"}, &file)
	fmt.Println(string(data[:4]), err)

	file.Diagnostics[0].Message.Severity = 8
	_, err = records.Marshal(records.Header{Magic: "DIAG"}, &file)
	fmt.Println(err)
	// Output:
	// DIAG <nil>
	// field Diagnostics.Diagnostics[0].Message.Severity: value 8 does not fit fixed(3)
}
