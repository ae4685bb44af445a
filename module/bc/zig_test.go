package bc_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	ct "github.com/bitcode/bitcode/module/internal/codectest"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/records/compress"
	"github.com/bitcode/bitcode/records/llvm"
)

func TestProgramsOfZig(t *testing.T) {
	zig := testenv.PeerPath(t, "zig/bin/zig")
	for _, mode := range []string{"Debug", "ReleaseSmall"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			directory := t.TempDir()
			build := func(args ...string) {
				testenv.Run(t, nil, zig, append([]string{"build-exe", "-O", mode, "--cache-dir", directory}, args...)...)
			}
			path, program := filepath.Join(directory, "original.bc"), filepath.Join(directory, "program")
			build("-fllvm", "-fno-emit-bin", "-femit-llvm-bc="+path, "testdata/interpreter.zig")
			data := testenv.ReadFile(t, path)
			if d := decode(t, data).Dialect(); !d.Version.AtLeast(16, 0) || d.TypedPointers {
				t.Errorf("got the dialect %+v, expected opaque pointers and the attribute memory", d)
			}
			text := testmodule.PrintWithDialect(t, decode(t, data))
			assembled := testmodule.Encode(t, testmodule.Must(ll.Parse([]byte(text)))(t))
			requireSameText(t, "the assembled text", text, testmodule.PrintWithDialect(t, decode(t, assembled)))
			build("-femit-bin="+program, testenv.TempFile(t, "optimized.bc", checkProgram(t, data)))
			output, err := exec.CommandContext(t.Context(), program).CombinedOutput()
			if expected := "23 -5893734731550201741312 1.5\n"; err != nil || string(output) != expected {
				t.Errorf("got the output %q and error %v, expected %q", output, err, expected)
			}
		})
	}
}

// LLVM's writer never has these encodings, but its reader accepts them.
func TestOperandsAreReadAsLLVMReadsThem(t *testing.T) {
	for _, c := range []ct.Corruption{
		{Block: llvm.BlockModule, Code: llvm.ModuleFunction, Edit: ct.SetOperand(17, 2)}, // dso_local
		{Block: llvm.BlockModule, Code: llvm.ModuleTriple, Edit: ct.SetOperand(0, 0x100+'x')},
		{Block: llvm.BlockType, Code: llvm.TypeStructNamed, Edit: ct.SetOperand(0, 2)},
		{Block: llvm.BlockType, Code: llvm.TypeVector, Edit: ct.AppendOperands(0)},
		{Block: llvm.BlockConstants, Code: llvm.ConstData, Edit: ct.SetOperand(0, 1<<40+1)},
		{Block: llvm.BlockConstants, Code: llvm.ConstInteger, Edit: ct.SetOperand(0, 0)},
		{Block: llvm.BlockFunction, Code: llvm.FuncLoad, Edit: ct.SetOperand(-1, 2)},
		{Block: llvm.BlockFunction, Code: llvm.FuncCmpXchg, Edit: ct.SetOperand(-2, 2)},
		{Block: llvm.BlockFunction, Code: llvm.FuncLandingPad, Edit: ct.SetOperand(1, 2)},
		{Block: llvm.BlockFunction, Code: llvm.FuncDebugLoc, Edit: ct.SetOperand(0, 1<<32+9)},
	} {
		t.Run(llvm.Format.RecordName(uint64(c.Block), uint64(c.Code)), func(t *testing.T) {
			data := c.Apply(t, readSample(t))
			m := decode(t, data)
			ct.RequireSameRecords(t, data, encode(t, m))
			// The edit has moved the bodies, so assembling must correct their offsets before LLVM can read the file.
			expected := testenv.Run(t, fixOffsets(t, data), "llvm-dis-22")
			requireSameText(t, "edited", stripComments(string(expected)), stripComments(string(testenv.Run(t, encode(t, m.Clone()), "llvm-dis-22"))))
		})
	}
}

func fixOffsets(t *testing.T, data []byte) []byte {
	t.Helper()
	compressed, err := compress.Stream(data)
	if err != nil {
		t.Fatal(err)
	}
	return compressed
}

func TestCopyOfStreamIsNotUsedAfterAChange(t *testing.T) {
	data := ct.Corruption{Block: llvm.BlockModule, Code: llvm.ModuleFunction, Edit: ct.SetOperand(17, 2)}.Apply(t, readSample(t))
	for name, change := range map[string]func(*module.Module){
		"producer": func(m *module.Module) { m.Producer = "LLVM22.0.0" },
		"summary":  func(m *module.Module) { m.LTO.HasHash = !m.LTO.HasHash },
		"triple":   func(m *module.Module) { m.Triple = "wasm32" },
	} {
		m := decode(t, data)
		change(m)
		if got := decode(t, encode(t, m)); got.Producer != m.Producer || got.LTO != m.LTO || got.Triple != m.Triple {
			t.Errorf("the change of the %s is lost", name)
		}
	}
}
