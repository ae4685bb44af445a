package compress

import (
	"math/bits"
	"slices"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/blockinfo"
	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// A recordBuffer is a stream without its abbreviations, with each distinct record once.
type recordBuffer struct {
	header   records.Header
	steps    []step
	rows     []*row
	rowLimit int
	overflow overflowList
	pinned   []pinnedRecord
	infos    []*blockInfo
	classes  []*class
	operands int64
	// isUnsupported reports a construct that no known writer produces and that leaves the stream uncompressed, such as a
	// block inside BLOCKINFO.
	isUnsupported bool

	byHash    []slot // open addressing
	rowMemory arena[row]
	values    arena[uint64]
}

// A step is an entry of the stream: its kind in the low stepKindBits bits, and above them an index into the
// recordBuffer's list for that kind.
type step uint32

const (
	stepRow      step = iota
	stepOverflow      // its index is that of the class
	stepPinned
	stepEnter
	stepInfo
	stepEnd

	stepKindBits = 3
	maxSteps     = 1 << (32 - stepKindBits)
)

func (b *recordBuffer) addStep(kind step, index int) {
	alloc.Push(&b.steps, kind|step(index)<<stepKindBits)
}

func (s step) split() (kind step, index int) {
	return s & (1<<stepKindBits - 1), int(s >> stepKindBits)
}

// A blockInfo is a BLOCKINFO block, and the blocks that follow it up to the next.
type blockInfo struct {
	names   []records.Entry // its records, which hold any names
	classes []*class
	byID    map[uint32]*class
	// depth is the number of blocks around it, or -1 once one of them has
	// ended. A reader that starts at a later module has not seen it.
	depth int
}

// A pinnedRecord is one that must have an abbreviation of a certain form.
type pinnedRecord struct {
	records.Entry
	index int // among the pinned abbreviations of its class
}

// A slot is an entry of the hash table of rows.
type slot struct {
	key   uint64 // see computeKey
	row   uint32 // its index plus 1, or 0
	count uint32 // the records that are not yet counted in the row
}

// reset empties b, and keeps its memory.
func (b *recordBuffer) reset() {
	clear(b.rows)
	b.rowMemory.reset()
	b.values.reset()
	*b = recordBuffer{steps: b.steps[:0], rows: b.rows[:0], byHash: b.byHash, rowMemory: b.rowMemory, values: b.values}
}

// read fills an empty buffer from a stream of size bytes.
func (b *recordBuffer) read(r *records.Reader, size int) error {
	const bytesPerSlot, maxInitialSlots = 8, 1 << 16
	b.header, b.steps = r.Header(), slices.Grow(b.steps, size/8)
	b.byHash = resize(b.byHash, min(max(64, 1<<bits.Len(uint(size/bytesPerSlot))), maxInitialSlots))
	clear(b.byHash)
	b.rowLimit = minRowLimit + size/bytesPerRow
	current := &blockInfo{byID: map[uint32]*class{}, depth: -1}
	isLLVM := b.header.Magic == records.MagicLLVM
	var open []*class
	var c *class
	for e := r.Entry(); r.Next(); {
		switch {
		case e.Kind == records.Record:
			b.operands += int64(len(e.Ops))
			if isLLVM && e.Block == llvm.BlockValueSymtab && e.Code == llvm.VSTCombinedFnEntry {
				return r.Errorf("cannot compress a ThinLTO index of LLVM 3: %w", ErrOffsets)
			}
			if e.Blob != nil || isLLVM && holdsForwardOffset(e) {
				b.addPinned(c, e)
			} else {
				b.addRow(c, e)
			}
		case e.Kind == records.Enter && e.Block == blockinfo.BlockID:
			current = b.addInfo(r)
		case e.Kind == records.Enter:
			open, c = append(open, c), b.addBlock(current, e.Block)
			b.addStep(stepEnter, c.index)
		case e.Kind == records.End:
			open, c = open[:len(open)-1], open[len(open)-1]
			if len(open) < current.depth {
				current.depth = -1
			}
			b.addStep(stepEnd, 0)
		}
	}
	b.isUnsupported = b.isUnsupported || len(b.steps) >= maxSteps
	return r.Err()
}

// holdsForwardOffset reports whether LLVM's writer patches the record later.
func holdsForwardOffset(e *records.Entry) bool {
	return e.Block == llvm.BlockModule && e.Code == llvm.ModuleVSTOffset && len(e.Ops) == 1 ||
		e.Block == llvm.BlockMetadata && e.Code == llvm.MetadataIndexOffset && len(e.Ops) == 2
}

// addInfo reads the BLOCKINFO block that r has just entered.
func (b *recordBuffer) addInfo(r *records.Reader) *blockInfo {
	in := &blockInfo{byID: map[uint32]*class{}, depth: r.Depth() - 1}
	var target *records.Entry // a SETBID, kept only if a record follows it
	for e := r.Entry(); r.Next() && r.Depth() > in.depth; {
		switch {
		case e.Kind == records.Enter || e.Blob != nil:
			b.isUnsupported = true
		case e.Kind == records.Record && e.Code == blockinfo.SetBID:
			target = new(e.Clone())
		case e.Kind == records.Record:
			if target != nil {
				in.names, target = append(in.names, *target), nil
			}
			in.names = append(in.names, e.Clone())
			b.operands += int64(len(e.Ops))
		}
	}
	b.addStep(stepInfo, len(b.infos))
	b.infos = append(b.infos, in)
	return in
}

// addBlock counts one more block of an ID, and returns its class.
func (b *recordBuffer) addBlock(in *blockInfo, id uint32) *class {
	c := in.byID[id]
	if c == nil {
		c = &class{id: id, index: len(b.classes), fallbackID: records.Unabbreviated}
		if b.header.Magic == magicDiagnostics {
			// Clang's reader refuses unabbreviated records, though not their layout.
			c.pinned, c.fallbackID = append(c.pinned, abbrev.Unabbreviated), records.FirstAbbrev
		}
		in.byID[id], in.classes, b.classes = c, append(in.classes, c), append(b.classes, c)
	}
	c.blocks++
	c.isOutsideBlockInfo = c.isOutsideBlockInfo || in.depth < 0
	return c
}

func (b *recordBuffer) addPinned(c *class, e *records.Entry) {
	operand, last := abbrev.Fixed(32), []abbrev.Op(nil)
	if e.Blob != nil {
		operand, last = abbrev.VBR(6), []abbrev.Op{abbrev.Blob()}
	}
	ops := slices.Concat([]abbrev.Op{abbrev.Literal(uint64(e.Code))}, slices.Repeat([]abbrev.Op{operand}, len(e.Ops)), last)
	index := slices.IndexFunc(c.pinned, func(a *abbrev.Abbrev) bool { return slices.Equal(a.Ops(), ops) })
	if index < 0 {
		index = len(c.pinned)
		if index >= getAbbrevCapacity(maxWidth) {
			b.isUnsupported = true
			return
		}
		c.pinned = append(c.pinned, abbrev.New(ops...))
	}
	c.records++
	b.addStep(stepPinned, len(b.pinned))
	b.pinned = append(b.pinned, pinnedRecord{e.Clone(), index})
}

func (b *recordBuffer) addRow(c *class, e *records.Entry) {
	c.records++
	key := computeKey(uint32(c.index), e)
	s := b.findSlot(key, uint32(c.index), e)
	if s.row != 0 {
		s.count++
		b.addStep(stepRow, int(s.row-1))
		return
	}
	count := uint32(1)
	if len(b.rows) >= b.rowLimit {
		if mixHash(key, uint64(len(b.steps)))%overflowWeight != 0 {
			b.addStep(stepOverflow, c.index)
			b.overflow.push(e.Code, e.Ops)
			c.hasOverflow = true
			return
		}
		count = overflowWeight
	}
	b.addStep(stepRow, len(b.rows))
	r := b.rowMemory.allocateOne()
	r.class, r.code, r.ops, r.count, r.id = uint32(c.index), e.Code, b.values.clone(e.Ops), count, c.fallbackID
	alloc.Push(&b.rows, r)
	c.rowCount++
	*s = slot{key: key, row: uint32(len(b.rows))}
	if len(b.rows) > len(b.byHash)/4*3 {
		b.rehash()
	}
}

// inexactKey is the low bits of a key that is only a hash.
const inexactKey = 7

// computeKey returns a record of a class packed into one word if it fits, so that looking it up reads no row.
func computeKey(class uint32, e *records.Entry) uint64 {
	if n := len(e.Ops); n < inexactKey && class|e.Code>>1 < 1<<5 {
		var key, all uint64
		width := [...]uint{48, 48, 24, 16, 12, 9, 8}[n]
		for _, v := range e.Ops {
			key, all = key<<width|v, all|v
		}
		if all>>width == 0 {
			return key<<14 | uint64(class)<<9 | uint64(e.Code)<<3 | uint64(n)
		}
	}
	hash := mixHash(uint64(class)<<32|uint64(e.Code), uint64(len(e.Ops)))
	for _, v := range e.Ops {
		hash = mixHash(hash, v)
	}
	return hash | inexactKey
}

// findSlot returns the slot of the row that has a class and the record e, or else an empty one for it. e may be nil.
func (b *recordBuffer) findSlot(key uint64, class uint32, e *records.Entry) *slot {
	// A row that is not found is merely kept twice, so probing is bounded, and crafted collisions cannot make it slow.
	const maxProbes = 32
	for i, hash := 0, int(key*0x9e3779b97f4a7c15>>33); ; i++ {
		s := &b.byHash[(hash+i)&(len(b.byHash)-1)]
		if s.row == 0 {
			return s
		}
		if s.key == key && e != nil {
			if key&inexactKey != inexactKey {
				return s
			}
			if r := b.rows[s.row-1]; r.class == class && r.code == e.Code && slices.Equal(r.ops, e.Ops) {
				return s
			}
		}
		if i == maxProbes {
			b.rows[s.row-1].count += s.count
			*s = slot{}
			return s
		}
	}
}

func (b *recordBuffer) rehash() {
	old := b.byHash
	b.byHash = make([]slot, 2*len(old))
	for _, s := range old {
		if s.row != 0 {
			*b.findSlot(s.key, 0, nil) = s
		}
	}
}

func mixHash(hash, v uint64) uint64 {
	high, low := bits.Mul64(hash^0x2d358dccaa6c78a5, v^0x9e3779b97f4a7c15)
	return high ^ low
}

// groupRows completes the counts of the rows, and gives each class its rows.
func (b *recordBuffer) groupRows() {
	for i := range b.byHash {
		if s := &b.byHash[i]; s.count != 0 {
			b.rows[s.row-1].count += s.count
		}
	}
	all := make([]*row, len(b.rows))
	for _, c := range b.classes {
		c.rows, all = all[:0:c.rowCount], all[c.rowCount:]
	}
	for _, r := range b.rows {
		c := b.classes[r.class]
		c.rows = append(c.rows, r)
	}
}
