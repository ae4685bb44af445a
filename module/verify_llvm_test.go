package module_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/bitcode/bitcode/internal/samples"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	. "github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/internal/storage"
	"github.com/bitcode/bitcode/module/pexe"
)

// This file runs the verifier on real files, and compares it with LLVM's verifier.

// verifyWithLLVM is nil if LLVM 22 reads and accepts a module. Some mutations crash it, which counts as rejection.
func verifyWithLLVM(t testing.TB, data []byte) error {
	t.Helper()
	t.Setenv("LLVM_DISABLE_SYMBOLIZATION", "1")
	_, err := testenv.Try(t, data, "opt-22", "-passes=verify", "-disable-output")
	return err
}

func TestAcceptsRealPexes(t *testing.T) {
	for _, name := range testenv.Fixtures(t, "pexe/*.pexe") {
		t.Run(name, func(t *testing.T) {
			mustVerify(t, testmodule.Must(pexe.Decode(testenv.Fixture(t, name), pexe.WithLazyBodies()))(t))
		})
	}
	t.Run("corpus", func(t *testing.T) {
		for _, row := range testenv.Manifest(t, "pexe", "pexe-standard") {
			t.Run(row.Name, func(t *testing.T) { mustVerify(t, testmodule.Must(pexe.Decode(testenv.ReadFile(t, row.Path)))(t)) })
		}
	})
}

func TestAcceptsWhatLLVMAccepts(t *testing.T) {
	samples.Run(t, samples.All(), func(t *testing.T, sample samples.Sample) {
		for _, m := range testmodule.Must(bc.DecodeAll(sample.Data))(t) {
			if err := m.Verify(); err != nil && (sample.DXIL || verifyWithLLVM(t, sample.Data) == nil) {
				t.Error(err)
			}
		}
	})
}

// The modules of the rules' tests are valid and broken for LLVM too, where they can be written at all.
func TestLLVMAgreesWithTheRules(t *testing.T) {
	// LLVM's assembler refuses these, but its bitcode reader repairs or overlooks them.
	tolerated := regexp.MustCompile(`earlier entry|type void|type float|same name|linkage|extern_weak|return type label|` +
		`address has type i32|mask|inline assembly has|the constraints|trunc cannot convert ptr`)
	for _, r := range testenv.Sample(slices.Concat(sharedRules, llvmRules), 20) {
		t.Run(r.expected, func(t *testing.T) {
			if err := verifyWithLLVM(t, testmodule.Must(bc.Encode(r.module(LLVM(22), false)))(t)); err != nil {
				t.Error(err)
			}
			data, err := bc.Encode(r.module(LLVM(22), true))
			if err == nil && verifyBytes(data) != nil && verifyWithLLVM(t, data) == nil && !tolerated.MatchString(r.expected) {
				t.Error("LLVM accepts the broken module")
			}
		})
	}
}

func verifyBytes(data []byte) error {
	m, err := bc.Decode(data)
	if err != nil {
		return err
	}
	return m.Verify()
}

func chooseRandom[T any](random *rand.Rand, items []T) T { return items[random.IntN(len(items))] }

// mutateFunction changes one operand, type, phi entry or position in f. It returns what it did, or "" if it found nothing.
func mutateFunction(random *rand.Rand, f *Function) string {
	insts := slices.DeleteFunc(slices.Collect(f.Insts()), func(i Inst) bool { return i.Op().IsDebugRecord() })
	// Choosing an opcode first gives the rare ones their share.
	op := chooseRandom(random, slices.Compact(slices.Sorted(func(yield func(Opcode) bool) {
		for _, inst := range insts {
			yield(inst.Op())
		}
	})))
	inst := chooseRandom(random, slices.DeleteFunc(slices.Clone(insts), func(i Inst) bool { return i.Op() != op }))
	var values []Value
	for _, inst := range insts {
		values = append(values, inst.Value())
		for k, v := range inst.Operands() {
			if !inst.IsMetadataOperand(k) {
				values = append(values, v)
			}
		}
	}
	values = slices.DeleteFunc(values, func(v Value) bool { return v.Type().IsVoid() })
	tables := storage.Of(f.Module())
	switch kind := random.IntN(4); {
	case len(values) == 0:
	case kind == 0 && inst.NumOperands() > 0:
		k := random.IntN(inst.NumOperands())
		if old := inst.Operand(k); !inst.IsMetadataOperand(k) {
			if random.IntN(3) > 0 {
				values = slices.DeleteFunc(values, func(v Value) bool { return v.Type() != old.Type() })
			}
			if v := chooseRandom(random, values); v != old {
				inst.SetOperand(k, v)
				return fmt.Sprintf("operand %d of %v", k, op)
			}
		}
	case kind == 1 && (op.IsCast() || op == OpLoad || op == OpPhi || op == OpLandingPad || inst.ElementType() != nil):
		inst.SetFlags(inst.Flags()) // marks the body as edited
		if n, t := &tables.Body(f).Nodes[inst.Index()], uint32(chooseRandom(random, values).Type().Index()); inst.ElementType() != nil {
			n.SetAux(t)
		} else {
			n.Type = t
		}
		return fmt.Sprint("type of ", op)
	case kind == 2:
		if phis := slices.DeleteFunc(insts, func(i Inst) bool { return i.NumIncoming() == 0 }); len(phis) > 0 {
			phi, from := chooseRandom(random, phis), chooseRandom(random, slices.Collect(f.Blocks()))
			k := random.IntN(phi.NumIncoming())
			chooseRandom(random, []func(){
				func() { phi.RemoveIncoming(k) },
				func() { phi.AddIncoming(phi.Operand(2*k), from) },
				func() { phi.SetOperand(2*k+1, from.Value()) },
				func() { phi.SetOperand(2*k, phi.Operand(2*random.IntN(phi.NumIncoming()))) },
			})()
			return "entry of phi"
		}
	case kind == 3 && !op.IsTerminator():
		if random.IntN(2) == 0 {
			insts = slices.DeleteFunc(insts, func(i Inst) bool { return i.Block() != inst.Block() })
		}
		if before := chooseRandom(random, insts); before != inst && before != inst.Next() {
			inst.MoveBefore(before)
			return fmt.Sprint("position of ", op)
		}
	}
	return ""
}

