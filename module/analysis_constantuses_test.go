package module_test

import (
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/internal/testenv"
	. "github.com/bitcode/bitcode/module"
)

// searchUses finds the uses of v without the index.
func searchUses(v Value) (uses []Use) {
	for f := range v.Module().Functions() {
		for inst := range f.Insts() {
			for k, operand := range inst.Operands() {
				if operand == v {
					uses = append(uses, Use{User: inst, Index: k})
				}
			}
		}
	}
	return uses
}

func containsConstant(c, part Value) bool {
	for k := range c.NumOperands() {
		if containsConstant(c.Operand(k), part) {
			return true
		}
	}
	return c == part
}

func TestConstantUseIndexFollowsEdits(t *testing.T) {
	testenv.Check(t, 300, func(t *rapid.T) {
		s := newFixture(LLVM(22))
		m := s.m
		callee := s.declare("callee", s.void, s.ptr, m.BasicType(MetadataKind))
		values := []Value{m.Zero(s.ptr)}
		for range 4 {
			values = append(values, m.DeclareVariable("", s.ptr).Value())
		}
		drawValue := func(t *rapid.T) Value { return values[rapid.IntRange(0, len(values)-1).Draw(t, "value")] }
		functions, calls := []*Function{s.f}, []Inst{s.Call(callee, values[1], values[2]).Inst()}
		holders, nodes := []*Variable{m.NewVariable("", values[1])}, []Metadata{m.NewTuple(values[1])}
		drawCall := func(t *rapid.T) Inst { return calls[rapid.IntRange(0, len(calls)-1).Draw(t, "call")] }
		t.Repeat(map[string]func(*rapid.T){
			"expression": func(t *rapid.T) {
				offset := m.Int(s.i32, int64(rapid.IntRange(1, 2).Draw(t, "offset")))
				values = append(values, m.Expr(Expr{Op: OpGetElementPtr, Operands: []Value{drawValue(t), offset}}))
			},
			"call":    func(t *rapid.T) { calls = append(calls, s.Call(callee, drawValue(t), drawValue(t)).Inst()) },
			"copy":    func(t *rapid.T) { calls = append(calls, s.Copy(drawCall(t), nil)) },
			"operand": func(t *rapid.T) { drawCall(t).SetOperand(rapid.IntRange(1, 2).Draw(t, "k"), drawValue(t)) },
			"bundle": func(t *rapid.T) {
				drawCall(t).SetBundles(Bundle{Tag: "tag", Operands: []Value{drawValue(t)}, AsMetadata: []bool{rapid.Bool().Draw(t, "asMetadata")}})
			},
			"detach":      func(t *rapid.T) { drawCall(t).Detach() },
			"move":        func(t *rapid.T) { drawCall(t).MoveToEnd(s.entry) },
			"prefix":      func(t *rapid.T) { functions[len(functions)-1].SetPrefix(drawValue(t)) },
			"clone":       func(*rapid.T) { functions = append(functions, s.f.Clone("")) },
			"variable":    func(t *rapid.T) { holders = append(holders, m.NewVariable("", drawValue(t))) },
			"initializer": func(t *rapid.T) { holders[0].SetInitializer(drawValue(t)) },
			"tuple":       func(t *rapid.T) { nodes = append(nodes, m.NewTuple(drawValue(t))) },
			"metadata":    func(t *rapid.T) { nodes[0].SetOperand(0, drawValue(t)) },
			"remove": func(t *rapid.T) {
				if f := functions[len(functions)-1]; f != s.f && rapid.Bool().Draw(t, "whole") {
					f.Remove()
				} else if f != s.f {
					f.DeleteBody()
				}
			},
			"replace": func(t *rapid.T) {
				old, with := drawValue(t), drawValue(t)
				m.Replace(map[Value]Value{old: with})
				if containsConstant(with, old) || old.Kind() == ConstExpr {
					return // a rebuilt constant may equal old
				}
				inMetadata := slices.ContainsFunc(nodes, func(n Metadata) bool { return containsConstant(n.Operand(0), old) })
				if m.Used()(old) || len(searchUses(old)) > 0 || inMetadata {
					t.Fatal("a use remains after Replace")
				}
			},
			"query": func(t *rapid.T) {
				isUsed := m.Used()
				for _, v := range values {
					actual, expected := slices.Collect(v.Uses()), searchUses(v)
					isMissing := func(u Use) bool { return !slices.Contains(actual, u) }
					if v.HasUses() != isUsed(v) || len(actual) != len(expected) || slices.ContainsFunc(expected, isMissing) {
						t.Fatalf("HasUses = %v, expected %v; Uses = %v, expected %v", v.HasUses(), isUsed(v), actual, expected)
					}
				}
			},
		})
	})
}

func TestConcurrentReadersShareConstantUseIndex(t *testing.T) {
	s := buildCallChain(50)
	for range 2 {
		var readers sync.WaitGroup
		for range 4 {
			readers.Go(func() {
				for f := range s.m.Functions() {
					expected := searchUses(f.Value())
					assertElements(t, slices.Collect(f.Value().Uses()), expected...)
					assertEqual(t, f.Value().HasUses(), len(expected) > 0)
				}
			})
		}
		readers.Wait()
		// These edits leave duplicate entries for the next readers to compact.
		for f := range s.m.Functions() {
			for use := range f.Value().Uses() {
				use.Set(f.Value())
			}
		}
	}
}

func TestVariableOfTypeFollowsEdits(t *testing.T) {
	s := newFixture(LLVM(22))
	first, other := s.m.VariableOfType(s.i32), s.m.VariableOfType(s.double)
	first.Constant = true
	other.SetInitializer(s.int(1))
	assertEqual(t, s.m.VariableOfType(s.i32), other)
	assertEqual(t, s.m.VariableOfType(s.double).ValueType(), s.double)
	other.Remove()
	added := s.m.VariableOfType(s.i32)
	assertEqual(t, added != first && added != other, true)
}
