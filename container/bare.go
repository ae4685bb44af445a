package container

import "github.com/bitcode/bitcode/records"

// bareFormat is one bitstream, from its magic number on.
var bareFormat = &format{
	name:    "bitstream",
	matches: func(data []byte) bool { return streamFormats[Stream{Data: data}.Magic()] != Format{} },
}

// A Format is a kind of bitstream.
type Format struct {
	Name      string // such as "LLVM IR"
	Extension string // of its files, with the dot
}

// streamFormats is indexed by magic number.
var streamFormats = map[string]Format{
	records.MagicLLVM:  {"LLVM IR", ".bc"},
	records.MagicPexe:  {"PNaCl executable", ".pexe"},
	"DIAG":             {"Clang diagnostics", ".dia"},
	"CPCH":             {"Clang AST", ".pch"},
	"BCGI":             {"Clang module index", ".idx"},
	"RMRK":             {"optimization remarks", ".remarks"},
	"IDXU":             {"index store unit", ".idxu"},
	"IDXR":             {"index store record", ".idxr"},
	"DEPS":             {"Swift dependencies", ".swiftdeps"},
	"DDEP":             {"Swift driver dependencies", ".priors"},
	"\xe2\x9c\xa8\x0e": {"Swift module", ".swiftmodule"},
	"\xe2\x9c\xa8\x07": {"Swift documentation", ".swiftdoc"},
	"\xf0\x9f\x8f\x8e": {"Swift source information", ".swiftsourceinfo"},
}

// findStreamEnd returns the offset after the last block of the stream in data. For a malformed stream it returns len(data),
// so that the stream's reader reports the error.
func findStreamEnd(data []byte) int {
	r := records.NewReader(data)
	for r.Next() {
		r.Skip()
	}
	return len(data) - len(r.Trailing())
}
