package container_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/teststream"
)

func ExampleFind() {
	data, _ := os.ReadFile("../testdata/pexe/hello.pexe")
	streams, err := container.Find(data)
	if err != nil {
		fmt.Println(err)
	}
	for _, s := range streams {
		fmt.Println(s.Format().Name, "of", len(s.Data), "bytes at", s.Offset)
	}
	_, err = container.Find([]byte("define void @f() {"))
	fmt.Println(err)
	// Output:
	// PNaCl executable of 476 bytes at 0
	// no bitstream: this is LLVM assembly text (bitcode assemble makes bitcode of it)
}

// pack joins strings, byte slices and little-endian integers; an int takes four bytes.
func pack(parts ...any) (b []byte) {
	for _, part := range parts {
		switch p := part.(type) {
		case string:
			b = append(b, p...)
		case int:
			b = binary.LittleEndian.AppendUint32(b, uint32(p))
		default:
			b, _ = binary.Append(b, binary.LittleEndian, p)
		}
	}
	return b
}

func makeZeros(n int) []byte { return make([]byte, n) }

func padName(name string, n int) []byte { return append([]byte(name), makeZeros(n-len(name))...) }

func buildDXBC(first, second []byte) []byte {
	part := func(name string, stream []byte) []byte { // unaligned, and longer than its stream
		return pack(name, 24+len(stream)+3, makeZeros(8), "DXIL", 0, 16, len(stream), stream, "abc")
	}
	other, a := pack("SFI0", 1, "x"), part("STAT", first)
	return pack("DXBC", makeZeros(24), 3, 44, 44+len(other), 44+len(other)+len(a), other, a, part("DXIL", second))
}

func buildMTLB(modules ...[]byte) []byte {
	list, bitcode := pack(len(modules)), []byte("x") // unaligned
	for i, m := range modules {
		tags := pack("NAME", uint16(3), fmt.Sprint("f", i, "\x00"), "MDSZ", uint16(8), uint64(len(m)), "OFFT", uint16(24), makeZeros(16), uint64(len(bitcode)), "ENDT")
		list, bitcode = pack(list, 4+len(tags), tags), pack(bitcode, m)
	}
	return pack("MTLB", makeZeros(20), uint64(80), makeZeros(40), uint64(80+len(list)), list, bitcode)
}

func buildWasm(name string, section []byte) []byte {
	body := pack(uint8(len(name)), name, section)
	return pack("\x00asm", 1, "\x01\x01\x00", "\x00", binary.AppendUvarint(nil, uint64(len(body))), body)
}

func buildCOFF(name string, section []byte) []byte {
	return pack(uint16(0x8664), uint16(1), 0, 60+len(section), 0, 0,
		padName("/4", 16), len(section), 60, makeZeros(16), section, 5+len(name), name, "\x00")
}

func buildBigObj(section []byte) []byte {
	return pack("\x00\x00\xff\xff", 2, 0, "\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8", makeZeros(16), 1, 0, 0,
		padName("clangast", 16), len(section), 96, makeZeros(16), section)
}

func buildELF(name string, section []byte) []byte {
	const headerLen, entryLen = 52, 40
	offset := headerLen + 3*entryLen
	return pack(padName("\x7fELF\x01\x01\x01", 16), uint16(1), uint16(3), 1, 0, 0, headerLen, 0,
		[]uint16{headerLen, 0, 0, entryLen, 3, 2}, makeZeros(entryLen),
		1, 1, 0, 0, offset, len(section), makeZeros(16), 0, 3, 0, 0, offset+len(section), len(name)+2, makeZeros(16), section, "\x00", name, "\x00")
}

func buildMachO(name string, section []byte) []byte {
	const commandLen = 56 + 68
	return pack("\xce\xfa\xed\xfe", 7, 3, 1, 1, commandLen, 0, 1, commandLen, makeZeros(16), makeZeros(24), 1, 0,
		padName(name, 16), padName("__LLVM", 16), 0, len(section), 28+commandLen, makeZeros(24), section)
}

