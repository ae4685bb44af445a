package explain

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
	"github.com/bitcode/bitcode/records/pnacl"
	"github.com/bitcode/bitcode/records/schema"
)

func TestTemplatesMatchTheGeneralPath(t *testing.T) {
	operand := rapid.OneOf(rapid.Uint64Range(0, 24), rapid.Uint64Range(0, 1<<18), rapid.Uint64Range(1e8-2, 1e8+1), rapid.Uint64())
	for _, format := range []*schema.Format{llvm.Format, pnacl.Format} {
		r := &Reader{format: format}
		testenv.Check(t, 60, func(t *rapid.T) {
			r.Versions = schema.Versions{Module: rapid.Uint64Range(0, 2).Draw(t, "module"), Summary: rapid.Uint64Range(0, 12).Draw(t, "summary")}
			e := &records.Entry{Kind: records.Record, Abbrev: records.FirstAbbrev, Ops: rapid.SliceOfN(operand, 0, 40).Draw(t, "operands")}
			for i := range uint32(maxTemplateBlocks * maxTemplateCodes) {
				e.Block, e.Code = i/maxTemplateCodes, i%maxTemplateCodes
				if text, isDone := r.appendByTemplate([]byte("> "), e, r.getTemplate(e)); isDone {
					if expected := r.AppendOperands(append(r.AppendCode([]byte("> "), e), " #4"...), e); string(text) != string(expected) {
						t.Fatalf("got %s, expected %s", text, expected)
					}
				}
			}
		})
	}
}

func TestOffsetPrinter(t *testing.T) {
	var p OffsetPrinter
	for _, start := range []uint64{0, 9_000, 999_000, 1e8 - 1500, 1 << 40, 5} {
		for offset := 8 * start; offset < 8*(start+3000); offset += 13 {
			if actual, expected := string(p.AppendOffset([]byte("+"), offset)), fmt.Sprintf("+%8d:%d", offset/8, offset%8); actual != expected {
				t.Fatalf("got %q, expected %q", actual, expected)
			}
		}
	}
}
