package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
)

const shapeDeclarations = `
struct Shape { virtual int sides() = 0; virtual int scale(int) = 0; };
Shape *make(int);
int triple(int);
`

var ltoSources = []string{
	shapeDeclarations + `extern "C" int printf(const char *, ...);
int main(int n, char **) { Shape *s = make(n); return printf("%d %d %d\n", s->sides(), s->scale(n + 1), triple(n + 6)) < 0; }`,
	shapeDeclarations + `
struct Square : Shape { int sides() override { return 4; } int scale(int n) override; };
struct Cube : Square { int sides() override { return 6; } };
int Square::scale(int n) { return n * 5; }
static Square square; static Cube cube;
__attribute__((noinline)) Shape *make(int n) { return n > 1 ? &square : &cube; }
static const int table[] = {3, 3, 3, 3, 4, 3, 3, 3};
int triple(int n) { return n * table[n & 7]; }`,
}

// An ltoBuild is a directory with the objects of ltoSources.
type ltoBuild struct {
	*testing.T
	directory      string
	flags, objects []string
}

func compileLTOObjects(t *testing.T, flags string) *ltoBuild {
	b := &ltoBuild{T: t, directory: t.TempDir(), flags: strings.Fields("-O2 -g -fvisibility=hidden -fno-rtti -fno-exceptions " + flags)}
	for i, source := range ltoSources {
		b.objects = append(b.objects, filepath.Join(b.directory, []string{"main.o", "shapes.o"}[i]))
		testenv.Run(t, []byte(source), "clang-22", append([]string{"-x", "c++", "-", "-c", "-o", b.objects[i]}, b.flags...)...)
	}
	return b
}

// linkObjects links the objects with lld, and returns the path of the program.
func (b *ltoBuild) linkObjects(flags ...string) string {
	program := filepath.Join(b.directory, "program")
	linker := "--ld-path=" + testenv.Tool(b, "ld.lld-22")
	testenv.Run(b, nil, "clang-22", slices.Concat(b.flags, flags, b.objects, []string{"-w", linker, "-o", program})...)
	return program
}

func (b *ltoBuild) requireWorkingProgram(flags ...string) {
	if actual := string(testenv.Run(b, nil, b.linkObjects(flags...))); actual != "6 10 21\n" {
		b.Errorf("the program printed %q, expected 6 10 21", actual)
	}
}

func (b *ltoBuild) editObjects(args ...string) {
	for _, object := range b.objects {
		if result := runCommand(b.T, nil, append(args, object, "-o", object)...); result.status != 0 || strings.Contains(result.stderr, "summary") {
			b.Fatalf("%v: status %d and %q", args, result.status, result.stderr)
		}
	}
}

func listLTOKinds(t *testing.T, data []byte) (kinds []module.LTO) {
	modules, err := bc.DecodeAll(data)
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range modules {
		kinds = append(kinds, m.LTO)
	}
	return kinds
}

const cfiFlags = "-flto=thin -fsanitize=cfi -fno-sanitize-ignorelist"

func TestEditedLTOObjectsLink(t *testing.T) {
	for _, flags := range []string{
		"-flto", "-flto=thin", "-flto -fwhole-program-vtables", "-flto=thin -fwhole-program-vtables",
		"-flto=thin -fwhole-program-vtables -fno-split-lto-unit", cfiFlags, "-flto=thin -funified-lto", "-flto=full -funified-lto",
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			b := compileLTOObjects(t, flags)
			expected := listLTOKinds(t, testenv.ReadFile(t, b.objects[1]))
			b.editObjects("opt", "-p", "strip-debug,strip-names")
			if diff := cmp.Diff(expected, listLTOKinds(t, testenv.ReadFile(t, b.objects[1]))); diff != "" {
				t.Errorf("kinds (-expected +got)\n%s", diff)
			}
			b.requireWorkingProgram()
		})
	}
}

