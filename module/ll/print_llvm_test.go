package ll_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/samples"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
)

func mustPrint(t testing.TB, m *module.Module, opts ...ll.Option) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := ll.Print(&out, m, append(opts, ll.WithoutDialectComment())...); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// extractCodeLines returns the lines of assembly without comments, summary entries and the blank lines at the end.
func extractCodeLines(assembly []byte) (lines []string) {
	for line := range strings.Lines(string(assembly)) {
		line, _, _ = strings.Cut(line, "; preds = ")
		line = strings.TrimRight(line, " \r\n")
		if !strings.HasPrefix(line, ";") && !strings.HasPrefix(line, "^") {
			lines = append(lines, line)
		}
	}
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// assertSameCode reports only the first difference, since one changed number moves all that follow.
func assertSameCode(t *testing.T, got, expected []byte) {
	t.Helper()
	gotLines, expectedLines := append(extractCodeLines(got), "(end)"), append(extractCodeLines(expected), "(end)")
	for i := range min(len(gotLines), len(expectedLines)) {
		if gotLines[i] != expectedLines[i] {
			t.Fatalf("line %d without comments:\n     got %s\nexpected %s", i+1, gotLines[i], expectedLines[i])
		}
	}
}

func TestOutputMatchesLLVM(t *testing.T) {
	samples.Run(t, samples.Current(), func(t *testing.T, s samples.Sample) {
		dis := fmt.Sprint("llvm-dis-", s.Version)
		expected, got := testenv.Run(t, s.Data, dis), mustPrint(t, testmodule.Decode(t, s.Data))
		if s.Version < 22 {
			got = testenv.Run(t, testenv.Run(t, got, fmt.Sprint("llvm-as-", s.Version)), dis)
		}
		assertSameCode(t, got, escapeNonASCII(expected))
	})
}

// escapeNonASCII escapes the bytes above 127, which LLVM prints unescaped in a triple and in the name of a collector.
func escapeNonASCII(assembly []byte) (escaped []byte) {
	for _, c := range assembly {
		if c < 0x80 {
			escaped = append(escaped, c)
		} else {
			escaped = fmt.Appendf(escaped, `\%02X`, c)
		}
	}
	return escaped
}

// TestOutputMatchesLLVM compares the same output with LLVM's, where that is installed.
func TestFixtures(t *testing.T) {
	for _, name := range testenv.Fixtures(t, "llvm/*.bc") {
		testenv.Golden(t, "testdata/"+strings.TrimSuffix(path.Base(name), ".bc")+".ll", mustPrint(t, testmodule.Decode(t, testenv.Fixture(t, name))))
	}
}

// Each LLVM assembles this text in its own layouts, so it shows where a field has moved or changed its name.
func TestRareDebugFieldsRoundTrip(t *testing.T) {
	const source = `!named = !{!0, !1, !2, !3, !4, !5, !6, !7, !8, !9}
!0 = !DIFile(filename: "a", directory: "b", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f", source: "x")
!1 = !DIObjCProperty(name: "p", file: !0, line: 1, setter: "set", getter: "get", attributes: 7)
!2 = !DIModule(scope: !0, name: "M", configMacros: "-DX", includePath: "/", apinotes: "n", file: !0, line: 2, isDecl: true)
!3 = !DIStringType(name: "s", stringLengthExpression: !DIExpression(DW_OP_deref), stringLocationExpression: !DIExpression(), size: 8)
!4 = !DIGenericSubrange(count: -3, lowerBound: !DIExpression(DW_OP_deref), stride: 1)
!5 = !DICommonBlock(scope: !0, declaration: null, name: "c", file: !0, line: 3)
!6 = !DIMacroFile(line: 4, file: !0, nodes: !{!DIMacro(type: DW_MACINFO_undef, line: 5, name: "X")})
!7 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, dwarfAddressSpace: 0)
!8 = !DICompositeType(tag: DW_TAG_array_type, baseType: !7, dataLocation: !DIExpression(), rank: 0, annotations: !{})
!9 = !GenericDINode(tag: 3, header: "h", operands: {!0, null})
`
	for _, version := range []int{14, 16, 19, 22} {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			as, dis := fmt.Sprint("llvm-as-", version), fmt.Sprint("llvm-dis-", version)
			data := testenv.Run(t, []byte(source), as)
			assertSameCode(t, testenv.Run(t, testenv.Run(t, mustPrint(t, testmodule.Decode(t, data)), as), dis), testenv.Run(t, data, dis))
		})
	}
}

func TestFloatLiteralsMatchLLVM23(t *testing.T) {
	m, random := module.New(module.LLVM(23)), rand.New(rand.NewPCG(23, 0))
	m.SourceName = "<stdin>"
	for kind := module.HalfKind; kind <= module.PPCFP128Kind; kind++ {
		typ := m.BasicType(kind)
		for _, x := range []float64{0, math.Copysign(0, -1), 1e-6, 0.1015625, 999999.5, 5e-324, math.Inf(1), math.Inf(-1), math.NaN()} {
			m.NewVariable("", m.Float(typ, x))
		}
		for range 200 {
			low, high := random.Uint64()>>random.IntN(64), random.Uint64()>>random.IntN(64)
			if kind == module.X86FP80Kind {
				low, high = low|1<<63, high|1 // LLVM normalizes the other encodings
			} else {
				m.NewVariable("", m.FloatBits(typ, ^low, 0))
			}
			m.NewVariable("", m.FloatBits(typ, low, high))
			m.NewVariable("", m.FloatBits(typ, low, high|0x7FFF<<48|0x7FFF))
			m.NewVariable("", m.Float(typ, float64(random.IntN(1e6))*math.Pow10(random.IntN(40)-20)))
		}
	}
	data, err := bc.Encode(m)
	if err != nil {
		t.Fatal(err)
	}
	assertSameCode(t, mustPrint(t, m), testenv.RunLLVM23(t, "dis", data))
}
