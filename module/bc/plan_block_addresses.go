package bc

import (
	"slices"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// listAddressUsers records in each function the other functions that use the address of one of its blocks, so that
// LLVM's lazy reader can load them together.
func (p *layoutPlanner) listAddressUsers(definitions []*module.Function) {
	table := &p.Store.Constants
	if !slices.ContainsFunc(table.Nodes, func(c store.Const) bool { return module.Kind(c.Kind) == module.ConstBlockAddress }) {
		return
	}
	owners := map[store.Ref][]store.Ref{} // by the constant operand of an instruction
	for _, f := range definitions {
		user, body := p.Store.Ref(f.Value()), p.Store.Body(f)
		visited := map[store.Ref]bool{}
		for inst := range f.Insts() {
			for _, ref := range body.Operands(&body.Nodes[inst.Index()]) {
				if ref.Tag() != store.Constant || visited[ref] {
					continue
				}
				visited[ref] = true
				if _, found := owners[ref]; !found {
					owners[ref] = findAddressedFunctions(table, ref)
				}
				for _, owner := range owners[ref] {
					p.addAddressUser(owner, user)
				}
			}
		}
	}
}

func (p *layoutPlanner) addAddressUser(owner, user store.Ref) {
	f := p.Store.Value(nil, owner).Function()
	if f == nil || owner == user {
		return
	}
	if users := &p.getBodyLayout(f).addressUsers; len(*users) == 0 || (*users)[len(*users)-1] != user {
		*users = append(*users, user)
	}
}

// findAddressedFunctions returns the functions of the block addresses that a constant contains at any depth.
func findAddressedFunctions(table *store.Constants, root store.Ref) (functions []store.Ref) {
	visited := map[store.Ref]bool{}
	for stack := []store.Ref{root}; len(stack) > 0; {
		c := &table.Nodes[stack[len(stack)-1].Index()]
		stack = stack[:len(stack)-1]
		for _, operand := range table.Operands(c) {
			isOwner := module.Kind(c.Kind) == module.ConstBlockAddress
			if visited[operand] || !isOwner && operand.Tag() != store.Constant {
				continue
			}
			visited[operand] = true
			if isOwner {
				functions = append(functions, operand)
			} else {
				stack = append(stack, operand)
			}
		}
	}
	return functions
}
