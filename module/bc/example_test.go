package bc_test

import (
	"fmt"
	"log"
	"os"

	"github.com/bitcode/bitcode/module/bc"
)

func ExampleDecode() {
	data, err := os.ReadFile("testdata/sample.bc")
	if err != nil {
		log.Fatal(err)
	}
	m, err := bc.Decode(data, bc.WithLazyBodies())
	if err != nil {
		log.Fatal(err)
	}
	text, err := m.Variable("text").Bytes(1 << 20)
	fmt.Printf("LLVM %s, %s\n%q %v\n", m.Dialect().Version, m.Triple, text, err)
	// Output:
	// LLVM 22.0, x86_64-unknown-linux-gnu
	// "hi\x00" <nil>
}

func ExampleWithLeftOut() {
	data, err := os.ReadFile("../../records/dump/testdata/thinlto.bc")
	if err != nil {
		log.Fatal(err)
	}
	m, err := bc.Decode(data)
	if err != nil {
		log.Fatal(err)
	}
	m.SourceName = "renamed.c"
	if _, err := bc.Encode(m, bc.WithLeftOut(func(description string) { fmt.Println("left out:", description) })); err != nil {
		log.Fatal(err)
	}
	// Output: left out: symbol table
}
