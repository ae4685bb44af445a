package module

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/internal/spec"
)

// This file checks the named metadata and the variables that have a meaning to LLVM.

func (v *verifier) checkNamedMetadata(list NamedMetadata) {
	for k, node := range list.Nodes {
		var err error
		switch {
		case !node.isNode():
			v.report(nil, fmt.Errorf("operand %d of named metadata %q is null or a string, expected a node", k, list.Name))
			return
		case list.Name == "llvm.ident" && v.hasBaseRules, list.Name == "llvm.commandline" && v.enforces(spec.CommandLineRule):
			err = newShapeError(node.NumOperands() == 1 && node.getChild(0).IsString(), "one string")
		case list.Name == "llvm.dbg.cu" && v.checksBodyDebugInfo:
			err = newShapeError(node.Kind() == "DICompileUnit", "a DICompileUnit")
		}
		if err != nil {
			v.report(nil, &nodeError{node, fmt.Errorf("operand %d of !%s: %w", k, list.Name, err)})
		}
	}
	switch {
	case list.Name == moduleFlagsName && v.hasBaseRules:
		v.checkModuleFlags(list.Nodes)
	case strings.HasPrefix(list.Name, "llvm.dbg.") && list.Name != "llvm.dbg.cu" && v.checksBodyDebugInfo:
		v.report(nil, fmt.Errorf("unknown named metadata %.100q, expected only llvm.dbg.cu with this prefix", list.Name))
	}
}

func (v *verifier) checkModuleFlags(nodes []Metadata) {
	values := map[string]Value{}
	var requirements []Metadata
	for _, node := range nodes {
		behavior, isInt := node.getOperand(0).Uint64()
		if node.NumOperands() != 3 || !isInt || !node.getChild(1).IsString() {
			v.report(nil, &nodeError{node, errors.New("invalid module flag, expected an integer behavior, a string key and a value")})
			continue
		}
		key, value := node.getChild(1).Text(), node.Operand(2)
		err := v.checkFlagValue(behavior, key, value)
		if _, isRepeated := values[key]; behavior == uint64(FlagRequire) && err == nil {
			requirements = append(requirements, value.Metadata())
		} else if isRepeated && err == nil {
			err = errors.New("an earlier flag has the same key")
		} else {
			values[key] = value
		}
		if err != nil {
			v.report(nil, &nodeError{node, fmt.Errorf("module flag %.100q: %w", key, err)})
		}
	}
	for _, requirement := range requirements {
		key := requirement.getChild(0).Text()
		if value, isPresent := values[key]; !isPresent || !isSameMetadata(value, requirement.Operand(1)) {
			v.report(nil, &nodeError{requirement, fmt.Errorf("module flag %.100q is missing, or does not have the required value", key)})
		}
	}
	const platform, version = "aarch64-elf-pauthabi-platform", "aarch64-elf-pauthabi-version"
	if isIntValue(values[platform]) != isIntValue(values[version]) && v.enforces(spec.PAuthFlagsRule) {
		v.report(nil, fmt.Errorf("the module flags %q and %q require each other", platform, version))
	}
}

func (v *verifier) checkFlagValue(behavior uint64, key string, value Value) error {
	last := uint64(FlagMax)
	if v.enforces(spec.MinFlagBehavior) || v.m.store.Inexact != nil {
		last = uint64(FlagMin)
	}
	isIntegerFlag := slices.ContainsFunc(spec.IntegerModuleFlags[:], func(row spec.Row) bool { return row.Keyword == key && v.enforces(row.Span) })
	switch kind := FlagBehavior(behavior); {
	case behavior == 0 || behavior > last:
		return fmt.Errorf("unknown behavior %d, expected 1 to %d", behavior, last)
	case kind == FlagMin:
		return newShapeError(isIntValue(value) && value.BigInt().Sign() >= 0, "an integer that is not negative")
	case kind == FlagMax || isIntegerFlag:
		return newShapeError(isIntValue(value), "an integer")
	case kind == FlagRequire:
		return newShapeError(value.Metadata().NumOperands() == 2 && value.Metadata().getChild(0).IsString(), "a pair of a key and a value")
	case (kind == FlagAppend || kind == FlagAppendUnique) && !isNodeValue(value):
		return errors.New("expected a node to append to")
	case key == "CG Profile" && v.enforces(spec.CallGraphFlagRule):
		return newShapeError(value.Metadata().allOperands(0, isCallGraphEdge), "triples of a caller, a callee and an integer count")
	}
	return nil
}

