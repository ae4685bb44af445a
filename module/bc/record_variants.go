package bc

import (
	"fmt"
	"strings"

	"github.com/bitcode/bitcode/internal/chars"
	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/codec"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/llvm"
)

// This file chooses the record variants for built or edited IR, and infers the release of a file whose producer does
// not name one. The decoder accepts every variant in any release, and records which one it read.

// functionRecordLength returns the number of operands that a release writes for a function, without its name.
func functionRecordLength(v spec.Version) int {
	length := spec.FunctionRecordLengths[0].Length
	for _, row := range spec.FunctionRecordLengths {
		if row.In(v) {
			length = row.Length
		}
	}
	return length
}

// locationRecordLength returns the number of operands that a release writes for a debug location.
func locationRecordLength(v spec.Version) int {
	switch {
	case spec.SourceAtoms.In(v):
		return atomLocationLength
	case spec.ImplicitLocations.In(v):
		return implicitLocationLength
	}
	return plainLocationLength
}

// chooseForm returns the record variant of an instruction: the one it had, or else that of release r. The
// text of a vendor's file may align an atomic instruction in any release.
func chooseForm(r spec.Version, inexact *store.Decoded, n *store.Node) uint8 {
	if n.Form&codec.FormDecoded != 0 {
		return n.Form
	}
	when := func(condition bool, bits uint8) uint8 { return uint8(codec.BoolToBit(condition)) * bits }
	isAligned := func() bool { return spec.AlignedAtomics.In(r) || inexact != nil && inexact.IsWhole && n.Align() != 0 }
	switch module.Opcode(n.Op) {
	case module.OpGetElementPtr, module.OpStore:
		return when(!spec.ExplicitTypes.In(r), codec.FormOldCode)
	case module.OpCmpXchg:
		return when(!spec.ExplicitTypes.In(r), codec.FormOldCode) | when(spec.CmpXchgPairs.In(r), codec.FormVariant) |
			when(isAligned(), codec.FormOptional)
	case module.OpAtomicRMW:
		return when(!isAligned(), codec.FormOldCode) | when(isAligned(), codec.FormOptional)
	}
	return when(!spec.ExplicitTypes.In(r), codec.FormNoType)
}

// moduleVersion returns the operand of the module's version record.
func moduleVersion(v spec.Version) uint64 {
	return codec.BoolToBit(spec.RelativeIDs.In(v)) + codec.BoolToBit(spec.StringTable.In(v))
}

// defaultProducer returns the producer of a module that was built.
func defaultProducer(v spec.Version) string { return fmt.Sprintf("LLVM%s.0-bitcode", v) }

// parseProducerVersion returns the release in a producer string of the form "LLVM<major>.<minor>".
func parseProducerVersion(producer string) (v spec.Version, ok bool) {
	rest, isLLVM := strings.CutPrefix(producer, "LLVM")
	major, rest, hasMajor := cutVersionNumber(rest)
	rest, hasDot := strings.CutPrefix(rest, ".")
	minor, _, hasMinor := cutVersionNumber(rest)
	if !isLLVM || !hasMajor || !hasDot || !hasMinor {
		return spec.Version{}, false
	}
	v = spec.Version{Major: major, Minor: minor}
	return v.Normalize(), !v.Before(spec.Oldest)
}

// cutVersionNumber parses the number of one or two digits that text starts with, after any spaces.
func cutVersionNumber(text string) (number uint8, rest string, ok bool) {
	text = strings.TrimLeft(text, " ")
	length := 0
	for ; length < min(len(text), 2) && '0' <= text[length] && text[length] <= '9'; length++ {
		number = 10*number + text[length] - '0'
	}
	return number, text[length:], length > 0
}

// isExactRelease reports whether a producer is a release of LLVM, rather than a vendor's compiler or a snapshot.
func isExactRelease(producer string) bool {
	_, isStated := parseProducerVersion(producer)
	return isStated && !strings.Contains(producer, "git") && !strings.Contains(producer, "svn")
}

