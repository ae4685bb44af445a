package reduce

import (
	"bytes"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
)

func TestLocalVariablesBecomePhis(t *testing.T) {
	m, err := bc.Decode(testenv.ReadFile(t, "testdata/program.bc"))
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range []strategy{debugInfo, localVariables} {
		s.apply(m, s.list(m))
	}
	if err := m.Verify(); err != nil {
		t.Fatal(err)
	}
	var text bytes.Buffer
	if err := ll.PrintFunction(&text, m.Function("_Z5totalRK5Shapei")); err != nil {
		t.Fatal(err)
	}
	testenv.Golden(t, "testdata/total.promoted.ll", text.Bytes())
}
