// Compiler translates a small language to bitcode with debug information, in one pass:
//
//	go run ./module/bc/examples/compiler -llvm 22 program.tiny > program.bc && clang program.bc -o program
//
// The grammar is in the comments of the parse methods, and testdata/shapes.tiny is a program. Everything is declared
// before its use. docs/frontend.md explains the API that this uses.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/scanner"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/debuginfo"
)

func main() {
	log.SetFlags(0)
	major := flag.Uint("llvm", 22, "the release of LLVM to write for")
	triple := flag.String("target", "x86_64-unknown-linux-gnu", "the target triple")
	flag.Parse()
	source, err := os.Open(flag.Arg(0))
	exitOnError(err)
	m := module.New(module.LLVM(uint8(*major)))
	exitOnError(m.SetTarget(*triple))
	exitOnError(compile(m, source))
	data, err := bc.Encode(m)
	exitOnError(err)
	_, err = os.Stdout.Write(data)
	exitOnError(err)
}

func exitOnError(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A sourceType is a type of the language, with its counterparts in the IR and in debug information.
type sourceType struct {
	name    string
	ir      *module.Type
	debug   debuginfo.Type
	pointee *sourceType // of a pointer
	fields  []binding   // of a structure
}

// A binding is a name and a type: a field, a parameter or a variable.
type binding struct {
	name string
	typ  *sourceType
	line int
}

// An operand is the result of an expression. That of a variable or a field is its address.
type operand struct {
	value     module.Value
	typ       *sourceType
	isAddress bool
}

type function struct {
	ir     *module.Function
	params []binding
	result *sourceType
}

type compiler struct {
	scanner.Scanner
	token rune

	m     *module.Module
	debug *debuginfo.Builder
	b     *module.Builder
	scope debuginfo.Scope

	intType, stringType *sourceType
	types               map[string]*sourceType
	functions           map[string]*function
	variables           []map[string]operand // one map for each open scope, the globals first
	current             *function
}

// compile implements: program = { struct | func | var } .
func compile(m *module.Module, source *os.File) error {
	directory, err := os.Getwd()
	c := &compiler{m: m, functions: map[string]*function{}, variables: []map[string]operand{{}}}
	m.SourceName = source.Name()
	m.SetModuleFlag(module.FlagMax, "PIC Level", m.Int(m.IntType(32), 2))
	c.debug = debuginfo.New(m, debuginfo.CompileUnit{Filename: source.Name(), Directory: directory, Producer: "tiny"})
	c.intType = &sourceType{name: "int", ir: m.IntType(64), debug: c.debug.BasicType("int", 64, debuginfo.Signed)}
	c.stringType = &sourceType{
		name: "string", ir: m.AddressType(m.IntType(8), 0), debug: c.debug.PointerType(c.debug.BasicType("char", 8, debuginfo.SignedChar)),
	}
	c.types = map[string]*sourceType{"int": c.intType, "string": c.stringType}
	c.Init(source)
	c.Filename, c.Error = source.Name(), func(_ *scanner.Scanner, message string) { c.fail("%s", message) }
	c.advance()
	for c.token != scanner.EOF {
		switch {
		case c.accept("struct"):
			c.parseStruct()
		case c.accept("func"):
			c.parseFunction()
		default:
			c.expect("var")
			c.parseGlobal()
		}
	}
	return errors.Join(err, c.debug.Finish(), m.Verify())
}

func (c *compiler) fail(format string, args ...any) {
	log.Fatalf("%v: %s", c.Position, fmt.Sprintf(format, args...))
}

// advance reads the next token.
func (c *compiler) advance() { c.token = c.Scan() }

// accept reads the given keyword or punctuation, if it is next.
func (c *compiler) accept(text string) bool {
	if c.TokenText() != text {
		return false
	}
	c.advance()
	return true
}

func (c *compiler) expect(text string) {
	if !c.accept(text) {
		c.fail("expected %q, found %q", text, c.TokenText())
	}
}

func (c *compiler) parseName() string {
	name := c.TokenText()
	if c.token != scanner.Ident {
		c.fail("expected a name, found %q", name)
	}
	c.advance()
	return name
}

// parseType implements: type = "*" type | name .
func (c *compiler) parseType() *sourceType {
	if c.accept("*") {
		return c.getPointerType(c.parseType())
	}
	name := c.parseName()
	if c.types[name] == nil {
		c.fail("unknown type %s", name)
	}
	return c.types[name]
}

func (c *compiler) getPointerType(pointee *sourceType) *sourceType {
	name := "*" + pointee.name
	if c.types[name] == nil {
		c.types[name] = &sourceType{name: name, ir: c.m.AddressType(pointee.ir, 0), debug: c.debug.PointerType(pointee.debug), pointee: pointee}
	}
	return c.types[name]
}

// parseBinding implements: binding = name ":" type .
func (c *compiler) parseBinding() binding {
	line := c.Line
	name := c.parseName()
	c.expect(":")
	return binding{name, c.parseType(), line}
}

// parseList calls parseItem for each item of a comma-separated list, and reads the token that ends the list.
func (c *compiler) parseList(end string, parseItem func()) {
	for isFirst := true; !c.accept(end); isFirst = false {
		if !isFirst {
			c.expect(",")
		}
		parseItem()
	}
}

func (c *compiler) describe(b binding) debuginfo.Declaration {
	return debuginfo.Declaration{Name: b.name, Scope: c.scope, Line: b.line}
}

// parseStruct implements: struct = "struct" name "{" [ binding { "," binding } ] "}" .
func (c *compiler) parseStruct() {
	declaration := debuginfo.Declaration{Line: c.Line}
	declaration.Name = c.parseName()
	t := &sourceType{name: declaration.Name, ir: c.m.NewStructType(declaration.Name), debug: c.debug.StructType(declaration)}
	c.types[t.name] = t // so that a field can point to it
	var fields []*module.Type
	var members []debuginfo.Member
	c.expect("{")
	c.parseList("}", func() {
		field := c.parseBinding()
		t.fields, fields = append(t.fields, field), append(fields, field.typ.ir)
		members = append(members, debuginfo.Member{Name: field.name, Type: field.typ.debug, Line: field.line})
	})
	c.m.DefineStruct(t.ir, false, fields...)
	c.debug.DefineStruct(t.debug, t.ir, members...)
}

// parseGlobal implements: var = "var" binding ";" .
func (c *compiler) parseGlobal() {
	global := c.parseBinding()
	c.expect(";")
	v := c.m.NewVariable(global.name, c.m.Zero(global.typ.ir))
	c.debug.GlobalVariable(v, c.describe(global), global.typ.debug)
	c.variables[0][global.name] = operand{v.Value(), global.typ, true}
}

// parseFunction implements: func = "func" name "(" [ binding { "," binding } ] ")" ":" type block .
func (c *compiler) parseFunction() {
	f, line := new(function), c.Line
	name := c.parseName()
	var params []*module.Type
	var debugParams []debuginfo.Type
	c.expect("(")
	c.parseList(")", func() {
		param := c.parseBinding()
		f.params, params, debugParams = append(f.params, param), append(params, param.typ.ir), append(debugParams, param.typ.debug)
	})
	c.expect(":")
	f.result = c.parseType()
	f.ir = c.m.NewFunction(name, c.m.FuncType(f.result.ir, params...))
	f.ir.AddAttributes(module.FunctionSlot, module.AttrNoUnwind, module.StringAttr("frame-pointer", "all"))
	c.functions[name], c.current = f, f

	c.scope = c.debug.Subprogram(f.ir, debuginfo.Declaration{Line: line}, c.debug.FunctionType(f.result.debug, debugParams...))
	c.b = module.NewBuilder(f.ir.NewBlock("entry"))
	c.variables = append(c.variables, map[string]operand{})
	for k, param := range f.params {
		c.defineLocal(param, c.debug.Parameter(c.describe(param), k, param.typ.debug), f.ir.Arg(k).SetName(param.name))
	}
	c.parseBlock()
	c.b.Ret(c.m.Zero(f.result.ir))
	c.variables, c.scope = c.variables[:1], debuginfo.Scope{}
}

// defineLocal puts a variable on the stack, from where LLVM's optimizer promotes it to registers.
func (c *compiler) defineLocal(local binding, variable debuginfo.Variable, initial module.Value) {
	address := c.current.ir.NewLocal(local.typ.ir).SetName(local.name + ".addr")
	c.debug.Declare(c.b, variable, address)
	c.b.Store(initial, address, 0)
	c.variables[len(c.variables)-1][local.name] = operand{address, local.typ, true}
}

// parseBlock implements: block = "{" { statement } "}" .
func (c *compiler) parseBlock() {
	outer := c.scope
	c.scope, c.variables = c.debug.LexicalBlock(outer, c.Line, c.Column), append(c.variables, map[string]operand{})
	c.expect("{")
	for !c.accept("}") {
		c.parseStatement()
	}
	c.scope, c.variables = outer, c.variables[:len(c.variables)-1]
}

// parseStatement implements:
//
//	statement = "if" expr block [ "else" block ] | "while" expr block | simple ";" .
//	simple    = "var" binding [ "=" expr ] | "return" expr | "print" expr { "," expr } | expr [ "=" expr ] .
func (c *compiler) parseStatement() {
	b, f := c.b, c.current.ir
	location := c.scope.At(c.Line, c.Column)
	b.Location = location
	switch {
	case c.accept("if"):
		then, otherwise, done := f.NewBlock("then"), f.NewBlock("else"), f.NewBlock("done")
		b.CondBr(b.IsNotNull(c.parseValue(c.intType)), then, otherwise)
		b.AtEnd(then)
		c.parseBlock()
		b.Br(done)
		b.AtEnd(otherwise)
		if c.accept("else") {
			c.parseBlock()
		}
		b.Br(done)
		b.AtEnd(done)
		return
	case c.accept("while"):
		test, body, done := f.NewBlock("test"), f.NewBlock("body"), f.NewBlock("done")
		b.Br(test)
		b.AtEnd(test)
		b.CondBr(b.IsNotNull(c.parseValue(c.intType)), body, done)
		b.AtEnd(body)
		c.parseBlock()
		b.Location = location
		b.Br(test)
		b.AtEnd(done)
		return
	case c.accept("var"):
		local := c.parseBinding()
		initial := c.m.Zero(local.typ.ir)
		if c.accept("=") {
			initial = c.parseValue(local.typ)
		}
		c.defineLocal(local, c.debug.LocalVariable(c.describe(local), local.typ.debug), initial)
	case c.accept("return"):
		b.Ret(c.parseValue(c.current.result))
		b.AtEnd(f.NewBlock("unreachable"))
	case c.accept("print"):
		c.parsePrint()
		return
	default:
		if target := c.parseExpr(0); target.isAddress && c.accept("=") {
			b.Store(c.parseValue(target.typ), target.value, 0)
		}
	}
	c.expect(";")
}

// parsePrint emits one call of printf for a line of integers and strings.
func (c *compiler) parsePrint() {
	var verbs []string
	var args []module.Value
	c.parseList(";", func() {
		if x := c.parseExpr(0); x.typ == c.stringType {
			verbs, args = append(verbs, "%s"), append(args, c.load(x, c.stringType))
		} else {
			verbs, args = append(verbs, "%lld"), append(args, c.load(x, c.intType))
		}
	})
	printf := c.m.DeclareFunction("printf", c.m.VariadicFuncType(c.m.IntType(32), c.stringType.ir))
	c.b.Call(printf, slices.Insert(args, 0, c.m.GlobalString(strings.Join(verbs, " ")+"\n"))...)
}

// load returns the value of x, which must have the expected type.
func (c *compiler) load(x operand, expected *sourceType) module.Value {
	if x.typ != expected {
		c.fail("the expression has type %s, expected %s", x.typ.name, expected.name)
	}
	if x.isAddress {
		return c.b.Load(x.typ.ir, x.value, 0)
	}
	return x.value
}

func (c *compiler) parseValue(expected *sourceType) module.Value {
	return c.load(c.parseExpr(0), expected)
}

// The binary operators. Those of a higher precedence bind more tightly.
var (
	precedences = map[rune]int{'<': 1, '>': 1, '+': 2, '-': 2, '*': 3, '/': 3, '%': 3}
	predicates  = map[rune]module.Predicate{'<': module.IntSLT, '>': module.IntSGT}
	opcodes     = map[rune]module.Opcode{'+': module.OpAdd, '-': module.OpSub, '*': module.OpMul, '/': module.OpSDiv, '%': module.OpSRem}
)

// parseExpr implements: expr = unary { operator unary } . It reads the operators above minPrecedence.
func (c *compiler) parseExpr(minPrecedence int) operand {
	x := c.parseUnary()
	for precedences[c.token] > minPrecedence {
		operator, left := c.token, c.load(x, c.intType)
		c.advance()
		right := c.load(c.parseExpr(precedences[operator]), c.intType)
		if predicate, found := predicates[operator]; found {
			x = operand{value: c.b.ZExt(c.b.Compare(predicate, left, right), c.intType.ir), typ: c.intType}
		} else {
			x = operand{value: c.b.Binary(opcodes[operator], left, right), typ: c.intType}
		}
	}
	return x
}

// parseUnary implements: unary = ( "-" | "&" ) unary | primary { "." name } . A field is also found through a pointer.
func (c *compiler) parseUnary() operand {
	if c.accept("-") {
		return operand{value: c.b.Neg(c.load(c.parseUnary(), c.intType)), typ: c.intType}
	}
	if c.accept("&") {
		x := c.parseUnary()
		if !x.isAddress {
			c.fail("only a variable or a field has an address")
		}
		return operand{value: x.value, typ: c.getPointerType(x.typ)}
	}
	x := c.parsePrimary()
	for c.accept(".") {
		if x.typ.pointee != nil {
			x = operand{c.load(x, x.typ), x.typ.pointee, true}
		}
		name := c.parseName()
		k := slices.IndexFunc(x.typ.fields, func(field binding) bool { return field.name == name })
		switch {
		case k < 0:
			c.fail("%s has no field %s", x.typ.name, name)
		case x.isAddress:
			x = operand{c.b.StructGEP(x.typ.ir, x.value, k).SetName(name), x.typ.fields[k].typ, true}
		default:
			x = operand{c.b.ExtractValue(x.value, uint32(k)).SetName(name), x.typ.fields[k].typ, false}
		}
	}
	return x
}

// parsePrimary implements: primary = integer | string | "(" expr ")" | name [ "(" [ expr { "," expr } ] ")" ] .
func (c *compiler) parsePrimary() operand {
	if n, err := strconv.ParseInt(c.TokenText(), 0, 64); err == nil {
		c.advance()
		return operand{value: c.m.Int(c.intType.ir, n), typ: c.intType}
	}
	if text, err := strconv.Unquote(c.TokenText()); err == nil {
		c.advance()
		return operand{value: c.m.GlobalString(text), typ: c.stringType}
	}
	if c.accept("(") {
		defer c.expect(")")
		return c.parseExpr(0)
	}
	name := c.parseName()
	if f := c.functions[name]; f != nil {
		var args []module.Value
		c.expect("(")
		for k, param := range f.params {
			if k > 0 {
				c.expect(",")
			}
			args = append(args, c.parseValue(param.typ))
		}
		c.expect(")")
		return operand{value: c.b.Call(f.ir, args...), typ: f.result}
	}
	for _, scope := range slices.Backward(c.variables) {
		if x, found := scope[name]; found {
			return x
		}
	}
	c.fail("unknown name %s", name)
	return operand{}
}
