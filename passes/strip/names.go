package strip

import (
	"strings"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/passes/internal"
)

// Names removes the names of arguments, blocks, instructions, structure types, and local variables and functions. Such
// a global keeps its name if llvm.used or llvm.compiler.used lists it, since assembly may refer to it, or if it is the key of its
// comdat. In a pexe only the entry point and the intrinsics keep their names, as after pnacl-finalize. The error is that
// of loading a body.
func Names(m *module.Module) error {
	if err := m.Load(); err != nil {
		return err
	}
	isListed := internal.FindListedGlobals(m, "llvm.used", "llvm.compiler.used")
	for g := range m.Globals() {
		isKey := g.Comdat != nil && g.Comdat.Name == g.Name()
		if g.Linkage.IsLocal() && g.Value().Alias() == nil && !isListed[g] && !isKey && !strings.HasPrefix(g.Name(), "llvm.") {
			g.SetName("")
		}
		if f := g.Value().Function(); f != nil {
			f.ClearLocalNames()
		}
	}
	for t := range m.Types() {
		if t.IsIdentified() && t.Name() != "" {
			m.RenameStruct(t, "")
		}
	}
	return nil
}
