package pexe_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/pexe"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/pnacl"
)

// defineFunction adds a function with a named parameter and a named block.
func defineFunction(m *module.Module, name string, linkage module.Linkage) {
	f := m.NewFunction(name, m.FuncType(m.VoidType(), m.IntType(32)))
	f.Linkage = linkage
	module.NewBuilder(f.NewBlock("entry")).RetVoid()
	f.Arg(0).SetName("info")
}

// checkLoaderError decodes data, and expects an error that contains expected only with the loader's rules. An empty
// expected means no error.
func checkLoaderError(t *testing.T, data []byte, expected string) *module.Module {
	t.Helper()
	m, err := pexe.Decode(data, pexe.WithLazyBodies())
	if err != nil {
		t.Fatal(err)
	}
	if err := m.Verify(module.WithPNaClLoaderRules()); (err == nil) != (expected == "") || !strings.Contains(fmt.Sprint(err), expected) {
		t.Errorf("got %v, expected %q", err, expected)
	}
	if err := m.Verify(); err != nil {
		t.Errorf("without the loader's rules: %v", err)
	}
	return m
}

func TestLoaderRulesForSymbols(t *testing.T) {
	defineStart := func(m *module.Module) { defineFunction(m, "_start", module.External) }
	defineRoot := func(m *module.Module) { m.NewVariable("__pnacl_pso_root", m.CString("")) }
	for name, c := range map[string]struct {
		build    func(*module.Module)
		expected string
	}{
		"executable":       {defineStart, ""},
		"shared object":    {defineRoot, ""},
		"two entry points": {func(m *module.Module) { defineStart(m); defineRoot(m) }, "a second entry point"},
		"internal _start":  {func(m *module.Module) { defineFunction(m, "_start", module.Internal) }, "without an entry point"},
		"external definition": {
			func(m *module.Module) { defineStart(m); defineFunction(m, "f", module.External) },
			"function @f: PNaCl does not allow an external function",
		},
		"declaration": {
			func(m *module.Module) { m.NewFunction("_start", m.FuncType(m.VoidType())) },
			"function @_start: PNaCl does not allow a function that is declared but not defined",
		},
		"intrinsic": {func(m *module.Module) { defineStart(m); m.NewFunction("llvm.trap", m.FuncType(m.VoidType())) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			m := module.New(module.PNaCl())
			c.build(m)
			checkLoaderError(t, testmodule.Encode(t, m), c.expected)
		})
	}
}

func TestEncoderAvoidsDegenerateInitializers(t *testing.T) {
	m := module.New(module.PNaCl())
	defineFunction(m, "_start", module.External)
	empty, text := m.Bytes(nil), m.CString("a")
	m.NewVariable("empty", empty)
	m.NewVariable("no_part", m.Aggregate(m.PackedStructType()))
	m.NewVariable("one_part", m.Aggregate(m.PackedStructType(text.Type()), text))
	m.NewVariable("empty_part", m.Aggregate(m.PackedStructType(empty.Type(), text.Type()), empty, text))
	var types []string
	for v := range checkLoaderError(t, testmodule.Encode(t, m), "").Variables() {
		types = append(types, v.Initializer().Type().String())
	}
	if actual, expected := strings.Join(types, "; "), "[0 x i8]; [0 x i8]; [2 x i8]; <{ [0 x i8], [2 x i8] }>"; actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
}

func TestLoaderRulesForInitializerRecords(t *testing.T) {
	m := module.New(module.PNaCl())
	defineFunction(m, "_start", module.External)
	m.NewVariable("v", m.CString("a"))
	data := testmodule.Encode(t, m)
	// Each list has the code and the operands of the records that replace the DATA record.
	for expected, replacement := range map[string][][]uint64{
		"an empty DATA initializer":    {{pnacl.GlobalData}},
		"with part count 0":            {{pnacl.GlobalCompound, 0}},
		"with part count 1":            {{pnacl.GlobalCompound, 1}, {pnacl.GlobalZeroFill, 4}},
		"relocation addend 4294967296": {{pnacl.GlobalReloc, 0, 1 << 32}},
	} {
		r := records.NewReader(data)
		w := records.NewWriter(r.Header())
		for e := r.Entry(); r.Next(); {
			if e.Kind != records.Record || e.Block != pnacl.BlockGlobals || e.Code != pnacl.GlobalData {
				w.WriteEntry(e)
				continue
			}
			for _, record := range replacement {
				w.Record(records.Unabbreviated, uint32(record[0]), record[1:])
			}
		}
		edited, err := w.Bytes()
		if err != nil {
			t.Fatal(err)
		}
		decoded := checkLoaderError(t, edited, expected)
		if replacement[0][0] == pnacl.GlobalReloc {
			expected = "" // the addend wraps at 32 bits
		}
		checkLoaderError(t, testmodule.Encode(t, decoded), expected)
	}
}

func TestLocalNamesAreWrittenOnlyIfTheFileHadThem(t *testing.T) {
	const rejection = "function @word: PNaCl does not allow names of local values or blocks"
	named := testenv.Fixture(t, "pexe/hello.named.pexe")
	m := checkLoaderError(t, named, rejection)
	if !bytes.Equal(testmodule.Encode(t, m), named) {
		t.Error("the unedited module is encoded to other bytes")
	}
	defineFunction(m, "f", module.Internal)
	checkLoaderError(t, testmodule.Encode(t, m), rejection)

	m = checkLoaderError(t, testenv.Fixture(t, "pexe/hello.pexe"), "")
	defineFunction(m, "f", module.Internal)
	checkLoaderError(t, testmodule.Encode(t, m), "")
}
