package records_test

import (
	"fmt"
	"log"
	"os"
	"sync"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/records"
)

func Example() {
	w := records.NewWriter(records.Header{Magic: "DEMO"})
	w.Enter(8, 3)
	name := w.Define(abbrev.New(abbrev.Literal(1), abbrev.Array(), abbrev.Char6()))
	w.RecordString(name, 1, nil, "ab")
	w.RecordString(name, 1, nil, "a+b") // does not fit, and so is unabbreviated
	w.End()
	data, err := w.Bytes()
	if err != nil {
		log.Fatal(err)
	}

	r := records.NewReader(data)
	for r.Next() {
		e := r.Entry()
		fmt.Println(e.Offset, e.Kind, e.Block, e.Abbrev, e.Ops)
	}
	fmt.Println(r.Err())
	// Output:
	// 32 enter 8 0 []
	// 96 define 8 4 []
	// 121 record 8 4 [97 98]
	// 142 record 8 3 [97 43 98]
	// 193 end 8 0 []
	// <nil>
}

// Every block states its length, so one Reader can find the function bodies
// without reading them, and others can read them in parallel.
func ExampleReader_Fork() {
	data, err := os.ReadFile("../testdata/pexe/instructions.pexe")
	if err != nil {
		log.Fatal(err)
	}
	const functionBlock = 12
	var bodies []records.Position
	r := records.NewReader(data)
	for e := r.Entry(); r.Next(); {
		if e.Kind == records.Enter && e.Block == functionBlock {
			bodies = append(bodies, r.Mark())
			r.Skip()
		}
	}

	entries := make([]int, len(bodies))
	var workers sync.WaitGroup
	for i, body := range bodies {
		workers.Go(func() {
			f := r.Fork()
			f.Seek(body)
			for depth := f.Depth(); f.Next() && f.Depth() >= depth; {
				entries[i]++
			}
		})
	}
	workers.Wait()
	fmt.Println(entries)
	// Output: [52 34 12 17 20 15]
}