func TestAgreesWithLLVMOnMutatedModules(t *testing.T) {
	testenv.Tool(t, "opt-22")
	testenv.Tool(t, "opt-14")
	var sets [][][]byte
	for _, set := range samples.Current() {
		var small [][]byte
		samples.Run(t, []samples.Set{set}, func(t *testing.T, sample samples.Sample) {
			m := testmodule.Must(bc.Decode(sample.Data, bc.WithLazyBodies()))(t)
			if len(sample.Data) < 60_000 && len(definitions(m)) > 0 {
				small = append(small, sample.Data)
			}
		})
		if len(small) > 0 {
			sets = append(sets, small)
		}
	}
	count, rejected := 60, 0
	if testenv.Exhaustive() {
		count = 2000
	}
	random := rand.New(rand.NewPCG(1, 2))
	for done := 0; done < count; {
		m := testmodule.Must(bc.Decode(chooseRandom(random, chooseRandom(random, sets))))(t)
		f := chooseRandom(random, definitions(m))
		what := mutateFunction(random, f)
		if what == "" {
			continue
		}
		inMemory := m.Verify()
		data, err := bc.Encode(m)
		if err != nil {
			if inMemory == nil {
				t.Errorf("%s in %v: valid, but %v", what, f, err)
			}
			continue
		}
		done++
		ours, theirs := verifyBytes(data), verifyWithLLVM(t, data)
		if ours != nil && theirs == nil && m.Dialect().TypedPointers {
			// LLVM 22 forgets what pointers point to, and drops some casts between them.
			_, theirs = testenv.Try(t, data, "opt-14", "-passes=verify", "-disable-output")
		}
		switch {
		case ours != nil && strings.Contains(ours.Error(), "different values for"):
			rejected++ // LLVM's verifier has this rule too, but its reader first gives all such entries one value
		case (ours == nil) != (theirs == nil) || inMemory == nil && ours != nil:
			t.Errorf("%s in %v of %s:\nin memory: %v\nfrom the file: %v\nLLVM: %.600v", what, f, m.Producer, inMemory, ours, theirs)
		case ours != nil:
			rejected++
		}
	}
	t.Logf("of %d modules, both refuse %d", count, rejected)
	if rejected < count/4 || rejected > count*9/10 {
		t.Error("the damage is too mild or too heavy to tell much")
	}
}

// A file with a flipped bit that still decodes verifies without a panic, and its clone has the same result.
func TestMutatedFilesDoNotPanic(t *testing.T) {
	random, rejected := rand.New(rand.NewPCG(5, 6)), 0
	checkFile := func(t *testing.T, data []byte, decode func([]byte) (*Module, error)) {
		for range 400 {
			damaged := slices.Clone(data)
			damaged[random.IntN(len(data))] ^= 1 << random.IntN(8)
			if m, err := decode(damaged); err == nil {
				verifyErr := m.Verify()
				assertEqual(t, fmt.Sprint(m.Clone().Verify()), fmt.Sprint(verifyErr))
				if verifyErr != nil {
					rejected++
					assertEqual(t, strings.ContainsFunc(verifyErr.Error(), unicode.IsControl), false)
				}
			}
		}
	}
	for _, name := range testenv.Fixtures(t, "pexe/*.pexe") {
		checkFile(t, testenv.Fixture(t, name), func(data []byte) (*Module, error) { return pexe.Decode(data) })
	}
	samples.Run(t, []samples.Set{samples.Fixtures, samples.Manifest}, func(t *testing.T, sample samples.Sample) {
		if len(sample.Data) < 30_000 {
			checkFile(t, sample.Data, func(data []byte) (*Module, error) { return bc.Decode(data) })
		}
	})
	assertEqual(t, rejected > 0, true)
}

func definitions(m *Module) []*Function {
	return slices.DeleteFunc(slices.Collect(m.Functions()), (*Function).IsDeclaration)
}
