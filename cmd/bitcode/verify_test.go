package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
)

// encodeEdited returns a module with a function @f that has loadCount loads, after edit has changed each.
func encodeEdited(t *testing.T, loadCount int, edit func(m *module.Module, load module.Inst)) []byte {
	t.Helper()
	m := module.New(module.LLVM(22))
	f := m.NewFunction("f", m.FuncType(m.VoidType(), m.PointerType(nil, 0)))
	b := module.NewBuilder(f.NewBlock(""))
	for range loadCount {
		edit(m, b.Load(m.IntType(8), f.Arg(0), 1).Inst())
	}
	b.RetVoid()
	data, err := bc.Encode(m)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestVerifyPrintsErrorsWithTheirText(t *testing.T) {
	addEmptyRange := func(m *module.Module, load module.Inst) { load.SetAttachment("range", m.NewTuple()) }
	got := runCommand(t, encodeEdited(t, 30, addEmptyRange), "verify", "-")
	if got.status != 1 || countDiagnostics(got.stderr) != maxVerifyErrors || !strings.Contains(got.stderr, "\n    %2 = load i8, ptr %0") {
		t.Errorf("status %d and %s", got.status, got.stderr)
	}
	got = runCommand(t, encodeEdited(t, 1, addEmptyRange), "verify", "--json", "-")
	const expected = `{"file":"-","valid":false,"errors":[{"message":"function @f, block 0, instruction 0 (load): invalid !range: ` +
		`the node has 0 operands, expected one or more pairs of bounds","global":"f",` +
		`"instruction":"%2 = load i8, ptr %0, align 1, !range !0","node":"!{}"}]}` + "\n"
	if diff := cmp.Diff(expected, got.stdout); diff != "" || got.status != 1 || got.stderr != "" {
		t.Errorf("status %d and %q; output (-expected +got):\n%s", got.status, got.stderr, diff)
	}
}

func TestVerifyStrict(t *testing.T) {
	data := encodeEdited(t, 1, func(m *module.Module, load module.Inst) { load.SetAttachment("tbaa", m.NewTuple(m.NewTuple().Value())) })
	expectSuccess(t, data, "verify", "-")
	expectFailure(t, 1, "invalid !tbaa", data, "verify", "--strict", "-")
}

func TestEditingCommandsAcceptInvalidDebugInfo(t *testing.T) {
	data := encodeEdited(t, 1, func(m *module.Module, _ module.Inst) {
		m.SetModuleFlag(module.FlagWarning, "Debug Info Version", m.Int(m.IntType(32), 3))
		m.SetNamedMetadata("llvm.dbg.cu", m.NewTuple())
	})
	expectFailure(t, 1, "expected a DICompileUnit", data, "verify", "-")
	expectSuccess(t, data, "opt", "-p", "fold", "-", "-o", "-")
	expectSuccess(t, nil, "link", testenv.TempFile(t, "a.bc", data), "-o", "-")
}
