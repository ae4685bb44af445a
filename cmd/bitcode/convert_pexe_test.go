package main

import (
	"bytes"
	"path/filepath"
	"slices"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
)

func TestConvertBetweenPexeAndLLVM(t *testing.T) {
	hello := testenv.Fixture(t, "pexe/hello.pexe")
	testenv.ExpectSubstrings(t, expectSuccess(t, hello, "convert", "-", "--to", "ll", "-o", "-"), "target triple", "inttoptr i32")
	thawed := expectSuccess(t, hello, "convert", "-", "--to", "bc", "-o", "-")
	frozen := expectSuccess(t, []byte(thawed), "convert", "-", "--to", "pexe", "-o", "-")
	if expectSuccess(t, []byte(frozen), "convert", "-", "--to", "bc", "-o", "-") != thawed {
		t.Error("the module differs after a round trip")
	}
	dir := t.TempDir()
	expectFailure(t, 1, `flags.bc: .*PNaCl does not allow`, nil,
		"convert", testenv.FixturePath(t, "llvm/flags.bc"), "-o", filepath.Join(dir, "flags.pexe"))
	if names := listDirectory(t, dir); len(names) > 0 {
		t.Errorf("a refusal left %q", names)
	}
}

func TestConvertWritesSidecar(t *testing.T) {
	hello, archive := testenv.Fixture(t, "pexe/hello.pexe"), []byte("PK\x03\x04 assets")
	dir := t.TempDir()
	thawed, frozen := filepath.Join(dir, "a.bc"), filepath.Join(dir, "b.pexe")
	expectFailure(t, 0, `wrote the 11 bytes after the module to .*a\.bc\.trailing`, slices.Concat(hello, archive), "convert", "-", "-o", thawed)
	if !bytes.Equal(testenv.ReadFile(t, thawed+".trailing"), archive) || bytes.Contains(testenv.ReadFile(t, thawed), archive) {
		t.Error("the bytes are not beside the output")
	}
	expectFailure(t, 0, `appended the 11 bytes`, nil, "convert", thawed, "-o", frozen)
	if !bytes.HasSuffix(testenv.ReadFile(t, frozen), archive) {
		t.Error("the bytes did not come back")
	}
	expectFailure(t, 0, `removed .*a\.bc\.trailing`, hello, "convert", "-", "-o", thawed)
	if names := listDirectory(t, dir); !slices.Equal(names, []string{"a.bc", "b.pexe"}) {
		t.Errorf("the directory has %q", names)
	}
}

func TestTrailingBytesSurviveWithoutSidecar(t *testing.T) {
	zipped := slices.Concat(testenv.Fixture(t, "pexe/hello.pexe"), []byte("PK\x03\x04 assets"))
	expectTrailingBytes := func(thawed []byte) {
		t.Helper()
		if frozen := expectSuccess(t, thawed, "convert", "-", "--to", "pexe", "-o", "-"); !bytes.HasSuffix([]byte(frozen), []byte("PK\x03\x04 assets")) {
			t.Error("the pexe has no trailing bytes")
		}
	}
	thawed := []byte(expectSuccess(t, zipped, "convert", "-", "--to", "bc", "-o", "-"))
	expectTrailingBytes(thawed)
	expectTrailingBytes([]byte(expectSuccess(t, thawed, "opt", "-p", "fold", "-", "-o", "-")))
	expectTrailingBytes(testenv.Run(t, []byte(expectSuccess(t, zipped, "convert", "-", "--to", "ll", "-o", "-")), "llvm-as-22"))
}

func TestSidecarFollowsModule(t *testing.T) {
	flags := testenv.Fixture(t, "llvm/flags.bc")
	createFiles(t, map[string][]byte{"a.bc": flags, "a.bc.trailing": []byte("PK")})
	expectFailure(t, 0, `wrote the 2 bytes after the module to a\.ll\.trailing`, nil, "convert", "a.bc", "-o", "a.ll")
	expectSuccess(t, nil, "convert", "a.bc", "-o", "a.bc")
	expectContents(t, "a.ll.trailing", []byte("PK"))
	expectContents(t, "a.bc.trailing", []byte("PK"))
}
