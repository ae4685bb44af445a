// Package samples gives tests the sets of LLVM modules that the codec, the verifier and the printer are tested on: real
// files, and the output of the installed compilers. A set gives a few modules by default and all of them under
// [testenv.Exhaustive]. A set whose files or tools are missing skips its test.
//
// Only tests import it.
package samples

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/chars"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// A Sample is one bitstream of LLVM IR.
type Sample struct {
	Name    string // unique in its set, and valid as a file name
	Data    []byte // from the magic number on, without its container
	Version int    // the major release of LLVM that wrote it; 0 if it names none, or a vendor's
	DXIL    bool   // current LLVM may reject it
}

// A Set is a named collection of modules.
type Set struct {
	Name    string
	sources func(testing.TB) []source
}

// A source is a file to read, or a program to run.
type source struct {
	name string
	dxil bool
	load func(testing.TB) []byte
}

// The sets.
var (
	Fixtures = Set{"fixtures", listFixtures} // testdata/llvm; needs nothing installed
	Debian   = Set{"debian", listDebian}     // the corpus's debian directory
	Rust     = Set{"rust", listRust}         // the objects of Rust's standard library
	Clang    = Set{"clang", listClang}       // testdata/programs, by each compiler and for each target
	Stress   = Set{"stress", listStress}     // random functions from llvm-stress-22
	Manifest = Set{"manifest", listManifest} // the corpus's llvm and dxil files, from LLVM 3.2 on
)

// Current lists the sets that LLVM 14 to 22 wrote, and whose modules LLVM's verifier accepts.
func Current() []Set { return []Set{Fixtures, Debian, Rust, Clang, Stress} }

// All lists every set.
func All() []Set { return append(Current(), Manifest) }

// Run runs a test on each module of the sets, as subtests named after the set and the module's source.
func Run(t *testing.T, sets []Set, test func(*testing.T, Sample)) {
	t.Helper()
	for _, set := range sets {
		t.Run(set.Name, func(t *testing.T) { set.Run(t, test) })
	}
}

// Run runs a test on each module of the set, in a subtest for each file or command that they come from.
func (s Set) Run(t *testing.T, test func(*testing.T, Sample)) {
	t.Helper()
	for _, from := range s.sources(t) {
		t.Run(from.name, func(t *testing.T) {
			streams, err := container.Find(from.load(t))
			if err != nil {
				t.Fatal(err)
			}
			for i, stream := range streams {
				sample := Sample{from.name, stream.Data, readMajorVersion(stream.Data), from.dxil}
				if len(streams) == 1 {
					test(t, sample)
					continue
				}
				sample.Name += "." + strconv.Itoa(i)
				t.Run(strconv.Itoa(i), func(t *testing.T) { test(t, sample) })
			}
		})
	}
}

var releasePattern = regexp.MustCompile(`^LLVM(\d+)\.`)

func readMajorVersion(data []byte) int {
	r := records.NewReader(data)
	for r.Next() && r.Entry().Block == llvm.BlockIdentification {
		if e := r.Entry(); e.Kind == records.Record {
			if match := releasePattern.FindStringSubmatch(chars.String(e.Ops)); match != nil {
				major, _ := strconv.Atoi(match[1])
				return major
			}
		}
	}
	return 0
}

func fileSource(name, path string) source {
	name = strings.ReplaceAll(strings.TrimSuffix(filepath.ToSlash(name), ".bc"), "/", "-")
	return source{name: name, load: func(t testing.TB) []byte { return testenv.ReadFile(t, path) }}
}

func commandSource(name, program string, args ...string) source {
	return source{name: name, load: func(t testing.TB) []byte { return testenv.Run(t, nil, program, args...) }}
}

func listFixtures(t testing.TB) (sources []source) {
	for _, name := range testenv.Fixtures(t, "llvm/*.bc") {
		sources = append(sources, fileSource(filepath.Base(name), testenv.FixturePath(t, name)))
	}
	return sources
}

func listDebian(t testing.TB) (sources []source) {
	// The kernel libraries are megabytes each, and take LLVM seconds.
	paths := slices.DeleteFunc(testenv.DebianModules(t), func(path string) bool {
		return !testenv.Exhaustive() && strings.HasPrefix(filepath.Base(path), "clc-")
	})
	for _, path := range testenv.Sample(paths, 24) {
		sources = append(sources, fileSource(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), path))
	}
	return sources
}

func listRust(t testing.TB) (sources []source) {
	smallLibraries := []string{"libadler2", "libhashbrown", "libpanic_unwind", "libminiz_oxide"}
	for _, path := range testenv.Rlibs(t) {
		name, _, _ := strings.Cut(filepath.Base(path), "-")
		if testenv.Exhaustive() || slices.Contains(smallLibraries, name) {
			sources = append(sources, fileSource(name, path))
		}
	}
	return sources
}

func listClang(t testing.TB) (sources []source) {
	levels := [][]string{{"-O0"}, {"-O2", "-g"}}
	targets := [][2]string{{"linux", "x86_64-linux-gnu"}, {"macos", "x86_64-apple-macos12"}, {"windows", "x86_64-pc-windows-msvc"}}
	cxx := []string{"-std=c++17", "-fexceptions", "-fcxx-exceptions"}
	compile := func(version int, program, system string, level []string, args ...string) {
		name := fmt.Sprintf("%s-%d-%s%s", strings.TrimSuffix(program, filepath.Ext(program)), version, system, level[0])
		args = slices.Concat(args, level, []string{"-w", "-c", "-emit-llvm", "-o", "-", testenv.FixturePath(t, "programs/"+program)})
		sources = append(sources, commandSource(name, fmt.Sprint("clang-", version), args...))
	}
	for _, version := range []int{14, 16, 19, 22} {
		for _, level := range levels {
			for _, target := range targets {
				compile(version, "features.c", target[0], level, "-target", target[1])
				compile(version, "classes.cpp", target[0], level, append(cxx, "-target", target[1])...)
			}
			if testenv.Exhaustive() {
				compile(version, "library.cpp", "host", level, cxx...)
			}
		}
	}
	return testenv.Sample(sources, 14)
}

func listStress(testing.TB) (sources []source) {
	for seed := range 1000 {
		sources = append(sources, source{name: fmt.Sprintf("seed-%03d", seed), load: func(t testing.TB) []byte {
			text := testenv.Run(t, nil, "llvm-stress-22", fmt.Sprint("-seed=", seed), fmt.Sprint("-size=", 50+seed%8*50))
			return testenv.Run(t, text, "llvm-as-22")
		}})
	}
	return testenv.Sample(sources, 7)
}

func listManifest(t testing.TB) (sources []source) {
	for _, row := range testenv.Manifest(t, "llvm", "dxil") {
		s := fileSource(row.Name, row.Path)
		s.dxil = row.Kind == "dxil"
		sources = append(sources, s)
	}
	return sources
}
