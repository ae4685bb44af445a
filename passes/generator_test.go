package passes_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/passes/internal/passtest"
)

// A generator writes random programs as LLVM assembly, so it shares no code with the passes or the IR. The programs
// have no undefined behaviour. Each mixes the values that it computes into a hash, which main prints.
type generator struct {
	*rand.Rand
	text   strings.Builder
	typed  bool // pointers
	names  int
	block  string
	values []value // that dominate the insertion point
	widths []int   // of the current program
}

type value struct {
	width int
	name  string
}

var widths = []int{1, 8, 16, 24, 32, 33, 48, 56, 63, 64, 65, 72, 77, 96, 120, 127, 128, 129, 160, 200, 256, 257, 333, 520}

const bufferBytes = 96

// generatePrograms returns a module that runs the programs with the given seeds, and prints one line for each.
func generatePrograms(first, count int, layout string, typedPointers bool) []byte {
	g := &generator{typed: typedPointers}
	g.emitLine(`target datalayout = "%s"`, layout)
	g.addPrelude()
	for seed := first; seed < first+count; seed++ {
		g.emitProgram(seed)
	}
	g.emitLine("define i32 @main() {")
	for seed := first; seed < first+count; seed++ {
		g.emitLine("call void @program%d(i32 %d)", seed, seed*7919)
		g.emitLine("call void @report(i32 %d)", seed)
	}
	g.emitLine("ret i32 0\n}")
	return []byte(g.text.String())
}

func (g *generator) addPrelude() {
	g.emitLine(`@hash = global i32 0`)
	g.emitLine(`@format = constant [7 x i8] c"%%d %%x\0A\00"`)
	g.emitLine(`declare i32 @printf(%s, ...)`, g.choosePointer("i8"))
	g.emitLine("define i32 @personality() {\nret i32 0\n}")
	g.emitLine(`define void @mix(%[1]s %%p, i32 %%n) {
entry:
  br label %%loop
loop:
  %%k = phi i32 [0, %%entry], [%%next, %%loop]
  %%at = getelementptr i8, %[1]s %%p, i32 %%k
  %%byte = load i8, %[1]s %%at
  %%word = zext i8 %%byte to i32
  %%old = load i32, %[2]s @hash
  %%mixed = xor i32 %%old, %%word
  %%new = mul i32 %%mixed, 16777619
  store i32 %%new, %[2]s @hash
  %%next = add i32 %%k, 1
  %%more = icmp ult i32 %%next, %%n
  br i1 %%more, label %%loop, label %%done
done:
  ret void
}
define void @report(i32 %%seed) {
  %%hash = load i32, %[2]s @hash
  %%format = getelementptr [7 x i8], %[3]s @format, i32 0, i32 0
  call i32 (%[1]s, ...) @printf(%[1]s %%format, i32 %%seed, i32 %%hash)
  store i32 1, %[2]s @hash
  ret void
}`, g.choosePointer("i8"), g.choosePointer("i32"), g.choosePointer("[7 x i8]"))
	for _, w := range widths {
		g.emitLine("define i%[1]d @same%[1]d(i%[1]d %%x) {\nret i%[1]d %%x\n}", w)
		whole := fmt.Sprint("i", (w+8)/8*8)
		g.emitLine("define void @show%[1]d(i%[1]d %%x) {\n%%buffer = alloca %[2]s", w, whole)
		g.emitLine("%%bytes = zext i%d %%x to %s", w, whole)
		g.emitLine("store volatile %s %%bytes, %s %%buffer", whole, g.choosePointer(whole))
		g.emitLine("%%p = bitcast %s %%buffer to %s", g.choosePointer(whole), g.choosePointer("i8"))
		g.emitLine("call void @mix(%s %%p, i32 %d)\nret void\n}", g.choosePointer("i8"), (w+8)/8)
	}
}

func (g *generator) emitLine(format string, args ...any) { fmt.Fprintf(&g.text, format+"\n", args...) }

func (g *generator) choosePointer(to string) string {
	if g.typed {
		return to + "*"
	}
	return "ptr"
}

func (g *generator) name() string {
	g.names++
	return fmt.Sprintf("%%v%d", g.names)
}

