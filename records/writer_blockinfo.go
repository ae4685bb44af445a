package records

import (
	"errors"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/blockinfo"
)

// EnterBlockInfo starts a BLOCKINFO block, for [Writer.DefineFor], [Writer.NameBlock] and [Writer.NameRecord]. It takes
// effect at [Writer.End], and replaces any earlier one.
func (w *Writer) EnterBlockInfo() { w.Enter(blockinfo.BlockID, topWidth) }

// DefineFor defines an abbreviation for every later block of that ID, and returns the abbreviation's ID. The current block
// must be BLOCKINFO.
func (w *Writer) DefineFor(block uint32, a *abbrev.Abbrev) uint32 {
	if !w.selectBlock(block) {
		return Unabbreviated
	}
	return w.Define(a)
}

// NameBlock gives a block ID a name, which dump and llvm-bcanalyzer show. The current block must be BLOCKINFO.
func (w *Writer) NameBlock(block uint32, name string) {
	if w.selectBlock(block) {
		w.RecordString(Unabbreviated, blockinfo.BlockName, nil, name)
	}
}

// NameRecord gives a record code of a block a name. The current block must be BLOCKINFO.
func (w *Writer) NameRecord(block, code uint32, name string) {
	if w.selectBlock(block) {
		w.RecordString(Unabbreviated, blockinfo.SetRecordName, []uint64{uint64(code)}, name)
	}
}

// selectBlock writes a SETBID record unless block is already selected. It fails outside BLOCKINFO.
func (w *Writer) selectBlock(block uint32) bool {
	if w.pendingInfo == nil {
		return w.checkError(errors.New("DefineFor, NameBlock and NameRecord need an open BLOCKINFO block: call EnterBlockInfo"))
	}
	if !w.pendingInfo.IsSelected(block) {
		w.Record(Unabbreviated, blockinfo.SetBID, []uint64{uint64(block)})
	}
	return true
}
