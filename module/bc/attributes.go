package bc

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/records/llvm"
)

type attributeGroup struct {
	id uint64
	*module.AttributeGroup
}

// The operand values that start each attribute of a group, and identify its form.
const (
	enumAttribute      = 0
	intAttribute       = 1
	stringAttribute    = 3
	keyValueAttribute  = 4
	untypedAttribute   = 5
	typeAttribute      = 6
	rangeAttribute     = 7
	rangeListAttribute = 8
)

func (r *moduleReader) readAttributeGroups() {
	var attributeSlab alloc.Slab[module.Attribute]
	var groupSlab alloc.Slab[module.AttributeGroup]
	const bitsPerAttribute, bitsPerGroup, maxEstimate = 96, 256, 256 // typical
	attributeSlab.Grow(int(min(r.Stream.BitsLeft()/bitsPerAttribute, maxEstimate)))
	r.layout.groups = make([]attributeGroup, 0, min(r.Stream.BitsLeft()/bitsPerGroup, maxEstimate))
	for r.Next() {
		if r.Code != llvm.ParamAttrGroupEntry {
			r.SkipUnknown()
			continue
		}
		id := r.ReadUint()
		if (r.groups != nil || id <= uint64(len(r.layout.groups))) && r.findAttributeGroup(id) != nil {
			r.Failf("duplicate attribute group %d", id)
		}
		slot := module.Slot(r.ReadUint32())
		var attributes []module.Attribute
		for r.HasOperand() && r.Err() == nil {
			attributes = attributeSlab.Extend(attributes)
			r.readAttribute(&attributes[len(attributes)-1])
		}
		g := groupSlab.New()
		g.Slot, g.Attributes = slot, attributes
		alloc.Push(&r.layout.groups, attributeGroup{id, g})
		if id != uint64(len(r.layout.groups)) {
			if r.groups == nil {
				r.groups = map[uint64]*module.AttributeGroup{}
			}
			r.groups[id] = g
		}
	}
}

// findAttributeGroup returns the group with an ID, or nil.
func (r *moduleReader) findAttributeGroup(id uint64) *module.AttributeGroup {
	if listed := r.layout.groups; id-1 < uint64(len(listed)) && listed[id-1].id == id {
		return listed[id-1].AttributeGroup
	}
	return r.groups[id]
}

func (r *moduleReader) readAttribute(a *module.Attribute) {
	number := r.PeekUint()
	if number == 2 || number > rangeListAttribute {
		a.Form, a.Operands = module.UnknownAttribute, r.ReadExtra()
		return
	}
	r.ReadUint()
	if number != stringAttribute && number != keyValueAttribute {
		a.Kind = module.AttributeKind(r.ReadUint32())
	}
	switch number {
	case intAttribute:
		a.Form, a.Int = module.IntAttribute, r.ReadUint()
	case stringAttribute:
		a.Form, a.Key = module.StringAttribute, r.ReadCString()
	case keyValueAttribute:
		a.Form, a.Key, a.Value = module.KeyValueAttribute, r.ReadCString(), r.ReadCString()
	case untypedAttribute:
		a.Form = module.TypeAttribute
	case typeAttribute:
		a.Form, a.Type = module.TypeAttribute, r.ReadType()
	case rangeAttribute:
		a.Form, a.Ranges = module.RangeAttribute, []module.Range{readRange(r.Reader, r.ReadIntegerWidth())}
	case rangeListAttribute:
		count := r.ReadLength()
		width := r.ReadIntegerWidth()
		a.Form = module.RangeListAttribute
		for len(a.Ranges) < count && r.Err() == nil {
			a.Ranges = append(a.Ranges, readRange(r.Reader, width))
		}
	}
}

func (w *moduleWriter) writeAttributeGroups() {
	w.enterBlock(llvm.BlockParamAttrGroup, 3, w.abbrevs.groups)
	for _, g := range w.layout.groups {
		w.Ops = append(w.Ops, g.id, uint64(g.Slot))
		for i := range g.Attributes {
			w.putAttribute(&g.Attributes[i])
		}
		w.Emit(w.abbrevs.groups, llvm.ParamAttrGroupEntry)
	}
	w.Stream.End()
}

func (w *moduleWriter) putAttribute(a *module.Attribute) {
	start := func(number uint64) { w.Ops = append(w.Ops, number, uint64(a.Kind)) }
	text := func(text string) {
		w.PutText(llvm.ParamAttrGroupEntry, text)
		if strings.IndexByte(text, 0) >= 0 {
			w.Failf("attribute %q contains a NUL byte", a.Key)
		}
		w.Put(0)
	}
	switch {
	case a.Form == module.EnumAttribute:
		start(enumAttribute)
	case a.Form == module.IntAttribute:
		start(intAttribute)
		w.Put(a.Int)
	case a.Form == module.StringAttribute:
		w.Put(stringAttribute)
		text(a.Key)
	case a.Form == module.KeyValueAttribute:
		w.Put(keyValueAttribute)
		text(a.Key)
		text(a.Value)
	case a.Form == module.TypeAttribute && a.Type == nil:
		start(untypedAttribute)
	case a.Form == module.TypeAttribute:
		start(typeAttribute)
		w.PutType(uint32(a.Type.Index()))
	case a.Form == module.RangeAttribute && len(a.Ranges) == 1:
		start(rangeAttribute)
		w.Put(uint64(a.Ranges[0].Bits))
		putRange(w.Writer, a.Ranges[0])
	case a.Form == module.RangeListAttribute:
		start(rangeListAttribute)
		w.Ops = append(w.Ops, uint64(len(a.Ranges)), 64)
		if len(a.Ranges) > 0 {
			w.Ops[len(w.Ops)-1] = uint64(a.Ranges[0].Bits)
		}
		for _, r := range a.Ranges {
			putRange(w.Writer, r)
		}
	case a.Form == module.UnknownAttribute:
		w.Ops = append(w.Ops, a.Operands...)
	default:
		w.Failf("attribute %s is malformed", a.Kind)
	}
}

