package records_test

import (
	"testing"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/blockinfo"
	"github.com/bitcode/bitcode/records"
)

func buildStreamWithBlockInfo(h records.Header, width uint) []byte {
	return buildStream(h, block(7, 2,
		block(blockinfo.BlockID, 2, setBID(9), define(abbrev.Literal(1), abbrev.Fixed(width)), define(abbrev.Literal(2), abbrev.VBR(6))),
		block(9, 3, record(4, 1, 5), record(5, 2, 100), record(3, 7)),
		block(9, 3, record(4, 1, 6))))
}

func TestCopyBlock(t *testing.T) {
	for _, h := range []records.Header{records.LLVMHeader(), records.PexeHeader(), records.PexeHeader().WithAligned(true)} {
		expected := buildStreamWithBlockInfo(h, 3)
		r, w := records.NewReader(expected), records.NewWriter(h)
		// The last block is written entry by entry, so it needs the copied BLOCKINFO to take effect.
		for e, blockCount := r.Entry(), 0; r.Next(); {
			if e.Kind != records.Enter || r.Depth() == 1 || blockCount == 2 {
				w.WriteEntry(e)
				continue
			}
			w.CopyBlock(e.Block, e.Width, r.BlockContents())
			r.Skip()
			blockCount++
		}
		expectBytes(t, w, expected)
	}
}

func TestCopyBlockRejectsMalformedContents(t *testing.T) {
	for _, c := range []struct {
		block    uint32
		contents []byte
	}{{9, nil}, {9, []byte{0, 0, 0}}, {blockinfo.BlockID, []byte{0xff, 0xff, 0xff, 0xff}}} {
		w := records.NewWriter(records.LLVMHeader())
		w.CopyBlock(c.block, 2, c.contents)
		if w.Err() == nil {
			t.Errorf("block %d with contents %x: expected an error", c.block, c.contents)
		}
	}
}

func TestBlockContentsOfTruncatedBlock(t *testing.T) {
	data := llvm(block(9, 3, record(3, 1, 2, 3, 4, 5, 6, 7, 8, 9)))
	r := records.NewReader(data[:len(data)-4])
	if !r.Next() || r.BlockContents() != nil {
		t.Errorf("got contents %x (%v), expected none", r.BlockContents(), r.Err())
	}
}

// Skipping a BLOCKINFO block takes its registry from a cache.
func TestSkippedBlockInfo(t *testing.T) {
	skipBlockInfo := func(data []byte, options ...records.Option) *records.Reader {
		r := records.NewReader(data, options...)
		r.Next()
		r.Next()
		r.Skip()
		return r
	}
	for range 2 {
		for width := uint(3); width < 64; width++ {
			data := buildStreamWithBlockInfo(records.LLVMHeader(), width)
			abbrevs := skipBlockInfo(data).BlockInfo().Abbrevs(9)
			if len(abbrevs) != 2 || abbrevs[0].Ops()[1] != abbrev.Fixed(width) {
				t.Fatalf("got %v, expected two abbreviations, the first with fixed(%d)", abbrevs, width)
			}
			if err := skipBlockInfo(data, records.WithLimits(records.Limits{Abbrevs: 1})).Err(); err == nil {
				t.Fatal("expected an error for the limit Abbrevs")
			}
		}
	}
}
