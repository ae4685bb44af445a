package outline

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
)

// A Symbol is a name that a module defines or needs, as a linker sees it.
type Symbol struct {
	Name string // with the target's prefix, such as the underscore of Mach-O
	// Type is llvm-nm's letter: T code, D data, S a Mach-O constant (lower case if
	// local), U undefined, W weak, w weak and undefined, C common.
	Type byte
	// Global is nil for a symbol of the module's inline assembly.
	Global *Global
}

// Defined reports whether the module defines the symbol.
func (s Symbol) Defined() bool { return s.Type != 'U' && s.Type != 'w' }

// Symbol flags. The bits are those of LLVM's table for linkers.
const (
	flagUndefined  = 1 << 3
	flagWeak       = 1 << 4
	flagCommon     = 1 << 5
	flagGlobal     = 1 << 10
	flagHidden     = 1 << 11 // not a symbol of the object file: private, or LLVM's own
	flagExecutable = 1 << 13
)

// Symbols returns the module's symbols, sorted by name, as llvm-nm lists them.
//
// The symbols of module-level assembly and the decorations of Windows's calling
// conventions (@12) come from the table that LLVM adds for linkers. Without it,
// they come from a scan of the assembly and from [Module.ArgumentSizes].
func (m *Module) Symbols() []Symbol {
	symbols := m.listSymbols()
	slices.SortStableFunc(symbols, func(a, b Symbol) int { return strings.Compare(a.Name, b.Name) })
	return symbols
}

// ListExternalDefinitions returns the names of the [Module.Symbols] that an archive's index lists, in llvm-ar's order.
func (m *Module) ListExternalDefinitions() (names []string) {
	for _, s := range m.listSymbols() {
		if s.Defined() && 'A' <= s.Type && s.Type <= 'Z' {
			names = append(names, s.Name)
		}
	}
	return names
}

func (m *Module) listSymbols() []Symbol {
	symbols := make([]Symbol, 0, len(m.Globals))
	linker := m.readLinkerTable()
	if linker.decorated == nil && m.assembly != "" {
		linker.asm = m.scanAssembly()
	}
	// Code for i386 may refer to this symbol. So may x86-64's large code models, but llvm-nm does not read that module flag.
	const offsetTable = "_GLOBAL_OFFSET_TABLE_"
	if last := len(linker.asm) - 1; linker.decorated != nil && last >= 0 && linker.asm[last].Name == offsetTable && m.isX86ELF() {
		linker.asm = linker.asm[:last]
	}
	if m.isX86ELF() && !m.Is64Bit() {
		linker.asm = append(linker.asm, Symbol{Name: offsetTable, Type: 'U'})
	}
	mangling := m.mangling()
	unnamed := 0
	for kind := Function; kind <= IFunc; kind++ { // LLVM's order, in which it numbers the unnamed
		for i := range m.Globals {
			g := &m.Globals[i]
			if g.Kind != kind {
				continue
			}
			flags := m.getSymbolFlags(g)
			if flags&flagHidden != 0 || g.Name == "" && m.isPexe {
				continue
			}
			name := g.Name
			if name == "" {
				unnamed++
				name = "__unnamed_" + strconv.Itoa(unnamed)
			}
			name = cmp.Or(linker.decorated[name], m.decorateName(g, mangling), mangle(name, mangling))
			if g.dllImport {
				name = "__imp_" + strings.TrimPrefix(name, "__imp_")
			}
			symbols = append(symbols, Symbol{name, getTypeLetter(flags, g.Constant && m.isDarwin()), g})
		}
	}
	return append(symbols, linker.asm...)
}

func (m *Module) getSymbolFlags(g *Global) (flags uint32) {
	switch g.Linkage() {
	case "internal":
	case "private", "linker_private", "linker_private_weak":
		flags = flagHidden
	case "available_externally":
		flags = flagGlobal | flagUndefined
	case "common":
		flags = flagGlobal | flagCommon
	case "extern_weak", "weak", "weak_odr", "linkonce", "linkonce_odr":
		flags = flagGlobal | flagWeak
	default:
		flags = flagGlobal
	}
	if !g.Defined {
		flags |= flagUndefined
	}
	object := m.getObject(g)
	if object.Kind == Function || object.Kind == IFunc {
		flags |= flagExecutable
	}
	if strings.HasPrefix(g.Name, "llvm.") || g.Kind == Variable && g.isMetadata {
		flags |= flagHidden
	}
	return flags
}

func getTypeLetter(flags uint32, machOConstant bool) byte {
	c := byte('d')
	switch {
	case flags&flagWeak != 0 && flags&flagUndefined != 0:
		return 'w'
	case flags&flagWeak != 0:
		return 'W'
	case flags&flagUndefined != 0:
		return 'U'
	case flags&flagCommon != 0:
		return 'C'
	case flags&flagExecutable != 0:
		c = 't'
	case machOConstant:
		c = 's'
	}
	if flags&flagGlobal != 0 {
		c -= 'a' - 'A'
	}
	return c
}

// mangling returns the letter after "m:" in the data layout, or 0.
func (m *Module) mangling() byte {
	if _, rest, ok := strings.Cut("-"+m.DataLayout, "-m:"); ok && rest != "" {
		return rest[0]
	}
	return 0
}

func mangle(name string, mangling byte) string {
	switch {
	case name[0] == 1: // the \01 prefix suppresses mangling
		return name[1:]
	case mangling == 'o', mangling == 'x' && name[0] != '?':
		return "_" + name
	}
	return name
}

