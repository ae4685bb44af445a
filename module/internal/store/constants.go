package store

import (
	"hash/maphash"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/alloc"
)

// A Const is one constant. Two constants are the same exactly when their Refs are.
type Const struct {
	Kind     uint8 // a module.Kind
	Op       uint8 // of an expression
	Form     uint8 // the record variant in the file; no part of the constant's identity
	Detailed bool
	Type     uint32
	// Bits is an integer, sign-extended, or the bits of a float. If Detailed, its low half is the index of a
	// detail instead, and its high half is how deeply the operands nest.
	Bits uint64
}

// A Detail is the rest of a constant that does not fit in 64 bits.
type Detail struct {
	Operands []Ref
	// Data is little-endian bytes: the elements of an array, or a wide number without its high zero words. For inline
	// assembly it is the text and the constraints, and for a getelementptr its range.
	Data string
	// Aux is a type: the source of a getelementptr, or the signature of inline assembly. For a block address it is
	// the block, and for a comparison the predicate.
	Aux   uint32
	Flags uint32 // the record's flag bits
	// Split is the length of inline assembly's text, or one more than the operand that a getelementptr marks inrange.
	Split uint32
}

// SetRange gives a getelementptr its range.
func (d *Detail) SetRange(bits int, lower, upper *big.Int) {
	d.Data, d.Split = lower.Text(16)+" "+upper.Text(16), uint32(bits)
}

// Range returns the range of a getelementptr. The bounds are nil if it has none.
func (d *Detail) Range() (bits int, lower, upper *big.Int) {
	if from, to, ok := strings.Cut(d.Data, " "); ok {
		lower, _ = new(big.Int).SetString(from, 16)
		upper, _ = new(big.Int).SetString(to, 16)
	}
	return int(d.Split), lower, upper
}

// A detail has no pointers, so that the garbage collector does not scan the table.
type detail struct {
	operands          Span
	aux, flags, split uint32
	text              uint32 // the 1-based index of its data in Constants.texts, or 0 for none
	hash              uint32
}

// Constants interns the constants of a module.
type Constants struct {
	Nodes   []Const
	details []detail
	pool    []Ref
	texts   []string
	// slots is a hash table with open addressing. The low bits of a slot hold an index in Nodes plus one, and the others
	// hold those of the hash, so that a probe seldom reads another constant.
	slots []uint32
}

// The hash is keyed so that a crafted file cannot make its constants collide.
var (
	dataSeed = maphash.MakeSeed()
	wordSeed = rand.Uint64()
)

// Mix adds a word to a hash, which starts as 0.
func Mix(h, word uint64) uint64 {
	hi, lo := bits.Mul64(h^word^wordSeed, 0x9E3779B97F4A7C15)
	return hi ^ lo
}

// MixText adds text to a hash.
func MixText(h uint64, text string) uint64 { return Mix(h, maphash.String(dataSeed, text)) }

func packHeader(kind, op uint8, typ uint32) uint64 {
	return uint64(typ)<<16 | uint64(op)<<8 | uint64(kind)
}

func hashScalar(kind uint8, typ uint32, value uint64) uint32 {
	return uint32(Mix(Mix(0, packHeader(kind, 0, typ)), value))
}

// The tables are filled field by field: copying a whole entry would wait for the narrow stores that made it.

// Scalar returns the constant that is wholly described by a kind, a type and 64 bits.
func (t *Constants) Scalar(kind uint8, typ uint32, value uint64) Ref {
	t.ensureCapacity()
	hash, mask := hashScalar(kind, typ, value), uint32(len(t.slots)-1)
	for h := hash; ; h++ {
		slot := &t.slots[h&mask]
		if *slot == 0 {
			c := t.add(slot, hash&^mask)
			c.Kind, c.Type, c.Bits = kind, typ, value
			return Constant.Ref(len(t.Nodes) - 1)
		}
		if index := (*slot ^ hash&^mask) - 1; index < mask {
			if c := &t.Nodes[index]; c.Bits == value && c.Type == typ && c.Kind == kind && !c.Detailed {
				return Constant.Ref(int(index))
			}
		}
	}
}

// Composite returns the constant with the given header and detail. It copies the operands.
func (t *Constants) Composite(c *Const, d *Detail) Ref {
	sum := Mix(Mix(0, packHeader(c.Kind, c.Op, c.Type)), uint64(d.Aux)<<32|uint64(d.Flags))
	if d.Data != "" {
		sum = MixText(sum, d.Data)
	}
	operands := d.Operands
	for ; len(operands) >= 2; operands = operands[2:] {
		sum = Mix(sum, uint64(operands[0])<<32|uint64(operands[1]))
	}
	if len(operands) > 0 {
		sum = Mix(sum, uint64(operands[0]))
	}
	t.ensureCapacity()
	hash, mask := uint32(sum), uint32(len(t.slots)-1)
	for h := hash; ; h++ {
		slot := &t.slots[h&mask]
		if *slot == 0 {
			added := t.add(slot, hash&^mask)
			added.Kind, added.Op, added.Form, added.Type = c.Kind, c.Op, c.Form, c.Type
			added.Detailed, added.Bits = true, t.addDetail(d, hash)
			return Constant.Ref(len(t.Nodes) - 1)
		}
		if index := (*slot ^ hash&^mask) - 1; index < mask && t.isEqual(&t.Nodes[index], c, d) {
			return Constant.Ref(int(index))
		}
	}
}

