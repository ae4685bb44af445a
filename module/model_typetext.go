package module

import (
	"fmt"
	"strconv"

	"github.com/bitcode/bitcode/internal/spec"
	"github.com/bitcode/bitcode/module/internal/llsyntax"
)

// A few records can encode a type whose text has exponential length, so String truncates at maxTypeText bytes.
const maxTypeText = 200

// String returns t as in assembly, truncated if it is very long.
func (t *Type) String() string {
	if t == nil {
		return "<nil>"
	}
	var appendType func(buf []byte, t *Type) []byte
	visits := 0
	appendType = func(buf []byte, t *Type) []byte {
		visits++
		switch {
		case visits > maxTypeText:
			return buf
		case t.identified && t.name == "":
			return strconv.AppendUint(append(buf, "%type."...), uint64(t.index), 10)
		case t.identified:
			return llsyntax.AppendName(append(buf, '%'), t.name)
		}
		return t.AppendDefinition(buf, appendType)
	}
	text := appendType(nil, t)
	if len(text) > maxTypeText || visits > maxTypeText {
		return string(text[:min(len(text), maxTypeText)]) + "..."
	}
	return string(text)
}

// AppendDefinition appends the outermost level of t as in assembly, and leaves each type within it to inner. For an
// identified structure that is its fields, or "opaque".
func (t *Type) AppendDefinition(buf []byte, inner func([]byte, *Type) []byte) []byte {
	list := func(buf []byte, first string) []byte {
		for i, member := range t.members {
			if i == 0 {
				buf = inner(append(buf, first...), member)
			} else {
				buf = inner(append(buf, ", "...), member) // a constant is appended without a call
			}
		}
		return buf
	}
	switch t.kind {
	case IntKind:
		return strconv.AppendUint(append(buf, 'i'), t.n, 10)
	case ByteKind:
		return strconv.AppendUint(append(buf, 'b'), t.n, 10)
	case PointerKind:
		if t.elem == nil {
			return t.appendAddrSpace(append(buf, "ptr"...))
		}
		return append(t.appendAddrSpace(inner(buf, t.elem)), '*')
	case ArrayKind:
		return append(t.appendSequence(append(buf, '['), inner), ']')
	case VectorKind:
		buf = append(buf, '<')
		if t.flag {
			buf = append(buf, "vscale x "...)
		}
		return append(t.appendSequence(buf, inner), '>')
	case StructKind:
		if !t.hasBody {
			return append(buf, "opaque"...)
		}
		opening, closing := "{", "}"
		if t.flag {
			opening, closing = "<{", "}>"
		}
		buf = append(buf, opening...)
		if len(t.members) > 0 {
			buf = append(list(buf, " "), ' ')
		}
		return append(buf, closing...)
	case FuncKind:
		buf = list(append(inner(buf, t.elem), " ("...), "")
		if t.flag && len(t.members) > 0 {
			buf = append(buf, ", "...)
		}
		if t.flag {
			buf = append(buf, "..."...)
		}
		return append(buf, ')')
	case UnknownKind:
		return fmt.Appendf(buf, "%s.%d%v", spec.TypeKinds[t.kind].Keyword, t.n, t.ints)
	case TargetKind:
		buf = list(llsyntax.AppendQuoted(append(buf, "target("...), t.name), ", ")
		for _, n := range t.ints {
			buf = strconv.AppendUint(append(buf, ", "...), n, 10)
		}
		return append(buf, ')')
	}
	return append(buf, spec.TypeKinds[t.kind].Keyword...)
}

func (t *Type) appendAddrSpace(buf []byte) []byte {
	if t.n == 0 {
		return buf
	}
	return append(strconv.AppendUint(append(buf, " addrspace("...), t.n, 10), ')')
}

func (t *Type) appendSequence(buf []byte, inner func([]byte, *Type) []byte) []byte {
	return inner(append(strconv.AppendUint(buf, t.n, 10), " x "...), t.elem)
}
