package pexe_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codectest"
	"github.com/bitcode/bitcode/module/pexe"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/pnacl"
)

func TestFixturesRoundTrip(t *testing.T) {
	standard := testenv.Fixture(t, "pexe/instructions.pexe")
	for _, path := range testenv.Fixtures(t, "pexe/*.pexe") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data := append(testenv.Fixture(t, path), "PK\x03\x04 and the rest of an archive"...)
			out := encode(t, decode(t, data))
			codectest.RequireSameRecords(t, data, out)
			expected := data
			if name := filepath.Base(path); strings.Contains(name, "compressed") || strings.Contains(name, "unabbreviated") {
				expected = append(standard[:len(standard):len(standard)], "PK\x03\x04 and the rest of an archive"...)
			}
			if !bytes.Equal(expected, out) {
				t.Error("the bytes are not those of PNaCl's writer")
			}
			codectest.RequireSameRecords(t, data, encode(t, decode(t, data), pexe.WithCompression()))
		})
	}
}

// An edited module is renumbered, and must get as many forward type references as PNaCl's writer gave it.
func TestRenumberedFixturesRoundTrip(t *testing.T) {
	forwardTypeRefs := func(data []byte) (n int) {
		for _, e := range codectest.ReadRecords(t, data).Entries {
			if e.Kind == records.Record && e.Block == pnacl.BlockFunction && e.Code == pnacl.FuncForwardTypeRef {
				n++
			}
		}
		return n
	}
	for _, path := range testenv.Fixtures(t, "pexe/*.pexe") {
		data := testenv.Fixture(t, path)
		m := decode(t, data)
		out := encode(t, m.Clone())
		if diff := cmp.Diff(testmodule.Print(t, m), testmodule.Print(t, decode(t, out))); diff != "" {
			t.Errorf("%s: (-before +after)\n%s", path, diff)
		}
		if actual, expected := forwardTypeRefs(out), forwardTypeRefs(data); actual != expected {
			t.Errorf("%s: %d forward type references, expected %d", path, actual, expected)
		}
	}
}

// A listingEntry is one entry of PNaCl's own disassembly: its offset, its record and its meaning.
type listingEntry struct{ offset, record, text string }

func readListing(t *testing.T, name string) (entries []listingEntry) {
	label := regexp.MustCompile(`^%b\d+:$`)
	for line := range strings.Lines(string(testenv.Fixture(t, "pexe/"+name+".dis.txt"))) {
		columns := strings.SplitN(line, "|", 3)
		if len(columns) < 3 {
			continue
		}
		if offset := strings.TrimSpace(columns[0]); offset != "" {
			entries = append(entries, listingEntry{offset: offset})
		}
		last := &entries[len(entries)-1]
		last.record += strings.Join(strings.Fields(columns[1]), "")
		if text := strings.TrimSpace(columns[2]); text != "" && !label.MatchString(text) {
			last.text += " " + text
		}
	}
	return entries[1:] // the first is the header
}

var listings = []string{"forward", "globals", "hello", "instructions"}

func TestRecordsMatchPNaClsDisassembly(t *testing.T) {
	for _, name := range listings {
		var expected, actual []string
		for _, entry := range readListing(t, name) {
			if strings.Contains(entry.record, "<65533,") {
				entry.record = "2:"
			}
			expected = append(expected, entry.offset+" "+entry.record)
		}
		for _, e := range codectest.ReadRecords(t, testenv.Fixture(t, "pexe/"+name+".pexe")).Entries {
			record := map[records.Kind]string{
				records.Enter: fmt.Sprintf("1:<65535,%d,%d>", e.Block, e.Width), records.End: "0:<65534>", records.Define: "2:",
			}[e.Kind]
			if e.Kind == records.Record {
				values := fmt.Sprint(append([]uint64{uint64(e.Code)}, e.Ops...))
				record = fmt.Sprintf("%d:<%s>", e.Abbrev, strings.ReplaceAll(strings.Trim(values, "[]"), " ", ","))
			}
			actual = append(actual, fmt.Sprintf("%d:%d %s", e.Offset/8, e.Offset%8, record))
		}
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("%s: (-PNaCl +ours)\n%s", name, diff)
		}
	}
}

func TestInstructionsMatchPNaClsDisassembly(t *testing.T) {
	operand := regexp.MustCompile(`[%@][vpcfgb]\d+`)
	opcode := regexp.MustCompile(`^ (?:%v\d+ += )?(?:tail )?([a-z]+)(?: ([a-z]{2,5}) )?`)
	for _, name := range listings {
		var expected []string
		depth := 0 // of blocks within a function
		for _, entry := range readListing(t, name) {
			switch {
			case strings.Contains(entry.record, "<65535,12,") || depth > 0 && strings.Contains(entry.record, "<65535,"):
				depth++
			case depth > 0 && strings.Contains(entry.record, "<65534>"):
				depth--
			case depth == 1 && !strings.HasPrefix(entry.text, " blocks") && !strings.HasPrefix(entry.text, " declare"):
				words := opcode.FindStringSubmatch(entry.text)
				if words == nil {
					t.Fatalf("%s: cannot read %q", name, entry.text)
				}
				if words[1] == "icmp" || words[1] == "fcmp" {
					words[1] += " " + words[2]
				}
				operands := operand.FindAllString(entry.text, -1)
				for k, text := range operands {
					if text[1] == 'c' {
						operands[k] = "constant"
					}
				}
				expected = append(expected, strings.Join(append([]string{words[1]}, operands...), " "))
			}
		}
		actual := listInstsInPNaClSyntax(decode(t, testenv.Fixture(t, "pexe/"+name+".pexe")))
		if diff := cmp.Diff(expected, actual); diff != "" || len(expected) == 0 {
			t.Errorf("%s: (-PNaCl +ours)\n%s", name, diff)
		}
	}
}

// listInstsInPNaClSyntax lists each instruction as its opcode, its result and its operands.
func listInstsInPNaClSyntax(m *module.Module) (lines []string) {
	names, counts := map[module.Value]string{}, map[string]int{}
	name := func(v module.Value, prefix string) {
		names[v] = fmt.Sprint(prefix, counts[prefix])
		counts[prefix]++
	}
	for f := range m.Functions() {
		name(f.Value(), "@f")
	}
	for v := range m.Variables() {
		name(v.Value(), "@g")
	}
	for f := range m.Functions() {
		clear(counts)
		for k := range f.NumArgs() {
			name(f.Arg(k), "%p")
		}
		for b := range f.Blocks() {
			name(b.Value(), "%b")
		}
		for inst := range f.Insts() {
			if !inst.Type().IsVoid() {
				name(inst.Value(), "%v")
			}
		}
		for inst := range f.Insts() {
			line := inst.Op().String()
			if inst.Op() == module.OpICmp || inst.Op() == module.OpFCmp {
				line += " " + inst.Predicate().String()
			}
			line = strings.TrimSpace(line + " " + names[inst.Value()])
			for _, v := range inst.Operands() {
				if names[v] != "" {
					line += " " + names[v]
				} else if inst.Op() != module.OpSwitch {
					line += " constant"
				}
			}
			lines = append(lines, line)
		}
	}
	return lines
}
