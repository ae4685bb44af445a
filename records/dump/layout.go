package dump

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/bitcode/bitcode/abbrev"
)

// appendLayout appends an abbreviation's operands, as in "20 vbr(6) array char6".
func appendLayout(dst []byte, a *abbrev.Abbrev) []byte {
	for i, op := range a.Ops() {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = append(dst, op.String()...)
	}
	return dst
}

func parseLayout(layout string) (*abbrev.Abbrev, error) {
	var ops []abbrev.Op
	for word := range strings.FieldsSeq(layout) {
		op, ok := parseOp(word)
		if !ok {
			return nil, fmt.Errorf("%q in the layout is not a number, fixed(N), vbr(N), char6, array or blob", word)
		}
		ops = append(ops, op)
	}
	return abbrev.New(ops...), nil
}

func parseOp(word string) (abbrev.Op, bool) {
	if literal, err := strconv.ParseUint(word, 10, 64); err == nil {
		return abbrev.Literal(literal), true
	}
	_, digits, _ := strings.Cut(strings.TrimSuffix(word, ")"), "(")
	width, _ := strconv.ParseUint(digits, 10, 64)
	for kind := abbrev.KindFixed; kind <= abbrev.KindBlob; kind++ {
		if op := (abbrev.Op{Kind: kind, Value: width}); op.String() == word {
			return op, true
		}
	}
	return abbrev.Op{}, false
}
