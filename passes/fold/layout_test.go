package fold_test

import (
	"testing"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/fold"
)

// These layouts need LLVM 23, or are invalid, so the modules are built and not assembled.
func TestFoldFollowsDataLayout(t *testing.T) {
	const notFolded = -1
	for _, test := range []struct {
		layout                             string
		element, nullCast, nullLoad, lanes int64
	}{
		{"e-p2(global):32:32", 22, 0, 0, 1},
		{"e-p(default):32:32", 11, 0, 0, 1},
		{"e-pz:32:32", 11, 0, 0, 1},
		{"e-p:64:64:64:3", 0, 0, 0, 1},
		{"e-po1:32:32", 22, notFolded, notFolded, 1},
		{"e-pq1:32:32", notFolded, notFolded, notFolded, notFolded},
	} {
		m := module.New(module.LLVM(23))
		m.DataLayout = test.layout
		i16, i32, pointer := m.IntType(16), m.IntType(32), m.PointerType(nil, 1)
		numbers := m.NewVariable("numbers", m.Aggregate(m.ArrayType(i32, 3), m.Int(i32, 0), m.Int(i32, 11), m.Int(i32, 22)))
		nulls := m.NewVariable("nulls", m.Zero(m.ArrayType(pointer, 2)))
		numbers.Constant, nulls.Constant = true, true
		_, b := newFunctionBuilder(m, m.VoidType())
		address := m.Expr(module.Expr{
			Op: module.OpGetElementPtr, ElementType: m.PointerType(nil, 0), Operands: []module.Value{numbers.Value(), m.Int(i32, 1)},
		})
		check := func(name string, v module.Value, expected int64) {
			actual, isFolded := fold.Constant(v.Inst(), nil).Int64()
			if !isFolded {
				actual = notFolded
			}
			if actual != expected {
				t.Errorf("%s: %s is %d, expected %d", test.layout, name, actual, expected)
			}
		}
		check("element", b.Load(i32, address, 0), test.element)
		check("nullCast", b.Cast(module.OpPtrToInt, m.Zero(pointer), i32), test.nullCast)
		check("nullLoad", b.Load(i32, nulls.Value(), 0), test.nullLoad)
		check("lanes", b.Cast(module.OpBitCast, m.Aggregate(m.VectorType(i16, 2), m.Int(i16, 1), m.Int(i16, 0)), i32), test.lanes)
	}
}
