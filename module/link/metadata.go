package link

import (
	"strings"

	"github.com/bitcode/bitcode/module"
)

const flagsName = "llvm.module.flags"

// A namedTable collects the named metadata of the destination, other than the module flags.
type namedTable struct {
	lists    []module.NamedMetadata
	indices  map[string]int
	isListed map[namedEntry]bool
}

type namedEntry struct {
	list int
	node module.Metadata
}

// addList appends the mapping of each node of list to the list of that name, unless it is there already.
func (t *namedTable) addList(list module.NamedMetadata, mapper *module.Mapper) {
	index, found := t.indices[list.Name]
	if !found {
		index = len(t.lists)
		t.indices[list.Name], t.lists = index, append(t.lists, module.NamedMetadata{Name: list.Name})
	}
	if list.Name == flagsName {
		return
	}
	// Repetitions within one module stay: some lists are indexed by position.
	first := len(t.lists[index].Nodes)
	for _, node := range list.Nodes {
		if mapped := mapper.MapMetadata(node); !t.isListed[namedEntry{index, mapped}] {
			t.lists[index].Nodes = append(t.lists[index].Nodes, mapped)
		}
	}
	for _, node := range t.lists[index].Nodes[first:] {
		t.isListed[namedEntry{index, node}] = true
	}
}

// indexMetadata enters the destination's own metadata in the linker's tables.
func (l *Linker) indexMetadata() {
	l.debugTypes = map[string]module.Metadata{}
	for v := range l.m.Metadata() {
		if identifier := getTypeIdentifier(v.Metadata()); identifier != "" {
			if known := l.debugTypes[identifier]; !known.IsValid() || isForwardDeclaration(known) {
				l.debugTypes[identifier] = v.Metadata()
			}
		}
	}
	l.named = namedTable{indices: map[string]int{}, isListed: map[namedEntry]bool{}}
	l.flags.byKey = map[string]*flag{}
	// Through the merge table, equal nodes of the destination and of the sources become one handle.
	s := &source{Linker: l, options: l.config, from: l.m, mapper: module.NewMapper(l.m, l.m)}
	s.mapper.Merge = &l.merge
	s.linkNamedMetadata()
}

func (s *source) linkNamedMetadata() {
	for _, list := range s.from.NamedMetadata() {
		s.named.addList(list, s.mapper)
		if list.Name == flagsName {
			s.linkFlags(list.Nodes)
		}
	}
}

func (l *Linker) finishMetadata() {
	for _, list := range l.named.lists {
		if list.Name == flagsName {
			list.Nodes = l.listFlags()
		}
		l.m.SetNamedMetadata(list.Name, list.Nodes...)
	}
}

// getTypeIdentifier returns the name by which a debug-info type is the same in all modules, or "". A type that is local
// to a function has none, since it belongs to one copy of that function.
func getTypeIdentifier(n module.Metadata) string {
	if n.Kind() != "DICompositeType" {
		return ""
	}
	identifier := n.Field("identifier").Text()
	if identifier == "" {
		return ""
	}
	switch n.Field("scope").Node().Kind() {
	case "DISubprogram", "DILexicalBlock", "DILexicalBlockFile":
		return ""
	}
	return identifier
}

func isForwardDeclaration(n module.Metadata) bool {
	const flagFwdDecl = 1 << 2
	return n.Field("flags").Int()&flagFwdDecl != 0
}

// mapDebugType maps the types of one identifier to one node: the first definition, or else the first declaration.
func (s *source) mapDebugType(n module.Metadata) module.Metadata {
	identifier := getTypeIdentifier(n)
	if identifier == "" {
		return module.Metadata{}
	}
	known := s.debugTypes[identifier]
	switch {
	case !known.IsValid():
		known = s.mapper.CopyMetadata(n)
		s.debugTypes[strings.Clone(identifier)] = known
	case known.Field("tag").Int() != n.Field("tag").Int():
		return module.Metadata{}
	case isForwardDeclaration(known) && !isForwardDeclaration(n):
		s.mapper.OverwriteMetadata(n, known)
	default:
		return known
	}
	known.SetNumber(0, known.Number(0)|1) // distinct, as LLVM makes it
	return known
}
