package symbolname

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSuggest(t *testing.T) {
	names := []string{"main", "reparse_all", "_ZN1n5parseEi", "Parser", ""}
	for query, expected := range map[string][]string{
		"parse":     {"n::parse(int)", "Parser", "reparse_all"},
		"mian":      {"main"},
		"unrelated": nil,
	} {
		if diff := cmp.Diff(expected, Suggest(query, names)); diff != "" {
			t.Errorf("%s: %s", query, diff)
		}
	}
}
