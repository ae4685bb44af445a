package module

import (
	"cmp"
	"fmt"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A releaseChecker finds what a module has and its release of LLVM lacks. The verifier and the encoder share it, and
// its methods are safe for concurrent use.
//
// If a file does not state its release exactly, the dialect has only a lower bound, so what the file had is accepted.
type releaseChecker struct {
	m       *Module
	inexact *store.Decoded // nil to accept only what the release has
	*releaseTables
	decodedErrors     map[string]bool // the messages for the file's own types, constants and attributes
	decodedErrorsOnce sync.Once
}

// releaseTables is what the checks derive from the rows of one release. It is immutable.
type releaseTables struct {
	version Version
	// missingFlags has, by opcode, the flag bits that the release lacks, and missingOpcode if it lacks the opcode.
	missingFlags           [len(spec.Opcodes)]uint32
	missingGlobalFeatures  []globalFeature
	linkages, unnamedAddrs uint64 // a bit for each that the release has
	// attributeForms has, by kind, a bit for each form in which the release has the attribute whatever its value.
	attributeForms [len(spec.Attributes)]uint8
}

const missingOpcode = 1 << 16

// legacyMaxAlign is the largest alignment before [spec.LargeAlignments].
const legacyMaxAlign = 1 << 29

func (m *Module) newReleaseChecker() *releaseChecker {
	return &releaseChecker{m: m, inexact: m.store.Inexact, releaseTables: getReleaseTables(m.dialect.Version)}
}

// lastReleaseTables caches the result of getReleaseTables, since the modules of a program mostly have one release.
var lastReleaseTables atomic.Pointer[releaseTables]

func getReleaseTables(version Version) *releaseTables {
	if t := lastReleaseTables.Load(); t != nil && t.version == version {
		return t
	}
	t := &releaseTables{version: version, linkages: collectMembers(spec.Linkages, version), unnamedAddrs: collectMembers(spec.UnnamedAddrs, version)}
	for op := range spec.Opcodes {
		row := &spec.Opcodes[op]
		if !row.In(version) {
			t.missingFlags[op] = missingOpcode
		}
		for bit := range row.Flags.Bits {
			if !row.Flags.BitSpan(bit).In(version) {
				t.missingFlags[op] |= 1 << bit
			}
		}
	}
	for _, feature := range globalFeatures {
		if !feature.span.In(version) {
			t.missingGlobalFeatures = append(t.missingGlobalFeatures, feature)
		}
	}
	for kind := 1; kind < len(spec.Attributes); kind++ {
		if row := &spec.Attributes[kind]; row.In(version) && (row.Form == spec.EnumForm || row.Form == spec.IntForm && row.ValueSpan().In(version)) {
			t.attributeForms[kind] = 1 << attributeForms[row.Form]
		}
	}
	if spec.AttributeGroups.In(version) {
		t.attributeForms[0] = 1<<StringAttribute | 1<<KeyValueAttribute
	}
	lastReleaseTables.Store(t)
	return t
}

// collectMembers returns a bit for each member of an enumeration that a release has.
func collectMembers(enum spec.Enum, version Version) (members uint64) {
	for k := range enum {
		if enum[k].In(version) {
			members |= 1 << k
		}
	}
	return members
}

// require returns an error if the subject is used and the release lacks it. PNaCl has rules of its own.
func (c *releaseChecker) require(used bool, feature spec.Span, subject string) error {
	if !used || feature.In(c.version) || c.m.dialect.PNaCl {
		return nil
	}
	return feature.Check(c.m.dialect.Version, subject)
}

// requireRow is require for a member of an enumeration, which is named after the given kind of thing.
func (c *releaseChecker) requireRow(row spec.Row, kind string) error {
	if c.m.hasFeature(row.Span) {
		return nil
	}
	return c.require(true, row.Span, kind+" "+row.Keyword)
}

func (c *releaseChecker) findDecodedErrors() map[string]bool {
	m, messages := c.m, map[string]bool{}
	add := func(err error) {
		if err != nil {
			messages[err.Error()] = true
		}
	}
	for _, t := range m.types[:c.inexact.Types] {
		add(c.checkTypeKind(t))
	}
	for i, constant := range m.store.Constants.Nodes {
		if constant.Form != 0 || Kind(constant.Kind) < ConstAggregate {
			add(c.checkConstantKind(m.value(store.Constant.Ref(i))))
		}
	}
	visited := map[*AttributeGroup]bool{}
	for _, list := range m.attributes[:c.inexact.AttributeLists] {
		for _, group := range list.Groups() {
			for k := 0; !visited[group] && k < len(group.Attributes); k++ {
				add(c.checkAttribute(&group.Attributes[k]))
			}
			visited[group] = true
		}
	}
	return messages
}

// ignoreIfDecoded drops an error that the file of an inexact release has too.
func (c *releaseChecker) ignoreIfDecoded(err error) error {
	if err == nil || c.inexact == nil {
		return err
	} else if c.inexact.IsWhole {
		return nil
	}
	c.decodedErrorsOnce.Do(func() { c.decodedErrors = c.findDecodedErrors() })
	if c.decodedErrors[err.Error()] {
		return nil
	}
	return err
}

// CheckType checks the outermost level of a type.
func (c *releaseChecker) CheckType(t *Type) error { return c.ignoreIfDecoded(c.checkTypeKind(t)) }

func (c *releaseChecker) checkTypeKind(t *Type) error {
	switch row := &spec.TypeKinds[t.kind].Row; {
	case t.kind == TargetKind:
		return c.require(true, row.Span, "target extension types")
	case t.kind == ByteKind:
		return c.require(true, row.Span, "byte types")
	case t.kind == VectorKind:
		return c.require(t.IsScalable(), spec.ScalableVectors, "scalable vectors")
	case t.kind == PointerKind && c.m.dialect.TypedPointers:
		return c.require(t.elem == nil, spec.OpaquePointers, "opaque pointers")
	case t.kind == PointerKind:
		return c.require(t.elem == nil, spec.OptionalOpaquePointer, "opaque pointers")
	default:
		return c.requireRow(*row, "the type")
	}
}

// CheckConstant checks the outermost level of a constant.
func (c *releaseChecker) CheckConstant(v Value) error {
	return c.ignoreIfDecoded(c.checkConstantKind(v))
}

func (c *releaseChecker) checkConstantKind(v Value) error {
	switch v.Kind() {
	case ConstInt, ConstFloat:
		return c.require(v.Type().IsVector(), spec.VectorScalarConstants, "numbers of vector type")
	case ConstPoison:
		return c.require(true, spec.Poison, "poison")
	case ConstDSOLocalEquivalent:
		return c.require(true, spec.DSOLocalEquivalents, "dso_local_equivalent")
	case ConstNoCFI:
		return c.require(true, spec.NoCFI, "no_cfi")
	case ConstPtrAuth:
		return cmp.Or(
			c.require(true, spec.PtrAuth, "ptrauth"),
			c.require(len(v.detail().Operands) > 4, spec.DeactivationSymbols, "the deactivation symbol of ptrauth"))
	case ConstInlineAsm:
		flags := AsmFlags(v.detail().Flags)
		return cmp.Or(
			c.require(flags&AsmIntelDialect != 0, spec.AsmDialects, "asm inteldialect"),
			c.require(flags&AsmUnwind != 0, spec.AsmUnwinding, "asm unwind"))
	case ConstExpr:
		return c.checkExpr(Opcode(v.constant().Op), v.detail())
	}
	return nil
}

func (c *releaseChecker) checkExpr(op Opcode, d store.Detail) error {
	if int(op) >= len(spec.Opcodes) || spec.Opcodes[op].Constant == spec.Never {
		return fmt.Errorf("%v cannot be a constant expression", op)
	}
	if (op.IsCast() || op >= OpFNeg && op != OpGetElementPtr) && d.Flags != 0 {
		return fmt.Errorf("the constant expression %v cannot have flags", op)
	}
	hasRange := op == OpGetElementPtr && d.Data != ""
	if d.Data == "" && d.Split == 0 && spec.Opcodes[op].Constant.In(c.version) {
		return c.checkFlags(op, uint16(d.Flags))
	}
	return cmp.Or(
		c.requireRow(spec.Row{Keyword: op.String(), Span: spec.Opcodes[op].Constant}, "the constant expression"),
		c.checkFlags(op, uint16(d.Flags)),
		c.require(hasRange, spec.GEPFlags, "inrange with bounds"),
		c.require(!hasRange && d.Split != 0, spec.InRangeIndices, "inrange on an index"))
}

func (c *releaseChecker) checkFlags(op Opcode, flagBits uint16) error {
	if op == OpGetElementPtr && op.flagsOf(flagBits).Has(InBounds) {
		flagBits &^= op.bitsOf(NoUnsignedSignedWrap) // inbounds implies it in every release
	}
	missing := flagBits & uint16(c.missingFlags[op])
	if missing == 0 {
		return nil
	}
	bit := bits.TrailingZeros16(missing)
	flag := spec.Flags[bits.TrailingZeros32(uint32(opcodeFlags[op][bit]))]
	subject := fmt.Sprintf("%v %s", op, cmp.Or(flag.Keyword, "with a personality"))
	return c.require(true, spec.Opcodes[op].Flags.BitSpan(bit), subject)
}

// CheckAttributes checks each attribute of a list.
func (c *releaseChecker) CheckAttributes(list *Attributes) error {
	for _, group := range list.Groups() {
		if err := c.checkGroup(group); err != nil {
			return err
		}
	}
	return nil
}

func (c *releaseChecker) checkGroup(group *AttributeGroup) error {
	for k := range group.Attributes {
		a := &group.Attributes[k]
		if uint(a.Kind) < uint(len(c.attributeForms)) && c.attributeForms[a.Kind]>>a.Form&1 != 0 {
			continue
		}
		if err := c.ignoreIfDecoded(c.checkAttribute(a)); err != nil {
			return err
		}
	}
	return nil
}

func (c *releaseChecker) checkAttribute(a *Attribute) error {
	if !a.Kind.IsKnown() {
		return c.require(a.Form == StringAttribute || a.Form == KeyValueAttribute, spec.AttributeGroups, "string attributes")
	}
	row := &spec.Attributes[a.Kind]
	if err := c.requireRow(row.Row, "the attribute"); err != nil || row.Form == spec.EnumForm && a.Form == EnumAttribute {
		return err
	}
	hasValue := a.Form != EnumAttribute && (a.Form != TypeAttribute || a.Type != nil)
	switch expected := attributeForms[row.Form]; {
	case hasValue && a.Form != expected:
		return fmt.Errorf("the attribute %v has a value of the wrong form", a.Kind)
	case !hasValue && row.Form == spec.TypeForm && !c.m.dialect.TypedPointers:
		return fmt.Errorf("the attribute %v requires a type", a.Kind)
	case hasValue && !c.m.hasFeature(row.ValueSpan()):
		return c.require(true, row.ValueSpan(), "the attribute "+row.Keyword+" with a value")
	}
	return nil
}

var attributeForms = [...]AttributeForm{
	spec.EnumForm: EnumAttribute, spec.IntForm: IntAttribute, spec.TypeForm: TypeAttribute,
	spec.RangeForm: RangeAttribute, spec.RangeListForm: RangeListAttribute,
}

// A globalFeature is a property of a global that not every release has.
type globalFeature struct {
	span    *spec.Span
	subject string
	isUsed  func(g *Global, f *Function, v *Variable) bool // f or v is nil if g is of another kind
}

var globalFeatures = []globalFeature{
	{&spec.Comdats, "comdats", func(g *Global, _ *Function, _ *Variable) bool { return g.Comdat != nil }},
	{&spec.DSOLocal, "dso_local", func(g *Global, _ *Function, _ *Variable) bool { return g.DSOLocal }},
	{&spec.Partitions, "partitions", func(g *Global, _ *Function, _ *Variable) bool { return g.Partition != "" }},
	{&spec.LargeAlignments, "alignments above 2^29", func(g *Global, _ *Function, _ *Variable) bool { return g.Align > legacyMaxAlign }},
	{&spec.IFuncs, "ifuncs", func(g *Global, f *Function, v *Variable) bool { return f == nil && v == nil && g.Value().Alias().ifunc }},
	{&spec.PrefixData, "prefix data", func(_ *Global, f *Function, _ *Variable) bool { return f != nil && f.prefix != 0 }},
	{&spec.PrologueData, "prologue data", func(_ *Global, f *Function, _ *Variable) bool { return f != nil && f.prologue != 0 }},
	{&spec.FunctionPersonalities, "a personality on a function", func(_ *Global, f *Function, _ *Variable) bool { return f != nil && f.personality != 0 }},
	{&spec.FunctionAttachments, "attachments on a function", func(_ *Global, f *Function, _ *Variable) bool { return f != nil && len(f.attachments) > 0 }},
	{&spec.FunctionAddrSpaces, "functions in an address space", func(_ *Global, f *Function, _ *Variable) bool { return f != nil && f.AddrSpace() != 0 }},
	{&spec.PreferredAlignments, "prefalign", func(_ *Global, f *Function, _ *Variable) bool { return f != nil && f.PreferredAlign != 0 }},
	{&spec.ExternallyInitialized, "externally_initialized", func(_ *Global, _ *Function, v *Variable) bool { return v != nil && v.ExternallyInitialized }},
	{&spec.VariableAttachments, "attachments on a variable", func(_ *Global, _ *Function, v *Variable) bool { return v != nil && len(v.attachments) > 0 }},
	{&spec.VariableAttributes, "attributes on a variable", func(_ *Global, _ *Function, v *Variable) bool { return v != nil && v.attributes != nil }},
	{&spec.VariableSanitizers, "sanitizer keywords on a variable", func(_ *Global, _ *Function, v *Variable) bool { return v != nil && v.Sanitizer != 0 }},
}

// CheckAsm checks the properties of the module-level assembly.
func (c *releaseChecker) CheckAsm() error {
	if c.m.asmFragments == nil || c.inexact != nil && c.inexact.IsWhole {
		return nil
	}
	for _, fragment := range c.m.AsmFragments() {
		if err := c.require(len(fragment.Properties) > 0, spec.AsmProperties, "properties of module assembly"); err != nil {
			return err
		}
	}
	return nil
}

// CheckGlobal checks the properties of a global, other than its type, constants and attribute list.
func (c *releaseChecker) CheckGlobal(g *Global) error {
	if c.inexact != nil && (c.inexact.IsWhole || g.ref.Index() < c.inexact.Globals) {
		return nil
	}
	f, _ := g.owner.(*Function)
	v, _ := g.owner.(*Variable)
	for _, feature := range c.missingGlobalFeatures {
		if feature.isUsed(g, f, v) {
			return c.require(true, *feature.span, feature.subject)
		}
	}
	var codeModel CodeModel
	if v != nil {
		codeModel = v.CodeModel
	}
	if (c.linkages>>g.Linkage)&(c.unnamedAddrs>>g.UnnamedAddr)&1 != 0 && g.DLLStorage == 0 && g.ThreadLocal == 0 && codeModel == 0 {
		return nil
	}
	return cmp.Or(
		c.requireRow(spec.Linkages.Row(uint64(g.Linkage)), "the linkage"),
		c.requireRow(spec.DLLStorageClasses.Row(uint64(g.DLLStorage)), "the storage class"),
		c.requireRow(spec.ThreadLocalModes.Row(uint64(g.ThreadLocal)), "the TLS model"),
		c.requireRow(spec.UnnamedAddrs.Row(uint64(g.UnnamedAddr)), "the keyword"),
		c.requireRow(spec.CodeModels.Row(uint64(codeModel)), "the code model"))
}

// CheckInst checks an instruction, other than its types, constants and attribute list. It must have the right number
// of operands.
func (c *releaseChecker) CheckInst(inst Inst, n *store.Node) error {
	op := Opcode(n.Op)
	isPlain := (uint32(n.Flags)|missingOpcode)&c.missingFlags[op] == 0
	if isPlain && auxKinds[op] == auxNone || c.inexact != nil && (c.inexact.IsWhole || n.Form&(store.FormDecoded|store.FormFlagsAdded) == store.FormDecoded) {
		return nil
	}
	if !isPlain {
		if err := cmp.Or(c.requireRow(spec.Opcodes[op].Row, "the instruction"), c.checkFlags(op, n.Flags)); err != nil {
			return err
		}
	}
	switch {
	case op.IsCall() && (TailKind(n.Sub) > Tail || inst.f.body.Side.BundlesOf(inst.Index()) != nil):
		return c.checkCall(inst)
	case (op == OpAlloca || auxKinds[op] == auxScope) && int(n.Imm) > bits.Len(legacyMaxAlign): // or it has an ordering
		return c.checkAccess(inst, n)
	}
	return nil
}

func (c *releaseChecker) checkCall(inst Inst) error {
	err := c.requireRow(spec.TailKinds.Row(uint64(inst.TailKind())), "the call marker")
	if end := inst.firstDestination(); len(inst.f.body.Side.BundlesOf(inst.Index())) > 0 {
		err = cmp.Or(err, c.require(true, spec.OperandBundles, "operand bundles"))
		for k := 1 + inst.NumArgs(); k < min(end, inst.NumOperands()); k++ {
			err = cmp.Or(err, c.require(inst.IsMetadataOperand(k), spec.BundleMetadata, "metadata in an operand bundle"))
		}
	}
	return err
}

func (c *releaseChecker) checkAccess(inst Inst, n *store.Node) error {
	err := c.require(int(n.Align()) > bits.Len(legacyMaxAlign), spec.LargeAlignments, "alignments above 2^29")
	if n.Ordering() == 0 {
		return err
	}
	err = cmp.Or(err, c.require(n.Aux() > store.SystemScope, spec.NamedSyncScopes, "named synchronization scopes"))
	if op := inst.Op(); (op == OpCmpXchg || op == OpAtomicRMW) && !c.m.hasFeature(spec.AlignedAtomics) {
		err = cmp.Or(err, c.CheckNaturalAlign(inst))
	}
	if inst.Op() != OpAtomicRMW {
		return err
	}
	t, isExchange := inst.Type(), inst.RMWOp() == RMWXchg
	return cmp.Or(err,
		c.requireRow(spec.AtomicOperations.Row(uint64(n.Sub)), "atomicrmw"),
		c.require(isExchange && t.IsFloat(), spec.AtomicFloatExchange, "atomicrmw xchg on floats"),
		c.require(isExchange && t.IsPointer(), spec.AtomicPointerExchange, "atomicrmw xchg on pointers"),
		c.require(t.IsVector(), spec.AtomicFloatVectors, "atomicrmw on vectors"),
		c.require(t.IsVector() && t.elem.IsInt(), spec.AtomicIntVectors, "atomicrmw on vectors of integers"))
}

// CheckNaturalAlign checks a cmpxchg or an atomicrmw whose record has no alignment, which is then the size of its value.
func (c *releaseChecker) CheckNaturalAlign(inst Inst) error {
	t, align := inst.Operand(1).Type(), inst.Align()
	if align == 0 || t.IsAggregate() || align == c.m.Layout().StoreSize(t) {
		return nil
	}
	return spec.AlignedAtomics.Check(c.m.dialect.Version, fmt.Sprintf("%v with an alignment other than its size", inst.Op()))
}
