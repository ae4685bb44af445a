package summary_test

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/fuzz/generate"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/module/summary"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

func encodeModule(t testing.TB, m *module.Module, options ...bc.Option) []byte {
	t.Helper()
	data, err := bc.Encode(m, options...)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// recomputeSummary returns data with a new summary and hash. A clone counts as edited.
func recomputeSummary(t testing.TB, data []byte) []byte {
	t.Helper()
	return encodeModule(t, testmodule.Decode(t, data).Clone())
}

func decodeSummary(t testing.TB, data []byte) *summary.Index {
	t.Helper()
	summaries, err := bc.DecodeSummaries(data)
	if err != nil || len(summaries) != 1 {
		t.Fatalf("got %d summaries and the error %v, expected one summary", len(summaries), err)
	}
	return summaries[0]
}

func printSummary(t testing.TB, data []byte) string {
	t.Helper()
	var text strings.Builder
	if err := ll.PrintSummary(&text, decodeSummary(t, data)); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// listEntries returns the summary lines of text, without that of the module.
func listEntries(text string) (entries []string) {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "^") && !strings.Contains(line, "= module:") {
			entries = append(entries, line)
		}
	}
	return entries
}

var unorderedList = regexp.MustCompile(`refs: \([^()]*\)|VCalls: \(.*?\)\)|calls: \(\(.*?\)\)`)

// normalizeEntries is listEntries with the lists sorted whose order has no meaning.
func normalizeEntries(text string) []string {
	return listEntries(unorderedList.ReplaceAllStringFunc(text, func(list string) string {
		label, items, _ := strings.Cut(list, ": (")
		separator := ", "
		if label != "refs" {
			separator = "), "
		}
		return fmt.Sprint(label, slices.Sorted(strings.SplitSeq(strings.TrimRight(items, ")"), separator)))
	}))
}

func requireSameEntries(t *testing.T, subject string, expected, actual []string) {
	t.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" || len(expected) == 0 {
		t.Errorf("%s: %d entries (-expected +got)\n%s", subject, len(expected), diff)
	}
}

func getSummaryVersion(data []byte) uint64 {
	for r := records.NewReader(data); r.Next(); {
		if e := r.Entry(); e.Kind == records.Record && e.Block == llvm.BlockSummary && e.Code == llvm.SummaryVersion {
			return e.Ops[0]
		}
	}
	return 0
}

func TestSummaryMatchesEachRelease(t *testing.T) {
	testenv.EachRelease(t, func(t *testing.T, major uint8) {
		if major > 22 {
			t.Skip("only clang of this release is installed")
		}
		for name, firstMajor := range map[string]uint8{"portable.ll": 5, "recent.ll": 16} {
			if major < firstMajor {
				continue
			}
			source := testenv.ReadFile(t, "testdata/"+name)
			if major == 5 { // it misses the reference to a personality
				source = bytes.Replace(source, []byte("  call void %f()\n"), []byte("  call void %f()\n  %p = bitcast i32 (...)* @personality to i8*\n"), 1)
			}
			reference := testenv.Run(t, source, testenv.LLVMTool(t, "opt", major), "-module-summary")
			actual := recomputeSummary(t, reference)
			if version, expected := getSummaryVersion(actual), getSummaryVersion(reference); version != expected {
				t.Errorf("%s: summary version %d, expected %d", name, version, expected)
			}
			requireSameEntries(t, name, normalizeEntries(printSummary(t, reference)), normalizeEntries(printSummary(t, actual)))
			for _, data := range [][]byte{reference, actual} {
				if text := string(testenv.Run(t, data, testenv.LLVMTool(t, "llvm-dis", major))); major >= 7 {
					requireSameEntries(t, name+", printed", listEntries(text), listEntries(printSummary(t, data)))
				}
			}
		}
	})
}

func TestSummaryMatchesClang23(t *testing.T) {
	clang := testenv.LLVMTool(t, "clang", 23)
	for _, name := range []string{"portable.ll", "recent.ll"} {
		triple := map[string]string{"portable.ll": "x86_64-unknown-linux-gnu", "recent.ll": "aarch64-unknown-linux-gnu"}[name]
		// Clang, unlike opt, computes no parameter accesses for a module with type metadata.
		source := bytes.ReplaceAll(testenv.ReadFile(t, "testdata/"+name), []byte("sanitize_memtag"), nil)
		reference := testenv.Run(t, source, clang, "-w", "--target="+triple, "-flto=thin", "-c", "-x", "ir", "-", "-o", "-")
		actual := recomputeSummary(t, reference)
		if version, expected := getSummaryVersion(actual), getSummaryVersion(reference); version != expected {
			t.Errorf("%s: summary version %d, expected %d", name, version, expected)
		}
		requireSameEntries(t, name, normalizeEntries(printSummary(t, reference)), normalizeEntries(printSummary(t, actual)))
	}
}

