package legalize

import (
	"encoding/binary"
	"math/big"
	"slices"

	"github.com/bitcode/bitcode/module"
)

// This file converts between words and the values that stay wide.

// getWords returns the words of a wide operand of the instruction that is being rewritten.
func (s *splitter) getWords(v module.Value) wordList {
	inst := v.Inst()
	key := splitKey{v: v}
	if v.Kind() == module.ConstExpr || inst.IsValid() && inst.Op() == module.OpCallBr {
		key.block = s.insertBefore.Block()
	}
	if words, done := s.parts[key]; done {
		return words
	}
	switch {
	case v.Kind() == module.ConstInt:
		s.parts[key] = s.splitConstant(v.BigInt(), v.Type())
	case isUndefined(v), s.isReplaced(inst): // only unreachable code uses an instruction before its definition
		return s.makeZeros(s.countWords(v.Type()))
	case key.block.IsValid():
		s.parts[key] = s.split(v)
	default:
		position, location := s.insertBefore, s.location
		s.moveAfter(v)
		s.defineWords(v, s.split(v))
		s.insertBefore, s.location = position, location
	}
	return s.parts[key]
}

// moveAfter sets the insertion point to the first position at which the argument or result v is available.
func (s *splitter) moveAfter(v module.Value) {
	switch inst := v.Inst(); {
	case !inst.IsValid():
		s.insertBefore, s.location = s.f.Entry().First(), module.Location{}
	case inst.Op() == module.OpInvoke:
		s.insertBefore, s.location = inst.Block().Successor(0).InsertionPoint(), inst.Location()
	default:
		s.insertBefore, s.location = inst.Next(), inst.Location()
	}
}

// splitEdges makes sure that the result of an invoke or a callbr can be split before a phi needs its words, and that
// of an invoke in a block with no other predecessor.
func (s *splitter) splitEdges(call module.Inst) {
	needed := false
	for use := range call.Value().Uses() {
		action, _ := s.classify(use.User)
		needed = needed || action != kept
	}
	b := call.Block()
	for k := 0; needed && k < b.NumSuccessors(); k++ {
		if to := b.Successor(k); to.First().Op() == module.OpPhi || !to.SinglePredecessor().IsValid() {
			b.SplitEdge(k, "") // an edge to a pad is not split
		}
	}
}

// splitConstant returns the words of n as an integer of type t.
func (s *splitter) splitConstant(n *big.Int, t *module.Type) wordList {
	mask := new(big.Int).Lsh(big.NewInt(1), uint(t.Bits()))
	bytes := mask.And(n, mask.Sub(mask, big.NewInt(1))).FillBytes(make([]byte, s.countWords(t)*s.bits/8+8))
	slices.Reverse(bytes)
	return s.makeWords(s.countWords(t), func(k int) module.Value {
		return s.m.Int(s.word, int64(binary.LittleEndian.Uint64(bytes[k*s.bits/8:])))
	})
}

func (s *splitter) split(v module.Value) wordList {
	t, wellDefined := v.Type(), s.isWellDefined(v)
	return s.makeWords(s.countWords(t), func(k int) module.Value {
		word := s.cast(module.OpTrunc, s.emitBinary(module.OpLShr, v, s.m.Int(t, int64(k*s.bits))), s.word)
		if wellDefined {
			return word
		}
		// Freezing poison may set any bit, so the top word is masked again.
		return s.freezeAndMask(word, t.Bits()-k*s.bits)
	})
}

func (s *splitter) join(words wordList, t *module.Type) module.Value {
	if isConstant(words) {
		var bytes []byte
		for _, word := range words {
			n, _ := word.Uint64()
			bytes = binary.LittleEndian.AppendUint64(bytes, n)[:len(bytes)+s.bits/8]
		}
		slices.Reverse(bytes)
		return s.m.BigInt(t, new(big.Int).SetBytes(bytes))
	}
	joined := s.m.Zero(t)
	for k, word := range words {
		joined = s.or(joined, s.emitBinary(module.OpShl, s.cast(module.OpZExt, word, t), s.m.Int(t, int64(k*s.bits))))
	}
	return joined
}

func isConstant(words wordList) bool {
	return !slices.ContainsFunc(words, func(word module.Value) bool { return word.Kind() != module.ConstInt })
}