func (t *Constants) isEqual(known, c *Const, d *Detail) bool {
	if !known.Detailed || known.Kind != c.Kind || known.Op != c.Op || known.Type != c.Type {
		return false
	}
	k := &t.details[uint32(known.Bits)]
	return k.aux == d.Aux && k.flags == d.Flags && k.split == d.Split && t.getData(k) == d.Data && slices.Equal(In(t.pool, k.operands), d.Operands)
}

// addDetail stores d, and returns the Bits of its constant.
func (t *Constants) addDetail(d *Detail, hash uint32) uint64 {
	added, depth := alloc.Next(&t.details), 0
	added.aux, added.flags, added.split, added.hash = d.Aux, d.Flags, d.Split, hash
	added.operands = Span{uint32(len(t.pool)), uint32(len(d.Operands))}
	if d.Data != "" {
		alloc.Push(&t.texts, d.Data)
		added.text = uint32(len(t.texts))
	}
	if len(d.Operands) > cap(t.pool)-len(t.pool) {
		t.pool = alloc.Reserve(t.pool, len(d.Operands))
	}
	stored := t.pool[len(t.pool):][:len(d.Operands)]
	for k, operand := range d.Operands {
		stored[k], depth = operand, max(depth, t.Depth(operand)+1)
	}
	t.pool = t.pool[:len(t.pool)+len(stored)]
	return uint64(depth)<<32 | uint64(len(t.details)-1)
}

func (t *Constants) getData(d *detail) string {
	if d.text == 0 {
		return ""
	}
	return t.texts[d.text-1]
}

// Detail returns the detail of c, which is empty for a scalar. The caller must not change its operands.
func (t *Constants) Detail(c *Const) Detail {
	if !c.Detailed {
		return Detail{}
	}
	d := &t.details[uint32(c.Bits)]
	return Detail{In(t.pool, d.operands), t.getData(d), d.aux, d.flags, d.split}
}

// Depth returns how deeply the operands of a constant nest. It is 0 for any other reference.
func (t *Constants) Depth(r Ref) int {
	if r.Tag() != Constant || !t.Nodes[r.Index()].Detailed {
		return 0
	}
	return int(t.Nodes[r.Index()].Bits >> 32)
}

// Operands returns the operands of c, which the caller must not change.
func (t *Constants) Operands(c *Const) []Ref {
	if !c.Detailed {
		return nil
	}
	return In(t.pool, t.details[uint32(c.Bits)].operands)
}

// DataSize returns the total length of the constants' data.
func (t *Constants) DataSize() (size int) {
	for _, text := range t.texts {
		size += len(text)
	}
	return size
}

// Clone returns a table that can grow apart from t.
func (t *Constants) Clone() Constants {
	return Constants{slices.Clip(t.Nodes), slices.Clip(t.details), slices.Clip(t.pool), slices.Clip(t.texts), slices.Clone(t.slots)}
}

func (t *Constants) add(slot *uint32, hashBits uint32) *Const {
	*slot = hashBits | uint32(len(t.Nodes)+1)
	return alloc.Next(&t.Nodes)
}

func (t *Constants) ensureCapacity() {
	if 2*len(t.Nodes) >= len(t.slots) {
		// While it is small, a sparse table saves probes, whose branches are hard to predict.
		t.rehash(max(256, 2*len(t.slots), min(4*len(t.slots), 16<<10)))
	}
}

// Grow reserves capacity for about n more constants, most of them detailed.
func (t *Constants) Grow(n int) {
	t.Nodes, t.details, t.pool = alloc.ReserveEstimate(t.Nodes, n), alloc.ReserveEstimate(t.details, n), alloc.ReserveEstimate(t.pool, 2*n)
	if size := 1 << bits.Len(uint(2*(len(t.Nodes)+n))); size > len(t.slots) {
		t.rehash(size)
	}
}

func (t *Constants) rehash(size int) {
	t.slots = make([]uint32, size)
	mask := uint32(len(t.slots) - 1)
	for i := range t.Nodes {
		c := &t.Nodes[i]
		h := hashScalar(c.Kind, c.Type, c.Bits)
		if c.Detailed {
			h = t.details[uint32(c.Bits)].hash
		}
		entry := h&^mask | uint32(i+1)
		for t.slots[h&mask] != 0 {
			h++
		}
		t.slots[h&mask] = entry
	}
}