func buildFat(x86, arm []byte) []byte {
	header, _ := binary.Append(nil, binary.BigEndian, []uint32{0xcafebabe, 2,
		7, 0, uint32(48 + len(arm)), uint32(len(x86)), 0, 1<<24 | 12, 0, 48, uint32(len(arm)), 0})
	return pack(header, arm, x86)
}

type foundStream struct {
	Where string
	Data  []byte
}

type layoutCase struct {
	name     string
	file     []byte
	expected []foundStream
}

func buildLayouts(t *testing.T) []layoutCase {
	a, b := teststream.LLVM(t, `{8 1 2 }`), teststream.LLVM(t, `{13 1 "b" } {8 }`)
	unknown, unit := teststream.Make(t, "ABCD", `{8 1 }`), teststream.Make(t, "IDXU", `{8 }`)
	pexe := pack(teststream.Make(t, "PEXE", `{8 }`), "PK\x03\x04")
	wrap, archive := teststream.Wrap, teststream.Archive
	const long = "a-name-of-more-than-15-bytes.o"
	return []layoutCase{
		{"bare", a, []foundStream{{"", a}}},
		{"trailing bytes", pack(a, "garbage\n"), []foundStream{{"", pack(a, "garbage\n")}}},
		{"in a row", pack(a, b, "\n\n", a), []foundStream{{"", a}, {"", pack(b, "\n\n")}, {"", a}}},
		{"a magic number that reads like a block", pack(unit, unit), []foundStream{{"", unit}, {"", unit}}},
		{"unknown magic", pack(unknown, unknown), []foundStream{{"", unknown}, {"", unknown}}},
		{"corrupted", a[:len(a)-2], []foundStream{{"", a[:len(a)-2]}}},
		{"wrappers", pack(wrap(a, 20), wrap(b, 24), wrap(a, 44)), []foundStream{{"", a}, {"", b}, {"", a}}},
		{"DXBC", buildDXBC(a, b), []foundStream{{"STAT", a}, {"DXIL", b}}},
		{"MTLB", buildMTLB(wrap(a, 20), wrap(b, 20)), []foundStream{{"f0", a}, {"f1", b}}},
		{"ELF, linked", buildELF(".llvmbc", pack(makeZeros(1), a, makeZeros(3), b, makeZeros(8))), []foundStream{{".llvmbc", a}, {".llvmbc", b}}},
		{"COFF", buildCOFF(".llvm.lto", a), []foundStream{{".llvm.lto", a}}},
		{"big COFF", buildBigObj(a), []foundStream{{"clangast", a}}},
		{"wasm", buildWasm("__clangast", a), []foundStream{{"__clangast", a}}},
		{"Mach-O, linked", buildMachO("__bitcode", pack(wrap(a, 20), wrap(b, 20))), []foundStream{{"__LLVM,__bitcode", a}, {"__LLVM,__bitcode", b}}},
		{"GNU archive", archive("/", "BC\xc0\xde", "//", "x/\n"+long+"/\n", "odd.txt/", "abc", "/3", string(buildELF(".llvmbc", a)), "b.pexe/", string(pexe)),
			[]foundStream{{long + ":.llvmbc", a}, {"b.pexe", pexe}}},
		{"BSD archive", archive("#1/12", "__.SYMDEF\x00\x00\x00BC\xc0\xde", "#1/32", long+"\x00\x00"+string(a)+"\n\n\n\n", "b.o", string(b)),
			[]foundStream{{long, a}, {"b.o", b}}},
		{"Windows archive", archive("/", "", "/", "", "//", long+"\x00", "/0", string(buildCOFF(".llvmbc", a))), []foundStream{{long + ":.llvmbc", a}}},
		{"fat, in file order", buildFat(archive("a.o", string(buildMachO("__bitcode", a))), wrap(b, 20)), []foundStream{{"arm64", b}, {"i386:a.o:__LLVM,__bitcode", a}}},
	}
}

