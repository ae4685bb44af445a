package outline

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

const assemblyName = `(?:[A-Za-z_.$?][\w.$?@]*|"[^"\n]+")`

// assemblyPatterns are compiled on first use, since few modules have assembly.
var assemblyPatterns = sync.OnceValue(func() (p struct{ token, label, assignment, term, prefix, branch, register *regexp.Regexp }) {
	// A string, a comment, a statement separator, or other text. An unterminated string or comment also matches, so
	// that the scan stays linear.
	p.token = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"?|(?s:/\*.*?(?:\*/|\z))|(?:#|//).*|[^"/#;\n]+|(?s:.)`)
	p.label = regexp.MustCompile(`^\s*(` + assemblyName + `|\d+)\s*:`)
	p.assignment = regexp.MustCompile(`^\s*(` + assemblyName + `)\s*=`)
	// A mask of AVX-512, a register of AT&T syntax or a number; or else a name (2) with a relocation specifier before (1)
	// or after it (3).
	p.term = regexp.MustCompile(`\{[^{}]*\}|(:\w+:|%\w+\(|=)?([A-Za-z_.?][\w.$?]*|"[^"\n]+")(@\w+)?|%\w+|\d\w*`)
	p.prefix = regexp.MustCompile(`^\s*(?:(?:lock|rep|repn?[ez]|notrack|data16|rex64|addr32|[c-gs]s)\s+|\{\w+\}\s*)*`)
	// An instruction whose last operand is a register or an address.
	p.branch = regexp.MustCompile(`^(?:call[lq]?|j\w*|b|blx?|b\.?(?:eq|ne|[lg][et]u?|hi|hs|lo|ls|cc|cs|mi|pl|v[sc])z?|[ct]bn?z|adrp?|tail|l?la)$`)
	p.register = regexp.MustCompile(`^(?:[re](?:[a-d]x|[sd]i|[sb]p|ip)|[rxwast]\d+|lr|ip|ra)$`)
	return p
})

// An assemblyScanner collects the symbols of module-level assembly. It has no instruction tables. In x86's AT&T syntax
// every name in an operand is a symbol; in any other it takes branch targets and names with a relocation specifier.
type assemblyScanner struct {
	names      []string
	flags      map[string]uint32
	versions   [][2]string     // the operands of each .symver
	discarded  map[string]bool // by the last .lto_discard
	macroDepth int
	isATT      bool

	privatePrefix     string // of the names that numeric labels get
	numericLabelCount int
}

// scanAssembly returns the symbols of the module's assembly, which is in the GNU syntax.
func (m *Module) scanAssembly() []Symbol {
	s := assemblyScanner{flags: map[string]uint32{}, isATT: m.isX86(), privatePrefix: ".L"}
	if m.isDarwin() || m.mangling() == 'x' {
		s.privatePrefix = "L"
	}
	text := m.assembly + "\n"
	if !s.isATT {
		text = strings.NewReplacer(", #", ", ", ",#", ",").Replace(text) // an immediate of ARM, and not a comment
	}
	var statement strings.Builder
	for _, token := range assemblyPatterns().token.FindAllString(text, -1) {
		switch {
		case token == ";" || token == "\n":
			s.scanStatement(statement.String())
			statement.Reset()
		case !hasAnyPrefix(token, "#", "//", "/*"):
			statement.WriteString(token)
		}
	}
	s.addVersions(m)
	symbols := make([]Symbol, len(s.names))
	for i, name := range s.names {
		symbols[i] = Symbol{Name: name, Type: getTypeLetter(s.flags[name]|flagExecutable, false)}
	}
	return symbols
}

func (s *assemblyScanner) scanStatement(statement string) {
	patterns := assemblyPatterns()
	if s.macroDepth == 0 {
		for match := patterns.label.FindStringSubmatch(statement); match != nil; match = patterns.label.FindStringSubmatch(statement) {
			s.defineSymbol(match[1])
			statement = statement[len(match[0]):]
		}
		if match := patterns.assignment.FindStringSubmatch(statement); match != nil {
			s.scanAssignment(match[1], statement[len(match[0]):])
			return
		}
	}
	statement = statement[len(patterns.prefix.FindString(statement)):]
	mnemonic, rest, _ := strings.Cut(strings.ReplaceAll(statement, "\t", " "), " ")
	switch {
	case mnemonic == ".macro":
		s.macroDepth++
	case mnemonic == ".endm", mnemonic == ".endmacro":
		s.macroDepth = max(s.macroDepth-1, 0)
	case s.macroDepth > 0:
	case strings.HasPrefix(mnemonic, "."):
		s.scanDirective(mnemonic, rest)
	case s.isATT:
		s.scanExpression(rest, true)
	default:
		s.scanExpression(rest, false)
		target := strings.TrimSpace(rest[strings.LastIndexByte(rest, ',')+1:])
		if patterns.branch.MatchString(mnemonic) && !patterns.register.MatchString(target) && !strings.ContainsAny(target, "[($") {
			s.scanExpression(target, true)
		}
	}
}

