package generate

import (
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module"
)

// This file makes the debug information of a function: scopes, locations, and the records that track variables.

func (g *generator) chooseSubprogram() module.Metadata {
	definition := keyword("spFlags", "DISPFlagDefinition")
	if g.lacks(spec.SubprogramFlags) {
		definition = module.BoolField("isDefinition", true)
	}
	return g.newDistinctNode("DISubprogram", g.chooseNameField(), ref("scope", g.chooseOuterScope()), g.chooseFileField(), g.chooseLineField(),
		ref("type", g.chooseSubroutineType()), ref("unit", g.unit), definition)
}

// describeFunction gives the function a subprogram and its first location.
func (b *body) describeFunction() {
	b.scope = b.chooseSubprogram()
	b.f.SetAttachment("dbg", b.scope)
	if b.has(spec.SourceAtoms) {
		b.setFields(b.scope, module.BoolField("keyInstructions", true))
	}
	b.chooseLocation()
}

// chooseLocation chooses the location of the instructions that follow.
func (b *body) chooseLocation() {
	l := module.Location{Line: uint32(b.chooseNumber()), Column: uint32(uint16(b.chooseNumber())), Scope: b.scope}
	switch b.intn(8) {
	case 3:
		l.Scope = b.newDistinctNode("DILexicalBlock", ref("scope", b.scope), b.chooseFileField(), b.chooseLineField())
	case 4:
		l.Scope = b.newNode("DILexicalBlockFile", ref("scope", b.scope), b.chooseFileField(), number("discriminator", int64(b.intn(9))))
	case 5:
		l.Scope, l.InlinedAt = b.chooseSubprogram(), b.newDistinctNode("DILocation", b.chooseLineField(), ref("scope", b.scope))
	case 6:
		l.Implicit = b.has(spec.ImplicitLocations)
	case 7:
		if b.has(spec.SourceAtoms) {
			l.AtomGroup, l.AtomRank = 1+b.Choose(100), uint8(1+b.intn(7))
		}
	}
	b.Location = l
}

// emitDebugRecord adds a debug record for a variable or a label. Before LLVM 19 it is an intrinsic call.
func (b *body) emitDebugRecord() module.Value {
	if !b.scope.IsValid() {
		return module.Value{}
	}
	op := module.OpDbgValue + module.Opcode(b.intn(5))
	if op == module.OpDbgDeclareValue && !b.hasOp(op) || op == module.OpDbgAssign && b.lacks(spec.AssignmentTracking) ||
		op == module.OpDbgLabel && !b.hasNode("DILabel") {
		op = module.OpDbgValue
	}
	operands := b.chooseDebugOperands(op)
	if b.hasOp(op) {
		l := b.Location
		location := b.newNode("DILocation", number("line", int64(l.Line)), ref("scope", l.Scope), ref("inlinedAt", l.InlinedAt))
		b.DebugRecord(op, append(operands, location.Value())...)
		return module.Value{}
	}
	params := slices.Repeat([]*module.Type{b.m.BasicType(module.MetadataKind)}, len(operands))
	name := "llvm.dbg." + strings.TrimPrefix(op.String(), "#dbg_")
	b.Call(b.m.DeclareFunction(name, b.m.FuncType(b.m.VoidType(), params...)), operands...)
	return module.Value{}
}

func (b *body) chooseDebugOperands(op module.Opcode) []module.Value {
	fields := []module.Field{ref("scope", b.Location.Scope), b.chooseNameField(), b.chooseFileField(), b.chooseLineField()}
	if op == module.OpDbgLabel {
		return []module.Value{b.newNode("DILabel", fields...).Value()}
	}
	variable := b.newNode("DILocalVariable", append(fields, b.chooseTypeField("type"))...).Value()
	scalar := func() module.Value { return b.choosePlainValue(b.chooseType(isScalar, b.chooseScalarType)) }
	switch {
	case op == module.OpDbgDeclare:
		return []module.Value{b.choosePlainValue(b.choosePointerType()), variable, b.chooseExpression().Value()}
	case op == module.OpDbgAssign:
		id, slot := b.newDistinctNode("DIAssignID"), b.Alloca(b.chooseIntType(), b.i32(1), 4)
		slot.Inst().SetAttachment("DIAssignID", id)
		return []module.Value{scalar(), variable, b.chooseExpression().Value(), id.Value(), slot, b.chooseExpression().Value()}
	case op == module.OpDbgValue && b.hasOp(module.OpArgList) && b.oneIn(3):
		sum := mustNode(b.m.NewDebugExpression(debuginfo.OpArg, 0, debuginfo.OpArg, 1, debuginfo.OpPlus, debuginfo.OpStackValue))
		return []module.Value{b.ArgList(scalar(), scalar()), variable, sum.Value()}
	}
	return []module.Value{scalar(), variable, b.chooseExpression().Value()}
}

func isScalar(t *module.Type) bool { return t.IsInt() || t.IsFloat() || t.IsPointer() }
