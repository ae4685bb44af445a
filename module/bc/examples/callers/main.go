// Callers lists the functions that call a given one, decoding each body only when it comes to it:
//
//	go run ./module/bc/examples/callers FILE FUNCTION
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/bitcode/bitcode"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: callers FILE FUNCTION")
	}
	m, err := bitcode.Load(os.Args[1], bitcode.WithLazyBodies())
	if err != nil {
		log.Fatal(err)
	}
	callee := m.Function(os.Args[2])
	if callee == nil {
		log.Fatalf("there is no function %q", os.Args[2])
	}
	for f := range m.Functions() {
		if err := f.Load(); err != nil {
			log.Fatal(err)
		}
		for inst := range f.Insts() {
			if inst.Callee() == callee.Value() {
				fmt.Println(f)
				break
			}
		}
	}
}
