package summary

import (
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// storedOperand is the index of the value among the operands of a store.
const storedOperand = 0

func (s *scanner) scanFunction(f *module.Function) {
	e := s.entry
	e.FunctionFlags = getAttributeFlags(f)
	if f.IsDeclaration() {
		e.FunctionFlags = (e.FunctionFlags&^NoInline | MayThrow | HasUnknownCall) & s.functionMask
		return
	}
	if e.FunctionFlags&NoInline != 0 && s.has(spec.SummaryNoInlineRefusal) || s.has(spec.SummaryVariadicRefusal) && f.Signature().IsVariadic() {
		e.Flags |= NotEligibleToImport
	}
	s.function, s.body, s.positions, s.blockCounts, s.detailKeys = f, s.storage.Body(f), s.positions[:0], nil, nil
	for _, v := range [...]module.Value{f.Personality(), f.Prefix(), f.Prologue()} {
		if r := s.storage.Ref(v); r != 0 {
			s.addRefs(r, byOther)
		}
	}
	imports := s.readAttachments(f)
	loadUse, storeUse := byOther, byOther
	if s.isThin && s.has(spec.SummaryReadOnlyRefs) {
		loadUse = byLoad
	}
	if s.isThin && s.has(spec.SummaryWriteOnlyRefs) {
		storeUse = byStore
	}
	for b := f.Entry(); b.IsValid(); b = b.Next() {
		s.blockCount++
		s.scanBlock(b.Index(), loadUse, storeUse)
	}
	if last := f.Entry().Last(); last.IsValid() && last.Op() == module.OpUnreachable {
		e.FunctionFlags |= MustBeUnreachable
	}
	e.FunctionFlags &= s.functionMask
	s.findEscapingLoads(storeUse == byStore)
	for _, guid := range imports {
		s.addCall(s.resolveGUID(GUID(guid)), Critical)
	}
	for _, call := range s.calls {
		s.values[call.Callee].callIndex = 0
	}
	e.Calls, s.calls = s.callSlab.Keep(s.calls), s.calls[:0]
	if s.needsParams && s.has(spec.SummaryParamAccesses) {
		s.findParamAccesses()
	}
}

// getAttributeFlags returns the flags that copy an attribute of f.
func getAttributeFlags(f *module.Function) (flags FunctionFlags) {
	// Each location has two bits in the memory attribute, and the high byte is the version of that encoding.
	const accessBits, writeBits = 1<<56 - 1, 0x00AAAAAAAAAAAAAA
	for _, group := range f.Attributes().Groups() {
		if group.Slot != module.FunctionSlot && group.Slot != module.ResultSlot {
			continue
		}
		for i := range group.Attributes {
			switch a := &group.Attributes[i]; {
			case group.Slot == module.ResultSlot:
				if a.Kind == module.AttrNoAlias {
					flags |= ReturnDoesNotAlias
				}
			case a.Kind == module.AttrReadNone || a.Kind == module.AttrMemory && a.Int&accessBits == 0:
				flags |= ReadNone
			case a.Kind == module.AttrReadOnly || a.Kind == module.AttrMemory && a.Int&writeBits == 0:
				flags |= ReadOnly
			case a.Kind == module.AttrNoRecurse:
				flags |= NoRecurse
			case a.Kind == module.AttrNoInline:
				flags |= NoInline
			case a.Kind == module.AttrAlwaysInline:
				flags |= AlwaysInline
			case a.Kind == module.AttrNoUnwind:
				flags |= NoUnwind
			}
		}
	}
	return flags
}

// readAttachments adds the implicit references of f, computes its block counts, and returns the GUIDs of the functions
// that its sample profile requires importing.
func (s *scanner) readAttachments(f *module.Function) (imports []uint64) {
	for kind, node := range f.Attachments() {
		switch {
		case kind == "implicit.ref":
			for k := range countOperands(node) {
				if g := node.Operand(k).Global(); g != nil {
					s.addRef(getID(g), byOther)
				}
			}
		case kind == "prof" && getTag(node) == "function_entry_count":
			if count, ok := getInteger(node, 1); ok && count != unknownCount && !s.profile.isSampled {
				s.blockCounts = computeBlockCounts(f, float64(count))
			}
			imports = listIntegers(node, 2)
		}
	}
	return imports
}

func (s *scanner) scanBlock(blockIndex int, loadUse, storeUse use) {
	body, count := s.body, uint32(0)
	block := &body.Blocks[blockIndex]
	for i := block.First; i != store.End; i = body.NextNode(block, i) {
		n := &body.Nodes[i]
		operands, how := body.Operands(n), byOther
		switch op := module.Opcode(n.Op); op {
		case module.OpLoad:
			if isPlainAccess(n, op) {
				how = loadUse
			}
			if body.Side != nil && s.profile.hasVTables {
				s.addProfiledVTables(s.getInst(i), how)
			}
		case module.OpStore:
			if isPlainAccess(n, op) && len(operands) == 2 {
				if address := operands[1-storedOperand]; s.containsAddress(address) {
					s.addRefs(address, storeUse)
				}
				operands = operands[storedOperand:][:1]
			}
		case module.OpCall, module.OpInvoke, module.OpCallBr:
			if len(operands) > 0 && !s.isDebugCall(operands) {
				count++
				s.scanCall(i, blockIndex, operands)
			}
			continue
		case module.OpResume:
			s.entry.FunctionFlags |= MayThrow
		case module.OpCleanupRet:
			if len(operands) < 2 {
				s.entry.FunctionFlags |= MayThrow
			}
		case module.OpCatchSwitch:
			if n.Flags&store.FlagUnwinds == 0 {
				s.entry.FunctionFlags |= MayThrow
			}
		default:
			if op.IsDebugRecord() {
				continue
			}
		}
		count++
		for _, r := range operands {
			if s.containsAddress(r) {
				s.addRefs(r, how)
			}
		}
	}
	s.entry.InstCount += count
}

func (s *scanner) getInst(index int32) module.Inst {
	return s.storage.Value(s.function, store.Inst.Ref(int(index))).Inst()
}

// isDebugCall reports whether the operands of a call start with an intrinsic that only describes the program.
func (s *scanner) isDebugCall(operands []store.Ref) bool {
	return len(operands) > 0 && operands[0].Tag() == store.Global && s.traits[operands[0].Index()]&isDebugIntrinsic != 0
}

func (s *scanner) scanCall(index int32, blockIndex int, operands []store.Ref) {
	inst := s.getInst(index)
	op := inst.Op()
	for k, r := range operands {
		if !s.containsAddress(r) || k == 0 && r.Tag() == store.Global || inst.IsMetadataOperand(k) {
			continue
		}
		// The destinations of callbr were once block addresses too. They stay valid in a copy of the function.
		if op != module.OpCallBr || inst.Operand(k).Kind() != module.ConstBlockAddress {
			s.addRefs(r, byOther)
		}
	}
	callee := inst.Callee()
	if operands[0].Tag() != store.Global {
		callee = stripPointerCasts(callee)
	}
	target := callee.Function()
	if callee.Kind() == module.AliasValue {
		if object := s.objects.findObject(callee); object != nil {
			target = object.Value().Function()
		}
	}
	if target == nil {
		s.scanUnknownCall(inst, callee)
		return
	}
	if traits := s.traits[getID(&target.Global)]; traits&isIntrinsic != 0 && op == module.OpCall {
		if traits&isTypeIntrinsic != 0 {
			s.scanTypeIntrinsic(inst, target.Name())
		}
		return
	}
	id := ValueID(callee.Index())
	call := s.addCall(id, s.getHotness(inst, blockIndex))
	if tail := inst.TailKind(); (tail == module.Tail || tail == module.MustTail) && s.has(spec.SummaryTailCalls) {
		call.IsTail = true
	}
	if s.profile.hasHeap {
		s.addHeapProfile(inst, []ValueID{id})
	}
}

// scanUnknownCall handles a call of anything but a function or its alias.
func (s *scanner) scanUnknownCall(inst module.Inst, callee module.Value) {
	s.entry.FunctionFlags |= HasUnknownCall
	isAssembly := callee.Kind() == module.ConstInlineAsm
	if isAssembly && s.hasPinnedLocals || callee.Global() != nil && s.traits[callee.Index()]&isPinned != 0 {
		s.entry.Flags |= NotEligibleToImport
	}
	if isAssembly || callee.IsConstant() {
		return
	}
	for callees, k := inst.Attachment("callees"), 0; k < countOperands(callees); k++ {
		if f := callees.Operand(k).Function(); f != nil {
			s.addCall(getID(&f.Global), UnknownHotness)
		}
	}
	var targets []ValueID
	for guid, count := range iterateValueProfile(inst, indirectCallProfile) {
		targets = append(targets, s.resolveGUID(guid))
		s.addCall(targets[len(targets)-1], s.profile.classifyCount(count))
	}
	if s.profile.hasHeap && s.has(spec.SummaryIndirectSites) {
		s.addHeapProfile(inst, targets)
	}
}

// addCall adds or updates the edge to callee. The result is valid until the next call.
func (s *scanner) addCall(callee ValueID, hotness Hotness) *Call {
	state := s.getState(callee)
	if state.callIndex == 0 {
		s.calls = append(s.calls, Call{Callee: callee})
		state.callIndex = uint32(len(s.calls))
		if s.getTraits(callee)&isPinned != 0 {
			s.entry.Flags |= NotEligibleToImport
		}
	}
	call := &s.calls[state.callIndex-1]
	call.Hotness = max(call.Hotness, hotness)
	return call
}

// makeDetails returns the details of the current entry, creating them if necessary.
func (s *scanner) makeDetails() *FunctionDetails {
	if s.entry.Details == nil {
		s.entry.Details = new(FunctionDetails)
	}
	return s.entry.Details
}
