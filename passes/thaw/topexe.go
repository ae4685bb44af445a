package thaw

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/bitcode/bitcode/internal/nacl"
	"github.com/bitcode/bitcode/module"
)

// ToPexe returns a module of any LLVM as a pexe, undoing what [ToLLVM] does. The module must be in PNaCl's subset
// already: pointers only as addresses of accesses and calls, initializers flattened to bytes and relocations, and no
// attributes, flags or metadata. Otherwise the error, a [*module.VerifyError], names the first construct that is not.
//
// Like PNaCl's own writer, it leaves out the names of local values, which browsers refuse.
func ToPexe(m *module.Module) (*module.Module, error) {
	if m.Dialect().PNaCl {
		return nil, errors.New("the module is a pexe already")
	}
	if err := m.Load(); err != nil {
		return nil, err
	}
	z := &freezer{
		copier:     newCopier(m, module.PNaCl()),
		checked:    map[*module.Attributes]bool{},
		intrinsics: map[*module.Function]*nacl.Intrinsic{},
		declared:   map[*nacl.Intrinsic]*module.Function{},
		origins:    map[*module.Function][]module.Inst{},
	}
	z.mapper.Type, z.mapper.Constant = z.convertType, z.convertConstant
	z.mapper.Global = func(g *module.Global) module.Value { return z.getAddress(g.Value()) }
	z.rewriter = z.mapper.NewRewriter(z.convertInst)
	z.rewriter.ResultType, z.rewriter.DropHints, z.rewriter.DropNames = z.getResultType, true, true // see checkHints
	z.checkTarget()
	for g := range m.Globals() {
		z.declareGlobal(g)
	}
	for v := range m.Variables() {
		z.global = &v.Global
		if z.err == nil {
			z.getGlobal(v.Value()).Value().Variable().SetInitializer(z.convertInitializer(v.Initializer()))
		}
	}
	for f := range m.Functions() {
		if !f.IsDeclaration() && z.err == nil {
			z.translateBody(f)
		}
	}
	if z.err == nil {
		z.verify()
	}
	// Nearly every module from a compiler has hints. They come last, since other errors matter more.
	z.checkHints()
	if z.err != nil {
		return nil, z.err
	}
	return z.to, nil
}

type freezer struct {
	copier
	intrinsics map[*module.Function]*nacl.Intrinsic // by the original declaration
	declared   map[*nacl.Intrinsic]*module.Function
	origins    map[*module.Function][]module.Inst // of each new instruction, by its index

	rewriter *module.Rewriter
	f        *module.Function            // the translation of the current function
	operands []module.Value              // buffer for mapOperands
	checked  map[*module.Attributes]bool // a long list may have many users
}

func (z *freezer) reject(format string, args ...any) {
	z.failf("PNaCl does not allow "+format, args...)
}

// verify applies the rules on types, alignments and the arguments of intrinsics, and reports an error at the original.
func (z *freezer) verify() {
	diagnostic, failed := errors.AsType[*module.VerifyError](z.to.Verify())
	if !failed {
		return
	}
	z.global = nil
	for g := range z.from.Globals() {
		if diagnostic.Global != nil && z.getGlobal(g.Value()) == diagnostic.Global {
			z.global = g
		}
	}
	if diagnostic.Inst.IsValid() {
		z.inst = z.origins[diagnostic.Inst.Parent()][diagnostic.Inst.Index()]
	}
	z.failf("%w", diagnostic.Err)
}

func (z *freezer) rejectIf(present bool, what string) {
	if present {
		z.reject("%s", what)
	}
}

func (z *freezer) checkTarget() {
	z.rejectIf(z.from.Asm != "", "module-level assembly")
	has32BitPointers := z.from.DataLayout == "" // as in a module written by hand
	for part := range strings.SplitSeq(z.from.DataLayout, "-") {
		z.rejectIf(part == "E", "a big-endian data layout")
		has32BitPointers = has32BitPointers || strings.HasPrefix(part, "p:32:") || strings.HasPrefix(part, "p0:32:")
	}
	z.rejectIf(!has32BitPointers, "a data layout without 32-bit pointers")
}

