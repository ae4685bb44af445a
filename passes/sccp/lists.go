package sccp

import (
	"iter"
	"slices"

	"github.com/bitcode/bitcode/module"
)

// useLists stores linked lists of uses in slices that are reused for each function. The pass tracks few of a
// function's values, and most functions do not change, so this is much cheaper than the module's index of all uses.
type useLists struct {
	last    []int32 // by list: 1 + the index of its newest entry, or 0 if empty
	entries []useEntry
}

type useEntry struct {
	previous, operand int32
	user              module.Inst
}

func (l *useLists) reset(lists int) { l.last, l.entries = resetTable(l.last, lists), l.entries[:0] }

func (l *useLists) add(list int, user module.Inst, operand int) {
	l.entries = append(l.entries, useEntry{l.last[list], int32(operand), user})
	l.last[list] = int32(len(l.entries))
}

// uses iterates over the current entries of list, newest first.
func (l *useLists) uses(list int) iter.Seq[module.Use] {
	return func(yield func(module.Use) bool) {
		for k := l.last[list]; k != 0; k = l.entries[k-1].previous {
			if e := l.entries[k-1]; !yield(module.Use{User: e.user, Index: int(e.operand)}) {
				return
			}
		}
	}
}

func resetTable[T any](table []T, n int) []T {
	table = slices.Grow(table[:0], n)[:n]
	clear(table)
	return table
}
