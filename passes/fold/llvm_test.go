package fold_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/passes/fold"
	"github.com/bitcode/bitcode/passes/internal/passtest"
)

// A generator writes random instructions on constants as LLVM assembly.
type generator struct{ *rand.Rand }

// A scalar is an integer type, or with an exponent a floating-point type.
type scalar struct {
	name            string
	width, exponent int
}

var floats = []scalar{
	{"half", 16, 5}, {"bfloat", 16, 8}, {"float", 32, 8}, {"double", 64, 11}, {"x86_fp80", 80, 15}, {"fp128", 128, 15},
}

func integer(width int) scalar { return scalar{fmt.Sprint("i", width), width, 0} }

func (g generator) integer() scalar {
	return integer(passtest.Pick(g.Rand, 1, 8, 16, 32, 64, 128, 1+g.IntN(70), 1+g.IntN(300)))
}

func (g generator) float() scalar { return passtest.Pick(g.Rand, floats...) }

func (s scalar) in(lanes int) string {
	if lanes == 0 {
		return s.name
	}
	return fmt.Sprintf("<%d x %s>", lanes, s.name)
}

func (g generator) number(s scalar) string {
	if s.exponent == 0 {
		return passtest.ChooseBits(g.Rand, s.width).String()
	}
	stored, most := s.width-s.exponent-1, 1<<s.exponent-1
	near := min(most/2, 70)
	exponent := passtest.Pick(g.Rand, 0, 1, most-1, most, g.IntN(most), most/2, most/2+g.IntN(near), most/2+g.IntN(9)-4, most/2-g.IntN(near))
	bits := passtest.ChooseBits(g.Rand, stored)
	if s.name == "x86_fp80" {
		bits.SetBit(bits, 63, uint(min(exponent, 1)))
	}
	bits.Or(bits, new(big.Int).Lsh(big.NewInt(int64(g.IntN(2)<<s.exponent|exponent)), uint(stored)))
	return fmt.Sprintf("bitcast (i%d %s to %s)", s.width, bits, s.name)
}

// constant returns an operand with its type.
func (g generator) constant(s scalar, lanes int) string {
	return g.vector(s, lanes, func() string { return g.number(s) })
}

func (g generator) vector(s scalar, lanes int, lane func() string) string {
	if lanes == 0 {
		return s.name + " " + lane()
	}
	members := make([]string, lanes)
	for k := range members {
		members[k] = s.name + " " + lane()
	}
	return s.in(lanes) + " <" + strings.Join(members, ", ") + ">"
}

func (g generator) word(list string) string {
	return strings.ReplaceAll(passtest.Pick(g.Rand, strings.Fields(list)...), "_", " ")
}

// instruction returns an instruction and its type.
func (g generator) instruction() (text, typ string) {
	i, f, lanes := g.integer(), g.float(), passtest.Pick(g.Rand, 0, 0, 0, 0, 1+g.IntN(4))
	bare := func(s scalar, operand string) string { return strings.TrimPrefix(operand, s.in(lanes)) }
	binary := func(op string, s scalar) string {
		x := g.constant(s, lanes)
		return op + " " + x + "," + bare(s, passtest.Pick(g.Rand, x, g.constant(s, lanes), g.constant(s, lanes), g.constant(s, lanes)))
	}
	below := func(n int) func() string { return func() string { return fmt.Sprint(g.IntN(n)) } }
	switch g.IntN(16) {
	case 0, 1, 2:
		return binary(g.word("add sub mul udiv sdiv urem srem and or xor"), i), i.in(lanes)
	case 3:
		op := g.word("shl lshr ashr shl lshr ashr shl_nuw shl_nsw lshr_exact")
		return op + " " + g.constant(i, lanes) + "," + bare(i, g.vector(i, lanes, below(i.width))), i.in(lanes)
	case 4, 5, 6:
		return binary(g.word("fadd fsub fmul fdiv frem"), f), f.in(lanes)
	case 7:
		return binary("icmp "+g.word("eq ne ugt uge ult ule sgt sge slt sle"), i), integer(1).in(lanes)
	case 8:
		p := g.word("false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true")
		return binary("fcmp "+p, f), integer(1).in(lanes)
	case 9, 10, 11:
		return g.cast(lanes)
	case 12:
		s := passtest.Pick(g.Rand, i, f)
		condition := g.constant(integer(1), passtest.Pick(g.Rand, 0, lanes))
		return fmt.Sprintf("select %s, %s, %s", condition, g.constant(s, lanes), g.constant(s, lanes)), s.in(lanes)
	case 13:
		s, n := passtest.Pick(g.Rand, i, f), 1+g.IntN(5)
		switch x := g.constant(s, n); g.IntN(3) {
		case 0:
			return fmt.Sprintf("extractelement %s, i64 %d", x, g.IntN(n)), s.name
		case 1:
			return fmt.Sprintf("insertelement %s, %s, i8 %d", x, g.constant(s, 0), g.IntN(n)), s.in(n)
		default:
			return fmt.Sprintf("shufflevector %s, %s, %s", x, g.constant(s, n), g.vector(integer(32), lanes+1, below(2*n))), s.in(lanes + 1)
		}
	case 14:
		return passtest.Pick(g.Rand, "fneg ", "freeze ") + g.constant(f, lanes), f.in(lanes)
	}
	return g.intrinsic(i, f, lanes)
}

