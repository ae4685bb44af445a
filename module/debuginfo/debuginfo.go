// Package debuginfo builds the debug information of a module, as LLVM's DIBuilder does.
//
// A [Builder] describes one compile unit. It lays out each node as the module's release of LLVM does, from LLVM 4 on,
// and describes variables with debug records or, before LLVM 19, with calls of intrinsics. Methods return no errors:
// the first one is kept, and [Builder.Finish] returns it.
//
// For a node or a field that this package lacks, use [module.Module.NewDebugNode] and [module.Metadata.SetFields]. Every
// handle has its node in the field Node.
package debuginfo

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// A Language is a DWARF source language. Any name that LLVM has for one is valid.
type Language string

// Common languages. Debuggers know C best, so it suits a language that has no name of its own.
const (
	C         Language = "DW_LANG_C99"
	CPlusPlus Language = "DW_LANG_C_plus_plus_14"
	Go        Language = "DW_LANG_Go"
	Rust      Language = "DW_LANG_Rust"
)

// A CompileUnit describes the source of a module.
type CompileUnit struct {
	Filename, Directory string
	Language            Language // the default is [C]
	Producer            string   // the compiler's name and version
	IsOptimized         bool
	// DWARFVersion is 4 by default. A target of Microsoft's gets CodeView instead, unless this is set.
	DWARFVersion int
}

// A File is a source file.
type File struct{ Node module.Metadata }

// A Scope is what a declaration can be in: a namespace, a function or a lexical block. The zero Scope is the compile
// unit.
type Scope struct{ Node module.Metadata }

// At returns the location of code in the scope, for [module.Builder.Location]. Lines and columns count from 1.
func (s Scope) At(line, column int) module.Location {
	return module.Location{Line: uint32(line), Column: uint32(column), Scope: s.Node}
}

// A Declaration is the name and position of a type, a function or a variable.
type Declaration struct {
	Name  string
	Scope Scope
	File  File // the default is the file of the scope
	Line  int
}

// A Builder adds one compile unit to a module.
type Builder struct {
	m       *module.Module
	options CompileUnit
	unit    module.Metadata
	file    File
	err     error

	enums, globals []module.Value
	locals         map[module.Metadata][]module.Value // the variables of each subprogram
}

// New returns the builder of a compile unit. Set the module's target first, since sizes come from its data layout.
func New(m *module.Module, unit CompileUnit) *Builder {
	d := &Builder{m: m, options: unit, locals: map[module.Metadata][]module.Value{}}
	d.file = d.File(unit.Filename, unit.Directory)
	d.unit = d.newDistinctNode("DICompileUnit",
		module.KeywordField("language", string(cmp.Or(unit.Language, C))), module.NodeField("file", d.file.Node),
		module.TextField("producer", unit.Producer), module.BoolField("isOptimized", unit.IsOptimized),
		module.KeywordField("emissionKind", "FullDebug"))
	return d
}

// Finish completes the compile unit, lists it in the module and adds the module flags that debug information needs. It
// returns the first error of any method. Call it after the last declaration.
func (d *Builder) Finish() error {
	m := d.m
	for _, subprogram := range slices.SortedFunc(maps.Keys(d.locals), func(a, b module.Metadata) int { return a.Index() - b.Index() }) {
		d.check(subprogram.SetFields(d.newList("retainedNodes", d.locals[subprogram])))
	}
	d.check(d.unit.SetFields(d.newList("enums", d.enums), d.newList("globals", d.globals)))
	if d.err != nil {
		return fmt.Errorf("debug information: %w", d.err)
	}
	if units := m.NamedNodes("llvm.dbg.cu"); !slices.Contains(units, d.unit) {
		m.SetNamedMetadata("llvm.dbg.cu", append(slices.Clone(units), d.unit)...)
	}
	const debugInfoVersion, defaultDWARFVersion = 3, 4
	if d.options.DWARFVersion == 0 && strings.Contains(m.Triple, "-msvc") {
		d.addFlag(module.FlagWarning, "CodeView", 1)
	} else if spec.MaxDWARFVersionFlag.In(m.Dialect().Version) {
		d.addFlag(module.FlagMax, "Dwarf Version", cmp.Or(d.options.DWARFVersion, defaultDWARFVersion))
	} else {
		d.addFlag(module.FlagWarning, "Dwarf Version", cmp.Or(d.options.DWARFVersion, defaultDWARFVersion))
	}
	d.addFlag(module.FlagWarning, "Debug Info Version", debugInfoVersion)
	return nil
}

