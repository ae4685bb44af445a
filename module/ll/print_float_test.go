package ll

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
)

// Which doubles LLVM prints in decimal depends on its rounding, so the values are near the boundary cases.
func TestDoublesMatchLLVM(t *testing.T) {
	var (
		source strings.Builder
		values []uint64
	)
	for exponent := -330; exponent <= 308; exponent++ {
		for _, digits := range []string{"1", "1.5", "2.4", "5.24288", "6.103515625", "7.3", "8.00001", "9.99999", "1.04858"} {
			x, _ := strconv.ParseFloat(fmt.Sprintf("%se%d", digits, exponent), 64)
			values = append(values, math.Float64bits(x))
		}
	}
	for n := range 2000 {
		values = append(values, math.Float64bits(-float64(n)/64), math.Float64bits(float64(n*n*512)), math.Float64bits(float64(n)/1000))
	}
	for _, bits := range values {
		fmt.Fprintf(&source, "@g%d = global double 0x%X\n", source.Len(), bits)
	}
	printed := testenv.Run(t, testenv.Run(t, []byte(source.String()), "llvm-as-22"), "llvm-dis-22")
	for i, rest := range strings.Split(string(printed), " global double ")[1:] {
		if got, expected := appendLegacyFloat(nil, module.DoubleKind, values[i], 0), strings.Fields(rest)[0]; string(got) != expected {
			t.Errorf("%g: got %s, expected %s", math.Float64frombits(values[i]), got, expected)
		}
	}
}
