package bitcode_test

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"slices"
	"strings"
	"testing"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/teststream"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/records"
)

func ExampleLoad() {
	m, err := bitcode.Load("testdata/pexe/hello.pexe")
	if err != nil {
		log.Fatal(err)
	}
	for f := range m.Functions() {
		fmt.Println(f.Name(), f.Signature())
	}
	// Output:
	// word i32 (i32, i32)
	// _start void (i32)
}

func ExampleFile_Rewrite() {
	file, err := bitcode.Open("testdata/pexe/hello.pexe")
	if err != nil {
		log.Fatal(err)
	}
	data, err := file.Rewrite(func(m *module.Module) error {
		m.Function("word").SetName("load_word")
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	edited, _ := bitcode.Parse(data)
	outlines, _ := edited.Outlines()
	fmt.Println(outlines[0].Globals[0].Name)
	// Output: load_word
}

func parseFile(t *testing.T, data []byte, opts ...bitcode.Option) *bitcode.File {
	t.Helper()
	f, err := bitcode.Parse(data, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestModulesAreNumberedOverTheFile(t *testing.T) {
	// Two modules in one stream, as llvm-cat -b joins them; then a stream without IR, and a pexe.
	flags, forward := testenv.Fixture(t, "llvm/flags.bc"), testenv.Fixture(t, "llvm/forward.bc")
	data := slices.Concat(flags, forward[4:], teststream.Make(t, "DIAG", "{8 }"), testenv.Fixture(t, "pexe/hello.pexe"))
	for _, opts := range [][]bitcode.Option{nil, {bitcode.WithLazyBodies(), bitcode.WithWorkers(1)}} {
		f := parseFile(t, data, opts...)
		outlines, err := f.Outlines()
		if err != nil || len(outlines) != 3 || f.NumModules() != 3 || outlines[2].Stream != 2 {
			t.Fatalf("%d outlines of %d modules, %v", len(outlines), f.NumModules(), err)
		}
		n := 0
		for iterated, err := range f.Modules() {
			selected, selectErr := f.Module(n)
			if err != nil || selectErr != nil {
				t.Fatal(err, selectErr)
			}
			if name := outlines[n].Globals[0].Name; slices.Collect(iterated.Globals())[0].Name() != name || slices.Collect(selected.Globals())[0].Name() != name {
				t.Errorf("module %d does not start with %s", n, name)
			}
			n++
		}
		if err := f.Verify(); err != nil || n != 3 {
			t.Errorf("%d modules, %v", n, err)
		}
		_, only := f.OnlyModule()
		_, above := f.Module(3)
		_, below := f.Module(-1)
		for _, err := range []error{only, above, below} {
			if e, ok := errors.AsType[*bitcode.ChoiceError](err); !ok || len(e.Modules) != 3 {
				t.Errorf("got %v", err)
			}
		}
	}
}

func TestErrors(t *testing.T) {
	hello := testenv.Fixture(t, "pexe/hello.pexe")
	for expected, path := range map[error]string{
		fs.ErrNotExist:        "missing.bc",
		container.ErrNoStream: "go.mod",
		bitcode.ErrNoModule:   testenv.TempFile(t, "empty.bc", teststream.LLVM(t, "{13 }")),
	} {
		if _, err := bitcode.Load(path); !errors.Is(err, expected) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v, expected %v", path, err, expected)
		}
	}
	err := parseFile(t, teststream.Archive("a.o/", string(hello[:400]))).Verify()
	if !errors.As(err, new(*records.Error)) || !strings.HasPrefix(err.Error(), "a.o, stream at byte 68: byte ") {
		t.Errorf("a truncated member: %v", err)
	}
	if err := parseFile(t, hello, bitcode.WithLimits(records.Limits{Nesting: 1})).Verify(); !errors.As(err, new(*records.LimitError)) {
		t.Errorf("past a limit: %v", err)
	}
	editErr := errors.New("no")
	if _, err := parseFile(t, hello).Rewrite(func(*module.Module) error { return editErr }); !errors.Is(err, editErr) {
		t.Errorf("a failed edit: %v", err)
	}
}

func TestRewriteReportsOmittedParts(t *testing.T) {
	var leftOut []string
	f := parseFile(t, testenv.Fixture(t, "llvm/flags.bc"), bitcode.WithLeftOut(func(what string) { leftOut = append(leftOut, what) }))
	if _, err := f.Rewrite(nil); err != nil || leftOut != nil {
		t.Errorf("without an edit: %q, %v", leftOut, err)
	}
	_, err := f.Rewrite(func(m *module.Module) error {
		m.NewVariable("added", m.CString("text"))
		return nil
	})
	if err != nil || !strings.Contains(fmt.Sprint(leftOut), "symbol table") {
		t.Errorf("after an edit: %q, %v", leftOut, err)
	}
}
