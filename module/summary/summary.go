// Package summary is the summary that link-time optimization reads instead of a module's IR: its model, and its
// computation.
//
// Most programs need not call it: package bc writes a summary for each module whose [module.LTO] asks for one, and
// package ll prints it. [Compute] gives the summary of a module, and bc.DecodeSummaries those of a file, which may be a
// ThinLTO index.
package summary

import (
	"cmp"
	"crypto/md5"
	"encoding/binary"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
)

// An Index is the summary of one module, or the combined summary of the modules of a link.
type Index struct {
	Release    module.Version // whose rules and syntax apply
	Flags      IndexFlags
	BlockCount uint64
	Modules    []Module
	Values     []Value // by ValueID
	Entries    []Entry // of the definitions
	// VTableSets has the vtables of each type, unless the LTO unit is split. It is sorted by name.
	VTableSets []VTableSet
	// Resolutions has, in a combined index, how the link lowers the tests and virtual calls of each type.
	Resolutions []TypeResolution
}

// IndexFlags are the flags of an [Index]. A combined index has more of them.
type IndexFlags uint64

// The flags of one module's summary.
const (
	EnableSplitLTOUnit IndexFlags = 1 << 3
	UnifiedLTO         IndexFlags = 1 << 9
)

// A Module is one input of the link.
type Module struct {
	Path string
	Hash [5]uint32 // zero if the module has none
}

// A GUID identifies a global or a type across modules.
type GUID uint64

// ComputeGUID returns the GUID of a type identifier, or of the name of a global that is not local.
func ComputeGUID(name string) GUID {
	digest := md5.Sum([]byte(name))
	return GUID(binary.LittleEndian.Uint64(digest[:]))
}

// UnknownSourceName stands for an empty source name in GUIDs, and in the file of a module that has a summary.
const UnknownSourceName = "<unknown>"

// ComputeGlobalGUID returns the GUID that a release derives for a global of the module with the given source name.
func ComputeGlobalGUID(release module.Version, sourceName, name string, linkage module.Linkage) GUID {
	name = strings.TrimPrefix(name, "\x01")
	if !linkage.IsLocal() {
		return ComputeGUID(name)
	}
	separator := ":"
	if spec.SemicolonIdentifiers.In(release) {
		separator = ";"
	}
	return ComputeGUID(cmp.Or(sourceName, UnknownSourceName) + separator + name)
}

// A ValueID is an index into [Index.Values].
type ValueID uint32

// NoValue is the callee or the aliasee that a combined index does not have.
const NoValue = ^ValueID(0)

// A Value is a global that a summary describes or refers to. The zero Value is an unused ID.
type Value struct {
	// Global is nil for a value that is not in the module, such as the target of a profiled indirect call.
	Global *module.Global
	// Name and GUID are zero if they follow from Global; see [Index.GetName] and [Index.GetGUID].
	Name string
	GUID GUID
}

// GetName returns the name of a value. A combined index has no names.
func (x *Index) GetName(id ValueID) string {
	if g := x.Values[id].Global; g != nil {
		return g.Name()
	}
	return x.Values[id].Name
}

// GetGUID returns the GUID of a value.
func (x *Index) GetGUID(id ValueID) GUID {
	g := x.Values[id].Global
	if g == nil || x.Values[id].GUID != 0 {
		return x.Values[id].GUID
	}
	if spec.AssignedGUIDs.In(x.Release) {
		if assigned, ok := getInteger(g.Attachment("guid"), 0); ok {
			return GUID(assigned)
		}
	}
	return ComputeGlobalGUID(x.Release, g.Module().SourceName, g.Name(), g.Linkage)
}

// An EntryKind is the kind of global that an [Entry] describes.
type EntryKind uint8

// The kinds of entry.
const (
	FunctionEntry EntryKind = iota
	VariableEntry
	AliasEntry
)

// An Entry describes one definition.
type Entry struct {
	Kind       EntryKind
	Linkage    module.Linkage
	Visibility module.Visibility
	Flags      Flags
	Value      ValueID
	Module     uint32 // an index into [Index.Modules]
	Refs       []Ref  // the globals that it uses other than by calling them: by Access, in ascending order

	// Of a function.
	InstCount     uint32
	FunctionFlags FunctionFlags
	Calls         []Call
	Details       *FunctionDetails // nil for most

	// Of a variable.
	VariableFlags   VariableFlags
	VCallVisibility uint8
	VirtualFuncs    []ValueOffset // of a vtable

	// Of an alias.
	Aliasee ValueID
}

// Flags are the flags of any entry, with the bits that they have in a file.
type Flags uint16

