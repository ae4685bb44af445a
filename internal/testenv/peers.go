package testenv

import (
	_ "embed"
	"os"
	"path/filepath"
	"testing"
)

//go:embed llvm_capi.py
var capiDriver string

// PeerPath returns the path of a file under BITCODE_PEERS, such as "zig/bin/zig", or skips the test.
func PeerPath(t testing.TB, name string) string {
	t.Helper()
	directory := os.Getenv("BITCODE_PEERS")
	path := filepath.Join(directory, name)
	if _, err := os.Stat(path); directory == "" || err != nil {
		skipMissing(t, "install "+name+" with .ci/install-peers and set BITCODE_PEERS")
	}
	return path
}

// TryLLVM23 is [Try] for LLVM 23, which is packaged without its tools. The mode is "as", "dis" or "verify", and the
// input is assembly or bitcode. Only "dis" skips the verifier.
func TryLLVM23(t testing.TB, mode string, input []byte) ([]byte, error) {
	t.Helper()
	library := PeerPath(t, "llvm23/lib/libLLVM.so.23.1")
	return Try(t, input, "python3", TempFile(t, "llvm_capi.py", []byte(capiDriver)), library, mode)
}

// RunLLVM23 is [TryLLVM23] for an input that LLVM must accept.
func RunLLVM23(t testing.TB, mode string, input []byte) []byte {
	t.Helper()
	out, err := TryLLVM23(t, mode, input)
	check(t, err)
	return out
}
