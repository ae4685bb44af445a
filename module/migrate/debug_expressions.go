package migrate

import (
	"slices"

	"github.com/bitcode/bitcode/internal/spec/debuginfo"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
)

// An expression is the operations of a DIExpression, each with its arguments, in the form of the newest release.
type expression struct {
	operations [][]uint64
	fragment   []uint64
}

// decodeExpression converts the operands of a record, of any version.
func decodeExpression(ops []uint64) (e expression) {
	version, elements := ops[0]>>1, ops[1:]
	for len(elements) > 0 {
		length := min(debuginfo.OperationLength(elements[0], version), len(elements))
		switch operation := slices.Clone(elements[:length]); {
		case operation[0] == debuginfo.OpFragment, operation[0] == debuginfo.OpBitPiece && version < debuginfo.FragmentVersion:
			operation[0], e.fragment = debuginfo.OpFragment, operation
		case operation[0] == debuginfo.OpPlus && length == 2:
			e.operations = append(e.operations, []uint64{debuginfo.OpPlusUConst, operation[1]})
		case operation[0] == debuginfo.OpMinus && length == 2:
			e.operations = append(e.operations, []uint64{debuginfo.OpConstU, operation[1]}, operation[:1])
		default:
			e.operations = append(e.operations, operation)
		}
		elements = elements[length:]
	}
	if version < debuginfo.TrailingDerefVersion && len(e.operations) > 0 && isDeref(e.operations[0]) {
		e.operations = append(e.operations[1:], e.operations[0])
	}
	return e
}

func isDeref(operation []uint64) bool { return operation[0] == debuginfo.OpDeref }

func appendDeref(e *expression) { e.operations = append(e.operations, []uint64{debuginfo.OpDeref}) }

func removeDeref(e *expression) {
	if len(e.operations) > 0 && isDeref(e.operations[0]) {
		e.operations = e.operations[1:]
	}
}

// encode returns the operands of a record with a header, and reports whether its version can express the operations.
// Otherwise only the fragment remains.
func (e expression) encode(header uint64, allowed map[uint64]bool) (ops []uint64, isComplete bool) {
	version, operations := header>>1, slices.Clone(e.operations)
	isArg := func(operation []uint64) bool { return operation[0] == debuginfo.OpArg }
	if len(operations) > 0 && !allowed[debuginfo.OpArg] && slices.Equal(operations[0], []uint64{debuginfo.OpArg, 0}) && !slices.ContainsFunc(operations[1:], isArg) {
		operations = operations[1:]
	}
	isComplete = !slices.ContainsFunc(operations, func(operation []uint64) bool { return !allowed[operation[0]] })
	if last := len(operations) - 1; version < debuginfo.TrailingDerefVersion && slices.ContainsFunc(operations, isDeref) {
		isComplete = isComplete && slices.IndexFunc(operations, isDeref) == last
		operations = append([][]uint64{operations[last]}, operations[:last]...)
	}
	ops = []uint64{header}
	for i := 0; isComplete && i < len(operations); i++ {
		ops = append(ops, operations[i]...)
		if operations[i][0] == debuginfo.OpPlusUConst && version < debuginfo.PostfixVersion {
			ops[len(ops)-len(operations[i])] = debuginfo.OpPlus
		}
	}
	ops = append(ops, e.fragment...)
	if e.fragment != nil && version < debuginfo.FragmentVersion {
		ops[len(ops)-len(e.fragment)] = debuginfo.OpBitPiece
	}
	return ops, isComplete
}

// convertExpression returns the operands of the target's record for the expression r, which are ops in the source.
func (c *converter) convertExpression(r store.Ref, ops []uint64, header uint64) []uint64 {
	if c.debug.operations == nil {
		c.debug.operations = debuginfo.ListOperations(c.target)
	}
	if len(ops) <= 1 {
		return []uint64{header}
	}
	c.debug.hasLeadingDerefs = c.debug.hasLeadingDerefs || ops[0]>>1 < debuginfo.TrailingDerefVersion
	converted, isComplete := decodeExpression(ops).encode(header, c.debug.operations)
	if !isComplete {
		c.markLossy(r)
	}
	return converted
}

func (c *converter) markLossy(expression store.Ref) {
	if c.debug.lossy == nil {
		c.debug.lossy = map[store.Ref]bool{}
	}
	c.debug.lossy[expression] = true
}

// editExpression returns a changed copy of an expression that has been converted.
func (c *converter) editExpression(n module.Metadata, edit func(*expression)) store.Ref {
	table, original := &c.storage.Metadata, c.storage.Ref(n.Value())
	node := table.Nodes[n.Index()]
	ops := table.AppendOperands(nil, &node)
	e := decodeExpression(ops)
	edit(&e)
	ops, isComplete := e.encode(ops[0], c.debug.operations)
	edited := table.Add(table.NewNode(node.Schema, ops))
	if !isComplete || c.debug.lossy[original] {
		c.markLossy(edited)
	}
	return edited
}
