package bitcode

import (
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/thaw"
)

// trailingMetadataName names the metadata that holds a pexe's trailing bytes in base64. Unlike bytes after the module,
// metadata survives assembly text and LLVM's tools.
const trailingMetadataName = "pexe.trailing"

// ToLLVM returns a pexe as a new module of LLVM 22 that compiles for a 32-bit
// target, and any other module as it is. The pexe's trailing bytes become the
// named metadata !pexe.trailing. See [thaw.ToLLVM].
func ToLLVM(m *module.Module) (*module.Module, error) {
	if !m.Dialect().PNaCl {
		return m, nil
	}
	thawed, err := thaw.ToLLVM(m)
	if err == nil && len(m.Trailing) > 0 {
		text := thawed.NewMetadataString(base64.StdEncoding.EncodeToString(m.Trailing))
		thawed.SetNamedMetadata(trailingMetadataName, thawed.NewTuple(text.Value()))
	}
	return thawed, err
}

// ToPexe returns an LLVM module in PNaCl's subset as a new pexe, and a pexe as
// it is. It restores the trailing bytes that [ToLLVM] stored. See [thaw.ToPexe].
func ToPexe(m *module.Module) (*module.Module, error) {
	if m.Dialect().PNaCl {
		return m, nil
	}
	index := slices.IndexFunc(m.NamedMetadata(), func(n module.NamedMetadata) bool { return n.Name == trailingMetadataName })
	if index < 0 {
		return thaw.ToPexe(m)
	}
	trailing, err := decodeTrailingBytes(m.NamedMetadata()[index].Nodes)
	if err != nil {
		return nil, fmt.Errorf("!%s: %w", trailingMetadataName, err)
	}
	m = m.Clone()
	m.RemoveNamedMetadata(trailingMetadataName)
	frozen, err := thaw.ToPexe(m)
	if err != nil {
		return nil, err
	}
	frozen.Trailing = trailing
	return frozen, nil
}

func decodeTrailingBytes(nodes []module.Metadata) (trailing []byte, err error) {
	for i, node := range nodes {
		if node.NumOperands() != 1 || !node.Operand(0).Metadata().IsString() {
			return nil, fmt.Errorf("node %d is not a tuple of one string", i)
		}
		trailing, err = base64.StdEncoding.AppendDecode(trailing, []byte(node.Operand(0).Metadata().Text()))
		if err != nil {
			return nil, err
		}
	}
	return trailing, nil
}
