package module

import (
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/store"
)

// This file has the verifier's fast paths. They report no error: they accept an instruction, a constant or a variable whose operands
// are known values, and whose signature is that of one which the general rules have accepted.

// A signature is all that the validity of an instruction or a constant depends on, mostly the types of its operands.
// The zero signature is none.
type signature struct{ kind, first, second uint64 }

const (
	signatureCacheBits = 9
	hashMultiplier     = 0x9E3779B97F4A7C15
	// These are in the position of an instruction's opcode.
	constantSignature, variableSignature = 0xFF, 0xFE
)

func pack(high, low uint32) uint64 { return uint64(high)<<32 | uint64(low) }

// getCacheEntry returns the entry of the direct-mapped cache that holds s if s is known to be valid.
func (c *bodyChecker) getCacheEntry(s signature) *signature {
	return &c.validSignatures[((s.kind+s.first*33)*hashMultiplier+s.second)*hashMultiplier>>(64-signatureCacheBits)]
}

// equals compares the fields, since == would first store both signatures in memory.
func (s signature) equals(other signature) bool {
	return (s.kind^other.kind)|(s.first^other.first)|(s.second^other.second) == 0
}

func (c *bodyChecker) isCachedAsValid(s signature) bool { return c.getCacheEntry(s).equals(s) }

// A signatureForm says how the signature of an instruction is computed.
type signatureForm uint8

const (
	noSignature      signatureForm = iota
	operandSignature               // from the types of its operands, if they are in its node
	callSignature
)

var signatureForms = func() (forms [256]signatureForm) {
	for op := range Opcode(len(spec.Opcodes)) {
		if op.IsBinary() || op.IsCast() {
			forms[op] = operandSignature
		}
	}
	// A getelementptr whose operands fit in its node has no index into a structure.
	for _, op := range []Opcode{OpICmp, OpFCmp, OpSelect, OpFNeg, OpAlloca, OpLoad, OpStore, OpGetElementPtr, OpBr, OpExtractElement, OpInsertElement} {
		forms[op] = operandSignature
	}
	forms[OpCall] = callSignature
	return forms
}()

func packNodeHeader(n *store.Node) uint64 {
	return uint64(n.Op) | uint64(n.Count)<<8 | uint64(n.Sub)<<16 | uint64(n.Form)<<24 | uint64(n.Flags)<<32 | uint64(n.Imm)<<48
}

// checkByOperandTypes checks an instruction whose operands are in its node.
func (c *bodyChecker) checkByOperandTypes(index int32, n *store.Node) error {
	first, second := c.knownType(n.Args[0], c.treePosition), c.knownType(n.Args[1], c.treePosition)
	third, isKnown := n.Aux(), first != voidIndex
	switch {
	case n.Count == 2:
		isKnown = isKnown && second != voidIndex
	case n.Count == 3:
		third = c.knownType(n.Args[2], c.treePosition)
		isKnown = isKnown && second != voidIndex && third != voidIndex
	}
	if !isKnown {
		return c.checkInst(index, n)
	}
	// What a node has after its operands is its Aux or unused, and so at worst makes equal signatures differ.
	s := signature{packNodeHeader(n), pack(n.Type, first), pack(second, third)}
	if c.isCachedAsValid(s) {
		return nil
	}
	return c.checkAndCache(index, n, s)
}

func (c *bodyChecker) checkAndCache(index int32, n *store.Node, s signature) error {
	err := c.checkInst(index, n)
	if err == nil && !c.hasSwiftError { // checkInst must see each swifterror alloca
		*c.getCacheEntry(s) = s
	}
	return err
}

// isPlainCall reports whether a call is valid, and needs none of the rules about particular intrinsics, inline assembly,
// bundles, musttail, calling conventions, and attributes that depend on the callee or the arguments.
func (c *bodyChecker) isPlainCall(n *store.Node) bool {
	header, refs, types := c.body.Call(n), c.body.Operands(n), c.m.types
	t, summary := types[header.Signature], &c.attributeLists[header.Attributes]
	argCount := int(header.NumArgs)
	if len(refs) != 1+argCount || t.kind != FuncKind || argCount < len(t.members) || argCount > len(t.members) && !t.flag ||
		c.getTypeTraits(t)&(wellFormed|intrinsicOnly) != wellFormed || t.elem.index != n.Type || t.elem.kind == TokenKind ||
		!c.allowsPlainCalls || TailKind(n.Sub) > Tail || CallConv(n.Imm) > ColdCall && spec.GetRestrictions(uint64(n.Imm))&spec.NoCalls != 0 ||
		uint32(n.Flags)&c.release.missingFlags[OpCall] != 0 {
		return false
	}
	callee := types[c.knownType(refs[0], c.treePosition)]
	isIntrinsic := callee.kind != PointerKind || callee.elem != t && callee.elem != nil
	if isIntrinsic && !c.isPlainIntrinsicCall(t, refs) {
		return false
	}
	for k, r := range refs[1:] {
		arg := types[c.knownType(r, c.treePosition)]
		if isStorable(arg) && (k >= len(t.members) || arg == t.members[k]) {
			continue
		}
		if !isIntrinsic || k >= len(t.members) || t.members[k].kind != MetadataKind || r.Tag() != store.Metadata && c.checkMetadataOperand(r) != nil {
			return false
		}
	}
	return summary.isUnconditional(header.NumArgs) || *c.getCallCacheEntry(header) == pack(header.Attributes, header.Signature)
}

