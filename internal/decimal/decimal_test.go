package decimal_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/internal/decimal"
	"github.com/bitcode/bitcode/internal/testenv"
)

func TestNumbersAreWrittenAsFmtDoes(t *testing.T) {
	check := func(v uint64) {
		got := string(decimal.AppendInt(decimal.Append([]byte("x"), v), -int64(v)))
		if expected := fmt.Sprintf("x%d%d", v, -int64(v)); got != expected {
			t.Fatalf("got %q, expected %q", got, expected)
		}
	}
	for v := range uint64(10_000) {
		check(v)
	}
	for v := range uint64(10_000) {
		check(v * 10_001)
		check(v*10_001 + 1)
	}
	for power := uint64(1); power < 1e19; power *= 10 {
		check(power - 1)
		check(power)
	}
	check(1 << 63)
	testenv.Check(t, 2000, func(t *rapid.T) { check(rapid.Uint64().Draw(t, "v")) })
}
