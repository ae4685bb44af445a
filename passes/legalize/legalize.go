// Package legalize splits integers that are wider than a machine word into words. It evaluates constants with package
// fold.
//
// A wide value becomes a list of words, lowest first, in which the bits past its width are zero. Instructions are
// rewritten in an order in which definitions come before uses; a phi gets its words at once and their inputs last.
// Where a value must stay wide, as at a call, it is joined from its words or split into them.
//
// The new code uses a word several times where the old used its value once, and it branches on a divisor. So each input
// is frozen first, if the dialect has freeze, and undef and poison constants become zero. No new instruction has flags,
// so none yields poison.
package legalize

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/bitcode/bitcode/module"
)

// MaxBits is the width of the widest integer that is split. Each instruction becomes a few dozen for each word.
const MaxBits = 1 << 16

// Run splits the integers of m that are wider than wordBits, which is 32 or 64. Signatures, globals and the types of
// memory stay. So do vectors of wide integers, and what cannot be split: calls, atomic and volatile accesses, the
// indices of a getelementptr, and casts between an integer and another kind of type.
//
// If it returns an error, as it does for an integer wider than [MaxBits], it has changed nothing.
func Run(m *module.Module, wordBits int) error {
	if wordBits != 32 && wordBits != 64 {
		return fmt.Errorf("invalid word size %d: expected 32 or 64 bits", wordBits)
	}
	if err := m.Load(); err != nil {
		return err
	}
	t := target{m: m, bits: wordBits, layout: m.Layout()}
	var finder module.UnknownFinder
	var wide []*module.Function
	for f := range m.Functions() {
		found, err := t.checkFunction(f)
		if found && err == nil {
			err = finder.CheckFunction(f)
		}
		if err != nil {
			return fmt.Errorf("function %v: %w", f, err)
		}
		if found {
			wide = append(wide, f)
		}
	}
	for _, f := range wide {
		newSplitter(t, f).run()
		f.ForgetAnalyses()
	}
	return nil
}

// A target is a module and the width of its words.
type target struct {
	m      *module.Module
	bits   int
	layout *module.Layout
}

func (t target) isWide(typ *module.Type) bool { return typ.IsInt() && typ.Bits() > t.bits }

// countWords returns the number of words in an integer.
func (t target) countWords(typ *module.Type) int { return (typ.Bits() + t.bits - 1) / t.bits }

// An action says how an instruction is legalized.
type action uint8

const (
	kept     action = iota // with any wide operands joined, and a wide result split
	replaced               // by code on words
	narrowed               // kept, with one operand replaced by a word
)

// classify returns the action for inst and, unless inst is kept, the widest integer type involved.
func (t target) classify(inst module.Inst) (action, *module.Type) {
	action, typ := replaced, inst.Type()
	switch op := inst.Op(); op {
	case module.OpZExt, module.OpSExt, module.OpSelect, module.OpPhi, module.OpFreeze:
	case module.OpTrunc, module.OpICmp:
		typ = inst.Operand(0).Type()
	case module.OpBitCast:
		if typ != inst.Operand(0).Type() {
			return kept, nil
		}
	case module.OpLoad, module.OpStore:
		if inst.Flags().Has(module.Volatile) || inst.Atomicity().Ordering != module.NotAtomic {
			return kept, nil
		}
		if op == module.OpStore {
			typ = inst.Operand(0).Type()
		}
	case module.OpSwitch, module.OpAlloca, module.OpExtractElement, module.OpInsertElement:
		action, typ = narrowed, inst.Operand(findNarrowedOperand(inst)).Type()
	default:
		if !op.IsBinary() {
			return kept, nil
		}
	}
	if !t.isWide(typ) {
		return kept, nil
	}
	return action, typ
}

// checkFunction reports whether f has an instruction to split. It returns an error if one cannot be split.
func (t target) checkFunction(f *module.Function) (found bool, err error) {
	for inst := range f.Insts() {
		action, typ := t.classify(inst)
		if action != kept && typ.Bits() > MaxBits {
			return false, fmt.Errorf("%v of type %v: the width exceeds the maximum of %d bits", inst.Op(), typ, MaxBits)
		}
		if t.lacksInsertionPoint(inst) {
			return false, fmt.Errorf("cannot split or join a wide operand of %v: exception handling leaves no insertion point", inst.Op())
		}
		found = found || action != kept
	}
	return found, nil
}

