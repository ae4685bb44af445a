package bc

import (
	"fmt"
	"math"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/records/llvm"
)

// A globalValueField is a field of a global that holds a value ID, which may be a forward reference.
type globalValueField struct {
	position codec.OperandPosition
	id       uint64
	global   uint32 // its index
	field    field
}

func (r *moduleReader) getTableString(offset, size uint64) string {
	table := r.source.stringTable
	if size == 0 {
		return ""
	}
	if offset <= uint64(len(table)) && size <= uint64(len(table))-offset {
		r.AddImpliedOperands(int(size))
		return table[offset : offset+size]
	}
	if !r.isStreamCorrupt {
		r.Failf("the string of %d bytes at offset %d exceeds the string table of %d bytes", size, offset, len(table))
	}
	return ""
}

// readName reads the offset and size of a name in the string table, if the module has one.
func (r *moduleReader) readName() (name string, offset uint64) {
	if r.source.encoding.version < 2 {
		return "", 0
	}
	offset = r.ReadUint()
	return r.getTableString(offset, r.ReadUint()), offset
}

func (r *moduleReader) readComdat() {
	name, offset := r.readName()
	selection := module.ComdatSelection(r.ReadKnownBits(math.MaxUint8))
	if r.source.encoding.version < 2 {
		name = r.ReadString(r.ReadLength())
	}
	r.layout.comdats = append(r.layout.comdats, r.Module.NewComdat(name, selection))
	r.source.encoding.comdats = append(r.source.encoding.comdats, comdatForm{offset, r.ReadExtra()})
}

// getOptional returns the item of list with the 1-based index n, or the zero T if n is 0.
func getOptional[T any](list []T, n uint64) (item T) {
	if n > 0 {
		return list[n-1]
	}
	return item
}

// getPointeeType returns the element type of the typed pointer t, for a record without an explicit type.
func getPointeeType(r *codec.Reader, t *module.Type) *module.Type {
	if !t.IsPointer() || t.Elem() == nil {
		r.Failf("expected a typed pointer, found type %s", t)
		return t
	}
	return t.Elem()
}

func (r *moduleReader) readGlobal() {
	var form globalForm
	name, nameOffset := r.readName()
	g, addrSpace := r.readGlobalType(&form)
	if r.Err() != nil {
		return
	}
	r.Store.SetGlobalName(g, name)
	record, encoding := getGlobalRecord(r.Code), r.source.encoding
	knownCount := len(record.fields)
	if r.Code == llvm.ModuleFunction {
		knownCount = spec.FunctionRecordLengths[len(spec.FunctionRecordLengths)-1].Length - 1
	}
	fields := record.fields[:max(record.required, min(r.Remaining(), knownCount))]
	var values fieldValues
	values[fieldAddrSpace] = uint64(addrSpace)
	r.readFields(fields, &values, g.Value().Index())
	if r.Err() != nil {
		return
	}
	form.fieldCount, form.linkage = uint8(len(fields)), uint8(values[fieldLinkage])
	form.nameOffset, form.partitionOffset = uint32(nameOffset), uint32(values[fieldPartitionOffset])
	if (nameOffset|values[fieldPartitionOffset])>>32 != 0 {
		r.KeepOriginal()
	}
	r.setFields(g, &values)
	if addrSpace := uint32(values[fieldAddrSpace]); addrSpace != 0 {
		g.SetAddrSpace(addrSpace)
	}
	if r.HasOperand() {
		if encoding.globalExtra == nil {
			encoding.globalExtra = map[int][]uint64{}
		}
		encoding.globalExtra[len(encoding.globals)] = r.ReadExtraOf(g.String())
	}
	alloc.Push(&encoding.globals, form)
	r.source.fingerprint = mixGlobal(r.source.fingerprint, g)
	r.DefineGlobal(g)
}

