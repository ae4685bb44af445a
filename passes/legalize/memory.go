package legalize

import (
	"iter"

	"github.com/bitcode/bitcode/module"
)

// A partialAccess is one of the loads or stores that replace a wide access.
type partialAccess struct {
	typ     *module.Type
	word    int // index of the word that contains it
	shift   int // bit offset within that word
	address module.Value
	align   uint64
}

// splitAccess iterates over accesses of 8, 4, 2 or 1 bytes that cover exactly the bytes of an integer. Memory holds
// that as if it were zero-extended to whole bytes.
func (c *emitter) splitAccess(access module.Inst, t *module.Type, address module.Value) iter.Seq[partialAccess] {
	return func(yield func(partialAccess) bool) {
		total, size, align := (t.Bits()+7)/8, c.bits/8, access.Align()
		if align == 0 {
			align = c.layout.Align(t)
		}
		if c.m.Dialect().PNaCl {
			align = 1
		}
		bytes := c.castPointer(c.m.IntType(8), address)
		for low := 0; low < total; low += size {
			for size > total-low {
				size /= 2
			}
			offset := low
			if c.layout.IsBigEndian() {
				offset = total - low - size
			}
			typ, both := c.m.IntType(8*size), align|uint64(offset)
			if !yield(partialAccess{typ, 8 * low / c.bits, 8 * low % c.bits, c.castPointer(typ, c.addOffset(bytes, offset)), both & -both}) {
				return
			}
		}
	}
}

func (c *emitter) castPointer(t *module.Type, address module.Value) module.Value {
	return c.cast(module.OpBitCast, address, c.m.AddressType(t, address.Type().AddrSpace()))
}

func (c *emitter) addOffset(address module.Value, bytes int) module.Value {
	distance := c.m.Int(c.m.IntType(32), int64(bytes))
	switch {
	case bytes == 0:
		return address
	case c.m.Dialect().PNaCl:
		return c.add(address, distance)
	}
	return c.markOptional(c.build().GetElementPtr(c.m.IntType(8), address, distance))
}

// copyAccessMetadata copies the attachments that hold for any part of an access.
func copyAccessMetadata(to, from module.Inst) {
	for kind, node := range from.Attachments() {
		switch kind {
		case "alias.scope", "noalias", "nontemporal", "invariant.load", "llvm.access.group", "nosanitize":
			to.SetAttachment(kind, node)
		}
	}
}

func (s *splitter) expandLoad(inst module.Inst) wordList {
	t, wellDefined := inst.Type(), s.isWellDefined(inst.Value())
	words := s.makeZeros(s.countWords(t))
	for p := range s.splitAccess(inst, t, inst.Operand(0)) {
		v := s.markOptional(s.build().Load(p.typ, p.address, p.align))
		copyAccessMetadata(v.Inst(), inst)
		if !wellDefined {
			v = s.freeze(v)
		}
		words[p.word] = s.or(words[p.word], s.shl(s.cast(module.OpZExt, v, s.word), p.shift))
	}
	if t.Bits()%8 == 0 {
		return words
	}
	return s.maskToWidth(words, t.Bits())
}

func (s *splitter) expandStore(inst module.Inst, words wordList) {
	for p := range s.splitAccess(inst, inst.Operand(0).Type(), inst.Operand(1)) {
		v := s.cast(module.OpTrunc, s.lshr(words[p.word], p.shift), p.typ)
		copyAccessMetadata(s.build().Store(v, p.address, p.align), inst)
	}
}
