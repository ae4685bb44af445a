package module

import (
	"fmt"
	"iter"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
)

// SetTarget sets the module's triple, and the data layout that the module's release of LLVM has for it. It knows x86,
// ARM, RISC-V, PowerPC, WebAssembly, NVPTX, AMDGPU and BPF on their common systems. For any other triple it returns an
// error and changes nothing.
func (m *Module) SetTarget(triple string) error {
	layout := spec.FindDataLayout(triple, m.dialect.Version)
	if layout == "" {
		return fmt.Errorf("no data layout is known for the triple %q in %s; set Triple and DataLayout directly", triple, m.dialect.Version.Name())
	}
	m.Triple, m.DataLayout = triple, layout
	return nil
}

// A FlagBehavior says how a linker merges two module flags with the same key.
type FlagBehavior uint32

const (
	FlagError        FlagBehavior = iota + 1 // different values are an error
	FlagWarning                              // different values give a warning, and the first is kept
	FlagRequire                              // the value is a key and the value that it must have after linking
	FlagOverride                             // this value wins
	FlagAppend                               // the two tuples are concatenated
	FlagAppendUnique                         // likewise, without duplicates
	FlagMax                                  // the larger integer; since LLVM 5
	FlagMin                                  // the smaller integer; since LLVM 15
)

// A ModuleFlag is an entry of !llvm.module.flags: !{i32 behavior, !"key", value}.
type ModuleFlag struct {
	Behavior FlagBehavior
	Key      string
	Value    Value // a constant or metadata
}

const moduleFlagsName = "llvm.module.flags"

// NamedNodes returns the nodes of the named metadata with the given name, or nil. The caller must not change them.
func (m *Module) NamedNodes(name string) []Metadata {
	for _, list := range m.named {
		if list.Name == name {
			return list.Nodes
		}
	}
	return nil
}

// parseModuleFlag returns the zero ModuleFlag for a malformed entry.
func parseModuleFlag(node Metadata) ModuleFlag {
	if node.NumOperands() != 3 || !node.Operand(1).Metadata().IsString() {
		return ModuleFlag{}
	}
	behavior, _ := node.Operand(0).Uint64()
	return ModuleFlag{FlagBehavior(behavior), node.Operand(1).Metadata().Text(), node.Operand(2)}
}

// ModuleFlags iterates over the well-formed module flags.
func (m *Module) ModuleFlags() iter.Seq[ModuleFlag] {
	return func(yield func(ModuleFlag) bool) {
		for _, node := range m.NamedNodes(moduleFlagsName) {
			if flag := parseModuleFlag(node); flag.Behavior != 0 && !yield(flag) {
				return
			}
		}
	}
}

// ModuleFlag returns the value of the module flag with the given key, or the zero Value.
func (m *Module) ModuleFlag(key string) Value {
	for flag := range m.ModuleFlags() {
		if flag.Key == key && flag.Behavior != FlagRequire {
			return flag.Value
		}
	}
	return Value{}
}

// SetModuleFlag adds a module flag, or replaces the one with the same key. Flags with [FlagRequire] accumulate.
func (m *Module) SetModuleFlag(behavior FlagBehavior, key string, value Value) {
	node := m.NewTuple(m.Int(m.IntType(32), int64(behavior)), m.NewMetadataString(key).Value(), value)
	nodes := slices.Clone(m.NamedNodes(moduleFlagsName))
	index := slices.IndexFunc(nodes, func(node Metadata) bool {
		flag := parseModuleFlag(node)
		return flag.Key == key && flag.Behavior != FlagRequire
	})
	if index < 0 || behavior == FlagRequire {
		nodes = append(nodes, node)
	} else {
		nodes[index] = node
	}
	m.SetNamedMetadata(moduleFlagsName, nodes...)
}

// RemoveModuleFlag removes the module flags with the given key.
func (m *Module) RemoveModuleFlag(key string) {
	nodes := m.NamedNodes(moduleFlagsName)
	kept := slices.DeleteFunc(slices.Clone(nodes), func(node Metadata) bool { return parseModuleFlag(node).Key == key })
	switch {
	case len(kept) == len(nodes):
	case len(kept) == 0:
		m.RemoveNamedMetadata(moduleFlagsName)
	default:
		m.SetNamedMetadata(moduleFlagsName, kept...)
	}
}

// DefaultPriority is the priority of a constructor or destructor that needs no particular order.
const DefaultPriority = 65535

// AddConstructors lists functions of type void() in @llvm.global_ctors, so that they run before main, lower priorities
// first. Each call copies the list, so pass many functions at once.
func (m *Module) AddConstructors(priority uint16, functions ...*Function) {
	m.addStructors("llvm.global_ctors", priority, functions)
}

// AddDestructors is like [Module.AddConstructors] for @llvm.global_dtors: they run at exit, higher priorities first.
func (m *Module) AddDestructors(priority uint16, functions ...*Function) {
	m.addStructors("llvm.global_dtors", priority, functions)
}