func (z *freezer) declareGlobal(original *module.Global) {
	z.global = original
	f, v := original.Value().Function(), original.Value().Variable()
	if in := findIntrinsic(f); in != nil {
		z.intrinsics[f] = in
		z.getIntrinsic(in)
		return
	}
	z.rejectIf(f == nil && v == nil, "an alias or ifunc")
	z.rejectIf(strings.HasPrefix(original.Name(), "llvm."), "this intrinsic")
	if original.Linkage != module.External && original.Linkage != module.Internal && original.Linkage != module.Private {
		z.reject("%s linkage", original.Linkage)
	}
	z.rejectIf(original.AddrSpace() != 0, "an address space")
	z.rejectIf(original.ThreadLocal != module.NotThreadLocal, "thread-local storage")
	z.rejectIf(original.Section != "" || original.Partition != "", "a section or partition")
	z.rejectIf(original.Comdat != nil, "a comdat")
	z.rejectIf(original.DLLStorage != module.NoDLLStorage, "a DLL storage class")
	switch {
	case f != nil:
		z.rejectIf(f.CallConv != module.CCall, "a calling convention other than C's")
		z.rejectIf(f.Align > 1, "an alignment of a function")
		z.rejectIf(f.GC != "", "a garbage collector")
		z.rejectIf(f.Personality().IsValid(), "a personality function")
		z.rejectIf(f.Prefix().IsValid() || f.Prologue().IsValid(), "prefix or prologue data")
		function := z.to.NewFunction(getOriginalName(original), z.convertSignature(f.Signature()))
		if original.Linkage.IsLocal() {
			function.Linkage = module.Internal
		}
		z.setGlobal(original, function.Value())
	case v != nil:
		z.rejectIf(v.IsDeclaration() || v.ExternallyInitialized, "a variable that is defined elsewhere")
		// A pexe stores no linkage for variables. Only this name makes one external.
		z.rejectIf(!v.Linkage.IsLocal() && v.Name() != nacl.SharedObjectRoot, "a variable with external linkage")
		variable := z.to.DeclareVariable(getOriginalName(original), z.i32) // SetInitializer sets the type
		variable.Constant, variable.Align = v.Constant, v.Align
		z.setGlobal(original, variable.Value())
	}
}

func (z *freezer) convertSignature(t *module.Type) *module.Type {
	z.rejectIf(t.IsVariadic(), "a variable number of arguments")
	z.rejectIf(t.Result().IsPointer(), "a pointer as a result")
	z.rejectIf(slices.ContainsFunc(t.Params(), (*module.Type).IsPointer), "a pointer as a parameter")
	return z.mapper.MapType(t)
}

// convertType is the mapper's hook for types.
func (z *freezer) convertType(t *module.Type) *module.Type {
	if isCommonType(t) {
		return nil
	}
	if !t.IsPointer() || t.AddrSpace() != 0 {
		z.reject("the type %s", t)
	}
	return z.i32
}

