package outline

import (
	"math"
	"slices"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/chars"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
	"github.com/bitcode/bitcode/records/pnacl"
	"github.com/bitcode/bitcode/records/schema"
)

// A Kind says what a [Global] is.
type Kind uint8

// The kinds of global.
const (
	Function Kind = iota
	Variable
	Alias
	IFunc
)

// String returns "function", "variable", "alias" or "ifunc".
func (k Kind) String() string { return [...]string{"function", "variable", "alias", "ifunc"}[k] }

// A Global is a function, variable, alias or ifunc of a module.
type Global struct {
	Name string // as in the IR; empty if it has none
	// Body is where a function's block starts, in bits from the magic; 0 if it has none.
	Body     uint64
	Kind     Kind
	Defined  bool
	Constant bool

	linkage    uint8
	callConv   uint16
	dllImport  bool
	isMetadata bool // it is in the section "llvm.metadata"
	// aliasee is the value ID of an alias's target; once the module is read, of the object behind that.
	aliasee              uint64
	nameOffset, nameSize uint32
}

const internalLinkage = 3

// Linkage returns the linkage as LLVM assembly prints it, such as "internal".
func (g *Global) Linkage() string { return llvm.Linkages[g.linkage] }

// moduleScan is the state of reading one module block.
type moduleScan struct {
	*Module
	sections  []string
	constants records.Position
	nextBody  int // no function before this global lacks its body
	hasTypes  bool
	layouts   [llvm.ModuleIFunc + 1]*globalLayout // by code, for this version
}

func (s *scanner) scanModule(module *Module) {
	m := &moduleScan{Module: module}
	for e := s.Entry(); s.Next() && e.Kind != records.End; {
		switch e.Kind {
		case records.Enter:
			s.scanModuleBlock(m, e)
		case records.Record:
			s.scanModuleRecord(m, e)
		}
	}
	m.IsIndex = m.IsIndex || m.Summary != NoSummary && !m.hasTypes
	if s.Err() == nil {
		s.resolveAliases(m)
	}
}

func (s *scanner) scanModuleBlock(m *moduleScan, e *records.Entry) {
	switch block := e.Block; {
	case block == llvm.BlockValueSymtab && m.Version < 2:
		s.forEachRecord(m.scanSymbol)
		return
	case block == pnacl.BlockGlobals && m.isPexe:
		s.forEachRecord(func(e *records.Entry) {
			if e.Code == pnacl.GlobalVar {
				constant := len(e.Ops) > 1 && e.Ops[1] != 0
				m.Globals = append(m.Globals, Global{Kind: Variable, linkage: internalLinkage, Defined: true, Constant: constant})
			}
		})
		return
	case block == llvm.BlockFunction:
		for ; m.nextBody < len(m.Globals); m.nextBody++ {
			if g := &m.Globals[m.nextBody]; g.Kind == Function && g.Defined && g.Body == 0 {
				g.Body = e.Offset
				break
			}
		}
	case block == llvm.BlockConstants && m.constants.Offset() == 0:
		m.constants = s.Mark()
	case block == llvm.BlockType:
		m.hasTypes = true
	case block == llvm.BlockModuleStrtab:
		m.IsIndex = true
	case block == llvm.BlockSummary:
		m.Summary = ThinLTO
	case block == llvm.BlockFullLTOSummary:
		m.Summary = FullLTO
	}
	s.Skip()
}

// scanSymbol takes a name from the symbol table of a module that has no string table.
func (m *moduleScan) scanSymbol(e *records.Entry) {
	nameIndex := 1
	if e.Code == llvm.VSTFnEntry {
		nameIndex = 2
	} else if e.Code != llvm.VSTEntry {
		return
	}
	if len(e.Ops) >= nameIndex && e.Ops[0] < uint64(len(m.Globals)) {
		m.Globals[e.Ops[0]].Name = chars.String(e.Ops[nameIndex:])
	}
}

func (s *scanner) scanModuleRecord(m *moduleScan, e *records.Entry) {
	switch e.Code {
	case llvm.ModuleVersion:
		if len(e.Ops) > 0 {
			m.Version = e.Ops[0]
			clear(m.layouts[:])
		}
	case llvm.ModuleTriple:
		m.Triple = chars.String(e.Ops)
	case llvm.ModuleDataLayout:
		m.DataLayout = chars.String(e.Ops)
	case llvm.ModuleSourceFilename:
		m.Source = chars.String(e.Ops)
	case llvm.ModuleSectionName:
		m.sections = append(m.sections, chars.String(e.Ops))
	case llvm.ModuleAsm:
		m.assembly = chars.String(e.Ops)
	case llvm.ModuleFunction:
		m.scanGlobal(e, Function)
	case llvm.ModuleGlobalVar:
		m.scanGlobal(e, Variable)
	case llvm.ModuleAlias, llvm.ModuleAliasOld:
		m.scanGlobal(e, Alias)
	case llvm.ModuleIFunc:
		m.scanGlobal(e, IFunc)
	}
}

