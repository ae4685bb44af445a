package module

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"sync"

	"github.com/bitcode/bitcode/module/internal/flow"

	"github.com/bitcode/bitcode/module/internal/store"
)

// This file finds and replaces globals and constants throughout a module.

// constantFields returns pointers to the n fields of g that refer to a constant or are zero.
func (g *Global) constantFields() (fields [3]*store.Ref, n int) {
	switch owner := g.owner.(type) {
	case *Function:
		return [...]*store.Ref{&owner.personality, &owner.prefix, &owner.prologue}, 3
	case *Variable:
		fields[0] = &owner.initializer
	case *Alias:
		fields[0] = &owner.target
	}
	return fields, 1
}

// Used searches the module once, and returns a function that says for a global or a constant what [Value.HasUses]
// would have said then.
func (m *Module) Used() func(Value) bool {
	_ = m.Load() // Module.Err reports it
	table := &m.store.Constants
	var used [store.NumTags][]bool
	used[store.Global], used[store.Constant] = make([]bool, len(m.globals)), make([]bool, len(table.Nodes))
	mark := func(r store.Ref) {
		if row := used[r.Tag()]; row != nil {
			row[r.Index()] = true
		}
	}
	for g := range m.Globals() {
		g.visitOperands(func(_ int, r store.Ref) { mark(r) }, func(user Inst, k int) { mark(user.getCountedOperand(k)) })
	}
	// The operands of a constant come before it in the table.
	for i := len(table.Nodes) - 1; i >= 0; i-- {
		if used[store.Constant][i] {
			for _, r := range table.Operands(&table.Nodes[i]) {
				mark(r)
			}
		}
	}
	return func(v Value) bool {
		row := used[m.refOf(v).Tag()]
		return v.Index() < len(row) && row[v.Index()]
	}
}

// Replace replaces each global or constant that is a key with its value, wherever it is used: in instructions,
// initializers, aliases and metadata, and inside other constants. It takes time for the uses, and for the size of each
// constant that it rebuilds, so replace the elements of a large aggregate in one call. The replacements are not searched
// in turn, and a block address stays with its function.
func (m *Module) Replace(replacements map[Value]Value) {
	x := m.getConstantUses()
	x.indexNewMetadata()
	r := m.newReplacer(replacements)
	var sites []useSite
	for _, old := range r.affected {
		sites = append(sites, x.getSites(old)...)
		x.ensureEntry(old).registered = false // every use of it is rewritten below
	}
	slices.SortFunc(sites, compareSites) // so that the order of new constants does not depend on that of the map
	for _, site := range sites {
		old := m.readSite(site)
		if with := r.getReplacement(old); with != old {
			m.writeSite(site, m.value(with))
		} else {
			x.registerConstant(old)
		}
	}
}