// lacksInsertionPoint reports whether a wide operand of a pad or a phi could only be joined or split where no
// instruction may be inserted: before a pad, or in the block of a catchswitch.
func (t target) lacksInsertionPoint(inst module.Inst) bool {
	if !inst.Op().IsPad() && inst.Op() != module.OpPhi {
		return false
	}
	for k, v := range inst.Operands() {
		switch source := v.Inst(); {
		case !source.IsValid() || !t.isWide(v.Type()):
		case inst.Op() == module.OpPhi:
			if source.Op() == module.OpCallBr && isCatchSwitch(inst.Operand(k+1).Block()) {
				return true
			}
		case source.Op() == module.OpPhi && (source.Block() == inst.Block() || isCatchSwitch(source.Block())):
			return true
		}
	}
	return false
}

func isCatchSwitch(b module.Block) bool { return b.Last().Op() == module.OpCatchSwitch }

// A splitter rewrites one function.
type splitter struct {
	emitter
	f     *module.Function
	parts map[splitKey]wordList
	phis  []module.Inst
}

// A splitKey identifies the words of a wide value. The block is set if the value is split separately in each block that
// uses it.
type splitKey struct {
	v     module.Value
	block module.Block
}

func newSplitter(t target, f *module.Function) *splitter {
	return &splitter{emitter: newEmitter(t, f), f: f, parts: map[splitKey]wordList{}}
}

// isReplaced reports whether inst is an original instruction that the pass replaces.
func (s *splitter) isReplaced(inst module.Inst) bool {
	if !inst.IsValid() || s.isNew(inst.Value()) {
		return false
	}
	action, _ := s.classify(inst)
	return action == replaced
}

func (s *splitter) run() {
	work := s.schedule()
	s.prepareBlocks(work)
	for _, inst := range work {
		s.rewrite(inst)
	}
	for _, phi := range s.phis {
		s.completePhi(phi)
	}
	work = slices.DeleteFunc(work, func(inst module.Inst) bool { return inst.IsRemoved() || !s.isReplaced(inst) })
	for _, inst := range work {
		s.joinForUsers(inst)
	}
	for _, inst := range slices.Backward(work) {
		inst.Remove()
	}
	s.removeUnused(s.f)
}

// schedule lists the instructions to rewrite, with each definition before its uses, except for phis and unreachable
// code.
func (s *splitter) schedule() (work []module.Inst) {
	add := func(b module.Block) {
		for inst := range b.Insts() {
			if action, _ := s.classify(inst); action != kept {
				work = append(work, inst)
			}
		}
	}
	dominators := s.f.Dominators()
	for b := range dominators.Blocks() {
		add(b)
	}
	for b := range s.f.Blocks() {
		if !dominators.IsReachable(b) {
			add(b)
		}
	}
	return work
}

// prepareBlocks creates a block in which to split the result of each terminator, and splits the block before each
// instruction that may become a loop. Going backward moves each instruction only once.
func (s *splitter) prepareBlocks(work []module.Inst) {
	for b := range s.f.Blocks() {
		if last := b.Terminator(); last.IsValid() && s.isWide(last.Type()) {
			s.splitEdges(last)
		}
	}
	entry := s.f.Entry()
	if slices.ContainsFunc(work, func(inst module.Inst) bool { return s.mayLoop(inst) && inst.Block() == entry }) {
		keepInEntry(entry)
	}
	for _, inst := range slices.Backward(work) {
		if s.mayLoop(inst) {
			inst.SplitBlock("")
		}
	}
}

func (s *splitter) mayLoop(inst module.Inst) bool {
	op := inst.Op()
	return op >= module.OpUDiv && op <= module.OpSRem || op == module.OpMul && s.countWords(inst.Type()) > maxUnrolled
}

// keepInEntry moves static allocas and entry-only intrinsics to the start of entry, so that splitting the block does
// not move them out.
func keepInEntry(entry module.Block) {
	first := entry.First()
	for inst := range entry.Insts() {
		name := inst.Callee().Name()
		isStatic := inst.Op() == module.OpAlloca && inst.Operand(0).Kind() == module.ConstInt &&
			!inst.Flags().Has(module.InAlloca)
		switch {
		case !isStatic && name != "llvm.localescape" && name != "llvm.experimental.convergence.entry":
		case inst == first:
			first = inst.Next()
		default:
			inst.MoveBefore(first)
		}
	}
}