func (g *generator) emitInst(format string, args ...any) string {
	name := g.name()
	g.emitLine("%s = %s", name, fmt.Sprintf(format, args...))
	return name
}

func (g *generator) startBlock(block string) {
	g.block = block
	g.emitLine("%s:", block[1:])
}

// addValue makes a value available to later code, and often shows it.
func (g *generator) addValue(width int, name string) {
	g.values = append(g.values, value{width, name})
	if g.IntN(3) > 0 {
		g.emitLine("call void @show%[1]d(i%[1]d %s)", width, name)
	}
}

func (g *generator) chooseWidth() int { return passtest.Pick(g.Rand, g.widths...) }

func (g *generator) chooseConstant(width int) string {
	return passtest.ChooseBits(g.Rand, width).String()
}

func (g *generator) resize(v value, width int) string {
	switch {
	case v.width > width:
		return g.emitInst("trunc i%d %s to i%d", v.width, v.name, width)
	case v.width < width:
		return g.emitInst("%s i%d %s to i%d", passtest.Pick(g.Rand, "zext", "sext"), v.width, v.name, width)
	}
	return v.name
}

func (g *generator) chooseOperand(width int) string {
	if g.IntN(4) == 0 {
		return g.chooseConstant(width)
	}
	v := g.values[len(g.values)-1-g.IntN(min(len(g.values), 8))]
	for tries := 0; tries < 4 && v.width != width; tries++ {
		v = passtest.Pick(g.Rand, g.values...)
	}
	return g.resize(v, width)
}

func (g *generator) emitProgram(seed int) {
	g.Rand, g.values, g.widths = rand.New(rand.NewPCG(uint64(seed), 1)), []value{{32, "%seed"}}, nil
	for range 3 {
		g.widths = append(g.widths, passtest.Pick(g.Rand, widths...))
	}
	g.widths = append(g.widths, passtest.Pick(g.Rand, widths[slices.Index(widths, 65):]...))
	g.emitLine("define void @program%d(i32 %%seed) personality %s @personality {", seed, g.choosePointer("i32 ()"))
	g.startBlock(g.name())
	g.emitLine("%%buffer = alloca i8, i32 %d, align 16", bufferBytes)
	g.emitLine("store i256 %s, %s", g.chooseConstant(256), g.chooseAddress(256, 0))
	g.emitLine("store i512 %s, %s", g.chooseConstant(512), g.chooseAddress(512, 32))
	for _, w := range g.widths {
		g.addValue(w, g.emitInst("call i%[1]d @same%[1]d(i%[1]d %s)", w, g.chooseConstant(w)))
	}
	g.emitLoop(2)
	g.emitStatements(2)
	g.emitLine("call void @mix(%s %%buffer, i32 %d)\nret void\n}", g.choosePointer("i8"), bufferBytes)
}

func (g *generator) emitStatements(depth int) {
	for range 1 + g.IntN(2+2*depth) {
		w := g.chooseWidth()
		switch kind := g.IntN(20); {
		case kind < 3 && depth > 0:
			passtest.Pick(g.Rand, g.emitLoop, g.emitBranch, g.emitSwitch)(depth - 1)
		case kind < 9:
			op := passtest.Pick(g.Rand, "add", "sub", "mul", "mul", "and", "or", "xor")
			g.addValue(w, g.emitInst("%s i%d %s, %s", op, w, g.chooseOperand(w), g.chooseOperand(w)))
		case kind < 11:
			g.emitDivision(w)
		case kind < 14:
			g.emitShift(w)
		case kind < 16:
			g.addValue(w, g.emitInst("select i1 %s, i%[2]d %s, i%[2]d %[4]s", g.chooseCondition(), w, g.chooseOperand(w), g.chooseOperand(w)))
		case kind < 18:
			g.emitAccess(w)
		default:
			g.emitBoundary(w)
		}
	}
}

