package debuginfo

import (
	"iter"
	"strconv"
	"strings"
	"sync"

	"github.com/bitcode/bitcode/internal/spec"
)

// Names are the keywords for the values of an enumeration, or for the members of a set of flags.
type Names struct {
	prefix string
	list   string // word, or word=value; a word without a value has the next one, or the next bit in a set
	isSet  bool
	groups []uint64 // of a set: the masks of multi-bit fields, whose values have one name
	former []formerName

	once    sync.Once // list is parsed on first use, since most programs never need a keyword
	byValue map[uint64]string
	byName  map[string]uint64
	small   [128]string
}

// A formerName is the name that a value had before release until, or "" if it had none.
type formerName struct {
	value uint64
	name  string
	until spec.Version
}

func enumeration(prefix, list string) *Names { return &Names{prefix: prefix, list: list} }

// addNumbered adds the 32 keywords stem0 to stem31, with values that start at first.
func (n *Names) addNumbered(stem string, first uint64) *Names {
	n.list += " " + stem + "#=" + strconv.FormatUint(first, 10)
	return n
}

// LLVM's own enumerations.
var (
	checksumKinds   = enumeration("CSK_", "MD5=1 SHA1 SHA256")
	fixedPointKinds = enumeration("", "Binary Decimal Rational")
	emissionKinds   = &Names{
		list:   "NoDebug FullDebug LineTablesOnly DebugDirectivesOnly",
		former: []formerName{{0, "", llvm3(9)}, {1, "", llvm3(9)}, {2, "", llvm3(9)}},
	}
	nameTableKinds = &Names{list: "Default GNU None Apple", former: []formerName{{1, "true", llvm(8)}}}

	nodeFlags = &Names{
		prefix: "DIFlag", isSet: true, groups: []uint64{3, 3 << 16},
		list: `Public=3 SingleInheritance=0x10000 MultipleInheritance VirtualInheritance=0x30000 IndirectVirtualBase=0x24
			Private=1 Protected FwdDecl AppleBlock ReservedBit4 Virtual Artificial Explicit Prototyped ObjcClassComplete
			ObjectPointer Vector StaticMember LValueReference RValueReference ExportSymbols IntroducedVirtual=0x40000
			BitField NoReturn TypePassByValue=0x400000 TypePassByReference EnumClass Thunk NonTrivial BigEndian
			LittleEndian AllCallsDescribed NameIsSimplified`,
		former: []formerName{
			{1 << 4, "DIFlagBlockByrefStruct", llvm(10)}, {1 << 15, "DIFlagExternalTypeRef", llvm(5)}, {1 << 15, "DIFlagReserved", llvm(10)},
			{1 << 21, "DIFlagMainSubprogram", llvm(9)}, {1 << 24, "DIFlagFixedEnum", llvm(8)}, {1 << 26, "DIFlagTrivial", llvm(9)},
			{1 << 30, "DIFlagArgumentNotModified", llvm(10)}, {1 << 30, "", llvm(22)},
		},
	}
	subprogramFlags = &Names{
		prefix: "DISPFlag", isSet: true,
		list: "Virtual=1 PureVirtual LocalToUnit Definition Optimized Pure Elemental Recursive MainSubprogram Deleted ObjCDirect=0x800",
	}
)

func (n *Names) parse() {
	n.byValue = map[uint64]string{}
	var value uint64
	for word := range strings.FieldsSeq(n.list) {
		word, literal, ok := strings.Cut(word, "=")
		if ok {
			value, _ = strconv.ParseUint(literal, 0, 64)
		}
		if stem, ok := strings.CutSuffix(word, "#"); ok {
			for i := range 32 {
				n.byValue[value+uint64(i)] = n.prefix + stem + strconv.Itoa(i)
			}
			continue
		}
		n.byValue[value] = n.prefix + word
		if n.isSet {
			value <<= 1
		} else {
			value++
		}
	}
	n.byName = make(map[string]uint64, len(n.byValue))
	for _, f := range n.former {
		n.byName[f.name] = f.value
	}
	delete(n.byName, "")
	for value, name := range n.byValue {
		n.byName[name] = value
	}
	if n.isSet {
		n.byName[n.prefix+"Zero"] = 0
	}
	for value := range n.small {
		n.small[value] = n.byValue[uint64(value)]
	}
}

// Name returns a release's keyword for a value, or "" if it has none.
func (n *Names) Name(value uint64, r spec.Version) string {
	n.once.Do(n.parse)
	for i := range n.former {
		if f := &n.former[i]; f.value == value && r.Before(f.until) {
			return f.name
		}
	}
	if value < uint64(len(n.small)) {
		return n.small[value]
	}
	return n.byValue[value]
}

// Append appends the keyword of value in release r, or the keywords of a set of flags. A value without a keyword is
// appended as a number.
func (n *Names) Append(b []byte, value uint64, r spec.Version) []byte {
	if !n.isSet {
		if name := n.Name(value, r); name != "" {
			return append(b, name...)
		}
		return strconv.AppendUint(b, value, 10)
	}
	separator, unnamed := "", uint64(0)
	for member := range n.members(value) {
		if name := n.Name(member, r); name != "" {
			b, separator = append(append(b, separator...), name...), " | "
		} else {
			unnamed |= member
		}
	}
	if unnamed != 0 || value == 0 {
		return strconv.AppendUint(append(b, separator...), unnamed, 10)
	}
	return b
}

// Parse returns the value of text, which has the form that [Names.Append] produces for any release.
func (n *Names) Parse(text string) (value uint64, ok bool) {
	if !n.isSet {
		return n.parseKeyword(text)
	}
	for name := range strings.SplitSeq(text, "|") {
		member, ok := n.parseKeyword(strings.TrimSpace(name))
		if !ok {
			return 0, false
		}
		value |= member
	}
	return value, true
}

// Lookup returns the value of a keyword of any release, and reports whether name is one.
func (n *Names) Lookup(name string) (uint64, bool) {
	n.once.Do(n.parse)
	value, ok := n.byName[name]
	return value, ok
}

func (n *Names) parseKeyword(name string) (uint64, bool) {
	if value, ok := n.Lookup(name); ok {
		return value, true
	}
	value, err := strconv.ParseUint(name, 10, 64)
	return value, err == nil
}

// members iterates over the parts of a set of flags that can have a name, in the order of assembly.
func (n *Names) members(set uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for _, group := range n.groups {
			if set&group != 0 && !yield(set&group) {
				return
			}
			set &^= group
		}
		const indirectVirtualBase = 0x24 // two flags that mean something else together
		if n == nodeFlags && set&indirectVirtualBase == indirectVirtualBase {
			set &^= indirectVirtualBase
			if !yield(indirectVirtualBase) {
				return
			}
		}
		for set != 0 && yield(set&-set) {
			set &= set - 1
		}
	}
}