func TestSummaryMatchesFixture(t *testing.T) {
	reference := testenv.ReadFile(t, "testdata/recent.bc")
	expected := normalizeEntries(printSummary(t, reference))
	requireSameEntries(t, "encoded", expected, normalizeEntries(printSummary(t, recomputeSummary(t, reference))))
	var text strings.Builder
	if err := ll.Print(&text, testmodule.Decode(t, reference).Clone()); err != nil {
		t.Fatal(err)
	}
	requireSameEntries(t, "printed", expected, normalizeEntries(text.String()))
}

func TestSummaryMatchesCorpus(t *testing.T) {
	paths := slices.DeleteFunc(testenv.DebianModules(t), func(path string) bool { return !strings.Contains(path, "postgresql") })
	for _, path := range testenv.Sample(paths, 20) {
		reference := testenv.ReadFile(t, path)
		requireSameEntries(t, path, normalizeEntries(printSummary(t, reference)), normalizeEntries(printSummary(t, recomputeSummary(t, reference))))
	}
}

func TestHashFollowsContents(t *testing.T) {
	reference := testenv.ReadFile(t, "testdata/recent.bc")
	names := map[[5]uint32]string{{}: "no hash"}
	for name, edit := range map[string]func(*module.Module){
		"nothing":        func(*module.Module) {},
		"a name":         func(m *module.Module) { m.Function("callee").SetName("calleE") },
		"another name":   func(m *module.Module) { m.Function("callee").SetName("Callee") },
		"an instruction": func(m *module.Module) { m.Function("tagged").Entry().First().Next().SetAlign(1) },
	} {
		var outputs [2][]byte
		for i := range outputs {
			m := testmodule.Decode(t, reference)
			edit(m)
			outputs[i] = encodeModule(t, m, bc.WithWorkers(1+3*i))
		}
		if !bytes.Equal(outputs[0], outputs[1]) {
			t.Errorf("%s: the output depends on the number of workers", name)
		}
		hash := decodeSummary(t, outputs[0]).Modules[0].Hash
		if other, isTaken := names[hash]; isTaken {
			t.Errorf("%s: the hash equals that of %s", name, other)
		}
		names[hash] = name
		if sets := decodeSummary(t, outputs[0]).VTableSets; len(sets) != 1 || sets[0].TypeName != "R" {
			t.Errorf("%s: the vtable sets are %v, expected one for R", name, sets)
		}
	}
	if hash := decodeSummary(t, reference).Modules[0].Hash; names[hash] != "nothing" {
		t.Errorf("the original hash is that of %q, expected that of the unedited module", names[hash])
	}
}

func TestEncoderFollowsLTO(t *testing.T) {
	reference := testenv.ReadFile(t, "testdata/recent.bc")
	for _, kind := range []module.SummaryKind{module.NoSummary, module.ThinSummary, module.FullSummary} {
		for _, hasHash := range []bool{false, true} {
			m := testmodule.Decode(t, reference)
			m.LTO = module.LTO{Summary: kind, HasHash: hasHash}
			data := encodeModule(t, m)
			if actual := testmodule.Decode(t, data).LTO; actual != m.LTO {
				t.Errorf("got %+v, expected %+v", actual, m.LTO)
			}
			if kind == module.FullSummary && strings.Contains(printSummary(t, data), "notEligibleToImport: 0") {
				t.Error("a summary for full LTO has an entry that is eligible for import")
			}
		}
	}
}

func TestUnnamedGlobalsGetNames(t *testing.T) {
	for _, major := range []uint8{4, 22, 23} {
		m := module.New(module.LLVM(major))
		// The first round names the globals of a built module, and the others those of an unedited file.
		for round := range 3 {
			m.NewVariable("", m.CString("text")).Linkage = module.Private
			if round > 0 {
				m.LTO = module.LTO{}
				m = testmodule.Decode(t, encodeModule(t, m))
			}
			m.LTO.Summary = module.ThinSummary
			data := encodeModule(t, m)
			if len(summary.GenerateNames(m)) != 1 {
				t.Errorf("LLVM %d: encoding changed the module", major)
			}
			index, guids := decodeSummary(t, data), map[summary.GUID]bool{}
			for _, e := range index.Entries {
				guids[index.GetGUID(e.Value)] = true
				if name := index.GetName(e.Value); !strings.HasPrefix(name, "anon.") {
					t.Errorf("LLVM %d: got the name %q, expected one that starts with anon.", major, name)
				}
			}
			if len(guids) != round+1 {
				t.Errorf("LLVM %d: got %d distinct GUIDs, expected %d", major, len(guids), round+1)
			}
			m = testmodule.Decode(t, data)
		}
	}
}

