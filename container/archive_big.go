package container

import (
	"strconv"
	"strings"
)

var aixArchiveFormat = &format{
	name: "AIX ar", description: "an AIX archive", hasMembers: true, matches: matchMagic("<bigaf>\n"), parse: parseAIXArchive,
}

// parseAIXArchive adds the members of a big archive, which form a linked list. Its numbers are decimal text.
func parseAIXArchive(r *reader) {
	const firstMemberField, lastMemberField, numberLen = 68, 88, 20
	const sizeField, nextField, nameLenField, headerLen, terminator = 0, 20, 108, 112, "`\n"
	readDecimal := func(offset, size uint64) uint64 {
		text := strings.TrimRight(string(r.readBytes(offset, size)), " ")
		value, err := strconv.ParseUint(text, 10, 63)
		if err != nil {
			r.setError(offset, "AIX archive header has %q, expected a decimal number", text)
		}
		return value
	}
	isVisited := map[uint64]bool{}
	last := readDecimal(lastMemberField, numberLen)
	for header := readDecimal(firstMemberField, numberLen); header != 0 && r.err == nil; header = readDecimal(header+nextField, numberLen) {
		if isVisited[header] {
			r.setError(header, "the members of the AIX archive form a cycle")
		}
		isVisited[header] = true
		nameLen := readDecimal(header+nameLenField, 4)
		offset := header + headerLen + alignUp(nameLen, 2) + uint64(len(terminator))
		r.addChild(string(r.readBytes(header+headerLen, nameLen)), offset, readDecimal(header+sizeField, numberLen), nil)
		if header == last {
			return
		}
	}
}