// addFlag adds a module flag unless the module has it. The behaviors are clang's, so that the modules can be linked.
func (d *Builder) addFlag(behavior module.FlagBehavior, key string, value int) {
	if !d.m.ModuleFlag(key).IsValid() {
		d.m.SetModuleFlag(behavior, key, d.m.Int(d.m.IntType(32), int64(value)))
	}
}

// File returns a source file other than the compile unit's own, such as a header.
func (d *Builder) File(filename, directory string) File {
	return File{d.newNode("DIFile", module.TextField("filename", filename), module.TextField("directory", directory))}
}

// Namespace returns a namespace within a scope.
func (d *Builder) Namespace(parent Scope, name string) Scope {
	return Scope{d.newNode("DINamespace", module.NodeField("scope", parent.Node), module.TextField("name", name))}
}

// Subprogram describes the definition of f, whose type is from [Builder.FunctionType], and returns the scope of its
// body. The name of f is the linkage name, and a function with local linkage is local to the compile unit.
func (d *Builder) Subprogram(f *module.Function, declaration Declaration, t Type) Scope {
	fields := append(d.describeGlobal(&f.Global, declaration, t),
		module.IntField("scopeLine", int64(declaration.Line)), module.NodeField("unit", d.unit),
		module.KeywordField("flags", "DIFlagPrototyped"))
	if spec.SubprogramFlags.In(d.m.Dialect().Version) {
		flags := "DISPFlagDefinition"
		if f.Linkage.IsLocal() {
			flags += "|DISPFlagLocalToUnit"
		}
		if d.options.IsOptimized {
			flags += "|DISPFlagOptimized"
		}
		fields = append(fields, module.KeywordField("spFlags", flags))
	} else {
		fields = append(fields, module.BoolField("isDefinition", true), module.BoolField("isLocal", f.Linkage.IsLocal()),
			module.BoolField("isOptimized", d.options.IsOptimized))
	}
	subprogram := d.newDistinctNode("DISubprogram", fields...)
	f.SetAttachment("dbg", subprogram)
	return Scope{subprogram}
}

// LexicalBlock returns a scope within a function, or within another block, that starts at a line and column.
func (d *Builder) LexicalBlock(parent Scope, line, column int) Scope {
	d.findSubprogram(parent, "a lexical block")
	return Scope{d.newDistinctNode("DILexicalBlock", module.NodeField("scope", parent.Node), d.describeFile(Declaration{Scope: parent}),
		module.IntField("line", int64(line)), module.IntField("column", int64(column)))}
}

// findSubprogram returns the function that a scope is in. If there is none, that is an error about the subject.
func (d *Builder) findSubprogram(scope Scope, subject string) module.Metadata {
	node := scope.Node
	for node.Kind() == "DILexicalBlock" || node.Kind() == "DILexicalBlockFile" {
		node = node.Field("scope").Node()
	}
	if node.Kind() != "DISubprogram" {
		d.check(fmt.Errorf("the scope of %s is not in a function", subject))
	}
	return node
}

func (d *Builder) describeFile(declaration Declaration) module.Field {
	return module.NodeField("file", cmp.Or(declaration.File.Node, declaration.Scope.Node.Field("file").Node(), d.file.Node))
}

// describe returns the fields of a declaration.
func (d *Builder) describe(declaration Declaration) []module.Field {
	return []module.Field{
		module.TextField("name", declaration.Name), module.NodeField("scope", declaration.Scope.Node),
		d.describeFile(declaration), module.IntField("line", int64(declaration.Line)),
	}
}

// describeGlobal returns the fields that the nodes of functions and global variables share.
func (d *Builder) describeGlobal(g *module.Global, declaration Declaration, t Type) []module.Field {
	declaration.Name = cmp.Or(declaration.Name, g.Name())
	declaration.Scope.Node = cmp.Or(declaration.Scope.Node, d.unit)
	fields := append(d.describe(declaration), module.NodeField("type", t.Node))
	if g.Name() != declaration.Name {
		fields = append(fields, module.TextField("linkageName", g.Name()))
	}
	return fields
}

func (d *Builder) check(err error) { d.err = cmp.Or(d.err, err) }

func (d *Builder) newNode(kind string, fields ...module.Field) module.Metadata {
	node, err := d.m.NewDebugNode(kind, fields...)
	d.check(err)
	return node
}

func (d *Builder) newDistinctNode(kind string, fields ...module.Field) module.Metadata {
	node, err := d.m.NewDistinctDebugNode(kind, fields...)
	d.check(err)
	return node
}

func (d *Builder) newList(name string, elements []module.Value) module.Field {
	return module.NodeField(name, d.m.NewTuple(elements...))
}