// isPlainIntrinsicCall reports whether refs starts with an intrinsic of type t that has no other rule than immarg, which
// the arguments satisfy.
func (c *bodyChecker) isPlainIntrinsicCall(t *Type, refs []store.Ref) bool {
	if refs[0].Tag() != store.Global {
		return false
	}
	position := c.intrinsicPositions[refs[0].Index()]
	if position == 0 || c.intrinsics[position-1].plainSignature != t {
		return false
	}
	for _, k := range c.intrinsics[position-1].immediates {
		if !isImmediate(c.f.value(refs[1+k])) {
			return false
		}
	}
	return true
}

// getIndexKey returns what a getelementptr's validity depends on in an index: a constant itself, and the type of any
// other value. It returns 0 for a value that is not known.
func (c *bodyChecker) getIndexKey(r store.Ref) uint32 {
	t := c.knownType(r, c.treePosition)
	if r.Tag() == store.Constant && t != voidIndex {
		return uint32(r)
	}
	return uint32(store.None.Ref(int(t)))
}

// checkFieldAddress checks a getelementptr with two indices.
func (c *bodyChecker) checkFieldAddress(index int32, n *store.Node) error {
	refs := c.body.Operands(n)
	base, first, second := c.knownType(refs[0], c.treePosition), c.getIndexKey(refs[1]), c.getIndexKey(refs[2])
	if base == voidIndex || first == 0 || second == 0 {
		return c.checkInst(index, n)
	}
	s := signature{pack(n.Aux(), uint32(packNodeHeader(n))&0xFF00FFFF|uint32(uint8(n.Flags))<<16), pack(n.Type, base), pack(first, second)}
	if c.isCachedAsValid(s) {
		return nil
	}
	return c.checkAndCache(index, n, s)
}

// hasKnownMembers reports whether each element of an aggregate of type t is a known value with the type of its member.
func (v *verifier) hasKnownMembers(t *Type, elements []store.Ref) bool {
	members, step := t.members, 1
	if t.kind != StructKind {
		members, step = []*Type{t.elem}, 0
	}
	if step == 0 && t.elem == nil || step == 1 && len(members) != len(elements) {
		return false
	}
	for k, r := range elements {
		if known := v.getConstantType(r); known != members[k*step].index || known == voidIndex {
			return false
		}
	}
	return true
}

// getConstantType returns the type of a global or a constant that is a known value, and void for anything else.
func (v *verifier) getConstantType(r store.Ref) uint32 {
	if r.Tag() == store.Constant {
		return v.knownConstants[r.Index()].typ
	}
	if r.Tag() == store.Global {
		return v.knownGlobals[r.Index()].typ
	}
	return voidIndex
}

// getConstantSignature returns the signature of a constant, and reports whether it has one.
func (c *bodyChecker) getConstantSignature(constant *store.Const) (signature, bool) {
	s := signature{kind: constantSignature | uint64(constant.Kind)<<8, first: uint64(constant.Type)}
	switch Kind(constant.Kind) {
	case ConstInt, ConstFloat, ConstNull, ConstUndef, ConstPoison, ConstData:
		return s, true
	case ConstAggregate:
		refs := c.m.store.Constants.Operands(constant)
		s.second = uint64(len(refs))
		return s, c.hasKnownMembers(c.m.types[constant.Type], refs)
	case ConstExpr:
		d := c.m.store.Constants.Detail(constant)
		var keys [3]uint32
		if len(d.Operands) > len(keys) || d.Data != "" || d.Split != 0 || d.Flags > 0xFF {
			return s, false
		}
		for k, r := range d.Operands {
			keys[k] = c.getConstantType(r)
			if keys[k] == voidIndex {
				return s, false
			} else if k > 0 {
				keys[k] = uint32(r)
			}
		}
		return signature{s.kind | pack(d.Aux, uint32(constant.Op)<<16|d.Flags<<24), pack(constant.Type, keys[0]), pack(keys[1], keys[2])}, true
	}
	return s, false
}

// getVariableSignature returns the signature of a variable, and reports whether it has one. That is so for a definition
// such as a string literal.
func (v *verifier) getVariableSignature(g *Variable) (signature, bool) {
	isPlain := g.Comdat == nil && g.Partition == "" && g.attributes == nil && len(g.attachments) == 0 && g.Linkage != Common &&
		g.DLLStorage == 0 && g.ThreadLocal == 0 && g.CodeModel == 0 && g.Sanitizer == 0 && !g.ExternallyInitialized &&
		!strings.HasPrefix(g.name, "llvm.") && v.getConstantType(g.initializer) == g.valueType.index && g.valueType.index != voidIndex &&
		!v.checksPNaClRules && v.m.store.Inexact == nil
	kind := variableSignature | uint64(g.Linkage)<<8 | uint64(g.Visibility)<<16 | uint64(g.UnnamedAddr)<<24
	if g.DSOLocal {
		kind |= 1 << 32
	}
	return signature{kind, pack(g.valueType.index, g.addressType.index), g.Align}, isPlain
}

// checkGlobalBySignature is checkGlobal with a fast path for variables.
func (v *verifier) checkGlobalBySignature(g *Global) error {
	variable, isVariable := g.owner.(*Variable)
	if !isVariable {
		return v.checkGlobal(g)
	}
	s, hasSignature := v.getVariableSignature(variable)
	if hasSignature && v.checker.isCachedAsValid(s) {
		return nil
	}
	err := v.checkGlobal(g)
	if hasSignature && err == nil {
		*v.checker.getCacheEntry(s) = s
	}
	return err
}