func (g generator) cast(lanes int) (text, typ string) {
	from, to, op := g.integer(), g.integer(), ""
	switch g.IntN(6) {
	case 0:
		op = map[bool]string{true: "trunc", false: g.word("zext sext")}[from.width > to.width]
	case 1:
		to, op = g.float(), g.word("sitofp uitofp")
	case 2:
		from, op = g.float(), g.word("fptosi fptoui")
	case 3:
		from, to = g.float(), g.float()
		op = map[bool]string{true: "fptrunc", false: "fpext"}[from.width > to.width]
	case 4:
		from = g.float()
		to = integer(from.width)
	default: // into lanes, or out of them
		lanes, from = 1+g.IntN(4), passtest.Pick(g.Rand, floats[0], floats[2], floats[3], integer(8), integer(24))
		to = integer(lanes * from.width)
		if g.IntN(2) == 0 {
			return fmt.Sprintf("bitcast %s to %s", g.constant(to, 0), from.in(lanes)), from.in(lanes)
		}
		return fmt.Sprintf("bitcast %s to %s", g.constant(from, lanes), to.name), to.name
	}
	if from.width == to.width && (op == "" || (from.exponent == 0) == (to.exponent == 0)) {
		op = "bitcast"
	}
	return fmt.Sprintf("%s %s to %s", op, g.constant(from, lanes), to.in(lanes)), to.in(lanes)
}

func (g generator) intrinsic(s, f scalar, lanes int) (text, typ string) {
	var name, flag string
	count := 2
	switch g.IntN(8) {
	case 0:
		name, count = g.word("ctpop bitreverse"), 1
	case 1:
		name, count, s = "bswap", 1, integer(16*(1+g.IntN(12)))
	case 2:
		name, count, flag = g.word("ctlz cttz abs"), 1, ", i1 "+g.word("true false")
	case 3:
		name, count = g.word("fshl fshr"), 3
	case 4:
		name, lanes = g.word("sadd uadd ssub usub smul umul")+".with.overflow", 0
		typ = "{" + s.name + ", i1}"
	case 5:
		name, s = g.word("fabs copysign"), f
		if name == "fabs" {
			count = 1
		}
	default:
		name = g.word("smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat")
	}
	if typ == "" {
		typ = s.in(lanes)
	}
	args := make([]string, count)
	for k := range args {
		args[k] = g.constant(s, lanes)
	}
	return fmt.Sprintf("call %s @llvm.%s(%s%s)", typ, name, strings.Join(args, ", "), flag), typ
}

var (
	stores       = regexp.MustCompile(`(?m)^  store volatile (.*), ptr %out`)
	undefined    = regexp.MustCompile(`poison|undef`)
	overflowsBit = regexp.MustCompile(`^s(div|rem) (<\d+ x )?i1\b`)
	flagged      = regexp.MustCompile(` (nuw|nsw|exact) `)
)

func TestAgreesWithInstSimplify(t *testing.T) {
	const batch = 5000
	agreed := 0
	for seed := uint64(0); agreed < passtest.SelectSize(batch, 100_000) && !t.Failed(); seed++ {
		g, source, texts := generator{rand.New(rand.NewPCG(seed, 2))}, new(strings.Builder), []string(nil)
		fmt.Fprintf(source, "target datalayout = %q\ndefine void @f(ptr %%out) {\n", []string{"e", "E"}[seed%2])
		for k := range batch {
			text, typ := g.instruction()
			fmt.Fprintf(source, "%%r%[1]d = %s\nstore volatile %s %%r%[1]d, ptr %%out\n", k, text, typ)
			texts = append(texts, text)
		}
		data := testenv.Run(t, []byte(source.String()+"ret void\n}\n"), "llvm-as-22")
		m := testmodule.Decode(t, data)
		testmodule.RequireNoError(t, fold.Run(m))
		ours := stores.FindAllSubmatch(testenv.Run(t, testmodule.EncodeVerified(t, m), "llvm-dis-22"), -1)
		llvmStores := stores.FindAllSubmatch(testenv.Run(t, data, "opt-22", "-passes=instsimplify", "-S"), -1)
		for k, text := range texts {
			got, expected := string(ours[k][1]), string(llvmStores[k][1])
			switch {
			case undefined.MatchString(expected):
				if got != expected && !strings.Contains(got, "%r") && !flagged.MatchString(text) {
					t.Errorf("%s\n got %s\nexpected %s, or no result", text, got, expected)
				}
			case flagged.MatchString(text) && undefined.MatchString(got): // LLVM folds as if there were no flag
			case strings.Contains(expected, "bitcast"), strings.Contains(expected, "%r"): // LLVM did not finish
			case got == expected:
				agreed++
			case overflowsBit.MatchString(text) && strings.Contains(got, "%r"): // LLVM takes -1 for 1
			default:
				t.Errorf("%s\n got %s\nexpected %s", text, got, expected)
			}
		}
	}
	t.Logf("%d defined results agree", agreed)
}
