package module_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/bitcode/bitcode/module"
)

func (r rule) module(d Dialect, broken bool) *Module {
	s := newFixture(d)
	s.broken = broken
	r.build(s)
	s.finish()
	return s.m
}

func TestEachRuleInIsolation(t *testing.T) {
	for _, set := range []struct {
		name    string
		dialect Dialect
		rules   []rule
	}{
		{"shared/pexe", PNaCl(), sharedRules}, {"shared/llvm", LLVM(22), sharedRules}, {"pnacl", PNaCl(), pnaclRules},
		{"llvm", LLVM(22), llvmRules}, {"debug", LLVM(22), debugRules}, {"typed", LLVM(14), typedPointerRules},
		{"old", Dialect{Version: Version{Major: 3, Minor: 5}, TypedPointers: true}, typedMetadataRules},
	} {
		for _, r := range set.rules {
			t.Run(set.name+"/"+r.expected, func(t *testing.T) {
				mustVerify(t, r.module(set.dialect, false))
				broken := r.module(set.dialect, true)
				if err := broken.Verify(); err == nil || !strings.Contains(err.Error(), r.expected) {
					t.Errorf("got %v", err)
				}
				if err := broken.Verify(WithoutPNaClRules()); (err == nil) != (set.name == "pnacl") {
					t.Errorf("without PNaCl's rules: got %v", err)
				}
			})
		}
	}
}

// The verifier must not rely on any rule that it has yet to check.
func TestRandomlyEditedModulesDoNotPanic(t *testing.T) {
	random, rules, rejected := rand.New(rand.NewPCG(7, 8)), slices.Concat(sharedRules, llvmRules, debugRules), 0
	const count = 5000
	for range count {
		m := chooseRandom(random, rules).module(LLVM(22), false)
		if random.IntN(4) == 0 {
			m = chooseRandom(random, pnaclRules).module(PNaCl(), false)
		}
		insts := slices.Collect(m.Function("f").Insts())
		var values []Value
		for _, inst := range insts {
			values = append(values, inst.Value())
			for _, v := range inst.Operands() {
				values = append(values, v)
			}
		}
		inst := chooseRandom(random, insts)
		operands := make([]Value, max(0, inst.NumOperands()+random.IntN(5)/2-1))
		for k := range operands {
			operands[k] = chooseRandom(random, values)
			if k < inst.NumOperands() && random.IntN(2) == 0 {
				operands[k] = inst.Operand(k)
			}
		}
		inst.SetOperands(operands...)
		if random.IntN(4) == 0 {
			chooseRandom(random, insts).MoveBefore(chooseRandom(random, insts))
		}
		if m.Verify() != nil {
			rejected++
		}
	}
	assertEqual(t, count/2 < rejected && rejected < count, true)
}

func TestErrorNamesTheLocationOnOneLine(t *testing.T) {
	s := newFixture(LLVM(22))
	s.f.SetName("two\nlines")
	b := s.block("")
	sum := s.AtEnd(b).Add(s.n, s.wide).SetName("\x1b[2J")
	s.finish()
	const expected = `function @"two\0Alines", block 1, instruction 0 (%"\1B[2J" = add): operand 1 has type i64, expected i32`
	for _, err := range []error{s.m.Verify(), s.f.Verify()} {
		verifyError, ok := errors.AsType[*VerifyError](err)
		if !ok || err.Error() != expected || verifyError.Global != &s.f.Global || verifyError.Block != b || verifyError.Inst != sum.Inst() ||
			!errors.Is(err, verifyError.Err) {
			t.Errorf("got %v", err)
		}
	}
}

func TestFirstErrorIsTheSameForAnyWorkers(t *testing.T) {
	s := newFixture(LLVM(22))
	for range 300 {
		s.Add(s.n, s.int(1))
	}
	s.finish()
	for k := range 200 {
		if f := s.f.Clone(fmt.Sprint("f", k)); k >= 77 {
			f.Entry().First().SetOperand(0, f.Arg(1))
		}
	}
	for workers := range 9 {
		if err := s.m.Verify(WithWorkers(workers)); err == nil || !strings.HasPrefix(err.Error(), "function @f77,") {
			t.Errorf("%d workers: got %v", workers, err)
		}
	}
	if err := s.m.Function("f76").Verify(); err != nil {
		t.Error(err)
	}
}

func TestDeepTypesAndConstantsNeedNoDeepStack(t *testing.T) {
	limitStack(t)
	s := newFixture(LLVM(22))
	g := s.variable("g")
	c := g.Value()
	for range 100_000 {
		outer := s.m.NewStructType("")
		s.m.DefineStruct(outer, false, c.Type())
		c = s.m.Aggregate(outer, c)
	}
	deep := s.m.NewVariable("deep", c)
	s.finish()
	mustVerify(t, s.m)
	g.Value().ReplaceAllUses(s.m.Zero(s.ptr))
	if data, err := deep.Bytes(8); err != nil || len(data) != 8 {
		t.Errorf("got %v, %v", data, err)
	}
}