func (m *Module) addStructors(name string, priority uint16, functions []*Function) {
	i32 := m.IntType(32)
	entryType := m.StructType(i32, m.AddressType(m.FuncType(m.VoidType()), m.ProgramAddrSpace()), m.AddressType(m.IntType(8), 0))
	if list := m.Variable(name); list != nil {
		entryType = list.valueType.elem // before LLVM 3.5 an entry had no third field
	}
	entries := make([]Value, len(functions))
	for k, f := range functions {
		fields := []Value{m.Int(i32, int64(priority)), m.PointerCast(f.Value(), entryType.members[1])}
		for _, data := range entryType.members[2:] {
			fields = append(fields, m.Zero(data))
		}
		entries[k] = m.Aggregate(entryType, fields...)
	}
	m.appendToArray(name, entryType, "", entries)
}

// AddUsed lists named globals in @llvm.used, so that neither the compiler nor the linker removes them. Each call copies
// the list, so pass many globals at once.
func (m *Module) AddUsed(globals ...*Global) { m.addUsed("llvm.used", globals) }

// AddCompilerUsed is like [Module.AddUsed] for @llvm.compiler.used, which does not bind the linker.
func (m *Module) AddCompilerUsed(globals ...*Global) { m.addUsed("llvm.compiler.used", globals) }

func (m *Module) addUsed(name string, globals []*Global) {
	elem, listed := m.AddressType(m.IntType(8), 0), map[*Global]bool{}
	if list := m.Variable(name); list != nil {
		elem = list.valueType.elem
	}
	for _, entry := range m.listArrayElements(name) {
		listed[entry.StripPointerCasts().Global()] = true
	}
	var entries []Value
	for _, g := range globals {
		if !listed[g] {
			listed[g] = true
			entries = append(entries, m.PointerCast(g.Value(), elem))
		}
	}
	m.appendToArray(name, elem, "llvm.metadata", entries)
}

// listArrayElements returns the elements of the initializer of the variable with the given name, if there is one.
func (m *Module) listArrayElements(name string) (elements []Value) {
	if list := m.Variable(name); list != nil && list.Initializer().Kind() == ConstAggregate {
		for k := range list.Initializer().NumOperands() {
			elements = append(elements, list.Initializer().Operand(k))
		}
	}
	return elements
}

// appendToArray replaces the appending variable with the given name by a longer one.
func (m *Module) appendToArray(name string, elem *Type, section string, added []Value) {
	if len(added) == 0 {
		return
	}
	elements := append(m.listArrayElements(name), added...)
	if old := m.Variable(name); old != nil {
		old.Remove()
	}
	list := m.NewVariable(name, m.Aggregate(m.ArrayType(elem, uint64(len(elements))), elements...))
	list.Linkage, list.Section = Appending, section
}

// PointerCast returns the constant pointer c as one of type t: c itself, a bitcast or an addrspacecast.
func (m *Module) PointerCast(c Value, t *Type) Value {
	if c.Type() == t {
		return c
	}
	return m.Expr(Expr{Op: choosePointerCast(c.Type(), t), Type: t, Operands: []Value{c}})
}

func choosePointerCast(from, to *Type) Opcode {
	if from.AddrSpace() == to.AddrSpace() {
		return OpBitCast
	}
	return OpAddrSpaceCast
}

// GlobalString adds a private constant that holds text and a zero byte, and returns the address of its first byte, as
// ptr or i8*.
func (m *Module) GlobalString(text string) Value {
	v := m.NewVariable(".str", m.CString(text))
	v.Linkage, v.UnnamedAddr, v.Constant, v.Align = Private, GlobalUnnamedAddr, true, 1
	if !m.dialect.TypedPointers {
		return v.Value()
	}
	zero := m.Int(m.IntType(32), 0)
	return m.Expr(Expr{Op: OpGetElementPtr, Flags: InBounds, Operands: []Value{v.Value(), zero, zero}})
}

// StripPointerCasts returns the pointer that v is a cast of. It looks through bitcast, addrspacecast and getelementptr
// with only zero indices, as instructions and as constant expressions. Any other value is returned as it is.
func (v Value) StripPointerCasts() Value {
	// Unreachable code can have a cycle of casts. A second cursor at half the speed detects it.
	for slow, steps := v, 1; ; steps++ {
		source := v.getPointerCastSource()
		if !source.IsValid() || source == slow {
			return v
		}
		v = source
		if steps%2 == 0 {
			slow = slow.getPointerCastSource()
		}
	}
}

// getPointerCastSource returns the operand of a pointer cast, or the zero Value if v is none.
func (v Value) getPointerCastSource() Value {
	e := v.Expr()
	if v.Kind() == InstValue {
		e.Op = v.Inst().Op()
		for _, operand := range v.Inst().Operands() {
			e.Operands = append(e.Operands, operand)
		}
	}
	isCast := e.Op == OpBitCast || e.Op == OpAddrSpaceCast || e.Op == OpGetElementPtr
	if !isCast || !v.Type().IsPointer() || !e.Operands[0].Type().IsPointer() ||
		slices.ContainsFunc(e.Operands[1:], func(index Value) bool { return !index.IsZero() }) {
		return Value{}
	}
	return e.Operands[0]
}
