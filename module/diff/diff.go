// Package diff compares two modules by their assembly, and prints a unified diff of each definition that differs.
//
// These make no difference: the order of definitions, and the numbers of local values, blocks, metadata nodes, attribute
// groups, structure types and private variables, also as the suffix of a name such as %add5 or @.str.3.
//
// It depends on packages module and ll. Package records/diff compares the encoding instead.
package diff

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"sync"
)

// contextLineCount is the number of unchanged lines before and after a change.
const contextLineCount = 3

// Write writes the differences between two modules, and reports whether there are any:
//
//	@@ -12,3 +12,3 @@ changed @main
//	   %3 = load i32, ptr %2
//	-  %4 = add i32 %3, 1
//	+  %4 = sub i32 %3, 1
//	   ret i32 %4
//
// Line numbers and removed lines are those of the assembly of a; added and unchanged lines are those of b.
func Write(w io.Writer, a, b *Listing) (differ bool, err error) {
	if a.text == b.text {
		return false, nil
	}
	var group sync.WaitGroup
	group.Go(a.parse)
	b.parse()
	group.Wait()
	m, out := matchListings(a, b), bufio.NewWriter(w)
	writeUnpaired := func(side int, d *definition) {
		edits := make([]edit, len(d.lines))
		for k := range edits {
			edits[k][side] = &d.lines[k]
		}
		writeHunk(out, [...]string{"removed ", "added "}[side]+d.name, edits)
		differ = true
	}
	nextAdded := 0
	writeAddedBefore := func(end int) {
		for ; nextAdded < end; nextAdded++ {
			if m.pairs.getPartner(1, nextAdded) < 0 {
				writeUnpaired(1, &b.definitions[nextAdded])
			}
		}
	}
	for i := range a.definitions {
		d, j := &a.definitions[i], m.pairs.getPartner(0, i)
		if j < 0 {
			writeUnpaired(0, d)
			continue
		}
		writeAddedBefore(j)
		if edits := m.edits[i]; edits != nil {
			writeHunks(out, "changed "+d.name, edits)
			differ = true
		}
	}
	writeAddedBefore(len(b.definitions))
	return differ, out.Flush()
}

// writeHunks writes each group of nearby changes in edits, with its context.
func writeHunks(out *bufio.Writer, title string, edits []edit) {
	for {
		first := slices.IndexFunc(edits, func(e edit) bool { return !e.isMatch() })
		if first < 0 {
			return
		}
		last := first
		for k := first; k < len(edits) && k <= last+2*contextLineCount+1; k++ {
			if !edits[k].isMatch() {
				last = k
			}
		}
		end := min(last+1+contextLineCount, len(edits))
		writeHunk(out, title, edits[max(first-contextLineCount, 0):end])
		edits = edits[end:]
	}
}

func writeHunk(out *bufio.Writer, title string, edits []edit) {
	var start, count [2]int
	for _, e := range slices.Backward(edits) {
		for side, l := range e {
			if l != nil {
				start[side], count[side] = l.number, count[side]+1
			}
		}
	}
	fmt.Fprintf(out, "@@ -%d,%d +%d,%d @@ %s\n", start[0], count[0], start[1], count[1], title)
	for len(edits) > 0 {
		changeCount := slices.IndexFunc(edits, edit.isMatch)
		if changeCount == 0 {
			fmt.Fprintf(out, " %s\n", edits[0][1].text)
			edits = edits[1:]
			continue
		} else if changeCount < 0 {
			changeCount = len(edits)
		}
		for side, sign := range "-+" {
			for _, e := range edits[:changeCount] {
				if e[side] != nil {
					fmt.Fprintf(out, "%c%s\n", sign, e[side].text)
				}
			}
		}
		edits = edits[changeCount:]
	}
}