// The calling conventions whose symbols state the size of the arguments.
const (
	callConvStdCall    = 64
	callConvFastCall   = 65
	callConvVectorCall = 80
)

func (g *Global) isDecorated(mangling byte) bool {
	return g.callConv == callConvVectorCall || mangling == 'x' && (g.callConv == callConvStdCall || g.callConv == callConvFastCall)
}

// NeedsArgumentSizes reports whether [Module.Symbols] depends on [Module.ArgumentSizes].
func (m *Module) NeedsArgumentSizes() bool {
	mangling := m.mangling()
	return slices.ContainsFunc(m.Globals, func(g Global) bool { return g.isDecorated(mangling) }) && len(m.readLinkerTable().decorated) == 0
}

// decorateName returns the symbol of a function, or of an alias of one, with its decoration, or "" if it has none.
func (m *Module) decorateName(g *Global, mangling byte) string {
	function := m.getObject(g)
	size, ok := m.ArgumentSizes[function.Name]
	if !ok || !function.isDecorated(mangling) || g.Name == "" || hasAnyPrefix(g.Name, "\x01", "?") {
		return ""
	}
	suffix := "@" + strconv.FormatUint(size, 10)
	switch function.callConv {
	case callConvFastCall:
		return "@" + g.Name + suffix
	case callConvVectorCall:
		return g.Name + "@" + suffix
	}
	return "_" + g.Name + suffix
}

// getObject returns the function or variable behind an alias, and any other global itself.
func (m *Module) getObject(g *Global) *Global {
	if g.Kind == Alias && g.aliasee < uint64(len(m.Globals)) {
		return &m.Globals[g.aliasee]
	}
	return g
}

func (m *Module) isDarwin() bool {
	parts := strings.SplitN(m.Triple, "-", 3)
	return len(parts) == 3 && hasAnyPrefix(parts[2], "darwin", "macos", "ios", "tvos", "watchos", "xros", "visionos", "driverkit", "bridgeos")
}

func (m *Module) isX86() bool {
	return hasAnyPrefix(m.Triple, "x86_64", "amd64", "i386", "i486", "i586", "i686")
}

func (m *Module) isX86ELF() bool {
	isWindows := slices.ContainsFunc(strings.Split(m.Triple, "-"), func(s string) bool { return hasAnyPrefix(s, "windows", "win32", "mingw", "cygwin", "uefi") })
	return m.isX86() && (strings.HasSuffix(m.Triple, "-elf") || !isWindows && !m.isDarwin() && !strings.HasSuffix(m.Triple, "macho"))
}

// Is64Bit reports whether the triple names a 64-bit architecture, for which
// llvm-nm makes its column of addresses 16 wide and not 8.
func (m *Module) Is64Bit() bool {
	arch, _, _ := strings.Cut(m.Triple, "-")
	if strings.HasSuffix(arch, "_32") || arch == "air64" { // LLVM does not know Metal's
		return false
	}
	return strings.Contains(arch, "64") || arch == "ve" || hasAnyPrefix(arch, "amdgcn", "s390x", "systemz", "sparcv9", "bpf", "ppu")
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
}

// A linkerTable holds the information that only the SYMTAB block has.
type linkerTable struct {
	decorated map[string]string // by name in the IR
	asm       []Symbol
}

// readLinkerTable reads the SYMTAB block. LLVM treats it as a cache, so one that is
// not understood counts as absent.
func (m *Module) readLinkerTable() (t linkerTable) {
	const modulesOffset, moduleLen, symbolsOffset, symbolLen, newestVersion = 12, 12, 28, 24, 4
	isWindows := m.mangling() == 'x' || m.mangling() == 'w'
	if m.assembly == "" && !isWindows || len(m.symtab) < symbolsOffset+8 {
		return t
	}
	word := func(offset uint64) uint64 { return uint64(binary.LittleEndian.Uint32(m.symtab[offset:])) }
	// Each module has a range of the symbols. After llvm-cat, the table may cover only some of the modules.
	entry := word(modulesOffset) + uint64(m.index)*moduleLen
	if word(modulesOffset+4) != uint64(m.moduleCount) || entry+moduleLen > uint64(len(m.symtab)) || word(entry) > word(entry+4) {
		return t
	}
	first, count := word(symbolsOffset)+word(entry)*symbolLen, word(entry+4)-word(entry)
	if word(0) > newestVersion || count < uint64(len(m.Globals)) || first+count*symbolLen > uint64(len(m.symtab)) {
		return t
	}
	t.decorated = map[string]string{}
	budget := 4 * len(m.data)       // bounds the total size of overlapping names
	start := uint64(len(m.Globals)) // assembly's symbols come last
	if isWindows {
		start = 0
	}
	for i := start; i < count; i++ {
		offset := first + i*symbolLen
		name, ok := m.getString(word(offset), word(offset+4))
		irName, _ := m.getString(word(offset+8), word(offset+12))
		budget -= len(name) + len(irName)
		if !ok || budget < 0 {
			return linkerTable{}
		}
		switch flags := uint32(word(offset + 20)); {
		case i >= uint64(len(m.Globals)):
			if flags&flagHidden == 0 {
				t.asm = append(t.asm, Symbol{Name: name, Type: getTypeLetter(flags|flagExecutable, false)})
			}
		case strings.Contains(name, "@"):
			t.decorated[irName] = name
		}
	}
	return t
}
