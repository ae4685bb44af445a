package bc_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/fuzz/generate"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	ct "github.com/bitcode/bitcode/module/internal/codectest"
	"github.com/bitcode/bitcode/passes/fold"
	"github.com/bitcode/bitcode/passes/sccp"
	"github.com/bitcode/bitcode/records/llvm"
)

// eachLLVM23Fixture runs a subtest for each file that LLVM 23 wrote. text is its disassembly by that release.
func eachLLVM23Fixture(t *testing.T, test func(t *testing.T, data []byte, text string)) {
	paths, _ := filepath.Glob("testdata/llvm23/*.bc")
	if len(paths) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			test(t, testenv.ReadFile(t, path), string(testenv.ReadFile(t, strings.TrimSuffix(path, ".bc")+".ll")))
		})
	}
}

var commentOrSourceName = regexp.MustCompile(`(?m)^(;|source_filename).*\n|^\n| +; (preds|No pred).*`)

func stripComments(text string) string { return commentOrSourceName.ReplaceAllString(text, "") }

func optimize(t *testing.T, m *module.Module) *module.Module {
	t.Helper()
	if err := errors.Join(m.Verify(), fold.Run(m), sccp.Run(m), m.Verify()); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestLLVM23Fixtures(t *testing.T) {
	eachLLVM23Fixture(t, func(t *testing.T, data []byte, text string) {
		m := decode(t, data)
		requireSameText(t, "decoded", stripComments(text), stripComments(testmodule.Print(t, m)))
		ct.RequireSameRecords(t, data, encode(t, m))
		edited := encode(t, m.Clone())
		requireSameText(t, "edited", stripComments(text), stripComments(testmodule.Print(t, decode(t, edited))))
		requireSameText(t, "read by LLVM", stripComments(text), stripComments(string(testenv.RunLLVM23(t, "dis", edited))))
		testenv.RunLLVM23(t, "verify", encode(t, optimize(t, m)))
	})
}

func TestFoldingFollowsLLVM23(t *testing.T) {
	for name, expected := range map[string][]string{
		"denormal":  {"fcmp oeq double 4.940660e-324"},
		"flags":     {"ret float 1.000000e+00", "float 2.000000e+00 monotonic", "ret half poison"},
		"byte-type": {"store b8 97", "bitcast b64 8 to ptr"},
	} {
		testenv.ExpectSubstrings(t, testmodule.Print(t, optimize(t, decode(t, testenv.ReadFile(t, "testdata/llvm23/"+name+".bc")))), expected...)
	}
}

func TestEditKeepsGUIDs(t *testing.T) {
	data := testenv.ReadFile(t, "testdata/llvm23/attributes.bc")
	getGUIDs := func(data []byte) []uint64 {
		buffer := ct.ReadRecords(t, data)
		return buffer.Entries[buffer.FindRecord(t, llvm.BlockModule, llvm.ModuleGUIDList)].Ops
	}
	m := decode(t, data)
	m.Function("inputs").Remove()
	expected := getGUIDs(data)[2:][:2*len(slices.Collect(m.Globals()))]
	if diff := cmp.Diff(expected, getGUIDs(encode(t, m))); diff != "" || slices.Max(expected) == 0 {
		t.Errorf("GUIDLIST %v without its first global (-LLVM +ours):\n%s", expected, diff)
	}
}

func TestAssigningAsmKeepsProperties(t *testing.T) {
	avx := []module.AsmProperty{{Name: "target_features", Value: "+avx"}}
	for text, expected := range map[string][]module.AsmFragment{
		"vzeroupper\nnop\nret\n": {{Text: "vzeroupper\n", Properties: avx}, {Text: "nop\nret\n"}},
		"ret\nvzeroupper\nnop\n": {{Text: "ret\n"}, {Text: "vzeroupper\n", Properties: avx}, {Text: "nop\n"}},
		"vzeroall\nnop\n":        {{Text: "vzeroall\n", Properties: avx}, {Text: "nop\n"}},
		"nop\n":                  {{Text: "nop\n"}},
		"":                       nil,
	} {
		m := decode(t, testenv.ReadFile(t, "testdata/llvm23/module-asm.bc"))
		m.Asm = text
		if diff := cmp.Diff(expected, decode(t, encode(t, m)).AsmFragments()); diff != "" {
			t.Errorf("Asm %q (-expected +got):\n%s", text, diff)
		}
	}
}

func TestGeneratedModulesMatchLLVM23(t *testing.T) {
	for seed := range uint64(20) {
		data := testenv.RunLLVM23(t, "as", encode(t, generate.Module(generate.Seed(seed), module.LLVM(23))))
		expected := testenv.RunLLVM23(t, "dis", data)
		actual := testenv.RunLLVM23(t, "dis", encode(t, decode(t, data).Clone()))
		requireSameText(t, fmt.Sprint("seed ", seed), stripComments(string(expected)), stripComments(string(actual)))
	}
}

func unwrap(t *testing.T, data []byte) []byte {
	t.Helper()
	streams, err := container.Find(data)
	if err != nil {
		t.Fatal(err)
	}
	return streams[0].Data
}

// checkProgram checks the round trip of a compiler's output, and returns it after fold and sccp.
func checkProgram(t *testing.T, data []byte) (optimized []byte) {
	t.Helper()
	m := decode(t, data)
	ct.RequireSameRecords(t, unwrap(t, data), unwrap(t, encode(t, m)))
	optimized = encode(t, optimize(t, m).Clone())
	testenv.RunLLVM23(t, "verify", optimized)
	return optimized
}

func TestProgramsOfClang23(t *testing.T) {
	clang := testenv.PeerPath(t, "llvm23/bin/clang-23")
	const linux = "x86_64-linux-gnu"
	for _, target := range []string{linux, "x86_64-pc-windows-msvc", "arm64-apple-macosx14"} {
		for language, expected := range map[string]string{"c": "point 52 5.200 0 2\n", "c++": "unwound\npoint 52 5.200 0 2\n"} {
			for _, level := range []string{"-O0", "-O2"} {
				t.Run(target+" "+language+level, func(t *testing.T) {
					data := testenv.Run(t, nil, clang, "--target="+target, level, "-g", "-c", "-emit-llvm", "-o-", "-x", language, "testdata/program.c")
					text := testenv.RunLLVM23(t, "dis", data)
					requireSameText(t, "text", stripComments(string(text)), stripComments(testmodule.Print(t, decode(t, data))))
					optimized := checkProgram(t, data)
					if target != linux || runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
						return
					}
					object := testenv.TempFile(t, "program.o", testenv.Run(t, optimized, clang, "--target="+linux, "-c", "-o-", "-x", "ir", "-"))
					testenv.Run(t, nil, "clang++-22", object, "-o", object+".exe")
					requireSameText(t, "output", expected, string(testenv.Run(t, nil, object+".exe")))
				})
			}
		}
	}
}