func TestReleaseWithoutSummaries(t *testing.T) {
	m := module.New(module.Dialect{Version: module.Version{Major: 3, Minor: 7}, TypedPointers: true})
	m.LTO.Summary = module.ThinSummary
	if _, err := summary.Compute(m); err == nil || !strings.Contains(err.Error(), "LLVM 4") {
		t.Errorf("Compute: got %v, expected an error that names LLVM 4", err)
	}
	var omitted []string
	encodeModule(t, m, bc.WithLeftOut(func(description string) { omitted = append(omitted, description) }))
	if diff := cmp.Diff([]string{"LTO summary"}, omitted); diff != "" {
		t.Errorf("left out (-expected +got)\n%s", diff)
	}
}

func TestExponentialVTableIsRefused(t *testing.T) {
	m := module.New(module.LLVM(22))
	part := m.DeclareFunction("f", m.FuncType(m.VoidType())).Value()
	for range 50 {
		part = m.Aggregate(m.ArrayType(part.Type(), 2), part, part)
	}
	v := m.NewVariable("vtable", part)
	v.Constant = true
	v.SetAttachment("type", m.NewTuple(m.Int(m.IntType(64), 0), m.NewMetadataString("T").Value()))
	if _, err := summary.Compute(m); err == nil || !strings.Contains(err.Error(), "@vtable") {
		t.Errorf("got %v, expected an error that names @vtable", err)
	}
}

// A changed operand gives an error or a summary that can be printed and recomputed.
func TestCorruptRecords(t *testing.T) {
	reference := testenv.ReadFile(t, "testdata/recent.bc")
	testenv.Check(t, 1000, func(t *rapid.T) {
		block := rapid.SampledFrom([]uint32{llvm.BlockSummary, llvm.BlockMetadata, llvm.BlockFunction, llvm.BlockConstants}).Draw(t, "block")
		remaining := rapid.IntRange(0, 40).Draw(t, "record")
		r := records.NewReader(reference)
		w := llvm.NewWriter(r.Header())
		for r.Next() {
			e := *r.Entry()
			if e.Kind == records.Record && e.Block == block && len(e.Ops) > 0 && e.Blob == nil {
				if remaining == 0 {
					e.Ops = slices.Clone(e.Ops)
					e.Ops[rapid.IntRange(0, len(e.Ops)-1).Draw(t, "operand")] = rapid.Uint64().Draw(t, "value")
				}
				remaining--
			}
			w.WriteEntry(&e)
		}
		data, _ := w.Bytes()
		m, err := bc.Decode(data)
		if err != nil {
			return
		}
		var text strings.Builder
		if err := ll.Print(&text, m); err != nil || !strings.Contains(text.String(), "\n^0 = ") && !strings.Contains(text.String(), "; invalid summary: ") {
			t.Fatalf("Print gave the error %v, and neither a summary nor a comment", err)
		}
		if _, err := summary.Compute(m); err != nil {
			t.Fatal(err)
		}
	})
}

func TestSummaryOfGeneratedModules(t *testing.T) {
	testenv.Check(t, 200, func(t *rapid.T) {
		major := rapid.SampledFrom([]uint8{4, 8, 14, 19, 22, 23}).Draw(t, "major")
		m := generate.Module(generate.Seed(rapid.Uint64().Draw(t, "seed")), module.LLVM(major))
		for g, name := range summary.GenerateNames(m) {
			g.SetName(name)
		}
		m.LTO.Summary = module.ThinSummary
		computed, err := summary.Compute(m)
		if err != nil {
			t.Fatal(err)
		}
		data, err := bc.Encode(m)
		if err != nil {
			t.Fatal(err)
		}
		decoded, err := bc.DecodeSummaries(data)
		if err != nil {
			t.Fatal(err)
		}
		var expected, actual strings.Builder
		if err := errors.Join(ll.PrintSummary(&expected, computed), ll.PrintSummary(&actual, decoded[0])); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(normalizeEntries(expected.String()), normalizeEntries(actual.String())); diff != "" {
			t.Fatalf("the decoded summary differs (-computed +decoded)\n%s", diff)
		}
	})
}

func TestIndexMatchesCorpus(t *testing.T) {
	for _, path := range testenv.Debian(t) {
		if strings.HasSuffix(path, ".index.bc") {
			data := testenv.ReadFile(t, path)
			if expected := string(testenv.Run(t, data, "llvm-dis-14")); !strings.HasSuffix(expected, printSummary(t, data)) {
				t.Errorf("%s: the text differs from that of llvm-dis", path)
			}
		}
	}
}