func TestFind(t *testing.T) {
	for _, c := range buildLayouts(t) {
		streams, err := container.Find(c.file)
		var got []foundStream
		for _, s := range streams {
			got = append(got, foundStream{s.Where(), s.Data})
			if !bytes.HasPrefix(c.file[s.Offset:], s.Data) {
				t.Errorf("%s: the stream is not at offset %d", c.name, s.Offset)
			}
		}
		if diff := cmp.Diff(c.expected, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", c.name, err, diff)
		}
	}
}

func TestCorruptionGivesAnErrorOrStreamsInsideTheFile(t *testing.T) {
	check := func(name string, file []byte) {
		streams, err := container.Find(file)
		if (err == nil) == (len(streams) == 0) {
			t.Fatalf("%s: %d streams and the error %v", name, len(streams), err)
		}
		for _, s := range streams {
			if !bytes.HasPrefix(file[s.Offset:], s.Data) {
				t.Fatalf("%s: a stream is not at its offset", name)
			}
		}
		if root, err := container.Parse(file); err == nil {
			for _, member := range root.Members() {
				if other := member.CollectOtherBytes(); len(other) > len(member.Data) {
					t.Fatalf("%s: %d other bytes in a member of %d", name, len(other), len(member.Data))
				}
				if table, err := member.ReadSymbolTable(); table != nil && err != nil {
					t.Fatalf("%s: a symbol table and the error %v", name, err)
				}
			}
		}
	}
	for _, c := range buildLayouts(t) {
		for i := range c.file {
			check(c.name, c.file[:i:i])
			for _, mask := range []byte{1, 4, 0x80, 0xff} {
				corrupted := slices.Clone(c.file)
				corrupted[i] ^= mask
				check(c.name, corrupted)
			}
		}
	}
}

func TestErrors(t *testing.T) {
	a := teststream.LLVM(t, `{8 1 2 }`)
	nested := a
	for range 9 {
		nested = teststream.Archive("a", string(nested))
	}
	overlapping := buildDXBC(a, a)
	copy(overlapping[40:44], overlapping[36:])
	for _, c := range []struct {
		file     []byte
		expected string
		noStream bool
	}{
		{nil, "the file is empty", true},
		{[]byte("\ufeffhello"), "this is text", true},
		{[]byte("; a comment\r\n@g = global i32 0\r\n"), "LLVM assembly text", true},
		{[]byte("!<thin>\n"), "thin archive, which holds only the paths", true},
		{[]byte("\x1f\x8b\x08"), "gzip", true},
		{[]byte("\xca\xfe\xba\xbe\x00\x00\x00\x41"), "Java class", true},
		{[]byte("\x01\x02\x03\x04\x21\x0c\x00\x00\xff\x00\x00\x00"), "unknown kind, which starts with 01 02 03 04", true},
		{buildELF(".text", a), "an ELF file without bitcode", true},
		{buildELF(".llvmbc", nil), "only a marker", true},
		{buildMachO("__bitcode", makeZeros(1)), "a Mach-O file with only a marker", true},
		{buildMachO("__bundle", a), "xar archive", true},
		{teststream.Archive("a.o", string(buildCOFF(".text", a))), "an archive without bitcode", true},
		{pack("DXBC", makeZeros(28)), "shader model 5", true},
		{buildELF(".llvmbc", []byte("not bitcode")), ".llvmbc: byte 172: the section holds no bitstream", false},
		{buildELF(".llvmbc", a)[:60], "malformed ELF file", false},
		{teststream.Wrap(a, 20)[:30], "byte 8: wrapper header: stream of 16 bytes at offset 20 is outside the range 16 to 30", false},
		{teststream.Archive("a.o", string(a))[:70], "byte 68: ar member a.o of 16 bytes at offset 68 exceeds the container's size 70", false},
		{nested, "nest more than 8 deep", false},
		{overlapping, "STAT overlaps STAT", false},
	} {
		_, err := container.Find(c.file)
		if err == nil || !strings.Contains(err.Error(), c.expected) || errors.Is(err, container.ErrNoStream) != c.noStream {
			t.Errorf("got %v, expected %q", err, c.expected)
		}
	}
}