func (g *generator) chooseCondition() string {
	w := g.chooseWidth()
	p := passtest.Pick(g.Rand, "eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle")
	x, y := g.chooseOperand(w), g.chooseOperand(w)
	switch g.IntN(5) {
	case 0:
		x, y = g.chooseConstant(w), g.chooseConstant(w)
	case 2: // which tells later code what x is
		x, y, p = g.emitInst("and i%d %s, 1", w, x), passtest.Pick(g.Rand, "0", "1"), passtest.Pick(g.Rand, "eq", "ne")
		g.values = append(g.values, value{w, x})
	case 1: // equal in most words
		y = g.emitInst("xor i%d %s, %s", w, x, g.chooseConstant(w))
	}
	return g.emitInst("icmp %s i%d %s, %s", p, w, x, y)
}

func (g *generator) emitDivision(w int) {
	if w == 1 {
		return
	}
	op, y := passtest.Pick(g.Rand, "udiv", "urem", "sdiv", "srem"), g.chooseOperand(w)
	for _, unsafe := range []string{"0", "-1"}[:1+strings.Count(op, "s")] {
		y = g.emitInst("select i1 %s, i%[2]d 1, i%[2]d %s", g.emitInst("icmp eq i%d %s, %s", w, y, unsafe), w, y)
	}
	g.addValue(w, g.emitInst("%s i%d %s, %s", op, w, g.chooseOperand(w), y))
}

func (g *generator) emitShift(w int) {
	amount := fmt.Sprint(passtest.Pick(g.Rand, g.IntN(w), g.IntN(w)&^31))
	if g.IntN(3) > 0 {
		amount = g.resize(value{32, g.emitInst("urem i32 %s, %d", g.chooseOperand(32), w)}, w)
	}
	g.addValue(w, g.emitInst("%s i%d %s, %s", passtest.Pick(g.Rand, "shl", "lshr", "ashr"), w, g.chooseOperand(w), amount))
}

// chooseAddress returns an operand for an access to the buffer, with its alignment.
func (g *generator) chooseAddress(w, offset int) string {
	t := g.choosePointer(fmt.Sprint("i", w))
	at := g.emitInst("getelementptr i8, %s %%buffer, i64 %d", g.choosePointer("i8"), offset)
	return fmt.Sprintf("%s %s, align %d", t, g.emitInst("bitcast %s %s to %s", g.choosePointer("i8"), at, t), (offset|16)&-(offset|16))
}

// emitAccess reads an odd width only from where it was written.
func (g *generator) emitAccess(w int) {
	address := g.chooseAddress(w, g.IntN(bufferBytes-w/8))
	volatile := func() string { return passtest.Pick(g.Rand, "", "", "", "volatile") }
	if w%8 != 0 || g.IntN(2) == 0 {
		g.emitLine("store %s i%d %s, %s", volatile(), w, g.chooseOperand(w), address)
	}
	g.addValue(w, g.emitInst("load %s i%d, %s", volatile(), w, address))
}

func (g *generator) emitBoundary(w int) {
	switch x := g.chooseOperand(w); g.IntN(5) {
	case 0:
		normal, unwind := g.name(), g.name()
		result := g.emitInst("invoke i%[1]d @same%[1]d(i%[1]d %s) to label %s unwind label %s", w, x, normal, unwind)
		from := g.block
		g.startBlock(unwind)
		g.emitInst("landingpad {%s, i32} cleanup", g.choosePointer("i8"))
		g.emitLine("br label %s", normal)
		g.startBlock(normal)
		g.addValue(w, g.emitInst("phi i%d [%s, %s], [%s, %s]", w, result, from, x, unwind))
	case 1:
		pair := g.emitInst("insertvalue {i8, i%[1]d} undef, i%[1]d %s, 1", w, x)
		g.addValue(w, g.emitInst("extractvalue {i8, i%d} %s, 1", w, pair))
	case 2:
		vector := g.emitInst("bitcast i128 %s to <1 x i128>", g.chooseOperand(128))
		vector = g.emitInst("shufflevector <1 x i128> %s, <1 x i128> <i128 %s>, <2 x i32> <i32 1, i32 0>", vector, g.chooseConstant(128))
		g.addValue(128, g.emitInst("extractelement <2 x i128> %s, i64 %s", vector, g.emitInst("and i64 %s, 1", g.chooseOperand(64))))
	case 3:
		g.addValue(64, g.emitInst("bitcast double %s to i64", g.emitInst("sitofp i48 %s to double", g.chooseOperand(48))))
	default:
		g.addValue(w, g.emitInst("call i%[1]d @same%[1]d(i%[1]d %s)", w, x))
	}
}

