package bc

import (
	"math/bits"
	"slices"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/records/llvm"
)

// getStringOffset returns the offset of text in the string table: original if the file's table is reused, or else its
// offset in the new table.
func (w *moduleWriter) getStringOffset(text string, original uint64) uint64 {
	if w.reusesStringTable {
		return original
	}
	if text == "" {
		return 0
	}
	offset, written := w.comdatNames[text]
	if !written {
		offset, w.stringTable = uint64(len(w.stringTable)), append(w.stringTable, text...)
	}
	return offset
}

func (w *moduleWriter) putName(name string, original uint64) {
	if w.encoding.version >= 2 {
		w.Ops = append(w.Ops, w.getStringOffset(name, original), uint64(len(name)))
	}
}

func (w *moduleWriter) writeComdat(c *module.Comdat) {
	form := w.comdatForms[c]
	w.putName(c.Name, form.nameOffset)
	if !w.reusesStringTable && len(w.Ops) > 0 {
		w.comdatNames[c.Name] = w.Ops[0]
	}
	w.Put(uint64(c.Selection))
	if w.encoding.version < 2 {
		w.Put(uint64(len(c.Name)))
		w.PutText(llvm.ModuleComdat, c.Name)
	}
	w.Ops = append(w.Ops, form.extra...)
	w.Emit(w.abbrevs.module, llvm.ModuleComdat)
}

func getGlobalCode(g *module.Global) uint32 {
	switch v := g.Value(); {
	case v.Variable() != nil:
		return llvm.ModuleGlobalVar
	case v.Function() != nil:
		return llvm.ModuleFunction
	case v.Alias().IsIFunc():
		return llvm.ModuleIFunc
	}
	return llvm.ModuleAlias
}

// getGlobalForm returns the record variant that g was decoded from or, if g was built, that of release r.
func (s *encoding) getGlobalForm(g *module.Global, r spec.Version) globalForm {
	if index := g.Value().Index(); index < len(s.globals) {
		return s.globals[index]
	}
	code := getGlobalCode(g)
	form := globalForm{fieldCount: uint8(getGlobalRecord(uint64(code)).required), pointerType: !spec.ExplicitTypes.In(r)}
	switch code {
	case llvm.ModuleFunction:
		form.fieldCount = uint8(functionRecordLength(r) - 1)
	case llvm.ModuleAlias:
		form.fieldCount, form.pointerType = form.fieldCount+1, !spec.AliasTypes.In(r)
	case llvm.ModuleIFunc:
		form.fieldCount, form.pointerType = form.fieldCount+1, false
	}
	return form
}

func (w *moduleWriter) writeGlobal(g *module.Global) {
	code, form := getGlobalCode(g), w.encoding.getGlobalForm(g, w.release)
	if g.Name() == "" && w.job.addedNames != nil {
		w.putAddedString(w.job.addedNames[g])
	} else {
		w.putName(g.Name(), uint64(form.nameOffset))
	}
	t, addrSpace := g.ValueType(), uint64(g.AddrSpace())
	if form.pointerType {
		t, addrSpace = g.Value().Type(), 0
	}
	w.PutType(uint32(t.Index()))
	switch {
	case code == llvm.ModuleGlobalVar:
		w.Put(addrSpace<<variableAddrSpaceShift | codec.BoolToBit(!form.pointerType)*explicitVariableType |
			codec.BoolToBit(g.Value().Variable().Constant)*constantVariable)
	case code == llvm.ModuleAlias && form.pointerType:
		code = llvm.ModuleAliasOld
	case code != llvm.ModuleFunction:
		w.Put(addrSpace)
	}

	var values fieldValues
	w.getFields(g, form, &values)
	fields, count := getGlobalRecord(uint64(code)).fields, int(form.fieldCount)
	short := code == llvm.ModuleFunction && prefixIsPrologue(count) && values[fieldPrologue] == 0
	prefix := values[fieldPrefix]
	if short {
		values[fieldPrologue], values[fieldPrefix] = prefix, 0
	} else if code == llvm.ModuleFunction {
		count = max(count, prologueFieldCount)
	}
	// Extend the record to the last field that differs from the reader's default.
	for k := count; k < len(fields); k++ {
		if f := fields[k]; f != fieldAddrSpace && values[f] != 0 ||
			f == fieldAddrSpace && !form.pointerType && values[f] != uint64(w.programAddrSpace) {
			count = k + 1
		}
	}
	if short && !prefixIsPrologue(count) {
		values[fieldPrologue], values[fieldPrefix] = 0, prefix
	}
	start := len(w.Ops)
	w.Ops = slices.Grow(w.Ops, count)[:start+count]
	for k, ops := 0, w.Ops[start:]; k < len(ops); k++ {
		ops[k] = values[fields[k]]
	}
	if extra := w.encoding.globalExtra; extra != nil {
		w.Ops = append(w.Ops, extra[g.Value().Index()]...)
	}
	if g.Align&(g.Align-1) != 0 {
		w.Failf("global %s: the alignment %d is not a power of two", g, g.Align)
	}
	w.Emit(w.abbrevs.module, code)
}

