package link

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bitcode/bitcode/module"
)

// A flagTable collects the module flags of the destination. Their values are merged, so equal ones are one handle.
type flagTable struct {
	flags        []*flag
	byKey        map[string]*flag // without the requirements
	requirements []*flag
}

type flag struct {
	key       string
	node      module.Metadata // the tuple, which is obsolete in its behavior and value
	behavior  module.Value
	value     module.Value
	input     int32 // the number of the input that value comes from
	lastInput int32 // the number of the last input that has the flag

	// The operands of value followed by what was appended; nil until then.
	elements []module.Value
	isListed map[module.Value]bool
}

func (f *flag) getBehavior() module.FlagBehavior { return module.FlagBehavior(getInteger(f.behavior)) }

func getInteger(v module.Value) uint64 {
	n, _ := v.Uint64()
	return n
}

func (s *source) linkFlags(nodes []module.Metadata) {
	t, isFirst := &s.flags, len(s.flags.flags) == 0
	for _, original := range nodes {
		node := s.mapper.MapMetadata(original)
		s.flush()
		if node.NumOperands() != 3 || !node.Operand(1).Metadata().IsString() || node.Operand(0).Kind() != module.ConstInt {
			s.failInput(errors.New("a module flag is not a tuple of a behavior, a key and a value"))
			return
		}
		f := &flag{
			key: node.Operand(1).Metadata().Text(), node: node, behavior: node.Operand(0), value: node.Operand(2),
			input: s.number, lastInput: s.number,
		}
		switch existing := t.byKey[f.key]; {
		case f.getBehavior() == module.FlagRequire:
			if !slices.ContainsFunc(t.requirements, func(other *flag) bool { return other.value == f.value }) {
				t.flags, t.requirements = append(t.flags, f), append(t.requirements, f)
			}
		case existing != nil:
			existing.lastInput = s.number
			s.mergeFlag(existing, f)
		default:
			t.flags, t.byKey[f.key] = append(t.flags, f), f
			if !isFirst {
				f.lastInput = -1 // an earlier module lacks it
			}
		}
	}
	if isFirst {
		return
	}
	for _, f := range t.flags {
		// A module that has flags, but not this one, counts as having the value 0.
		if f.getBehavior() == module.FlagMin && f.lastInput != s.number && f.value.Kind() == module.ConstInt {
			f.value = s.m.Int(f.value.Type(), 0)
		}
	}
	for _, requirement := range t.requirements {
		s.checkRequirement(requirement)
	}
}

func (s *source) checkRequirement(requirement *flag) {
	pair := requirement.value.Metadata()
	if pair.NumOperands() != 2 {
		s.failInput(fmt.Errorf("the value of the required module flag %q is not a pair", requirement.key))
		return
	}
	key := pair.Operand(0).Metadata().Text()
	f, other := s.flags.byKey[key], s.number
	if f != nil && f.value == pair.Operand(1) {
		return
	}
	if f != nil {
		other = f.input
	}
	s.fail(&ConflictError{
		fmt.Sprintf("module flag %q", key), "does not have the required value " + describeValue(pair.Operand(1)),
		s.inputNames[requirement.input], s.inputNames[other],
	})
}

func describeValue(v module.Value) string {
	if !v.IsValid() {
		return "null"
	}
	return v.String()
}

// mergeFlag merges f, a flag of the source, into the existing one of the same key.
func (s *source) mergeFlag(existing, f *flag) {
	subject := fmt.Sprintf("module flag %q", f.key)
	describeConflict := func() *ConflictError {
		return s.newConflict(subject, fmt.Sprintf("has the values %s and %s", describeValue(existing.value), describeValue(f.value)), int(existing.input))
	}
	old, current := existing.getBehavior(), f.getBehavior()
	has := func(behavior module.FlagBehavior) bool { return old == behavior || current == behavior }
	isDifferent := existing.value != f.value
	switch {
	case old == current && isDifferent && (old == module.FlagError || old == module.FlagOverride):
		s.fail(describeConflict())
	case old == module.FlagOverride:
	case current == module.FlagOverride:
		*existing = *f
	case old != current && !(has(module.FlagWarning) && (has(module.FlagMin) || has(module.FlagMax))):
		s.fail(s.newConflict(subject, fmt.Sprintf("has the behaviors %d and %d", old, current), int(existing.input)))
	case has(module.FlagAppend) || has(module.FlagAppendUnique):
		existing.appendElements(f.value.Metadata(), has(module.FlagAppendUnique))
	default:
		if has(module.FlagWarning) && isDifferent {
			s.options.warn(describeConflict().Error())
		}
		if old == module.FlagWarning {
			existing.behavior = f.behavior
		}
		oldValue, value := getInteger(existing.value), getInteger(f.value)
		if has(module.FlagMin) && value < oldValue || has(module.FlagMax) && value > oldValue {
			existing.value, existing.input = f.value, f.input
		}
	}
}

func (f *flag) appendElements(tuple module.Metadata, isUnique bool) {
	if f.isListed == nil {
		f.isListed = map[module.Value]bool{}
		f.appendElements(f.value.Metadata(), isUnique)
	}
	for k := range tuple.NumOperands() {
		if element := tuple.Operand(k); !isUnique || !f.isListed[element] {
			f.isListed[element], f.elements = true, append(f.elements, element)
		}
	}
}

func (l *Linker) listFlags() (nodes []module.Metadata) {
	for _, f := range l.flags.flags {
		if f.isListed != nil {
			f.value = l.m.NewTuple(f.elements...).Value()
		}
		if f.value != f.node.Operand(2) || f.behavior != f.node.Operand(0) {
			f.node = l.m.NewTuple(f.behavior, f.node.Operand(1), f.value)
		}
		nodes = append(nodes, f.node)
	}
	return nodes
}