// readGlobalType reads the type of a global, and adds it to the module without a name.
func (r *moduleReader) readGlobalType(form *globalForm) (g *module.Global, addrSpace uint32) {
	m, t := r.Module, r.ReadType()
	var flags uint64
	switch r.Code {
	case llvm.ModuleGlobalVar:
		flags = r.ReadAtMost(codec.MaxAddrSpace<<variableAddrSpaceShift | explicitVariableType | constantVariable)
		form.pointerType, addrSpace = flags&explicitVariableType == 0, uint32(flags>>variableAddrSpaceShift)
	case llvm.ModuleFunction:
		form.pointerType, addrSpace = t.IsPointer(), r.programAddrSpace
	case llvm.ModuleAliasOld:
		form.pointerType = true
	default:
		addrSpace = uint32(r.ReadAtMost(codec.MaxAddrSpace))
	}
	if form.pointerType {
		addrSpace, t = t.AddrSpace(), getPointeeType(r.Reader, t)
	}
	switch r.Code {
	case llvm.ModuleGlobalVar:
		v := m.DeclareVariable("", t)
		v.Constant = flags&constantVariable != 0
		return &v.Global, addrSpace
	case llvm.ModuleFunction:
		if !r.CheckFunctionType(t) {
			return nil, 0
		}
		return &m.NewFunction("", t).Global, addrSpace
	case llvm.ModuleIFunc:
		return &m.NewIFunc("", t, module.Value{}).Global, addrSpace
	}
	return &m.NewAlias("", t, module.Value{}).Global, addrSpace
}

// fieldLimits has the maximum of each field that is a plain number. It is 0 for an index into another table.
var fieldLimits = fieldValues{
	fieldAddrSpace: codec.MaxAddrSpace, fieldAlign: codec.MaxAlign, fieldPreferredAlign: codec.MaxAlign, fieldCallConv: math.MaxUint16,
	fieldDSOLocal: 1, fieldExternallyInitialized: 1, fieldIsDeclaration: 1,
	fieldCodeModel: math.MaxUint8, fieldDLLStorage: math.MaxUint8, fieldLinkage: math.MaxUint8,
	fieldSanitizer: math.MaxUint8, fieldThreadLocal: math.MaxUint8, fieldUnnamedAddr: math.MaxUint8,
	fieldVisibility: math.MaxUint8, fieldPartitionOffset: math.MaxUint64,
}

// readFields reads and checks the fields of the global with index global. resolveValueFields sets those that hold value
// IDs.
func (r *moduleReader) readFields(fields []field, values *fieldValues, global int) {
	hasOnlyPrefix := prefixIsPrologue(len(fields))
	r.fieldLimits[fieldAttributes] = uint64(len(r.layout.attributes))
	for {
		count := copyPlainFields(values, &r.fieldLimits, fields, r.PeekOperands())
		r.SkipOperands(count)
		if count == len(fields) {
			return
		}
		f, value := fields[count], r.ReadUint()
		values[f], fields = value, fields[count+1:]
		if r.Err() != nil {
			return
		}
		switch l := r.layout; f {
		case fieldAliasee:
			alloc.Push(&r.valueFields, globalValueField{r.Position(), value, uint32(global), f})
		case fieldInitializer, fieldPersonality, fieldPrefix, fieldPrologue:
			if f == fieldPrologue && hasOnlyPrefix {
				f = fieldPrefix
			}
			alloc.Push(&r.valueFields, globalValueField{r.Position(), value - 1, uint32(global), f})
		case fieldPartitionSize:
			r.Store.Globals()[global].Partition = r.getTableString(values[fieldPartitionOffset], value)
		case fieldAttributes:
			values[f] = r.checkAttributeListID(r.Reader, value)
		case fieldDSOLocal: // Zig writes 2 for a preemptable global
			values[f] = r.Normalize(0)
		case fieldExternallyInitialized, fieldIsDeclaration:
			values[f] = r.Normalize(1)
		case fieldDLLStorage, fieldLinkage, fieldThreadLocal, fieldUnnamedAddr, fieldVisibility, fieldSanitizer:
			r.NoteUnknownf("value %d", value)
			values[f] = math.MaxUint8
		case fieldGCName:
			r.CheckMaximum(value, uint64(len(l.gcNames)))
		case fieldComdat:
			r.CheckMaximum(value, uint64(len(l.comdats)))
		case fieldSection:
			r.CheckMaximum(value, uint64(len(l.sectionNames)))
		default:
			r.CheckMaximum(value, fieldLimits[f])
		}
	}
}

