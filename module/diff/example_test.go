package diff_test

import (
	"log"
	"os"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/module/diff"
)

func Example() {
	m, err := bitcode.Load("../../testdata/pexe/hello.pexe")
	if err != nil {
		log.Fatal(err)
	}
	before, err := diff.NewListing(m)
	if err != nil {
		log.Fatal(err)
	}
	m.Triple = "le32-unknown-nacl"
	after, err := diff.NewListing(m)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := diff.Write(os.Stdout, before, after); err != nil {
		log.Fatal(err)
	}
	// Output:
	// @@ -0,0 +2,1 @@ added target triple
	// +target triple = "le32-unknown-nacl"
}
