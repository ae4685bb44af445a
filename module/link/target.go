package link

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/migrate"
)

// IsCompatible reports whether modules of two dialects can be linked without converting either.
func IsCompatible(a, b module.Dialect) bool {
	if a.Version.Major >= 4 { // later minor releases do not change the IR
		a.Version.Minor = b.Version.Minor
	}
	return a == b
}

// convertDialect replaces the source with a copy in the dialect of the destination.
func (s *source) convertDialect() {
	s.from = s.from.Clone()
	if err := migrate.Run(s.from, s.m.Dialect()); err != nil {
		s.failInput(err)
	}
}

// A triple is the components of a target triple, with the version of the operating system apart.
type triple struct {
	architecture, vendor, system, environment string
	version                                   []int
}

func parseTriple(text string) triple {
	parts := append(strings.SplitN(text, "-", 4), "", "", "")
	t := triple{architecture: parts[0], vendor: parts[1], system: strings.TrimRight(parts[2], "0123456789."), environment: parts[3]}
	for component := range strings.SplitSeq(parts[2][len(t.system):], ".") {
		n, _ := strconv.Atoi(component)
		t.version = append(t.version, n)
	}
	return t
}

func (t triple) isCompatible(other triple) bool {
	normalize := func(t triple) [4]string {
		if t.vendor == "apple" {
			t.environment = ""
		}
		// ARM and Thumb code call each other.
		architecture := strings.Replace(strings.Replace(t.architecture, "thumb", "arm", 1), "arm64", "aarch64", 1)
		return [4]string{architecture, cmp.Or(t.vendor, "unknown"), cmp.Or(t.system, "unknown"), t.environment}
	}
	return normalize(t) == normalize(other)
}

// mergeTarget gives the destination the triple and the data layout of the source if it has none, and warns if they differ.
func (s *source) mergeTarget() {
	m := s.m
	if m.DataLayout == "" {
		m.DataLayout, s.layoutInput = s.from.DataLayout, s.number
	}
	if m.Triple == "" {
		m.Triple, s.tripleInput = s.from.Triple, s.number
	}
	own, existing := parseTriple(s.from.Triple), parseTriple(m.Triple)
	// NVIDIA's libdevice is built for every NVPTX target, and says so with these triples.
	if strings.HasPrefix(own.architecture, "nvptx") && strings.HasPrefix(existing.architecture, "nvptx") &&
		(own.system == "gpulibs" || own.vendor == "unknown" && own.system == "unknown") {
		return
	}
	warn := func(subject, first, second string, input int32) {
		s.options.warn(s.newConflict(subject, fmt.Sprintf("differs, as %q and %q", first, second), int(input)).Error())
	}
	if s.from.DataLayout != m.DataLayout {
		warn("the data layout", m.DataLayout, s.from.DataLayout, s.layoutInput)
	}
	if s.from.Triple != "" && !own.isCompatible(existing) {
		warn("the target triple", m.Triple, s.from.Triple, s.tripleInput)
	} else if own.vendor == "apple" && slices.Compare(own.version, existing.version) > 0 {
		m.Triple, s.tripleInput = s.from.Triple, s.number
	}
}

func (s *source) appendAssembly() {
	// The text before may have left the assembler in the other instruction set.
	var prefix string
	switch architecture := parseTriple(s.from.Triple).architecture; {
	case strings.HasPrefix(architecture, "thumb"):
		prefix = ".text\n.balign 2\n.thumb\n"
	case strings.HasPrefix(architecture, "arm") && !strings.HasPrefix(architecture, "arm64"):
		prefix = ".text\n.balign 4\n.arm\n"
	}
	for _, fragment := range s.from.AsmFragments() {
		fragment.Text = prefix + strings.TrimSuffix(fragment.Text, "\n") + "\n"
		s.assembly = append(s.assembly, fragment)
	}
}