func (g *generator) emitBranch(depth int) {
	arms := []string{g.name(), g.name()}
	g.emitLine("br i1 %s, label %s, label %s", g.chooseCondition(), arms[0], arms[1])
	g.emitMerge(arms, depth)
}

func (g *generator) emitSwitch(depth int) {
	w, arms := max(g.chooseWidth(), 8), []string{g.name(), g.name(), g.name()}
	base, cases := passtest.ChooseBits(g.Rand, w), []string(nil)
	for range 4 {
		c := passtest.ChooseBits(g.Rand, w)
		if g.IntN(4) > 0 {
			c.Xor(base, passtest.ChooseBits(g.Rand, 2))
		}
		if !slices.Contains(cases, c.String()) {
			cases = append(cases, c.String())
		}
	}
	near := g.emitInst("and i%d %s, %s", w, g.chooseOperand(w), passtest.Pick(g.Rand, "0", "1", "3", g.chooseConstant(w)))
	key := g.emitInst("xor i%d %s, %s", w, near, passtest.Pick(g.Rand, cases...))
	g.values = append(g.values, value{w, key})
	g.emitLine("switch i%d %s, label %s [", w, key, arms[0])
	for _, c := range cases {
		g.emitLine("i%d %s, label %s", w, c, passtest.Pick(g.Rand, arms...))
	}
	g.emitLine("]")
	g.emitMerge(arms, depth)
}

// emitMerge fills blocks that merge at a phi, whose inputs may all be constants.
func (g *generator) emitMerge(arms []string, depth int) {
	w, join, outer := g.chooseWidth(), g.name(), len(g.values)
	constants, common := g.IntN(3) == 0, g.chooseConstant(w)
	var entries []string
	for _, arm := range arms {
		g.startBlock(arm)
		g.emitStatements(depth)
		x := g.chooseOperand(w)
		if constants {
			x = passtest.Pick(g.Rand, common, common, g.chooseConstant(w))
		}
		g.emitLine("br label %s", join)
		entries, g.values = append(entries, fmt.Sprintf("[%s, %s]", x, g.block)), g.values[:outer]
	}
	g.startBlock(join)
	g.addValue(w, g.emitInst("phi i%d %s", w, strings.Join(entries, ", ")))
}

// emitLoop has one phi that gets a new value in each round, and two that only get each other's or their own.
func (g *generator) emitLoop(depth int) {
	w, counter := g.chooseWidth(), max(g.chooseWidth(), 8)
	header, latch, exit, next, step := g.name(), g.name(), g.name(), g.name(), g.name()
	phis, common := []string{g.name(), g.name(), g.name()}, g.chooseConstant(w)
	first := []string{g.chooseOperand(w), passtest.Pick(g.Rand, common, g.chooseOperand(w)), common}
	later := []string{next, passtest.Pick(g.Rand, phis[1:]...), phis[1]}
	g.emitLine("br label %s", header)
	before := g.block
	g.startBlock(header)
	k := g.emitInst("phi i%d [-2, %s], [%s, %s]", counter, before, step, latch)
	for i, phi := range phis {
		g.emitLine("%s = phi i%d [%s, %s], [%s, %s]", phi, w, first[i], before, later[i], latch)
	}
	for _, phi := range phis {
		g.addValue(w, phi)
	}
	g.values = append(g.values, value{counter, k})
	g.emitStatements(depth)
	g.emitLine("br label %s", latch)
	g.startBlock(latch)
	g.emitLine("%s = %s i%d %s, %s", next, passtest.Pick(g.Rand, "add", "xor", "mul", "or"), w, phis[0], g.chooseOperand(w))
	g.emitLine("%s = add i%d %s, 1", step, counter, k)
	g.emitLine("br i1 %s, label %s, label %s", g.emitInst("icmp slt i%d %s, %d", counter, step, g.IntN(5)-1), header, exit)
	g.startBlock(exit)
	g.addValue(w, next)
}