func (s *splitter) rewrite(inst module.Inst) {
	s.moveBefore(inst)
	if action, _ := s.classify(inst); action == narrowed {
		s.narrow(inst)
		return
	}
	mayLoop := s.mayLoop(inst)
	if mayLoop {
		s.insertBefore = inst.Block().SinglePredecessor().Terminator()
	}
	result := s.expand(inst)
	if mayLoop {
		inst.Block().MergeIntoPredecessor()
	}
	switch name := inst.Value().Name(); {
	case s.isWide(inst.Type()):
		s.defineWords(inst.Value(), result)
	case result == nil:
		inst.Remove()
	default:
		inst.ReplaceWith(result[0])
		if name != "" {
			inst.Value().SetName("")
			s.nameNewValue(result[0], name)
		}
	}
}

// defineWords records the words of a value, and names them after it.
func (s *splitter) defineWords(v module.Value, words wordList) {
	s.parts[splitKey{v: v}] = words
	if name := v.Name(); name != "" {
		for k, word := range words {
			s.nameNewValue(word, name+"."+strconv.Itoa(k))
		}
	}
}

func (s *splitter) nameNewValue(v module.Value, name string) {
	if s.isNew(v) && v.Name() == "" {
		v.SetName(name)
	}
}

// expand emits the code for inst, and returns the words of its result. A narrow result is a single value.
func (s *splitter) expand(inst module.Inst) wordList {
	op, t := inst.Op(), inst.Type()
	operand := func(k int) wordList { return s.getWords(inst.Operand(k)) }
	switch op {
	case module.OpPhi:
		s.phis = append(s.phis, inst)
		return s.makeWords(s.countWords(t), func(int) module.Value { return s.emitPhi(s.word).Value() })
	case module.OpLoad:
		return s.expandLoad(inst)
	case module.OpStore:
		s.expandStore(inst, operand(0))
		return nil
	case module.OpFreeze, module.OpBitCast:
		return operand(0)
	case module.OpSelect:
		return s.selectWords(s.freezeOperand(inst.Operand(0)), operand(1), operand(2))
	case module.OpICmp:
		return wordList{s.expandICmp(inst.Predicate(), operand(0), operand(1), inst.Operand(0).Type().Bits())}
	case module.OpTrunc, module.OpZExt, module.OpSExt:
		return s.resize(op, inst.Operand(0), t)
	}
	return s.expandBinary(op, operand(0), operand(1), t.Bits())
}

func (s *splitter) resize(op module.Opcode, v module.Value, to *module.Type) wordList {
	var x wordList
	if s.isWide(v.Type()) {
		x = s.getWords(v)
		if op == module.OpSExt {
			x = s.signExtend(x, v.Type().Bits())
		}
	} else {
		x = wordList{s.cast(op, s.freezeOperand(v), s.word)}
	}
	if !s.isWide(to) {
		return wordList{s.cast(op, x[0], to)}
	}
	fill := s.zero
	if op == module.OpSExt {
		fill = s.emitSignMask(x)
	}
	return s.maskToWidth(s.makeWords(s.countWords(to), func(k int) module.Value { return x.getWordOr(k, fill) }), to.Bits())
}

// freezeOperand returns a narrow operand as a value that is the same at each use.
func (s *splitter) freezeOperand(v module.Value) module.Value {
	switch {
	case isUndefined(v), s.isReplaced(v.Inst()): // only unreachable code uses an instruction before it is replaced
		return s.m.Zero(v.Type())
	case s.isWellDefined(v):
		return v
	}
	return s.freeze(v)
}

func isUndefined(v module.Value) bool {
	return v.Kind() == module.ConstUndef || v.Kind() == module.ConstPoison
}

// isWellDefined reports whether v is known to be neither undef nor poison.
func (s *splitter) isWellDefined(v module.Value) bool {
	inst := v.Inst()
	switch {
	case v.Kind() == module.ArgValue:
		return hasNoUndef(s.f.Attributes(), module.ParamSlot(v.Index()))
	case !inst.IsValid():
		return v.Kind() != module.ConstExpr
	}
	return s.isNew(v) || inst.Op() == module.OpFreeze || inst.Attachment("noundef").IsValid() ||
		hasNoUndef(inst.Attributes(), module.ResultSlot)
}

// hasNoUndef returns false for a list that is too long to search once per value, which costs only a redundant freeze.
func hasNoUndef(list *module.Attributes, slot module.Slot) bool {
	const maxLength = 256
	return len(list.Groups()) <= maxLength && len(list.At(slot)) <= maxLength && list.Has(slot, module.AttrNoUndef)
}
