package container

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// unsupportedFormats lists files that are often mistaken for bitcode.
var unsupportedFormats = []struct{ prefix, description string }{
	{"!<thin>\n", "a thin archive, which holds only the paths of its members (open it by its path)"},
	{"version https://git-lfs", "a Git LFS pointer (git lfs pull fetches the file)"},
	{`{"kind":`, "a JSON dump (assemble makes a bitstream of it)"},
	{"\xff\xfe", "UTF-16 text: convert it to UTF-8 first"},
	{"\x1f\x8b", "gzip data: decompress it first"},
	{"\x28\xb5\x2f\xfd", "Zstandard data: decompress it first"},
	{"\xfd7zXZ\x00", "xz data: decompress it first"},
	{"BZh", "bzip2 data: decompress it first"},
	{"PK\x03\x04", "a ZIP archive: unpack it first"},
	{"Cr24", "a Chrome package: unzip it first"},
	{"xar!", "a xar archive: unpack it first"},
	{compressedBundleMagic, "a compressed Clang offload bundle (clang-offload-bundler --unbundle unpacks it)"},
	{"\x03\x02\x23\x07", "SPIR-V"},
	{"ML\xefR", "MLIR bytecode"},
	{"\xca\xfe\xba\xbe", "a Java class"},
}

// describeUnknownFile describes a file that is neither a container nor a bitstream.
func describeUnknownFile(data []byte) string {
	for _, f := range unsupportedFormats {
		if hasPrefix(data, f.prefix) {
			return "this is " + f.description
		}
	}
	head := data[:min(len(data), 4096)]
	switch {
	case len(data) == 0:
		return "the file is empty"
	case !isText(head):
		return fmt.Sprintf("this is a file of unknown kind, which starts with % X", head[:min(len(head), 4)])
	case isAssembly(data):
		return "this is LLVM assembly text (bitcode assemble makes bitcode of it)"
	}
	return "this is text"
}

func isText(head []byte) bool {
	head = bytes.TrimRightFunc(head, func(r rune) bool { return r == utf8.RuneError }) // truncated inside a character
	return len(head) > 0 && utf8.Valid(head) &&
		!bytes.ContainsFunc(head, func(r rune) bool { return r < '\t' || r > '\r' && r < ' ' })
}

func isAssembly(text []byte) bool {
	for line := range bytes.Lines(text) {
		if hasPrefix(line, "; ModuleID", "source_filename = ", "target triple", "target datalayout", "define ", "declare ") ||
			line[0] == '@' && bytes.Contains(line, []byte(" = ")) {
			return true
		}
	}
	return false
}
