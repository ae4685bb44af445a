package pexe_test

import (
	"bytes"
	"fmt"
	"log"
	"os"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/pexe"
)

func ExampleDecode() {
	data, err := os.ReadFile("../../testdata/pexe/hello.pexe")
	if err != nil {
		log.Fatal(err)
	}
	m, err := pexe.Decode(data)
	if err != nil {
		log.Fatal(err)
	}
	for f := range m.Functions() {
		fmt.Println(f, f.Signature())
	}
	out, err := pexe.Encode(m)
	fmt.Println(bytes.Equal(data, out), err)
	// Output:
	// @word i32 (i32, i32)
	// @_start void (i32)
	// true <nil>
}

// The loop's phi uses a value that is defined after it. The encoder declares that value's type by itself.
func ExampleEncode() {
	m := module.New(module.PNaCl())
	i32 := m.IntType(32)
	f := m.NewFunction("_start", m.FuncType(m.VoidType(), i32))
	entry, loop, done := f.NewBlock(""), f.NewBlock(""), f.NewBlock("")

	b := module.NewBuilder(entry)
	b.Br(loop)
	left := b.AtEnd(loop).Phi(i32)
	next := b.Sub(left.Value(), m.Int(i32, 1))
	left.AddIncoming(f.Arg(0), entry)
	left.AddIncoming(next, loop)
	b.CondBr(b.Compare(module.IntEQ, next, m.Int(i32, 0)), done, loop)
	b.AtEnd(done).RetVoid()

	data, err := pexe.Encode(m)
	fmt.Printf("%s %v %v\n", data[:4], m.Verify(), err)
	// Output: PEXE <nil> <nil>
}
