package thaw

import (
	"fmt"

	"github.com/bitcode/bitcode/module"
	_ "github.com/bitcode/bitcode/module/ll" // implements the String methods of handles
)

// A copier translates what lies outside bodies from one module to another. The first error sticks, and translation
// continues with placeholders until the end of the instruction or global.
type copier struct {
	from, to *module.Module
	i32      *module.Type
	mapper   *module.Mapper
	globals  []module.Value // the translations, by the index of the original; the zero Value for an intrinsic
	err      error

	global *module.Global // the original that is being translated
	inst   module.Inst    // likewise
}

func newCopier(from *module.Module, dialect module.Dialect) copier {
	to := module.New(dialect)
	limit := 0
	for g := range from.Globals() {
		limit = g.Value().Index() + 1
	}
	return copier{from: from, to: to, i32: to.IntType(32), mapper: module.NewMapper(from, to), globals: make([]module.Value, limit)}
}

func newError(g *module.Global, inst module.Inst, format string, args ...any) error {
	diagnostic := &module.VerifyError{Global: g, Inst: inst, Err: fmt.Errorf(format, args...)}
	if inst.IsValid() {
		diagnostic.Block = inst.Block()
	}
	return diagnostic
}

func (c *copier) failf(format string, args ...any) {
	if c.err == nil {
		c.err = newError(c.global, c.inst, format, args...)
	}
}

// isCommonType reports whether both dialects have the kind of t. It does not check the parts of t.
func isCommonType(t *module.Type) bool {
	switch t.Kind() {
	case module.VoidKind, module.FloatKind, module.DoubleKind, module.IntKind, module.FuncKind:
		return true
	case module.VectorKind:
		return !t.IsScalable() && !t.Elem().IsPointer()
	}
	return false
}

// isNumber reports whether c is a scalar integer or floating-point constant.
func isNumber(c module.Value) bool {
	return (c.Kind() == module.ConstInt || c.Kind() == module.ConstFloat) && !c.Type().IsVector()
}

func (c *copier) setGlobal(original *module.Global, translated module.Value) {
	c.globals[original.Value().Index()] = translated
}

// getGlobal returns the translation of a global, or nil for an intrinsic or a removed global.
func (c *copier) getGlobal(original module.Value) *module.Global {
	if original.Index() >= len(c.globals) {
		return nil
	}
	return c.globals[original.Index()].Global()
}

// convertSimplePart translates the initializers that both sides have alike, bytes and addresses. For any other it returns the
// zero Value.
func (c *copier) convertSimplePart(v module.Value, address func(module.Value) module.Value) module.Value {
	switch base, addend, isAddress := splitRelocation(v); {
	case isAddress && addend == 0:
		return address(base)
	case isAddress:
		return c.to.Offset(address(base).Global(), addend)
	case v.Kind() == module.ConstData && isBytes(v.Type()):
		return c.to.Bytes([]byte(v.Data()))
	case v.Kind() == module.ConstNull && isBytes(v.Type()):
		return c.makeZeroBytes(v.Type().Len())
	}
	return module.Value{}
}

func (c *copier) makeZeroBytes(n uint64) module.Value {
	return c.to.Zero(c.to.ArrayType(c.to.IntType(8), n))
}

// splitRelocation returns a constant address as a global and an offset from it.
func splitRelocation(c module.Value) (base module.Value, addend int32, ok bool) {
	for c.Global() == nil {
		e := c.Expr()
		switch {
		case e.Op == module.OpBitCast && e.Type.IsPointer():
		case e.Op == module.OpPtrToInt && e.Type.Bits() == 32:
		case e.Op == module.OpIntToPtr && e.Operands[0].Type().Bits() == 32:
		case len(e.Operands) == 2 && (e.Op == module.OpAdd ||
			e.Op == module.OpGetElementPtr && e.ElementType.Bits() == 8 && e.Type.IsPointer()):
			n, constant := e.Operands[1].Int64()
			if !constant {
				return c, 0, false
			}
			addend += int32(n)
		default:
			return c, 0, false
		}
		c = e.Operands[0]
	}
	return c, addend, true
}