// ReplaceByScan is like [Module.Replace], but scans the whole module and needs no index of uses, so it is faster for a
// single call. It merges a bitcast of a replacement with a bitcast that the replacement is.
func (m *Module) ReplaceByScan(replacements map[Value]Value) {
	_ = m.Load() // Module.Err reports it
	m.constantUses.Store(nil)
	m.markEdited()
	var with [store.NumTags][]store.Ref
	with[store.Global], with[store.Constant] = make([]store.Ref, len(m.globals)), make([]store.Ref, len(m.store.Constants.Nodes))
	for old, replacement := range replacements {
		assertf(old.IsConstant() && replacement.IsConstant(), "ReplaceByScan takes only globals and constants")
		with[m.refOf(old).Tag()][old.Index()] = m.refOf(replacement)
	}
	lookup := func(r store.Ref) store.Ref {
		if row := with[r.Tag()]; r.Index() < len(row) {
			return row[r.Index()]
		}
		return 0
	}
	update := func(r *store.Ref) {
		if replacement := lookup(*r); replacement != 0 {
			*r = replacement
		}
	}
	// The operands of a constant come before it in the table.
	for i, replacement := range with[store.Constant] {
		c := m.value(store.Constant.Ref(i))
		isAffected := slices.ContainsFunc(m.getConstantOperands(c.ref), func(r store.Ref) bool { return lookup(r) != 0 })
		if replacement == 0 && isAffected && !c.hasKind(ConstBlockAddress) {
			rebuilt := rebuildWith(c, func(r store.Ref) store.Ref { return cmp.Or(lookup(r), r) })
			with[store.Constant][i] = mergeBitCasts(rebuilt).ref
		}
	}
	for g := range m.Globals() {
		fields, count := g.constantFields()
		for _, field := range fields[:count] {
			update(field)
		}
		if f, ok := g.owner.(*Function); ok {
			body := f.editBody()
			for i := range body.Nodes {
				operands := body.Operands(&body.Nodes[i])
				for k := range operands {
					update(&operands[k])
				}
			}
		}
	}
	for i := range m.store.Metadata.Nodes {
		n := Metadata{m, store.Metadata.Ref(i)}
		for k := range n.NumOperands() {
			if replacement := lookup(n.operandRef(k)); replacement != 0 {
				n.SetOperand(k, m.value(replacement))
			}
		}
	}
}

func mergeBitCasts(c Value) Value {
	isBitCast := func(v Value) bool { return v.hasKind(ConstExpr) && Opcode(v.constant().Op) == OpBitCast }
	if !isBitCast(c) || !isBitCast(c.Operand(0)) {
		return c
	}
	if inner := c.Operand(0).Operand(0); inner.Type() != c.Type() {
		return c.WithOperands(inner)
	}
	return c.Operand(0).Operand(0)
}

func (m *Module) writeSite(site useSite, c Value) {
	k, owner := int(site.operand), m.value(site.owner)
	switch g := owner.Global(); {
	case g == nil:
		owner.Metadata().SetOperand(k, c)
	case site.inst != noInst:
		m.getSiteUser(site).SetOperand(k, c)
	case m.dialect.PNaCl && owner.Variable() != nil:
		owner.Variable().SetInitializer(m.foldRelocations(c))
	default:
		fields, _ := g.constantFields()
		g.setField(fields[k], c)
	}
}

// foldRelocations converts each relocation in a pexe's initializer whose base is no longer a global into four bytes.
func (m *Module) foldRelocations(initializer Value) Value {
	asBytes := func(part Value) Value {
		base, addend := part, int64(0)
		if e := part.Expr(); e.Op == OpAdd && len(e.Operands) == 2 {
			base = e.Operands[0]
			addend, _ = e.Operands[1].Int64()
		}
		if !base.hasKind(ConstInt) && !base.hasKind(ConstUndef) {
			return part
		}
		n, _ := base.Int64()
		return m.Bytes(binary.LittleEndian.AppendUint32(nil, uint32(n+addend)))
	}
	if !initializer.hasKind(ConstAggregate) {
		return asBytes(initializer)
	}
	parts, types := make([]Value, initializer.NumOperands()), make([]*Type, initializer.NumOperands())
	for k := range parts {
		parts[k] = asBytes(initializer.Operand(k))
		types[k] = parts[k].Type()
	}
	return m.Aggregate(m.PackedStructType(types...), parts...)
}

// A replacer rebuilds a constant only when it is found in use: the table also holds those of earlier replacements.
type replacer struct {
	m        *Module
	with     map[store.Ref]store.Ref // no entry for what stays
	affected []store.Ref             // the keys of with
}

// stale marks a constant that has yet to be rebuilt.
const stale = store.Ref(store.Pending)