func isCallGraphEdge(v Value) bool {
	edge := v.Metadata()
	isEnd := func(v Value) bool { return !v.IsValid() || v.StripPointerCasts().Function() != nil }
	return edge.NumOperands() == 3 && isEnd(edge.Operand(0)) && isEnd(edge.Operand(1)) && isIntValue(edge.Operand(2))
}

func isUsedList(name string) bool { return name == "llvm.used" || name == "llvm.compiler.used" }
func isStructorList(name string) bool {
	return name == "llvm.global_ctors" || name == "llvm.global_dtors"
}

// isSpecialVariable reports whether g is a list that only the compiler and the linker read.
func (g *Global) isSpecialVariable() bool {
	return (isUsedList(g.name) || isStructorList(g.name)) && g.owner.kind() == VariableValue
}

func (v *verifier) checkSpecialVariable(list *Variable) error {
	t, initializer := list.valueType, list.Initializer()
	switch {
	case initializer.IsValid() && list.Linkage != Appending:
		return fmt.Errorf("the variable has %v linkage, expected appending", list.Linkage)
	case t.kind != ArrayKind:
		return nil
	case isStructorList(list.name):
		fields := t.elem.members
		hasData := len(fields) == 3 && fields[2].IsPointer()
		isValid := t.elem.kind == StructKind && (hasData || len(fields) == 2) && fields[0].isInt(32) && fields[1].IsPointer() &&
			(fields[1].elem == nil || fields[1].elem.kind == FuncKind && fields[1].elem.elem.IsVoid() && len(fields[1].elem.members) == 0)
		return checkTypeClass(isValid, "the element", t.elem, "a structure of an i32 priority, a pointer to a function void() and a pointer")
	case !t.elem.IsPointer():
		return newTypeError("the element", t.elem, "a pointer")
	case initializer.IsValid() && !initializer.hasKind(ConstAggregate):
		return fmt.Errorf("the initializer is %s, expected a list of named globals", initializer.summarize())
	}
	for k := range initializer.NumOperands() {
		if g := initializer.Operand(k).StripPointerCasts().Global(); g == nil || g.name == "" {
			return fmt.Errorf("element %d is %s, expected a named global", k, initializer.Operand(k).summarize())
		}
	}
	return nil
}

// checkLinkerProperties checks the combination of a global's linkage, visibility and storage class.
func (v *verifier) checkLinkerProperties(g *Global) error {
	if g.Linkage == Private && g.Comdat != nil && g.Comdat.Name == g.name && strings.Contains(v.m.Triple, "-windows") && !strings.HasSuffix(v.m.Triple, "elf") {
		return errors.New("in COFF the key of a comdat cannot have private linkage")
	}
	switch {
	case g.DLLStorage == NoDLLStorage || g.Linkage.IsLocal(): // the reader ignores that of a local symbol
	case v.enforces(spec.DLLVisibilityRule) && (g.Visibility == Hidden || g.Visibility == Protected && g.DLLStorage == DLLImport):
		return fmt.Errorf("%v is incompatible with %v visibility", g.DLLStorage, g.Visibility)
	case g.DLLStorage == DLLImport && g.DSOLocal && v.enforces(spec.DLLImportNotLocal):
		return errors.New("dllimport is incompatible with dso_local")
	case g.owner.kind() == AliasValue && !v.enforces(spec.DLLImportAliasRule):
	case g.DLLStorage == DLLImport && !g.IsDeclaration() && g.Linkage != AvailableExternally:
		return errors.New("dllimport requires a declaration or available_externally linkage")
	}
	return nil
}

// isInterposable reports whether the linker may replace a definition by one that is not equivalent.
func (l Linkage) isInterposable() bool {
	return l == Weak || l == LinkOnce || l == Common || l == ExternWeak
}

// checkAliasTarget checks a global that the target of an alias refers to.
func (v *verifier) checkAliasTarget(a *Alias, g *Global) error {
	switch isAvailable := g.Linkage == AvailableExternally; {
	case g.IsDeclaration() && v.m.hasFeature(spec.StrictGlobals):
		return fmt.Errorf("the target refers to the declaration %v, expected a definition", g)
	case !v.hasBaseRules:
	case isAvailable != (a.Linkage == AvailableExternally):
		return fmt.Errorf("the target refers to %v, but only one of it and the alias has available_externally linkage", g)
	case g.Linkage.isInterposable() && g.Value().Alias() != nil && !g.Value().Alias().ifunc:
		return fmt.Errorf("the target refers to the alias %v, which has %v linkage and so can be replaced", g, g.Linkage)
	}
	return nil
}
