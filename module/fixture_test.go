package module_test

import (
	"runtime/debug"
	"slices"
	"testing"

	. "github.com/bitcode/bitcode/module"
)

// A fixture is a module with one function under construction, and the types and values that tests commonly use.
type fixture struct {
	*Builder
	m      *Module
	f      *Function
	entry  Block
	broken bool // which argument selectVariant returns

	void, i1, i8, i32, i64, float, double, ptr, vec *Type

	n, wide, x, p, lanes Value // the arguments: i32, i64, float, the address of an i32, and <4 x i32>
	c                    Value // an i1
}

func newFixture(d Dialect) *fixture {
	m := New(d)
	s := &fixture{
		m: m, void: m.VoidType(), i1: m.IntType(1), i8: m.IntType(8), i32: m.IntType(32), i64: m.IntType(64),
		float: m.FloatType(), double: m.DoubleType(),
	}
	s.ptr, s.vec = m.AddressType(s.i32, 0), m.VectorType(s.i32, 4)
	s.f = m.NewFunction("f", m.FuncType(s.void, s.i32, s.i64, s.float, s.ptr, s.vec))
	s.entry = s.f.NewBlock("entry")
	s.Builder = NewBuilder(s.entry)
	s.n, s.wide, s.x = s.f.Arg(0).SetName("n"), s.f.Arg(1).SetName("wide"), s.f.Arg(2).SetName("x")
	s.p, s.lanes = s.f.Arg(3).SetName("p"), s.f.Arg(4).SetName("lanes")
	s.c = s.Compare(IntEQ, s.n, s.int(0)).SetName("c")
	return s
}

// selectVariant returns the one value by which a broken fixture differs from a valid one.
func selectVariant[T any](s *fixture, valid, broken T) T {
	if s.broken {
		return broken
	}
	return valid
}

func (s *fixture) ifBroken(do func()) { selectVariant(s, func() {}, do)() }

func (s *fixture) int(n int64) Value { return s.m.Int(s.i32, n) }

func (s *fixture) block(name string) Block { return s.f.NewBlock(name) }

func (s *fixture) declare(name string, result *Type, params ...*Type) *Function {
	return s.m.NewFunction(name, s.m.FuncType(result, params...))
}

func (s *fixture) variable(name string) *Variable { return s.m.NewVariable(name, s.m.CString("abc")) }

// phi adds a phi whose entries are pairs of a Value and a Block.
func (s *fixture) phi(t *Type, entries ...any) Inst {
	phi := s.Phi(t)
	for k := 0; k < len(entries); k += 2 {
		phi.AddIncoming(entries[k].(Value), entries[k+1].(Block))
	}
	return phi
}

// diamond ends the current block with a branch to two blocks that rejoin, and continues in the join block.
func (s *fixture) diamond() (left, right, join Block) {
	left, right, join = s.block("left"), s.block("right"), s.block("join")
	s.CondBr(s.c, left, right)
	s.AtEnd(left).Br(join)
	s.AtEnd(right).Br(join)
	s.AtEnd(join)
	return left, right, join
}

// invoke ends the current block with a call that may unwind, and continues where it unwinds to.
func (s *fixture) invoke() (result Value, normal, unwind Block) {
	s.f.SetPersonality(s.m.DeclareFunction("personality", s.m.VariadicFuncType(s.i32)).Value())
	callee := s.m.DeclareFunction("risky", s.m.FuncType(s.i32))
	normal, unwind = s.block("normal"), s.block("unwind")
	result = s.Invoke(callee.Signature(), callee.Value(), nil, normal, unwind)
	s.AtEnd(unwind)
	return result, normal, unwind
}

// catch builds an invoke whose exceptions go to one handler, and continues in that.
func (s *fixture) catch() (catchSwitch, pad Value) {
	s.invoke()
	handler := s.block("handler")
	catchSwitch = s.CatchSwitch(Value{}, Block{}, handler)
	return catchSwitch, s.AtEnd(handler).CatchPad(catchSwitch)
}

// finish ends each block that has no terminator.
func (s *fixture) finish() {
	for b := range s.f.Blocks() {
		if !b.Terminator().IsValid() && b.Name() != "unfinished" {
			s.AtEnd(b).RetVoid()
		}
	}
}

func mustVerify(t interface {
	Helper()
	Fatal(...any)
}, m *Module) {
	t.Helper()
	if err := m.Verify(); err != nil {
		t.Fatal(err)
	}
}

func mustPanic(t *testing.T, name string, misuse func()) {
	t.Helper()
	defer func() {
		if recover() == nil {
			t.Errorf("%s did not panic", name)
		}
	}()
	misuse()
}

// limitStack makes recursion as deep as a large input crash the test.
func limitStack(t testing.TB) {
	before := debug.SetMaxStack(1 << 20)
	t.Cleanup(func() { debug.SetMaxStack(before) })
}

// assertEqual fails the test unless got is expected.
func assertEqual[T comparable](t *testing.T, got, expected T) {
	t.Helper()
	if got != expected {
		t.Errorf("got %v, expected %v", got, expected)
	}
}

// assertElements fails the test unless got has the expected items, in order.
func assertElements[T comparable](t *testing.T, got []T, expected ...T) {
	t.Helper()
	if !slices.Equal(got, expected) {
		t.Errorf("got %v, expected %v", got, expected)
	}
}