func (m *Module) newReplacer(replacements map[Value]Value) *replacer {
	r, x := &replacer{m: m, with: make(map[store.Ref]store.Ref, len(replacements))}, m.getConstantUses()
	for old, with := range replacements {
		assertf(old.IsConstant() && with.IsConstant(), "Replace takes only globals and constants")
		r.with[m.refOf(old)] = m.refOf(with)
		r.affected = append(r.affected, old.ref)
	}
	for i := 0; i < len(r.affected); i++ {
		entry := x.ensureEntry(r.affected[i])
		entry.users = slices.DeleteFunc(entry.users, x.isUnregistered)
		for _, user := range entry.users {
			if r.with[user] == 0 {
				r.with[user] = stale
				r.affected = append(r.affected, user)
			}
		}
	}
	return r
}

func (r *replacer) getReplacement(old store.Ref) store.Ref {
	switch with := r.with[old]; with {
	case 0:
		return old
	case stale:
		flow.VisitPostOrder(old, r.m.getConstantOperands, func(c store.Ref) bool { return r.with[c] == stale }, r.rebuildConstant)
		return r.with[old]
	default:
		return with
	}
}

func (r *replacer) rebuildConstant(c store.Ref) {
	r.with[c] = rebuildWith(r.m.value(c), r.getReplacement).ref
}

// rebuildWith returns the constant c with each operand replaced by the result of getReplacement.
func rebuildWith(c Value, getReplacement func(store.Ref) store.Ref) Value {
	operands := make([]Value, c.NumOperands())
	for k := range operands {
		operands[k] = c.in.m.value(getReplacement(c.Operand(k).ref))
	}
	if (c.hasKind(ConstDSOLocalEquivalent) || c.hasKind(ConstNoCFI)) && operands[0].Global() == nil {
		return operands[0]
	}
	return c.WithOperands(operands...)
}

// blockAddressIndex lists the block addresses among a module's constants.
type blockAddressIndex struct {
	lock          sync.Mutex
	constantCount int                          // of the constants that have been indexed
	byBlock       map[[2]store.Ref][]store.Ref // by function and block
}

// addresses returns the constants that are the address of b. There are several only if their types differ.
func (b Block) addresses() []store.Ref {
	m := b.f.m
	a, table := &m.blockAddresses, &m.store.Constants
	a.lock.Lock()
	defer a.lock.Unlock()
	for ; a.constantCount < len(table.Nodes); a.constantCount++ {
		if c := &table.Nodes[a.constantCount]; Kind(c.Kind) == ConstBlockAddress {
			if a.byBlock == nil {
				a.byBlock = map[[2]store.Ref][]store.Ref{}
			}
			d := table.Detail(c)
			key := [2]store.Ref{d.Operands[0], store.Block.Ref(int(d.Aux))}
			a.byBlock[key] = append(a.byBlock[key], store.Constant.Ref(a.constantCount))
		}
	}
	return a.byBlock[[2]store.Ref{b.f.ref, b.Value().ref}]
}

// IsAddressTaken reports whether the module has a block address of b, used or not.
func (b Block) IsAddressTaken() bool {
	b.f.m.loadAddresses()
	return len(b.addresses()) > 0
}

// loadAddresses decodes the lazily loaded bodies, since any of them may hold a block address.
func (m *Module) loadAddresses() {
	if !m.dialect.PNaCl {
		_ = m.Load() // Module.Err reports it
	}
}

// DropAddresses replaces the addresses of blocks with the address 1, as LLVM does for a block that is removed. Removing
// a block or a body does the same, and rebuilds each constant that lists an address, so call DropAddresses once before
// removing blocks from many functions.
func (m *Module) DropAddresses(blocks iter.Seq[Block]) {
	m.loadAddresses()
	replacements := map[Value]Value{}
	for b := range blocks {
		for _, r := range b.addresses() {
			address := m.value(r)
			one := []Value{m.Int(m.IntType(32), 1)}
			replacements[address] = m.Expr(Expr{Op: OpIntToPtr, Type: address.Type(), Operands: one})
		}
	}
	if len(replacements) > 0 {
		m.Replace(replacements)
	}
}
