package bc_test

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/internal/codectest"
)

const mainSource = `
int printf(const char *, ...);
int square(int), cube(int);
int main(void) { return printf("%d %d\n", square(7), cube(3)) < 0; }
`

// The structures give it enough metadata for an index, which ThinLTO's importer then reads lazily.
const librarySource = `
struct inner { long a, b; char name[8]; };
struct outer { struct inner in; struct outer *next; float weight; } state;
int square(int x) { state.in.a += x; return x * x; }
int cube(int x) { state.weight++; return square(x) * x; }
`

func compileThin(t *testing.T, source string) []byte {
	t.Helper()
	return testenv.Run(t, []byte(source), "clang-22", "-x", "c", "-", "-O2", "-g", "-flto=thin", "-c", "-o", "-")
}

func linkAndRun(t *testing.T, modules ...[]byte) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	args := []string{"-w", "-O2", "-flto=thin", "--ld-path=" + testenv.Tool(t, "ld.lld-22"), "-o", program}
	for _, data := range modules {
		args = append(args, testenv.TempFile(t, "module.bc", data))
	}
	testenv.Run(t, nil, "clang-22", args...)
	return string(testenv.Run(t, nil, program))
}

func TestThinLTOObjectsLinkAndLoadLazily(t *testing.T) {
	main, library := compileThin(t, mainSource), compileThin(t, librarySource)
	for name, convert := range map[string]func([]byte) []byte{
		"unedited":   func(data []byte) []byte { return encode(t, decode(t, data)) },
		"edited":     func(data []byte) []byte { return encode(t, decode(t, data).Clone()) },
		"compressed": func(data []byte) []byte { return encode(t, decode(t, data), bc.WithCompression()) },
	} {
		if actual := linkAndRun(t, convert(main), convert(library)); actual != "49 27\n" {
			t.Errorf("%s: the program printed %q", name, actual)
		}
		extract := func(data []byte) string { return string(testenv.Run(t, data, "llvm-extract-22", "-func=cube", "-S")) }
		requireSameText(t, name+": llvm-extract", extract(library), extract(convert(library)))
	}
}

func TestEditsOmitStaleBlocks(t *testing.T) {
	library := compileThin(t, librarySource)
	all := []string{"symbol table"}
	for name, c := range map[string]struct {
		edit     func(*module.Module)
		expected []string
	}{
		"nothing":        {func(m *module.Module) { m.Int(m.IntType(77), 1) }, nil},
		"producer":       {func(m *module.Module) { m.Producer = "LLVM22.0.0-other" }, nil},
		"an instruction": {func(m *module.Module) { m.Function("cube").Entry().Last().SetLocation(module.Location{}) }, nil},
		"a name":         {func(m *module.Module) { m.Variable("state").SetName("secret") }, all},
		"a field":        {func(m *module.Module) { m.Variable("state").Visibility = module.Hidden }, all},
		"a section":      {func(m *module.Module) { m.Variable("state").Section = ".mine" }, all},
		"the triple":     {func(m *module.Module) { m.Triple = "x86_64-unknown-linux-gnu" }, all},
	} {
		m := decode(t, library)
		c.edit(m)
		var actual []string
		out := encode(t, m, bc.WithLeftOut(func(description string) { actual = append(actual, description) }))
		if diff := cmp.Diff(c.expected, actual); diff != "" {
			t.Errorf("%s: left out (-expected +got)\n%s", name, diff)
		}
		requireSameText(t, name, printWithoutSummary(t, m), printWithoutSummary(t, decode(t, out)))
		if names := string(testenv.Run(t, out, "llvm-nm-22", "-")); !strings.Contains(names, "cube") ||
			strings.Contains(names, "secret") != (name == "a name") {
			t.Errorf("%s: llvm-nm lists\n%s", name, names)
		}
	}
}

func TestSeveralModules(t *testing.T) {
	main, library := compileThin(t, mainSource), compileThin(t, librarySource)
	files := []string{testenv.TempFile(t, "main.bc", main), testenv.TempFile(t, "library.bc", library)}
	for _, flags := range [][]string{{"-b", "-o", "-"}, {"-o", "-"}} {
		data := testenv.Run(t, nil, "llvm-cat-22", append(flags, files...)...)
		if _, err := bc.Decode(data); !errors.Is(err, bc.ErrSeveralModules) {
			t.Errorf("Decode: got %v", err)
		}
		modules, err := bc.DecodeAll(data)
		if err != nil || len(modules) != 2 {
			t.Fatalf("DecodeAll: %d modules, %v", len(modules), err)
		}
		out, err := bc.EncodeAll(modules)
		if err != nil {
			t.Fatal(err)
		}
		codectest.RequireSameRecords(t, data, out)

		modules[0].Function("main").Align = 64
		out, err = bc.EncodeAll(modules)
		if err != nil {
			t.Fatal(err)
		}
		second := testenv.Run(t, out, "llvm-modextract-22", "-b", "-n", "1", "-o", "-")
		if actual := linkAndRun(t, encode(t, modules[0]), second); actual != "49 27\n" {
			t.Errorf("the program printed %q", actual)
		}
	}
}

func TestWrapperAndTrailingBytes(t *testing.T) {
	stream := append(testenv.Fixture(t, "llvm/forward.bc"), "\n\n\n\n"...)
	size := len(stream)
	header := []byte{0xDE, 0xC0, 0x17, 0x0B, 0, 0, 0, 0, 20, 0, 0, 0, byte(size), byte(size >> 8), 0, 0, 7, 0, 0, 1}
	out := encode(t, decode(t, append(header[:20:20], stream...)))
	header[12], header[13] = byte(len(out)-20), byte((len(out)-20)>>8)
	if !bytes.HasPrefix(out, header) {
		t.Errorf("the header is % x, expected % x", out[:20], header)
	}
	codectest.RequireSameRecords(t, stream, out[20:])
}

func TestExamplePrograms(t *testing.T) {
	hello := testenv.Run(t, nil, "go", "run", "./examples/hello")
	path := testenv.TempFile(t, "hello.bc", hello)
	if actual := string(testenv.Run(t, nil, "go", "run", "./examples/callers", path, "puts")); actual != "@main\n" {
		t.Errorf("callers printed %q", actual)
	}
	program := filepath.Join(t.TempDir(), "hello")
	testenv.Run(t, nil, "clang-22", "-w", path, "-o", program)
	if actual := string(testenv.Run(t, nil, program)); actual != "Hello from Go!\n" {
		t.Errorf("hello printed %q", actual)
	}
}