func (z *freezer) convertInitializer(c module.Value) module.Value {
	t := c.Type()
	if !t.IsPacked() || t.Len() == 0 {
		return z.convertPart(c)
	}
	parts, types := make([]module.Value, t.Len()), make([]*module.Type, t.Len())
	for k, field := range t.Fields() {
		switch c.Kind() {
		case module.ConstAggregate:
			parts[k] = z.convertPart(c.Operand(k))
		case module.ConstNull:
			parts[k] = z.makeZeroFill(field)
		default:
			return z.convertPart(c)
		}
		types[k] = parts[k].Type()
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return z.to.Aggregate(z.to.PackedStructType(types...), parts...)
}

func isBytes(t *module.Type) bool {
	return t.Kind() == module.ArrayKind && t.Elem().IsInt() && t.Elem().Bits() == 8
}

func (z *freezer) makeZeroFill(t *module.Type) module.Value {
	if !isBytes(t) {
		z.reject("an initializer of type %s: it must be flattened to bytes and addresses", t)
	}
	return z.makeZeroBytes(t.Len())
}

func (z *freezer) convertPart(c module.Value) module.Value {
	switch part := z.convertSimplePart(c, z.getAddress); {
	case part.IsValid():
		return part
	case c.Kind() == module.ConstExpr:
		base, _, _ := splitRelocation(c)
		z.reject("a constant %s", base.Expr().Op)
	case isBytes(c.Type()):
		z.reject("an array whose bytes are not all numbers")
	}
	return z.makeZeroFill(c.Type())
}

func (z *freezer) getAddress(original module.Value) module.Value {
	if g := z.getGlobal(original); g != nil {
		return g.Value()
	}
	z.reject("the address of %s", original.Global())
	return z.to.DeclareVariable("", z.i32).Value()
}

// convertConstant is the mapper's hook for the constant operands of instructions.
func (z *freezer) convertConstant(c module.Value) module.Value {
	if base, addend, isAddress := splitRelocation(c); isAddress && addend == 0 {
		return z.getAddress(base)
	}
	t := z.mapper.MapType(c.Type())
	switch e := c.Expr(); {
	case isNumber(c):
		return module.Value{}
	case c.Kind() == module.ConstUndef || c.Kind() == module.ConstPoison:
	case c.Kind() == module.ConstNull && c.Type().IsPointer():
		return z.to.Zero(z.i32)
	case e.Op == module.OpIntToPtr && e.Operands[0].Kind() == module.ConstInt && e.Operands[0].Type().Bits() == 32:
		return z.mapper.MapValue(e.Operands[0])
	case e.Op != 0:
		z.reject("a constant %s as an operand", e.Op)
	case c.Kind() == module.ConstInlineAsm:
		z.reject("inline assembly")
	default:
		z.reject("such a constant of type %s", c.Type())
	}
	return z.to.Undef(t)
}

// checkHints rejects what a pexe cannot represent, even where dropping it would keep the meaning.
func (z *freezer) checkHints() {
	for g := range z.from.Globals() {
		if z.err != nil {
			return
		}
		z.global, z.inst = g, module.Inst{}
		for kind := range g.Attachments() {
			z.rejectMetadata(kind)
		}
		if v := g.Value().Variable(); v != nil {
			z.checkAttributes(v.Attributes())
		} else if f := g.Value().Function(); z.intrinsics[f] == nil {
			z.checkAttributes(f.Attributes())
			for z.inst = range f.Insts() {
				z.checkInstHints(z.inst)
			}
		}
	}
	z.global, z.inst = nil, module.Inst{}
	for _, named := range z.from.NamedMetadata() {
		z.rejectMetadata(named.Name)
	}
}

func (z *freezer) checkInstHints(inst module.Inst) {
	z.rejectIf(inst.Flags()&^(module.Volatile|module.WeakExchange) != 0, "a flag such as nsw, exact or fast")
	z.rejectIf(inst.Location().Scope.IsValid(), "debug information")
	for kind := range inst.Attachments() {
		z.rejectMetadata(kind)
	}
	if inst.Attributes() != nil && z.intrinsics[inst.Callee().Function()] == nil {
		z.checkAttributes(inst.Attributes())
	}
}

func (z *freezer) rejectMetadata(name string) {
	quoted := strconv.QuoteToASCII(name) // the name comes from a file, and may have control characters
	z.reject("the metadata !%s", quoted[1:len(quoted)-1])
}

func (z *freezer) checkAttributes(attributes *module.Attributes) {
	if z.checked[attributes] {
		return
	}
	z.checked[attributes] = true
	for _, group := range attributes.Groups() {
		for _, a := range group.Attributes {
			switch {
			case slices.ContainsFunc(definitionAttributes, func(added module.Attribute) bool {
				return added.Kind == a.Kind && added.Key == a.Key
			}):
			case a.Key != "":
				z.reject("the attribute %q", a.Key)
			default:
				z.reject("the attribute %s", a.Kind)
			}
		}
	}
}
