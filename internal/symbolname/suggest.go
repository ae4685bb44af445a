package symbolname

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// Suggest returns up to five of names that resemble query, demangled, with the closest first. A name resembles query
// if one of its forms contains it or is within a few edits of it, regardless of case.
func Suggest(query string, names []string) (similar []string) {
	const maxCount, maxQueryLength = 5, 1 << 10
	if len(query) > maxQueryLength {
		return nil
	}
	type candidate struct {
		name     string
		distance int
	}
	var candidates []candidate
	query = strings.ToLower(query)
	maxEdits := min(1+len(query)/4, 4)
	for _, name := range names {
		full, short := Demangle(name), demangle.Filter(name, demangle.LLVMStyle, demangle.NoParams, demangle.MaxLength(maxLengthLog2))
		best := maxEdits + 2
		for _, form := range []string{name, full, short, short[strings.LastIndexByte(short, ':')+1:]} {
			form = strings.ToLower(form)
			if edits := countEdits(query, form, maxEdits); edits <= maxEdits {
				best = min(best, edits)
			} else if strings.Contains(form, query) {
				best = min(best, maxEdits+1)
			}
		}
		if best <= maxEdits+1 && name != "" {
			candidates = append(candidates, candidate{full, best})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(len(a.name), len(b.name)))
	})
	for _, c := range candidates[:min(len(candidates), maxCount)] {
		similar = append(similar, c.name)
	}
	return similar
}

// countEdits returns the Levenshtein distance of a and b, or any larger number than limit if it exceeds that.
func countEdits(a, b string, limit int) int {
	if len(a) > len(b)+limit || len(b) > len(a)+limit {
		return limit + 1
	}
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
