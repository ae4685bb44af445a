package thaw

import (
	"slices"
	"strings"

	"github.com/bitcode/bitcode/module"
)

// renamePrefix renames a definition whose name the compiler or the host reserves. An unstripped
// pexe has a memcpy of its own that calls llvm.memcpy, which would compile to a call of itself.
const renamePrefix = "pexe."

var libraryNames = []string{
	readTPName, setjmpName, longjmpName, "_GLOBAL_OFFSET_TABLE_", "abort", "bcmp", "memcmp", "memcpy", "memmove",
	"memset", "fabs", "fabsf", "fmod", "fmodf", "sqrt", "sqrtf", "trunc", "truncf",
}

// isReserved reports whether a definition must not have the name. A name that has the prefix already gets it again,
// so that no two collide and the renaming can be undone.
func isReserved(name string, linkage module.Linkage) bool {
	for strings.HasPrefix(name, renamePrefix) {
		name = name[len(renamePrefix):]
	}
	// The helpers of all targets start with two underscores: __udivdi3, __atomic_load_8, __stack_pointer.
	return slices.Contains(libraryNames, name) || strings.HasPrefix(name, "llvm.") ||
		strings.HasPrefix(name, "__") && linkage.IsLocal()
}

func getThawedName(g *module.Global) string {
	if !g.IsDeclaration() && isReserved(g.Name(), g.Linkage) {
		return renamePrefix + g.Name()
	}
	return g.Name()
}

// getOriginalName undoes getThawedName, unless something else in the module has the name that this gives.
func getOriginalName(g *module.Global) string {
	name, renamed := strings.CutPrefix(g.Name(), renamePrefix)
	if !renamed || g.IsDeclaration() || !isReserved(name, g.Linkage) || strings.HasPrefix(name, "llvm.") {
		return g.Name()
	}
	if other := g.Module().Lookup(name); other.IsValid() && findIntrinsic(other.Function()) == nil {
		return g.Name()
	}
	return name
}
