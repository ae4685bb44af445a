// Package internal has what the passes share.
package internal

import "github.com/bitcode/bitcode/module"

// FindListedGlobals returns the members of the arrays with the given names, such as llvm.used.
func FindListedGlobals(m *module.Module, names ...string) map[*module.Global]bool {
	isListed := map[*module.Global]bool{}
	for _, name := range names {
		if v := m.Variable(name); v != nil {
			for k := range v.Initializer().NumOperands() {
				isListed[v.Initializer().Operand(k).StripPointerCasts().Global()] = true
			}
		}
	}
	return isListed
}