// The flags of any entry.
const (
	NotEligibleToImport  Flags = 1 << 4
	Live                 Flags = 1 << 5
	DSOLocal             Flags = 1 << 6
	CanAutoHide          Flags = 1 << 7
	ImportsAsDeclaration Flags = 1 << 10
	NoRenameOnPromotion  Flags = 1 << 11
)

// FunctionFlags are the flags of a function's entry.
type FunctionFlags uint16

// The flags of a function.
const (
	ReadNone FunctionFlags = 1 << iota
	ReadOnly
	NoRecurse
	ReturnDoesNotAlias
	NoInline
	AlwaysInline
	NoUnwind
	MayThrow // by an instruction other than a call
	HasUnknownCall
	MustBeUnreachable
)

// VariableFlags are the flags of a variable's entry.
type VariableFlags uint8

// The flags of a variable.
const (
	MaybeReadOnly VariableFlags = 1 << iota
	MaybeWriteOnly
	Constant
)

// Access says how a function uses a global.
type Access uint8

// The kinds of access.
const (
	AnyAccess Access = iota
	ReadAccess
	WriteAccess
)

// A Ref is a reference to a global.
type Ref struct {
	Value  ValueID
	Access Access
}

// Hotness classifies the profile count of a call.
type Hotness uint8

// The classes of a call. An edge has the greatest class of its calls.
const (
	UnknownHotness Hotness = iota
	Cold
	Neutral
	Hot
	Critical // a sample profile requires importing the callee
)

// A Call is an edge of the call graph.
type Call struct {
	Callee            ValueID
	Hotness           Hotness
	IsTail            bool   // at least one of the calls is marked tail
	RelativeFrequency uint32 // only in a file that was written with -write-relbf-to-summary
}

// A ValueOffset is a function at an offset of a vtable, or a vtable with the offset of an address point.
type ValueOffset struct {
	Value  ValueID
	Offset uint64
}

// A VTableSet lists the vtables that are compatible with a type.
type VTableSet struct {
	TypeName string
	VTables  []ValueOffset
}

// FunctionDetails has what only functions with type tests or special instrumentation have.
type FunctionDetails struct {
	TypeTests []GUID // whose result is used other than by llvm.assume
	// The virtual calls that llvm.type.test with llvm.assume guards, and those through llvm.type.checked.load.
	AssumedCalls, CheckedCalls []VirtualCall

	Params      []ParamAccess
	CallSites   []CallSite
	Allocations []Allocation
}

// A VirtualCall is a call of the function at an offset from the address point of a type's vtables.
type VirtualCall struct {
	Type            GUID
	Offset          uint64
	HasConstantArgs bool     // every argument after the first is an integer constant
	Args            []uint64 // those constants
}

// A Range is the byte offsets from Lower up to but excluding Upper. It is empty if both are 0.
type Range struct{ Lower, Upper int64 }

// A ParamAccess bounds the bytes that a function accesses through a pointer parameter. Stack tagging uses it.
type ParamAccess struct {
	Param  uint64
	Bytes  Range
	Passes []ParamPass
}

// A ParamPass is a call that receives the pointer, plus an offset, as one of its parameters.
type ParamPass struct {
	Callee  ValueID
	Param   uint64
	Offsets Range
}

// A CallSite is a call that is on the stack of a profiled allocation.
type CallSite struct {
	Callee   ValueID
	StackIDs []uint64
	Clones   []uint64 // in a combined index, the clone of the callee that each clone of the caller calls
}

// An Allocation is a call with a heap profile.
type Allocation struct {
	Contexts []AllocationContext
	Versions []AllocationType // in a combined index, for each clone of the function
}

// An AllocationType classifies the accesses to allocated memory.
type AllocationType uint8

// The types of allocation.
const (
	NotColdAllocation AllocationType = 1 << iota
	ColdAllocation
	HotAllocation
)

// An AllocationContext is a call stack that leads to an allocation.
type AllocationContext struct {
	Type     AllocationType
	StackIDs []uint64
	Sizes    []ContextSize
}

// A ContextSize is the number of bytes that were allocated under one whole stack.
type ContextSize struct{ FullStackID, TotalSize uint64 }

// A TypeResolution is the result of the link for one type identifier. Each Kind is LLVM's number.
type TypeResolution struct {
	TypeName                                                             string
	Kind, SizeMinus1BitWidth, AlignLog2, SizeMinus1, BitMask, InlineBits uint64
	Slots                                                                []SlotResolution
}

// A SlotResolution says how the calls through one offset of a type's vtables are devirtualized.
type SlotResolution struct {
	Offset, Kind   uint64
	Implementation string
	ByArgs         []ArgsResolution
}

// An ArgsResolution replaces the virtual calls that have certain constant arguments.
type ArgsResolution struct {
	Args                  []uint64
	Kind, Info, Byte, Bit uint64
}
