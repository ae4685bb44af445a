package alloc_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/testenv"
)

// Lists from one slab must not overlap, whichever method made them.
func TestSlabListsAreDisjoint(t *testing.T) {
	testenv.Check(t, 200, func(t *rapid.T) {
		var slab alloc.Slab[int]
		var actual, expected [][]int
		for id, length := range rapid.SliceOf(rapid.IntRange(0, 400)).Draw(t, "lengths") {
			values := slices.Repeat([]int{id + 1}, length)
			var list []int
			switch rapid.IntRange(0, 2).Draw(t, "method") {
			case 0:
				list = slab.Keep(values)
			case 1:
				list = slab.Make(length)
				for i := range list {
					list[i] += id + 1
				}
			default:
				for i := range length {
					list = slab.Extend(list)
					list[i] += id + 1
				}
			}
			_ = append(list, -1) // must not write into the slab
			actual, expected = append(actual, list), append(expected, values)
		}
		if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	})
}
