package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/bitcode/bitcode/internal/testenv"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == launchArg {
		main()
	}
	m.Run()
}

func TestSummaryIsGeometricMeanOfLargeFiles(t *testing.T) {
	rows := []row{{name: "read", baseline: "peer", target: 3}}
	newResult := func(name string, size int, one, all time.Duration) result {
		return result{&rows[0], name, size, llvmModule, measurement{llvmTime: 16, oneCore: one, allCores: all}}
	}
	var out strings.Builder
	printSummary(&out, rows, []result{newResult("a", 200_000, 8, 8), newResult("b", 2_000_000, 2, 1), newResult("small", 5000, 32, 32)})
	expected := "| read | peer | 2 bc | 3 | 4.00 | 0.50 | 5.66 | 2.00 | - | - | 2.00 a |"
	if got := strings.Join(strings.Fields(out.String()), " "); !strings.HasSuffix(got, expected) {
		t.Errorf("got %s\nexpected it to end with %s", got, expected)
	}
}

func TestRun(t *testing.T) {
	testenv.Peer(t)
	testenv.Tool(t, "llvm-nm-22")
	selected, err := selectRows("pexe.Decode,pexe.Encode,symbols")
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	paths := []string{testenv.FixturePath(t, "pexe/hello.pexe"), testenv.FixturePath(t, "llvm/flags.bc")}
	if err := run(&out, selected, paths, 0); err != nil {
		t.Fatal(err)
	}
	for _, expected := range []string{`\| pexe.Decode .* 1 pexe .* B an instruction`, `\| pexe.Encode .* 1 pexe `, `\| symbols .* llvm-nm-22 .* 1 bc `} {
		if !regexp.MustCompile(expected).MatchString(out.String()) {
			t.Errorf("nothing matches %s in\n%s", expected, &out)
		}
	}
}