func TestRewrite(t *testing.T) {
	a, longer := teststream.LLVM(t, `{8 1 2 }`), teststream.LLVM(t, `{8 1 2; 2 "longer" }`)
	rewrite := func(file, stream []byte) ([]byte, error) {
		streams, err := container.Find(file)
		if err != nil {
			t.Fatal(err)
		}
		return container.Rewrite(streams, func(container.Stream) ([]byte, error) { return stream, nil })
	}
	for name, layout := range map[string]func(stream []byte) []byte{
		"bare":           func(s []byte) []byte { return s },
		"padded":         func(s []byte) []byte { return teststream.Wrap(s, 20) },
		"unpadded":       func(s []byte) []byte { return teststream.Wrap(s, 44)[:44+len(s)] },
		"trailing bytes": func(s []byte) []byte { return pack(teststream.Wrap(s, 24)[:24+len(s)], "12345678") },
		"two":            func(s []byte) []byte { return pack(teststream.Wrap(s, 20), s) },
	} {
		if got, err := rewrite(layout(a), longer); err != nil || !bytes.Equal(got, layout(longer)) {
			t.Errorf("%s: got %x, %v", name, got, err)
		}
	}
	linked := buildELF(".llvmbc", a)
	linked[16] = 3 // e_type: ET_DYN
	if _, err := rewrite(linked, a); !errors.Is(err, container.ErrNested) || !strings.Contains(err.Error(), "shared library") {
		t.Errorf("inside a shared library: %v", err)
	}
}

func newMember(name string) container.Stream {
	return container.Stream{Data: []byte("BC\xc0\xde"), In: []*container.Part{{Container: "ar", Name: name}}}
}

func TestFileNames(t *testing.T) {
	streams := []container.Stream{
		newMember("../../etc/x.o"), newMember(`C:\X.o`), newMember("x.0.o"), newMember(".."), newMember("-rf"), newMember("nul.o"), newMember("a\x1bé.o"),
		{Data: []byte("PEXE")}, {Data: []byte("????"), In: []*container.Part{{Container: "MTLB", Name: "../f"}}},
	}
	expected := []string{"x.1.bc", "X.2.bc", "x.0.bc", "_..bc", "_-rf.bc", "_nul.bc", "a__.bc", "lib.pexe", "lib..._f.bits"}
	if diff := cmp.Diff(expected, container.FileNames("lib.a", streams)); diff != "" {
		t.Error(diff)
	}
	testenv.Check(t, 500, func(t *rapid.T) {
		streams := rapid.SliceOf(rapid.Map(rapid.StringMatching(`[aA01./\\]{0,5}`), newMember)).Draw(t, "members")
		seen := map[string]bool{}
		for _, name := range container.FileNames("lib.a", streams) {
			if seen[strings.ToLower(name)] || strings.ContainsAny(name, `/\`) || name[0] == '.' {
				t.Fatalf("the name %q is a duplicate, hidden or a path", name)
			}
			seen[strings.ToLower(name)] = true
		}
	})
}

func TestParseBuildsTree(t *testing.T) {
	stream := teststream.LLVM(t, `{8 1 2 }`)
	file := teststream.Archive("a.o/", string(buildELF(".llvmbc", pack(teststream.Wrap(stream, 20), stream))), "notes/", "text")
	root, err := container.Parse(file)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	var visit func(p *container.Part, indent string)
	visit = func(p *container.Part, indent string) {
		lines = append(lines, fmt.Sprintf("%s%q %q %d+%d", indent, p.Format, p.Name, p.Offset, len(p.Data)))
		for _, child := range p.Children {
			visit(child, indent+" ")
		}
	}
	visit(root, "")
	expected := []string{
		`"ar" "" 0+378`, ` "ELF" "a.o" 68+245`, `  "sequence" ".llvmbc" 240+64`, `   "wrapper" "" 240+48`,
		`    "bitstream" "" 260+16`, `   "bitstream" "" 288+16`, ` "" "notes" 374+4`,
	}
	if diff := cmp.Diff(expected, lines); diff != "" {
		t.Error(diff)
	}
	if members := root.Members(); !slices.Equal(members, root.Children) {
		t.Errorf("got %d members, expected the archive's children", len(members))
	}
}
