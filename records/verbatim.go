package records

import (
	"fmt"

	"github.com/bitcode/bitcode/blockinfo"
)

// BlockContents returns the bytes of the block that was just entered, up to and including its end marker. They alias the
// input, and are not checked until the Reader reads them. The result is nil if the current entry is not an Enter, or if
// the input ends within the block.
func (r *Reader) BlockContents() []byte {
	if r.entry.Kind != Enter || r.bound > r.bits.Len() {
		return nil
	}
	return r.data[r.bits.Pos()/8 : r.bound/8 : r.bound/8]
}

// CopyBlock writes a whole block, given what [Reader.BlockContents] returned for it in a stream with the same header.
// A BLOCKINFO block takes effect. Any other is not decoded, so it must not contain a BLOCKINFO block, and it keeps its
// meaning only if it uses no abbreviation from BLOCKINFO, or if the same ones apply here.
func (w *Writer) CopyBlock(block, width uint32, contents []byte) {
	if len(contents) == 0 || len(contents)%(wordBits/8) != 0 {
		w.checkError(fmt.Errorf("cannot copy %d bytes as a block: expected a positive number of 32-bit words", len(contents)))
		return
	}
	width = w.openBlock(block, width)
	w.pushScope(block, width, w.Pos())
	if block == blockinfo.BlockID {
		var err error
		w.pendingInfo, err = w.decodeBlockInfo(contents)
		w.checkError(err)
	}
	w.bits.Append(contents)
	w.closeBlock()
}
