package module_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/samples"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	. "github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/pexe"
)

// This file edits real modules, and has LLVM verify the result.

func isSmall(sample samples.Sample) bool { return len(sample.Data) < 500_000 }

func TestCloneIsTheSameModule(t *testing.T) {
	samples.Run(t, samples.All(), func(t *testing.T, sample samples.Sample) {
		for _, m := range testmodule.Must(bc.DecodeAll(sample.Data, bc.WithLazyBodies()))(t) {
			if !isSmall(sample) {
				return
			}
			m.LTO = LTO{} // the summary of a clone is recomputed
			clone, expected := m.Clone(), testmodule.Print(t, m)
			if diff := cmp.Diff(expected, testmodule.Print(t, clone)); diff != "" {
				t.Errorf("%.2000s", diff)
			}
			decoded := testmodule.Must(bc.Decode(testmodule.Must(bc.Encode(clone))(t)))(t)
			assertEqual(t, decoded.Dialect(), m.Dialect())
			for _, f := range definitions(clone) {
				f.DeleteBody()
			}
			assertEqual(t, testmodule.Print(t, m) == expected, true)
		}
	})
}

// editRandomly makes a few random edits of a function.
func editRandomly(random *rand.Rand, f *Function) {
	for range 4 {
		b := chooseRandom(random, slices.Collect(f.Blocks()))
		inst, edge := chooseRandom(random, slices.Collect(b.Insts())), random.IntN(max(1, b.NumSuccessors()))
		plain := inst.Op() != OpPhi && !inst.Op().IsPad() && inst.Type().Kind() != TokenKind
		isTail := func(inst Inst) bool { return inst.TailKind() == MustTail }
		if slices.ContainsFunc(slices.Collect(b.Insts()), isTail) {
			continue
		}
		switch edit := random.IntN(7); {
		case edit == 0 && plain:
			inst.SplitBlock("tail")
		case edit == 1 && plain && !inst.Op().IsTerminator():
			inst.Remove()
		case edit == 2 && b.NumSuccessors() > 0:
			b.SplitEdge(edge, "edge")
		case edit == 3 && b.NumSuccessors() > 0:
			b.RemoveEdge(edge)
		case edit == 4 && b != f.Entry():
			b.Remove()
		case edit == 5 && b != f.Entry() && !b.Pad().IsValid() && !b.IsAddressTaken():
			from := slices.Collect(b.Predecessors())
			b.Clone("copy", from[:len(from)/2]...)
		case edit == 6:
			b.MergeIntoPredecessor()
		}
	}
	if random.IntN(2) == 0 {
		f.RemoveUnreachableBlocks()
	}
}

func editAllRandomly(t *testing.T, m *Module) {
	random := rand.New(rand.NewPCG(3, 4))
	for k, f := range definitions(m) {
		switch random.IntN(8) {
		case 0:
			f = f.Clone(fmt.Sprint("clone.", k))
		case 1:
			if len(slices.Collect(m.Aliases())) == 0 {
				f.DeleteBody()
				continue
			}
		}
		editRandomly(random, f)
	}
	mustVerify(t, m)
}

func TestLLVMAcceptsEditedModules(t *testing.T) {
	samples.Run(t, samples.Current(), func(t *testing.T, sample samples.Sample) {
		if !isSmall(sample) {
			return
		}
		m := testmodule.Must(bc.Decode(sample.Data))(t).Clone()
		editAllRandomly(t, m)
		// Without the upgrade, wrong debug information is an error and not just dropped.
		testenv.Run(t, testmodule.Must(bc.Encode(m))(t), "opt-22", "-passes=verify", "-disable-output", "-disable-auto-upgrade-debug-info")
	})
}

func TestEditedPexesEncode(t *testing.T) {
	for _, name := range testenv.Fixtures(t, "pexe/*.pexe") {
		m := testmodule.Must(pexe.Decode(testenv.Fixture(t, name)))(t).Clone()
		editAllRandomly(t, m)
		mustVerify(t, testmodule.Must(pexe.Decode(testmodule.Must(pexe.Encode(m))(t)))(t))
	}
}
