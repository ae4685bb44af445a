package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
)

func TestOpt(t *testing.T) {
	dir := t.TempDir()
	branches := testenv.ReadFile(t, "testdata/branches.bc") // from llvm-as, with use-list orders
	text := filepath.Join(dir, "out.ll")
	expectSuccess(t, branches, "opt", "-p", "fold", "-p", "sccp,legalize", "-", "-o", text)
	if got := string(testenv.ReadFile(t, text)); !strings.Contains(got, "ret i32 6") || strings.Contains(got, "never:") {
		t.Errorf("sccp did not run:\n%s", got)
	}

	trailed := slices.Concat(testenv.Fixture(t, "pexe/instructions.pexe"), []byte("PK\x03\x04 and more"))
	inPlace := testenv.TempFile(t, "a.pexe", trailed)
	expectSuccess(t, nil, "opt", "-p", "fold,sccp,legalize=32", inPlace, "-o", inPlace)
	expectSuccess(t, nil, "verify", inPlace)
	if got := string(testenv.ReadFile(t, inPlace)); got == string(trailed) || !strings.HasSuffix(got, "PK\x03\x04 and more") {
		t.Error("the pexe is unchanged, or has lost its trailing bytes")
	}

	both := runCommand(t, slices.Concat(branches, branches), "opt", "-p", "sccp", "-", "-o", "-")
	testenv.ExpectSubstrings(t, both.stderr, "left out the use-list order")
	second := expectSuccess(t, []byte(both.stdout), "opt", "-p", "sccp", "--module", "1", "-", "-o", "-")
	expectSuccess(t, []byte(second), "verify", "-")

	expectFailure(t, 2, "missing -p", branches, "opt", "-", "-o", "-")
	expectFailure(t, 2, `unknown pass "dce"; the passes are fold`, branches, "opt", "-p", "dce", "-", "-o", "-")
	m := module.New(module.LLVM(22))
	module.NewBuilder(m.NewFunction("broken", m.FuncType(m.IntType(32))).NewBlock("")).RetVoid()
	invalid, err := bitcode.Encode(m)
	if err != nil {
		t.Fatal(err)
	}
	expectFailure(t, 1, "@broken", invalid, "opt", "-p", "fold", "-", "-o", filepath.Join(dir, "out.bc"))
	if names := listDirectory(t, dir); len(names) != 1 {
		t.Errorf("a failure left files: %v", names)
	}
}
