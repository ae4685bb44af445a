package debuginfo

import (
	"fmt"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// A Variable is a local variable or a parameter of the source language.
type Variable struct{ Node module.Metadata }

// GlobalVariable describes the definition of v. Its name is the linkage name, and the default for declaration.Name.
func (d *Builder) GlobalVariable(v *module.Variable, declaration Declaration, t Type) {
	variable := d.newDistinctNode("DIGlobalVariable", append(d.describeGlobal(&v.Global, declaration, t),
		module.BoolField("isLocal", v.Linkage.IsLocal()), module.BoolField("isDefinition", true))...)
	binding := d.newNode("DIGlobalVariableExpression", module.NodeField("var", variable), module.NodeField("expr", d.newNode("DIExpression")))
	v.SetAttachment("dbg", binding)
	d.globals = append(d.globals, binding.Value())
}

// LocalVariable returns a variable whose scope is a function or a lexical block. [Builder.Declare] or [Builder.SetValue]
// says where it is; without either, a debugger shows it as optimized out.
func (d *Builder) LocalVariable(declaration Declaration, t Type) Variable {
	return d.Parameter(declaration, -1, t)
}

// Parameter is like [Builder.LocalVariable] for the parameter with the given index, counting from 0.
func (d *Builder) Parameter(declaration Declaration, index int, t Type) Variable {
	subprogram := d.findSubprogram(declaration.Scope, fmt.Sprintf("the variable %q", declaration.Name))
	node := d.newNode("DILocalVariable", append(d.describe(declaration), module.IntField("arg", int64(index)+1), module.NodeField("type", t.Node))...)
	d.locals[subprogram] = append(d.locals[subprogram], node.Value())
	return Variable{node}
}

// Declare states that a variable is in memory at address, usually an alloca, for all of its scope.
func (d *Builder) Declare(b *module.Builder, v Variable, address module.Value) {
	d.describeVariable(b, module.OpDbgDeclare, v, address)
}

// SetValue states that a variable has the given value from the builder's insertion point on.
func (d *Builder) SetValue(b *module.Builder, v Variable, value module.Value) {
	d.describeVariable(b, module.OpDbgValue, v, value)
}

// describeVariable adds a debug record, or the call of the intrinsic of the same name, at the variable's declaration.
func (d *Builder) describeVariable(b *module.Builder, op module.Opcode, v Variable, value module.Value) {
	if d.err != nil {
		return
	}
	m, version := d.m, d.m.Dialect().Version
	scope, line, expression := v.Node.Field("scope"), v.Node.Field("line"), d.newNode("DIExpression")
	if spec.Opcodes[op].In(version) {
		b.DebugRecord(op, value, v.Node.Value(), expression.Value(), d.newNode("DILocation", scope, line).Value())
		return
	}
	name, args := "llvm.dbg.declare", []module.Value{value, v.Node.Value(), expression.Value()}
	if op == module.OpDbgValue {
		name = "llvm.dbg.value"
	}
	intrinsic := m.DeclareIntrinsic(name)
	if intrinsic.NumArgs() > len(args) { // before LLVM 6, llvm.dbg.value has an offset
		args = slices.Insert(args, 1, m.Zero(intrinsic.Arg(1).Type()))
	}
	call := b.Call(intrinsic, args...)
	call.Inst().SetLocation(Scope{scope.Node()}.At(int(line.Int()), 0))
}
