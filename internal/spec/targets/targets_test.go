package targets

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/spec"
)

func TestEveryRowIsFoundByItsName(t *testing.T) {
	for _, file := range openArchive().File {
		for _, line := range readLines(file.Name) {
			row := parseRow(line)
			if found := SelectRow(ListRows(row.Name), row.Since); !reflect.DeepEqual(&row, found) { // cmp is too slow for so many rows
				t.Fatal(cmp.Diff(&row, found))
			}
		}
	}
}

func TestSuffixesSelectTheOverloadedRow(t *testing.T) {
	row := SelectRow(ListRows("llvm.aarch64.neon.ld2.v4i32.p0"), spec.Version{Major: 14})
	if row == nil || row.Name != "llvm.aarch64.neon.ld2" || row.Params[0].Shape() != "pAny" || row.Params[0].Pointee() != "MatchType:0" {
		t.Errorf("unexpected row %+v", row)
	}
}
