package testenv

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/bitcode/bitcode/internal/spec"
)

// LLVMTool returns the path of a program of one release of LLVM, such as "llvm-as" of 14, or skips the test. It is
// llvm-as-14 in PATH, or llvm14/bin/llvm-as in the directory that BITCODE_PEERS names.
func LLVMTool(t testing.TB, name string, major uint8) string {
	t.Helper()
	return Tool(t, cmp.Or(findLLVMTool(name, major), fmt.Sprint(name, "-", major)))
}

func findLLVMTool(name string, major uint8) string {
	versioned := fmt.Sprint(name, "-", major)
	candidates := []string{versioned}
	if peers := os.Getenv("BITCODE_PEERS"); peers != "" {
		directory := filepath.Join(peers, fmt.Sprint("llvm", major), "bin")
		candidates = append(candidates, filepath.Join(directory, name), filepath.Join(directory, versioned))
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return ""
}

// ciReleases are the releases whose tools .ci/run installs.
var ciReleases = []uint8{5, 7, 14, 15, 16, 19, 22}

// EachRelease runs a parallel subtest for each major release of LLVM whose tools are installed. It skips the test if
// LLVM 22 is missing. If CI=true, it fails the test if any release that .ci/run installs is missing.
func EachRelease(t *testing.T, test func(t *testing.T, major uint8)) {
	t.Helper()
	LLVMTool(t, "llvm-as", 22)
	if isCI() {
		for _, major := range ciReleases {
			LLVMTool(t, "llvm-as", major)
		}
	}
	for major := uint8(4); major <= spec.Newest.Major; major++ {
		if findLLVMTool("llvm-as", major) != "" {
			t.Run(fmt.Sprint("LLVM", major), func(t *testing.T) {
				t.Parallel()
				test(t, major)
			})
		}
	}
}