func TestThinLTOImportsAndCaches(t *testing.T) {
	b := compileLTOObjects(t, "-flto=thin")
	cache := filepath.Join(b.directory, "cache")
	countCacheEntries := func() int {
		b.requireWorkingProgram("-Wl,--thinlto-cache-dir="+cache, "-Wl,--save-temps=import")
		entries, _ := filepath.Glob(filepath.Join(cache, "llvmcache-*"))
		return len(entries)
	}
	counts := []int{countCacheEntries()}
	b.editObjects("opt", "-p", "strip-debug")
	counts = append(counts, countCacheEntries())
	imported := string(testenv.Run(t, nil, "llvm-dis-22", b.objects[0]+".3.import.bc", "-o", "-"))
	if !strings.Contains(imported, "define available_externally hidden noundef") || strings.Contains(imported, "DISubprogram") {
		t.Errorf("main.o did not import a function without debug information:\n%s", imported)
	}
	if diff := cmp.Diff([]int{2, 4, 4}, append(counts, countCacheEntries())); diff != "" {
		t.Errorf("cache entries before the edit, after it, and after another link (-expected +got)\n%s", diff)
	}
}

// An edit of bodies keeps the linker's symbol table, which must still describe the module.
func TestLinkWithKeptSymbolTable(t *testing.T) {
	b := compileLTOObjects(t, "-flto=thin -fwhole-program-vtables")
	for _, object := range b.objects {
		modules, err := bc.DecodeAll(testenv.ReadFile(t, object))
		if err != nil {
			t.Fatal(err)
		}
		for f := range modules[0].Functions() {
			if !f.IsDeclaration() {
				f.Entry().Last().SetLocation(module.Location{})
			}
		}
		data, err := bc.EncodeAll(modules, bc.WithLeftOut(func(description string) { t.Errorf("left out the %s", description) }))
		if err == nil {
			err = os.WriteFile(object, data, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	b.requireWorkingProgram()
}

func TestSummaryFlag(t *testing.T) {
	thin := testenv.ReadFile(t, "../../records/dump/testdata/thinlto.bc")
	dump := []byte(expectSuccess(t, thin, "dump", "--json", "-"))
	for name, expected := range map[string]module.LTO{
		"none": {}, "thin": {Summary: module.ThinSummary, HasHash: true}, "full": {Summary: module.FullSummary},
	} {
		for command, input := range map[string][]byte{"convert": thin, "assemble": dump} {
			output := runCommand(t, input, command, "--summary", name, "-", "-o", "-").stdout
			if diff := cmp.Diff([]module.LTO{expected}, listLTOKinds(t, []byte(output))); diff != "" {
				t.Errorf("%s --summary %s (-expected +got)\n%s", command, name, diff)
			}
		}
	}
	expectFailure(t, 2, "thin, full or none", thin, "convert", "--summary", "fat", "-", "-o", "-")
	expectFailure(t, 2, "a pexe has no LTO summary", thin, "convert", "--summary", "thin", "--to", "pexe", "-", "-o", "-")
}

func TestSummaryFlagChangesLinks(t *testing.T) {
	for _, flags := range []string{"-flto", "-flto=thin", "-flto -fwhole-program-vtables"} {
		b := compileLTOObjects(t, flags)
		for _, name := range []string{"thin", "full", "none"} {
			b.editObjects("convert", "--summary", name)
			b.requireWorkingProgram()
		}
	}
	// A converted object links with clang's own objects of its new kind.
	builds := map[string]*ltoBuild{"thin": compileLTOObjects(t, "-flto=thin"), "full": compileLTOObjects(t, "-flto")}
	for name, other := range map[string]string{"thin": "full", "full": "thin"} {
		b := *builds[name]
		b.objects = []string{b.objects[0], filepath.Join(b.directory, "converted.o")}
		runCommand(t, nil, "convert", "--summary", name, builds[other].objects[1], "-o", b.objects[1])
		b.requireWorkingProgram()
	}
	split := compileLTOObjects(t, cfiFlags)
	split.editObjects("convert", "--summary", "thin")
	split.requireWorkingProgram()
	full := compileLTOObjects(t, "-flto -fsanitize=cfi -fno-sanitize-ignorelist")
	expectFailure(t, 1, "need a split LTO unit", nil, "convert", "--summary", "thin", full.objects[0], "-o", os.DevNull)
}

func TestLinkedSplitUnitsLink(t *testing.T) {
	b := compileLTOObjects(t, cfiFlags)
	linked := filepath.Join(b.directory, "linked.o")
	expectSuccess(t, nil, "link", "--summary", "full", b.objects[0], b.objects[1], "-o", linked)
	expectFailure(t, 1, "need a split LTO unit", nil, "link", "--summary", "thin", b.objects[0], b.objects[1], "-o", os.DevNull)
	b.objects = []string{linked}
	b.requireWorkingProgram()
}

func TestSummaryFlagOfOtherWriters(t *testing.T) {
	const path = "../../module/summary/testdata/recent.bc"
	for _, args := range [][]string{{"link", path}, {"extract", "--func", "tagged", path}, {"replace", path, path}} {
		for name, expected := range map[string]module.SummaryKind{"": module.ThinSummary, "full": module.FullSummary, "none": module.NoSummary} {
			flags := []string{"-o", "-", "--summary", name}
			if name == "" {
				flags = flags[:2]
			}
			if actual := listLTOKinds(t, []byte(runCommand(t, nil, slices.Concat(args, flags)...).stdout)); actual[0].Summary != expected {
				t.Errorf("%s %v: got the kind %d, expected %d", args[0], flags, actual[0].Summary, expected)
			}
		}
	}
}

func TestEditedDumpGetsNewSummary(t *testing.T) {
	b := compileLTOObjects(t, cfiFlags)
	for _, object := range b.objects {
		original := testenv.ReadFile(t, object)
		dump := expectSuccess(t, original, "dump", "--json", "-")
		// The first source name is "-".
		edited := strings.Replace(dump, `"code":16,"ops":[45]`, `"code":16,"ops":[120]`, 1)
		if edited == dump {
			t.Fatal("the dump has no SOURCE_FILENAME record")
		}
		expectSuccess(t, []byte(edited), "assemble", "-", "-o", object)
		if diff := cmp.Diff(listLTOKinds(t, original), listLTOKinds(t, testenv.ReadFile(t, object))); diff != "" {
			t.Errorf("kinds (-expected +got)\n%s", diff)
		}
	}
	b.requireWorkingProgram()
}

func TestDisPrintsIndexes(t *testing.T) {
	listEntries := func(text string) []string {
		return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return !strings.HasPrefix(line, "^") })
	}
	for _, flags := range []string{cfiFlags + " -fwhole-program-vtables", "-flto=thin -fwhole-program-vtables -fno-split-lto-unit"} {
		b := compileLTOObjects(t, flags)
		b.linkObjects("-Wl,--thinlto-index-only", "-Wl,--save-temps=combinedindex")
		thinLink := filepath.Join(b.directory, "shapes.thinlink")
		testenv.Run(t, []byte(ltoSources[1]), "clang-22", "-x", "c++", "-", "-c", "-O2", "-flto=thin", "-fthin-link-bitcode="+thinLink, "-o", os.DevNull)
		for _, path := range []string{b.objects[0] + ".thinlto.bc", b.objects[1] + ".thinlto.bc", filepath.Join(b.directory, "program.index.bc"), thinLink} {
			expected := listEntries(string(testenv.Run(t, testenv.ReadFile(t, path), "llvm-dis-22", "--print-thinlto-index-only")))
			actual := listEntries(strings.Replace(expectSuccess(t, nil, "dis", path), `path: "-"`, `path: "<stdin>"`, 1))
			if diff := cmp.Diff(expected, actual); diff != "" || len(expected) < 3 {
				t.Errorf("%s, %s: %d entries (-expected +got)\n%s", flags, filepath.Base(path), len(expected), diff)
			}
		}
	}
}
