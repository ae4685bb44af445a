package container

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// maxStemLen keeps a name, with its number and extension, within every file system's 255 bytes.
const maxStemLen = 200

// FileNames returns a name under which to save each stream of the named file:
// that of its archive member or else of the file, with the format's extension.
//
// Whatever the names of the parts, the names are distinct, even where case is
// ignored, and none is hidden, a path, an option or a device on any system.
func FileNames(file string, streams []Stream) []string {
	stems := make([]string, len(streams))
	count := map[string]int{}
	for i, s := range streams {
		stems[i] = makeStem(file, s)
		count[strings.ToLower(stems[i])]++
	}
	names := make([]string, len(streams))
	next := map[string]int{}
	for i, s := range streams {
		name, folded := stems[i], strings.ToLower(stems[i])
		for isUsed := count[folded] > 1; isUsed; isUsed = count[strings.ToLower(name)] > 0 {
			name = stems[i] + "." + strconv.Itoa(next[folded])
			next[folded]++
		}
		names[i] = name + s.Format().Extension
	}
	return names
}

func makeStem(file string, s Stream) string {
	var slice, function string
	for _, p := range s.In {
		switch {
		case p.IsArchiveMember():
			file = p.Name[strings.LastIndexAny(p.Name, `/\`)+1:]
		case p.Container == "fat Mach-O":
			slice = "." + p.Name
		case slices.Contains([]string{"DXBC", "MTLB", "offload binary", "offload bundle"}, p.Container):
			function = "." + p.Name
		}
	}
	// Only ASCII is kept, as file systems disagree on which other names are the same.
	name := strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-+", r)) {
			return r
		}
		return '_'
	}, strings.TrimSuffix(file, path.Ext(file))+slice+function)
	first, _, _ := strings.Cut(strings.ToLower(name), ".")
	if first == "" || first[0] == '-' || isWindowsDevice(first) {
		name = "_" + name
	}
	return name[:min(len(name), maxStemLen)]
}

func isWindowsDevice(name string) bool {
	switch strings.TrimRight(name, "0123456789") {
	case "con", "prn", "aux", "nul":
		return len(name) == 3
	case "com", "lpt":
		return len(name) == 4
	}
	return false
}