// copyPlainFields copies ops to their fields in values, until one needs more than a check against limits. It returns
// the number of fields copied. It is not inlined, so that its loop keeps everything in registers.
//
//go:noinline
func copyPlainFields(values, limits *fieldValues, fields []field, ops []uint64) int {
	ops = ops[:min(len(ops), len(fields))]
	for k, f := range fields[:len(ops)] {
		f %= field(len(values))
		if ops[k] > limits[f] || f == fieldAliasee {
			return k
		}
		values[f] = ops[k]
	}
	return len(ops)
}

// checkAttributeListID returns id, which reader has just read, or 0 if no list has it. LLVM then reads no attributes.
func (r *moduleReader) checkAttributeListID(reader *codec.Reader, id uint64) uint64 {
	if id > uint64(len(r.layout.attributes)) {
		reader.NoteUnknownf("attribute list %d", id)
		return 0
	}
	return id
}

func (r *moduleReader) setFields(g *module.Global, v *fieldValues) {
	l := r.layout
	g.Align, g.Linkage, g.DSOLocal = 1<<v[fieldAlign]>>1, decodeLinkage(uint8(v[fieldLinkage])), v[fieldDSOLocal] != 0
	g.Visibility, g.DLLStorage = module.Visibility(v[fieldVisibility]), module.DLLStorage(v[fieldDLLStorage])
	g.ThreadLocal, g.UnnamedAddr = module.ThreadLocalMode(v[fieldThreadLocal]), module.UnnamedAddr(v[fieldUnnamedAddr])
	g.Section, g.Comdat = getOptional(l.sectionNames, v[fieldSection]), getOptional(l.comdats, v[fieldComdat])
	if f := g.Value().Function(); f != nil {
		f.CallConv, f.GC = module.CallConv(v[fieldCallConv]), getOptional(l.gcNames, v[fieldGCName])
		f.PreferredAlign = 1 << v[fieldPreferredAlign] >> 1
		f.SetAttributes(getOptional(l.attributes, v[fieldAttributes]))
		if v[fieldIsDeclaration] == 0 {
			r.source.AddDefinition(r.Reader, f)
		}
	} else if variable := g.Value().Variable(); variable != nil {
		variable.ExternallyInitialized = v[fieldExternallyInitialized] != 0
		variable.Sanitizer, variable.CodeModel = module.Sanitizer(v[fieldSanitizer]), module.CodeModel(v[fieldCodeModel])
		variable.SetAttributes(getOptional(l.attributes, v[fieldAttributes]))
	}
}

// resolveValueFields sets the fields that hold value IDs, once all values are defined.
func (r *moduleReader) resolveValueFields() {
	for _, link := range r.valueFields {
		if r.Err() != nil {
			return
		}
		if link.id >= uint64(len(r.Values)) {
			r.FailAt(link.position, fmt.Errorf("value %d is never defined", link.id))
			return
		}
		global := r.Store.Globals()[link.global]
		switch g, v := global.Value(), r.Store.Value(nil, r.Values[link.id].Ref); link.field {
		case fieldAliasee:
			g.Alias().SetTarget(v)
		case fieldPersonality:
			g.Function().SetPersonality(v)
		case fieldPrefix:
			g.Function().SetPrefix(v)
		case fieldPrologue:
			g.Function().SetPrologue(v)
		case fieldInitializer:
			if t := global.ValueType(); v.Type() != t {
				r.FailAt(link.position, fmt.Errorf("%s has type %s, but its initializer has type %s", global, t, v.Type()))
			}
			g.Variable().SetInitializer(v)
		}
	}
	r.valueFields = nil
}