func (s *assemblyScanner) scanDirective(directive, rest string) {
	operands := strings.Split(rest, ",")
	for i, operand := range operands {
		operands[i] = strings.Trim(operand, ` "`)
	}
	_, afterFirst, _ := strings.Cut(rest, ",")
	switch directive {
	case ".att_syntax", ".intel_syntax":
		s.isATT = directive == ".att_syntax"
	case ".globl", ".global", ".weak":
		flag := uint32(flagGlobal)
		if directive == ".weak" {
			flag = flagWeak
		}
		for _, name := range operands {
			if name != "" && !s.discarded[name] {
				s.updateSymbol(name, flag, 0)
			}
		}
	case ".byte", ".short", ".hword", ".value", ".int", ".long", ".quad", ".word", ".xword", ".dword", ".2byte", ".4byte", ".8byte", ".lazy_reference":
		s.scanExpression(rest, true)
	case ".set", ".equ", ".equiv":
		s.scanAssignment(operands[0], afterFirst)
	case ".comm":
		s.defineSymbol(operands[0])
	case ".zerofill":
		if len(operands) > 2 {
			s.defineSymbol(operands[2])
		}
	case ".size":
		s.scanExpression(afterFirst, false)
	case ".symver":
		if len(operands) > 1 {
			s.versions = append(s.versions, [2]string{operands[0], operands[1]})
		}
	case ".lto_discard":
		s.discarded = map[string]bool{}
		for _, name := range operands {
			s.discarded[name] = name != ""
		}
	}
}

func (s *assemblyScanner) scanAssignment(name, expression string) {
	if !s.discarded[name] && name != "." {
		s.defineSymbol(name)
		s.scanExpression(expression, true)
	}
}

// scanExpression adds the symbols that text refers to. Unless hasOnlySymbols is set, a name without a relocation specifier
// may be a register or a keyword, and is ignored.
func (s *assemblyScanner) scanExpression(text string, hasOnlySymbols bool) {
	for _, match := range assemblyPatterns().term.FindAllStringSubmatch(text, -1) {
		switch name := match[2]; {
		case name == ".":
			s.updateSymbol("", 0, flagUndefined) // llvm-nm lists the labels for "." as one without a name
		case name != "" && (hasOnlySymbols || match[1] != "" || match[3] != ""):
			s.updateSymbol(strings.Trim(name, `"`), 0, 0)
		}
	}
}

func (s *assemblyScanner) defineSymbol(name string) {
	if name != "" && strings.Trim(name, "0123456789") == "" {
		name = s.privatePrefix + "tmp" + strconv.Itoa(s.numericLabelCount)
		s.numericLabelCount++
	}
	if name = strings.Trim(name, `"`); !s.discarded[name] {
		s.updateSymbol(name, 0, flagUndefined)
	}
}

// addVersions adds the symbol of each .symver. It is bound and defined like its target, in the assembly or else in the IR.
func (s *assemblyScanner) addVersions(m *Module) {
	if len(s.versions) == 0 {
		return
	}
	const bindingFlags = flagGlobal | flagWeak
	globals := map[string]*Global{}
	for i := range m.Globals {
		globals[strings.TrimPrefix(m.Globals[i].Name, "\x01")] = &m.Globals[i]
	}
	for _, version := range s.versions {
		target, name := version[0], version[1]
		s.updateSymbol(target, 0, 0)
		flags := s.flags[target]
		if g := globals[target]; g != nil {
			irFlags := m.getSymbolFlags(g)
			if flags&bindingFlags == 0 {
				flags |= irFlags & bindingFlags
			}
			flags &^= ^irFlags & flagUndefined
		}
		if flags&flagUndefined == 0 {
			name = strings.Replace(name, "@@@", "@@", 1)
		} else {
			name = strings.Replace(name, "@@@", "@", 1)
		}
		s.updateSymbol(name, flags&bindingFlags, ^flags&flagUndefined)
	}
}

// updateSymbol sets and clears flags of a symbol, which starts as undefined.
func (s *assemblyScanner) updateSymbol(name string, setFlags, clearFlags uint32) {
	flags, exists := s.flags[name]
	if !exists {
		s.names, flags = append(s.names, name), flagUndefined
	}
	s.flags[name] = flags&^clearFlags | setFlags
}
