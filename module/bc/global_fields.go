package bc

import (
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/records/llvm"
)

// This file defines the operand order of the records of globals, for both the reader and the writer.

// A field is an operand of a global's record, after its name and type.
type field uint8

const (
	fieldAlign field = iota
	fieldAliasee
	fieldAttributes
	fieldCallConv
	fieldCodeModel
	fieldGCName
	fieldComdat
	fieldDLLStorage
	fieldDSOLocal
	fieldExternallyInitialized
	fieldInitializer
	fieldIsDeclaration
	fieldLinkage
	fieldPartitionOffset
	fieldPartitionSize
	fieldPersonality
	fieldPreferredAlign
	fieldPrefix
	fieldPrologue
	fieldSanitizer
	fieldSection
	fieldThreadLocal
	fieldUnnamedAddr
	fieldVisibility
	fieldAddrSpace
)

// fieldValues has the operands of one global, by field. Those that its record lacks are 0. Its length is a power
// of two, so that a mask can replace the bounds check.
type fieldValues [32]uint64

// A globalRecord lists the fields of one kind of global. The first required fields must be present.
type globalRecord struct {
	required int
	fields   []field
}

var (
	variableRecord = globalRecord{4, []field{
		fieldInitializer, fieldLinkage, fieldAlign, fieldSection, fieldVisibility, fieldThreadLocal, fieldUnnamedAddr,
		fieldExternallyInitialized, fieldDLLStorage, fieldComdat, fieldAttributes, fieldDSOLocal, fieldPartitionOffset,
		fieldPartitionSize, fieldSanitizer, fieldCodeModel,
	}}
	functionRecord = globalRecord{7, []field{
		fieldCallConv, fieldIsDeclaration, fieldLinkage, fieldAttributes, fieldAlign, fieldSection, fieldVisibility,
		fieldGCName, fieldUnnamedAddr, fieldPrologue, fieldDLLStorage, fieldComdat, fieldPrefix, fieldPersonality,
		fieldDSOLocal, fieldAddrSpace, fieldPartitionOffset, fieldPartitionSize, fieldPreferredAlign,
	}}
	aliasRecord = globalRecord{2, []field{
		fieldAliasee, fieldLinkage, fieldVisibility, fieldDLLStorage, fieldThreadLocal, fieldUnnamedAddr, fieldDSOLocal,
		fieldPartitionOffset, fieldPartitionSize,
	}}
	ifuncRecord = globalRecord{2, []field{
		fieldAliasee, fieldLinkage, fieldVisibility, fieldDSOLocal, fieldPartitionOffset, fieldPartitionSize,
	}}
)

func getGlobalRecord(code uint64) *globalRecord {
	switch code {
	case llvm.ModuleGlobalVar:
		return &variableRecord
	case llvm.ModuleFunction:
		return &functionRecord
	case llvm.ModuleIFunc:
		return &ifuncRecord
	}
	return &aliasRecord
}

// prefixIsPrologue reports whether a FUNCTION record with the given number of fields has its prefix data in the field
// that later releases use for the prologue.
func prefixIsPrologue(fields int) bool { return fields < prologueFieldCount }

// prologueFieldCount is the number of fields in the record of a function of LLVM 3.6, which added prologue data.
const prologueFieldCount = 13

// The bits of the operand after a variable's type.
const (
	constantVariable       = 1 << 0
	explicitVariableType   = 1 << 1
	variableAddrSpaceShift = 2
)

// globalForm is the record variant that a global was decoded from.
type globalForm struct {
	nameOffset, partitionOffset uint32 // in the string table
	fieldCount                  uint8  // 0 for a global that was built
	linkage                     uint8
	pointerType                 bool // the record has the type of the address, not of the value
}

type comdatForm struct {
	nameOffset uint64
	extra      []uint64
}

// oldLinkages maps the obsolete linkage codes, which implied a comdat, to linkages.
var oldLinkages = [...]module.Linkage{1: module.Weak, 4: module.LinkOnce, 10: module.WeakODR, 11: module.LinkOnceODR}

func decodeLinkage(number uint8) module.Linkage {
	if int(number) < len(oldLinkages) && oldLinkages[number] != 0 {
		return oldLinkages[number]
	}
	return module.Linkage(number)
}