func (r *moduleReader) readAttributeLists() {
	groups := make([]*module.AttributeGroup, 0, 16)
	var slab alloc.Slab[*module.AttributeGroup]
	const bitsPerGroup, bitsPerList = 12, 32 // typical
	r.layout.listedGroupIDs = make([]uint64, 0, r.Stream.BitsLeft()/bitsPerGroup)
	r.layout.attributes = alloc.Reserve(r.layout.attributes, int(r.Stream.BitsLeft()/bitsPerList))
	for r.Next() {
		masks := r.Code == llvm.ParamAttrEntryOld
		if !masks && r.Code != llvm.ParamAttrEntry {
			r.SkipUnknown()
			continue
		}
		if len(r.layout.attributes) > 0 && masks != r.layout.usesAttributeMasks {
			r.FailUnexpected()
		}
		groups = groups[:0]
		r.layout.usesAttributeMasks = masks
		for r.HasOperand() && r.Err() == nil {
			if masks {
				groups = append(groups, &module.AttributeGroup{Slot: module.Slot(r.ReadUint32()), Attributes: decodeAttributeMask(r.ReadUint())})
				continue
			}
			id := r.ReadUint()
			if g := r.findAttributeGroup(id); g != nil {
				groups, r.layout.listedGroupIDs = append(groups, g), append(r.layout.listedGroupIDs, id)
			} else {
				r.NoteUnknownf("attribute group %d", id) // LLVM reads it as empty
			}
		}
		alloc.Push(&r.layout.attributes, r.Store.AddAttributes(slab.Keep(groups)))
	}
}

func (w *moduleWriter) writeAttributeLists() {
	code := uint32(llvm.ParamAttrEntry)
	if w.layout.usesAttributeMasks {
		code = llvm.ParamAttrEntryOld
	}
	w.enterBlock(llvm.BlockParamAttr, 2, noAbbrevs)
	groupIDs := w.layout.listedGroupIDs
	for _, list := range w.layout.attributes {
		if w.layout.usesAttributeMasks {
			for _, g := range list.Groups() {
				w.Ops = append(w.Ops, uint64(g.Slot), w.encodeAttributeMask(g.Attributes))
			}
		} else {
			w.Ops = append(w.Ops, popFront(&groupIDs, len(list.Groups()))...)
		}
		w.Emit(noAbbrevs, code)
	}
	w.Stream.End()
}

// maskKinds has the attribute for each bit of the masks that LLVM wrote before 3.3. The gaps hold the two alignments.
var maskKinds = [...]module.AttributeKind{
	module.AttrZeroExt, module.AttrSignExt, module.AttrNoReturn, module.AttrInReg, module.AttrSRet, module.AttrNoUnwind,
	module.AttrNoAlias, module.AttrByVal, module.AttrNest, module.AttrReadNone, module.AttrReadOnly, module.AttrNoInline,
	module.AttrAlwaysInline, module.AttrOptSize, module.AttrSSP, module.AttrSSPReq,
	32: module.AttrNoCapture, module.AttrNoRedZone, module.AttrNoImplicitFloat, module.AttrNaked, module.AttrInlineHint,
	40: module.AttrReturnsTwice, module.AttrUWTable, module.AttrNonLazyBind, module.AttrSanitizeAddress,
	module.AttrMinSize, module.AttrNoDuplicate, module.AttrSSPStrong, module.AttrSanitizeThread,
	module.AttrSanitizeMemory, module.AttrNoBuiltin, module.AttrReturned, module.AttrCold,
}

const (
	maskAlignShift = 16 // 16 bits: bytes
	maskStackShift = 37 // 3 bits: log2 + 1
)

func decodeAttributeMask(mask uint64) (attributes []module.Attribute) {
	for bit, kind := range maskKinds {
		if kind != 0 && mask>>bit&1 != 0 {
			attributes = append(attributes, module.Attribute{Kind: kind})
		}
	}
	number := func(kind module.AttributeKind, bytes uint64) {
		if bytes != 0 {
			attributes = append(attributes, module.Attribute{Form: module.IntAttribute, Kind: kind, Int: bytes})
		}
	}
	number(module.AttrAlign, mask>>maskAlignShift&0xFFFF)
	number(module.AttrAlignStack, 1<<(mask>>maskStackShift&7)>>1)
	if unknown := mask >> len(maskKinds) << len(maskKinds); unknown != 0 {
		attributes = append(attributes, module.Attribute{Form: module.UnknownAttribute, Operands: []uint64{unknown}})
	}
	return attributes
}

func (w *moduleWriter) encodeAttributeMask(attributes []module.Attribute) (mask uint64) {
	for _, a := range attributes {
		switch bit := slices.Index(maskKinds[:], a.Kind); {
		case a.Form == module.UnknownAttribute && len(a.Operands) == 1:
			mask |= a.Operands[0]
		case a.Form == module.EnumAttribute && a.Kind != 0 && bit >= 0:
			mask |= 1 << bit
		case a.Kind == module.AttrAlign && a.Int <= 0xFFFF:
			mask |= a.Int << maskAlignShift
		case a.Kind == module.AttrAlignStack && a.Int <= 64:
			mask |= uint64(bits.Len64(a.Int)) << maskStackShift
		case a.Kind == 0:
			w.Failf("LLVM %s has no attribute %q", w.release, a.Key)
		default:
			w.Failf("LLVM %s has no attribute %s", w.release, a.Kind)
		}
	}
	return mask
}
