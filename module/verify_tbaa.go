package module

import (
	"errors"
	"fmt"

	"github.com/bitcode/bitcode/internal/spec"
)

// This file checks the metadata of type-based alias analysis.
//
// An access tag is {base type, access type, offset, [size], [is immutable]}. A type is {name, (member, offset)...} or,
// in the format with sizes, {parent, size, name, (member, offset, size)...}. A scalar's only member is its parent.

// maxTypeDepth bounds the path from a base type to the root, so that a cycle ends.
const maxTypeDepth = 1000

func (v *verifier) checkAccessTag(tag Metadata) error {
	if tag.getChild(0).IsString() {
		return nil // a scalar type, which every reader converts to a tag
	}
	base, access := tag.getChild(0), tag.getChild(1)
	if !base.isNode() || !access.isNode() || !isIntValue(tag.getOperand(2)) {
		return errors.New("expected a base type, an access type and an integer offset")
	}
	hasSizes, count := access.NumOperands() >= 3 && access.getChild(0).isNode() && v.enforces(spec.SizedTBAA), 3
	if hasSizes {
		count++
	}
	isImmutable, isInt := tag.getOperand(count).Uint64()
	if tag.NumOperands() != count && (tag.NumOperands() != count+1 || !isInt || isImmutable > 1) || !isIntValue(tag.getOperand(count-1)) {
		return fmt.Errorf("expected %d operands, and optionally 0 or 1", count)
	}
	offset, _ := tag.Operand(2).Uint64()
	hasAccessType := false
	for depth := 0; base.NumOperands() >= 2 && (!hasSizes || !hasAccessType); depth++ {
		if depth == maxTypeDepth {
			return errors.New("the types form a cycle")
		}
		if isSameMetadata(base.Value(), access.Value()) {
			if offset != 0 {
				return fmt.Errorf("the offset is %d bytes into the access type, expected 0", offset)
			}
			if !hasSizes && base.NumOperands() > 3 {
				return errors.New("the access type is a structure, expected a scalar")
			}
			hasAccessType = true
		}
		member, memberOffset, err := findMemberAt(base, offset, hasSizes)
		if err != nil {
			return &nodeError{base, err}
		}
		base, offset = member, offset-memberOffset
	}
	return newShapeError(hasAccessType, "the access type at the offset in the base type")
}

// findMemberAt checks a type node, and returns the member that contains an offset, with its own offset.
func findMemberAt(t Metadata, offset uint64, hasSizes bool) (member Metadata, memberOffset uint64, err error) {
	first, stride, count := 1, 2, t.NumOperands()
	switch {
	case hasSizes && (count%3 != 0 || !isIntValue(t.Operand(1))):
		return member, 0, errors.New("malformed type, expected a parent, a size, a name, and members with an offset and a size")
	case hasSizes && count == 3:
		return t.getChild(0), 0, nil
	case hasSizes:
		first, stride = 3, 3
	case !t.getChild(0).IsString() || count != 2 && count%2 == 0 || !t.getChild(1).isNode():
		return member, 0, errors.New("malformed type, expected a name, and members with an offset")
	case count == 2:
		return t.getChild(1), 0, nil
	}
	var previous uint64
	for k := first; k < count; k += stride {
		start, isInt := t.Operand(k + 1).Uint64()
		if !t.getChild(k).isNode() || !isInt || start < previous {
			return member, 0, fmt.Errorf("member %d of a type is malformed, expected a type and an offset of at least %d", (k-first)/stride, previous)
		}
		if start <= offset {
			member, memberOffset = t.getChild(k), start
		}
		previous = start
	}
	return member, memberOffset, newShapeError(member.IsValid(), fmt.Sprint("a member at offset ", offset))
}