// joinForUsers joins the words of the replaced inst for the users that are kept. Debug records use the joined value if
// it needs no additional instruction, and otherwise describe the words as fragments.
func (s *splitter) joinForUsers(inst module.Inst) {
	v := inst.Value()
	words := s.parts[splitKey{v: v}]
	var users, debugUses []module.Use
	for use := range v.Uses() {
		if use.IsMetadata() {
			debugUses = append(debugUses, use)
		} else if !s.isReplaced(use.User) {
			users = append(users, use)
		}
	}
	if len(users) == 0 && (len(debugUses) == 0 || !isConstant(words)) {
		for _, use := range debugUses {
			s.describeFragments(use, words)
		}
		return
	}
	s.moveBefore(inst)
	if inst.Op() == module.OpPhi {
		s.insertBefore = inst.Block().InsertionPoint()
	}
	if !s.insertBefore.IsValid() { // a catchswitch block has no insertion point
		for _, use := range users {
			s.moveBefore(use.User)
			use.Set(s.join(words, v.Type()))
		}
		return
	}
	joined := s.join(words, v.Type())
	for _, use := range append(users, debugUses...) {
		use.Set(joined)
	}
	if name := v.Name(); name != "" {
		v.SetName("")
		s.nameNewValue(joined, name)
	}
}

// completePhi adds the incoming values to the phis that replace phi.
func (s *splitter) completePhi(phi module.Inst) {
	words := s.parts[splitKey{v: phi.Value()}]
	for k := range phi.NumIncoming() {
		v, from := phi.Incoming(k)
		s.moveBefore(from.Terminator())
		if isCatchSwitch(from) {
			s.moveBefore(s.f.Entry().Terminator()) // only a constant is split here, so any dominating position is valid
		}
		for i, word := range s.getWords(v) {
			words[i].Inst().AddIncoming(word, from)
		}
	}
}

// findNarrowedOperand returns the position of the operand that can be a word whatever its type: the value of a switch, the
// count of an alloca, or the index of a lane.
func findNarrowedOperand(inst module.Inst) int {
	if inst.Op() == module.OpSwitch {
		return 0
	}
	return inst.NumOperands() - 1
}

func (s *splitter) narrow(inst module.Inst) {
	k := findNarrowedOperand(inst)
	x := s.getWords(inst.Operand(k))
	if inst.Op() == module.OpSwitch {
		s.narrowSwitch(inst, x)
		return
	}
	// A lane index or an alloca count that exceeds a word is always out of range, so it saturates.
	inst.SetOperand(k, s.emitSelect(s.isZero(x[1:]), x[0], s.makeWord(-1)))
}

// narrowSwitch replaces the condition of a switch with one word, and keeps its edges. The word is the offset from the
// minimum case if the range of cases fits in a word, and otherwise the index of the matching case.
func (s *splitter) narrowSwitch(inst module.Inst, x wordList) {
	t := inst.Operand(0).Type()
	cases := make([]*big.Int, inst.NumCases())
	for k := range cases {
		c, _ := inst.Case(k)
		cases[k] = c.BigInt()
	}
	base, maximum := new(big.Int), new(big.Int)
	isRangeSmall := func() bool { return new(big.Int).Sub(maximum, base).BitLen() < s.bits }
	if len(cases) > 0 {
		maximum = slices.MaxFunc(cases, (*big.Int).Cmp)
		if minimum := slices.MinFunc(cases, (*big.Int).Cmp); minimum.Sign() < 0 || !isRangeSmall() {
			base = minimum
		}
	}
	key := s.makeWord(-1)
	if isRangeSmall() {
		distance := s.expandBinary(module.OpSub, x, s.splitConstant(base, t), t.Bits())
		key = s.emitSelect(s.isZero(distance[1:]), distance[0], key)
	}
	for k, c := range cases {
		label := s.makeWord(k)
		if isRangeSmall() {
			label = s.m.BigInt(s.word, new(big.Int).Sub(c, base))
		} else {
			key = s.emitSelect(s.expandICmp(module.IntEQ, x, s.splitConstant(c, t), t.Bits()), label, key)
		}
		inst.SetOperand(2*k+2, label)
	}
	inst.SetOperand(0, key)
}
