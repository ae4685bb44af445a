package container

import (
	"bytes"

	"github.com/bitcode/bitcode/records"
)

// sequenceFormat is streams in a row, each bare or wrapped and followed by padding. A linker that joins sections makes one.
var sequenceFormat = &format{name: "sequence", matches: isSequence, parse: parseSequence, write: writeSequence}

// isBitstreamSection reports whether name is that of an ELF, COFF, Mach-O or wasm section for bitstreams.
func isBitstreamSection(name string) bool {
	return name == ".llvmbc" || name == ".llvm.lto" || name == "__clangast" || name == "clangast"
}

// commandLineSection accompanies .llvmbc, and holds the compiler's arguments.
const commandLineSection = ".llvmcmd"

// isSequence reports whether data starts with a known magic number, or with any four bytes and a well-formed block.
func isSequence(data []byte) bool {
	if wrapperFormat.matches(data) || bareFormat.matches(data) {
		return true
	}
	r := records.NewReader(data)
	for r.Next() {
		if r.Entry().Kind == records.End && r.Depth() == 0 {
			return true
		}
	}
	return false
}

func parseSequence(r *reader) {
	start := countPadding(r.Data)
	switch {
	case len(r.Data) <= 1 || start == len(r.Data):
		r.root.hint = "with only a marker instead of bitcode, as -fembed-bitcode=marker writes"
		return
	case start > 0 && isSequence(r.Data):
		start = 0 // the first byte belongs to an unknown magic number
	case r.Container == "MTLB" && hasPrefix(r.Data[min(12, len(r.Data)):], "BZh"):
		r.setError(0, "the module is compressed with bzip2, which is not supported")
	case !isSequence(r.Data[start:]):
		r.setError(uint64(start), "the section holds no bitstream")
	}
	for start < len(r.Data) && r.err == nil {
		data, f := r.Data[start:], bareFormat
		var end int
		if wrapperFormat.matches(data) {
			f, end = wrapperFormat, findWrappedStreamEnd(r, start)
		} else {
			end = start + findStreamEnd(data)
		}
		if r.err != nil {
			return
		}
		next := end + countPadding(r.Data[end:])
		rest := r.Data[next:]
		if !wrapperFormat.matches(rest) && !bareFormat.matches(rest) && !hasPrefix(rest, string(data[:min(4, len(data))])) && len(rest) > 0 {
			end, next = len(r.Data), len(r.Data) // trailing data belongs to the last stream
		} else if f == wrapperFormat || len(r.In) == 0 {
			end = next // only a container's padding belongs to no stream
		}
		r.parsePart(r.appendChild(start, end), f)
		start = next
	}
}

func writeSequence(w *writer) { w.copyExtents(w.getChangedExtents()) }

// countPadding returns the length of the prefix of data that is padding, as linkers and archivers put after a stream.
func countPadding(data []byte) int { return len(data) - len(bytes.TrimLeft(data, "\x00\n")) }

func isPadding(data []byte) bool { return countPadding(data) == len(data) }