// getOptionalID returns the ID of a value plus one, or 0 for none.
func (w *moduleWriter) getOptionalID(v module.Value) uint64 {
	if !v.IsValid() {
		return 0
	}
	return uint64(w.ID(w.Store.Ref(v))) + 1
}

func (w *moduleWriter) getFields(g *module.Global, form globalForm, v *fieldValues) {
	v[fieldAddrSpace], v[fieldAlign] = uint64(g.AddrSpace()), uint64(bits.Len64(g.Align))
	v[fieldLinkage], v[fieldDSOLocal] = w.encodeLinkage(g.Linkage, form), codec.BoolToBit(g.DSOLocal)
	v[fieldVisibility], v[fieldDLLStorage] = uint64(g.Visibility), uint64(g.DLLStorage)
	v[fieldThreadLocal], v[fieldUnnamedAddr] = uint64(g.ThreadLocal), uint64(g.UnnamedAddr)
	v[fieldPartitionOffset], v[fieldPartitionSize] = w.getStringOffset(g.Partition, uint64(form.partitionOffset)), uint64(len(g.Partition))
	if g.Section != "" || g.Comdat != nil {
		v[fieldSection], v[fieldComdat] = w.sectionIDs[g.Section], w.comdatIDs[g.Comdat]
	}
	if f := g.Value().Function(); f != nil {
		v[fieldCallConv], v[fieldIsDeclaration] = uint64(f.CallConv), codec.BoolToBit(f.IsDeclaration())
		v[fieldAttributes] = uint64(w.attributeIDs[f.Attributes().Index()])
		if f.GC != "" {
			v[fieldGCName] = w.gcNameIDs[f.GC]
		}
		v[fieldPrefix], v[fieldPrologue] = w.getOptionalID(f.Prefix()), w.getOptionalID(f.Prologue())
		v[fieldPersonality], v[fieldPreferredAlign] = w.getOptionalID(f.Personality()), uint64(bits.Len64(f.PreferredAlign))
		if f.PreferredAlign&(f.PreferredAlign-1) != 0 {
			w.Failf("function %s: the preferred alignment %d is not a power of two", g, f.PreferredAlign)
		}
	} else if variable := g.Value().Variable(); variable != nil {
		v[fieldInitializer] = w.getOptionalID(variable.Initializer())
		v[fieldAttributes] = uint64(w.attributeIDs[variable.Attributes().Index()])
		v[fieldExternallyInitialized] = codec.BoolToBit(variable.ExternallyInitialized)
		v[fieldSanitizer], v[fieldCodeModel] = uint64(variable.Sanitizer), uint64(variable.CodeModel)
	} else {
		v[fieldAliasee] = w.getOptionalID(g.Value().Alias().Target()) - 1
	}
}

func (w *moduleWriter) encodeLinkage(l module.Linkage, form globalForm) uint64 {
	if decodeLinkage(form.linkage) == l {
		return uint64(form.linkage)
	}
	if old := slices.Index(oldLinkages[:], l); old > 0 && !spec.ExplicitComdats.In(w.release) {
		return uint64(old)
	}
	return uint64(l)
}
