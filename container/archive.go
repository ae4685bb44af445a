package container

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	archiveMagic     = "!<arch>\n"
	memberHeaderLen  = 60
	memberNameLen    = 16
	memberSizeOffset = 48
	bsdNamePrefix    = "#1/"
	darwinAlign      = 8
)

var archiveFormat = &format{
	name: "ar", description: "an archive", hasMembers: true,
	matches: matchMagic(archiveMagic), parse: parseArchive, write: writeArchive,
}

// An archiveEntry is a header of an ar file and its data: a member, a symbol index or the table of long names.
type archiveEntry struct {
	name              string
	header            uint64 // the offset of the header
	offset, size      uint64 // of the data, without a BSD name
	isMember, isIndex bool
}

// readArchiveEntries reads the headers of an ar file, with GNU, BSD or Windows names. The members of a thin archive
// have no data.
func readArchiveEntries(r *reader, isThin bool) (entries []archiveEntry) {
	var longNames []byte
	for offset := uint64(len(archiveMagic)); offset < uint64(len(r.Data)) && !isPadding(r.Data[offset:]); offset += offset & 1 {
		if !r.checkRange("member header", offset, memberHeaderLen) {
			return nil
		}
		header := string(r.readBytes(offset, memberHeaderLen))
		size, err := strconv.ParseUint(strings.TrimSpace(header[memberSizeOffset:58]), 10, 64)
		if err != nil || header[58:] != "`\n" {
			r.setError(offset, "ar member header ends in %q, expected a decimal size and %q", header[memberSizeOffset:], "`\n")
		}
		e := archiveEntry{name: strings.TrimRight(header[:memberNameLen], " "), header: offset, offset: offset + memberHeaderLen, size: size}
		nameOffset, hasLongName := parseNumberAfter("/", e.name)
		e.isMember = hasLongName || !strings.HasPrefix(e.name, "/")
		e.isIndex = slices.Contains([]string{"/", gnu64IndexName, ecIndexName}, e.name)
		if isThin && e.isMember {
			e.size = 0
		} else if isThin && strings.Contains(e.name, ":") {
			r.setError(offset, "thin archive member %s is inside another archive: open that archive instead", e.name)
		}
		if !r.checkRange("member "+cmp.Or(strings.TrimSuffix(e.name, "/"), e.name), e.offset, e.size) {
			return nil
		}
		body := r.readBytes(e.offset, e.size)
		offset = e.offset + e.size

		switch nameLen, isBSD := parseNumberAfter(bsdNamePrefix, e.name); {
		case e.name == "//":
			longNames = body
		case isBSD && nameLen <= e.size:
			e.name, e.offset, e.size = readCString(body[:nameLen]), e.offset+nameLen, e.size-nameLen
		case hasLongName && nameOffset < uint64(len(longNames)):
			e.name, _, _ = strings.Cut(readCString(longNames[nameOffset:]), "\n")
		}
		if strings.HasPrefix(e.name, bsdIndexName) {
			e.isMember, e.isIndex = false, true
		} else if e.isMember {
			e.name = strings.TrimSuffix(e.name, "/")
		}
		entries = append(entries, e)
	}
	return entries
}

func parseArchive(r *reader) {
	for _, e := range readArchiveEntries(r, false) {
		if e.isMember {
			r.addChild(e.name, e.offset, e.size, nil)
		}
	}
}

func (e archiveEntry) hasBSDName() bool { return e.offset > e.header+memberHeaderLen }

// writeArchive keeps the order and the headers of the members, and rebuilds each symbol index in its own format.
func writeArchive(w *writer) {
	entries := readArchiveEntries(w.reader, false)
	indexes := w.readIndexes(entries)
	w.updateIndexes(entries, indexes)
	if w.err != nil {
		return
	}

	// Apple's linkers require each member's size to be a multiple of 8.
	isDarwin := !slices.ContainsFunc(entries, func(e archiveEntry) bool { return !e.hasBSDName() || e.size%darwinAlign != 0 })
	headers := make([]uint64, len(entries)) // the new offsets
	contents := make([][]byte, len(entries))
	for i, e := range entries {
		contents[i] = w.readBytes(e.offset, e.size)
	}
	for _, c := range w.changes {
		i, data := findEntry(entries, c.offset, func(e archiveEntry) uint64 { return e.offset }), c.data
		if isDarwin && c.child.format == sequenceFormat {
			last := c.child.Children[len(c.child.Children)-1]
			data = data[:len(data)-(c.child.Offset+len(c.child.Data)-last.Offset-len(last.Data))] // without the old padding
		}
		if isDarwin {
			data = appendPadding(slices.Clip(data), darwinAlign, '\n')
		}
		contents[i] = data
	}
	// An index's size does not depend on the offsets in it, so it is written again once they are known.
	for _, index := range indexes {
		contents[index.entry] = w.encodeIndex(index, entries, headers)
	}
	capacity := len(archiveMagic)
	for i, e := range entries {
		capacity += int(e.offset-e.header) + len(contents[i]) + darwinAlign
	}
	w.output = append(make([]byte, 0, capacity), archiveMagic...)
	offsets := make([]int, len(entries))
	for i, e := range entries {
		headers[i] = uint64(len(w.output))
		w.appendMemberHeader(e, len(contents[i]))
		offsets[i] = len(w.output)
		w.output = appendPadding(append(w.output, contents[i]...), 2, '\n')
	}
	for _, index := range indexes {
		copy(w.output[offsets[index.entry]:], w.encodeIndex(index, entries, headers))
	}
}

// appendMemberHeader appends the header of e for size bytes of data. A BSD name is padded again if it aligned the data.
func (w *writer) appendMemberHeader(e archiveEntry, size int) {
	start := len(w.output)
	w.output = append(w.output, w.Data[e.header:e.offset]...)
	if e.hasBSDName() && e.offset%darwinAlign == 0 && len(w.output)%darwinAlign != 0 {
		nameEnd := start + memberHeaderLen + len(strings.TrimRight(string(w.output[start+memberHeaderLen:]), "\x00"))
		w.output = appendPadding(w.output[:nameEnd], darwinAlign, 0)
		copy(w.output[start:], fmt.Sprintf("%s%-13d", bsdNamePrefix, len(w.output)-start-memberHeaderLen))
	}
	field := fmt.Sprintf("%-10d", len(w.output)-start-memberHeaderLen+size)
	if len(field) > 10 {
		w.setError(e.header, "the size %s of member %s exceeds the 10 digits of an ar header", field, e.name)
	}
	copy(w.output[start+memberSizeOffset:], field)
}