// A globalLayout holds the operand indexes of one record code.
type globalLayout struct {
	nameOffset, nameSize, declaration, initializer, flags, aliasee, linkage, section, dll, callConv int
}

func newGlobalLayout(code uint32, version uint64) *globalLayout {
	d := llvm.Lookup(llvm.BlockModule, uint64(code))
	fields := d.AppendFields(nil, schema.Versions{Module: version}, make([]uint64, len(d.Operands)))
	indexOf := func(name string) int {
		if i := slices.IndexFunc(fields, func(f schema.Field) bool { return f.Name == name }); i >= 0 {
			return fields[i].Start
		}
		return math.MaxInt
	}
	return &globalLayout{indexOf("name_offset"), indexOf("name_size"), indexOf("is_declaration"), indexOf("initializer"), indexOf("flags"),
		indexOf("aliasee"), indexOf("linkage"), indexOf("section"), indexOf("dll_storage"), indexOf("convention")}
}

func (m *moduleScan) scanGlobal(e *records.Entry, kind Kind) {
	if m.layouts[e.Code] == nil {
		m.layouts[e.Code] = newGlobalLayout(e.Code, m.Version)
	}
	op := func(index int) uint64 {
		if index < len(e.Ops) {
			return e.Ops[index]
		}
		return 0
	}
	l := m.layouts[e.Code]
	g := Global{
		Kind: kind, Defined: op(l.declaration) == 0 && (kind != Variable || op(l.initializer) != 0), Constant: op(l.flags)&1 != 0,
		aliasee: op(l.aliasee), nameOffset: uint32(min(op(l.nameOffset), math.MaxUint32)), nameSize: uint32(min(op(l.nameSize), math.MaxUint32)),
	}
	if linkage := op(l.linkage); linkage < uint64(len(llvm.Linkages)) { // LLVM reads an unknown one as external
		g.linkage = uint8(linkage)
	}
	g.callConv = uint16(op(l.callConv))
	g.dllImport = op(l.dll) == 1 || g.Linkage() == "dllimport"
	section := op(l.section) - 1
	g.isMetadata = section < uint64(len(m.sections)) && m.sections[section] == "llvm.metadata"
	alloc.Push(&m.Globals, g)
}

// resolveAliases follows each alias, through other aliases and through casts and
// offsets, to a function or variable.
func (s *scanner) resolveAliases(m *moduleScan) {
	globals := uint64(len(m.Globals))
	var inner []uint64 // for each constant, the first value that it is made of
	resolved := map[uint64]uint64{}
	for i := range m.Globals {
		if m.Globals[i].Kind != Alias {
			continue
		}
		id, path := uint64(i), []uint64(nil)
		for id != noValue && (id >= globals || m.Globals[id].Kind == Alias) {
			if known, ok := resolved[id]; ok {
				id = known
				break
			}
			resolved[id], path = noValue, append(path, id) // ends a cycle
			if id < globals {
				id = m.Globals[id].aliasee
				continue
			}
			if inner == nil {
				inner = s.readConstantOperands(m.constants)
			}
			id = inner[min(id-globals, uint64(len(inner)-1))]
		}
		for _, step := range path {
			resolved[step] = id
		}
		m.Globals[i].aliasee = id
	}
}

const noValue = ^uint64(0)

// readConstantOperands returns the first value operand of each constant in a block,
// and a last noValue.
func (s *scanner) readConstantOperands(block records.Position) (inner []uint64) {
	if block.Offset() != 0 {
		position := s.Mark()
		s.Seek(block)
		s.forEachRecord(func(e *records.Entry) {
			if e.Code == llvm.ConstSetType {
				return
			}
			first := noValue
			s.fields = llvm.Lookup(llvm.BlockConstants, uint64(e.Code)).AppendFields(s.fields[:0], schema.Versions{}, e.Ops)
			for _, f := range s.fields {
				if f.Kind == schema.Value {
					first = e.Ops[f.Start]
					break
				}
			}
			inner = append(inner, first)
		})
		if s.Err() == nil {
			s.Seek(position)
		}
	}
	return append(inner, noValue)
}