// inferVersion returns the release of the module block that stream has just entered. Unless producer names it, that is
// the earliest release with all the features that the module uses. Malformed input is left to the decoder to report.
func inferVersion(stream *records.Reader, producer string, identified bool) (module.Version, error) {
	stated, isStated := parseProducerVersion(producer)
	minimum, limit, byKinds := spec.Oldest, spec.Never.Since, spec.Version{}
	if identified {
		minimum = spec.Identification.Since
	}
	var nameOperands int
	var notIR error
	hasTypes := false
	for e := stream.Entry(); stream.Next() && stream.Depth() > 0; {
		switch {
		case e.Kind == records.Enter:
			switch e.Block {
			case llvm.BlockType:
				hasTypes = true
				if isStated {
					return stated, nil
				}
			case llvm.BlockSummary, llvm.BlockModuleStrtab:
				notIR = ErrIndex
			case llvm.BlockParamAttrGroup, llvm.BlockIdentification: // in LLVM 2, the IDs of the type table and its symbol table
				if !spec.RelativeIDs.In(minimum) {
					notIR = ErrTooOld
				} else if e.Block == llvm.BlockParamAttrGroup {
					minimum = spec.Later(minimum, spec.AttributeGroups.Since)
				}
			case llvm.BlockMetadata, llvm.BlockMetadataKind:
				byKinds = spec.Later(byKinds, inferVersionFromKinds(stream))
				continue
			}
			stream.Skip()
		case e.Kind != records.Record || len(e.Ops) == 0:
		case e.Code == llvm.ModuleVersion && e.Ops[0] == 1:
			minimum = spec.Later(minimum, spec.RelativeIDs.Since)
		case e.Code == llvm.ModuleVersion && e.Ops[0] == 2:
			minimum, nameOperands = spec.Later(minimum, spec.StringTable.Since), 2
		case e.Code == llvm.ModuleGlobalVar && len(e.Ops) > nameOperands+1 && e.Ops[nameOperands+1]&explicitVariableType != 0:
			minimum = spec.Later(minimum, spec.ExplicitTypes.Since)
		case e.Code == llvm.ModuleFunction:
			// Tools that write an old format from a new LLVM list the new attachment kinds, so the length of this
			// record is an upper bound on the release that the kinds imply.
			for _, row := range spec.FunctionRecordLengths {
				if len(e.Ops)-nameOperands < row.Length {
					if row.Since.Before(limit) {
						limit = row.Since
					}
					break
				}
				minimum = spec.Later(minimum, row.Since)
			}
		}
	}
	switch {
	case !hasTypes && notIR != nil && stream.Err() == nil:
		return stated, notIR
	case isStated:
		return stated, nil
	case byKinds.Before(limit):
		minimum = spec.Later(minimum, byKinds)
	}
	return minimum, nil
}

// inferVersionFromKinds consumes the metadata block just entered, and returns the earliest release that has its
// attachment kinds or its first node, or the zero Version.
func inferVersionFromKinds(stream *records.Reader) (minimum spec.Version) {
	for e := stream.Entry(); stream.Next() && e.Kind != records.End; {
		if e.Kind == records.Enter {
			stream.Skip()
		} else if e.Kind != records.Record || e.Code == llvm.MetadataStringOld {
			continue
		} else if e.Code != llvm.MetadataKind || len(e.Ops) == 0 {
			if e.Code != llvm.MetadataOldNode && e.Code != llvm.MetadataOldFnNode && e.Code != llvm.MetadataName {
				minimum = spec.Later(minimum, spec.UntypedMetadata.Since)
			}
			stream.Skip()
			break
		} else {
			name := chars.String(e.Ops[1:])
			for _, kind := range spec.MetadataKinds {
				if kind.ID == e.Ops[0] && kind.Keyword == name {
					minimum = spec.Later(minimum, kind.Since)
				}
			}
		}
	}
	return minimum
}
