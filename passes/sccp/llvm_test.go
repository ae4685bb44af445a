package sccp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/passes/internal/passtest"
	"github.com/bitcode/bitcode/passes/sccp"
)

// libraries is real C, of which the first two have more than 10,000 lines.
var libraries = []string{
	"image", "truetype", "vorbis", "image_write", "image_resize", "sprintf", "ds", "dxt", "rect_pack", "perlin", "c_lexer",
}

// compileLibrary returns a library of stb, in SSA form and otherwise not optimized.
func compileLibrary(t testing.TB, name string) []byte {
	t.Helper()
	source := fmt.Sprintf("#define STB_%s_IMPLEMENTATION\n#include <stb/stb_%s.h>\n", strings.ToUpper(name), name)
	flags := strings.Fields("-w -O0 -Xclang -disable-O0-optnone -emit-llvm -c -x c - -o -")
	testenv.RequireFile(t, "/usr/include/stb/stb_"+name+".h", "libstb-dev")
	data := testenv.Run(t, []byte(source), "clang-22", flags...)
	return testenv.Run(t, data, "opt-22", "-passes=mem2reg")
}

func TestRemovesAsMuchAsLLVM(t *testing.T) {
	var removed, removedByLLVM int
	for _, name := range libraries[:passtest.SelectSize(3, len(libraries))] {
		data := compileLibrary(t, name)
		m := testmodule.Decode(t, data)
		before := passtest.CountInsts(m)
		testmodule.RequireNoError(t, sccp.Run(m))
		testenv.Run(t, testmodule.EncodeVerified(t, m), "opt-22", "-passes=verify", "-disable-output")
		left, leftByLLVM := passtest.CountInsts(m), passtest.CountInsts(testmodule.Decode(t, testenv.Run(t, data, "opt-22", "-passes=sccp")))
		t.Logf("%s: of %d instructions, removed %d; LLVM %d", name, before, before-left, before-leftByLLVM)
		removed, removedByLLVM = removed+before-left, removedByLLVM+before-leftByLLVM
	}
	if 10*removed < 9*removedByLLVM {
		t.Errorf("removed %d instructions, and LLVM %d", removed, removedByLLVM)
	}
}
