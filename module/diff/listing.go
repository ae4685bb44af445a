package diff

import (
	"strings"
	"sync"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
)

// A Listing is the assembly of a module, split into definitions. The zero value is an empty module.
type Listing struct {
	text        string
	parseOnce   sync.Once
	definitions []definition // set by parse
}

// A definition is a function, or one line at the top level.
type definition struct {
	name  string // such as "@f", "%struct.S", "!7", "#0" or "target triple"
	lines []line
	// isNumbered is set if the name depends on the rest of the module, so that only contents and uses identify it.
	isNumbered bool
}

// A line is a line of assembly, split into the names that may be renumbered and the rest.
type line struct {
	text   string
	number int // in the assembly, from 1
	// shape is a hash of the text without comments and references. The seed is random, so no input can force a collision.
	shape      uint64
	references []reference
}

// A reference is the index in Listing.definitions of a numbered definition or, if it is negative, the complement of the
// index of the line that defines a local value, within its function.
type reference int32

func (r reference) isLocal() bool { return r < 0 }

// NewListing prints m, with the given options.
func NewListing(m *module.Module, options ...ll.Option) (*Listing, error) {
	var text doublingBuilder
	if err := ll.Print(&text, m, options...); err != nil {
		return nil, err
	}
	return &Listing{text: text.builder.String()}, nil
}

// A doublingBuilder copies less than a [strings.Builder], whose Write grows a large buffer by only a quarter.
type doublingBuilder struct{ builder strings.Builder }

func (b *doublingBuilder) Write(p []byte) (int, error) {
	b.builder.Grow(len(p))
	return b.builder.Write(p)
}

// parse sets l.definitions, unless an earlier call did.
func (l *Listing) parse() {
	l.parseOnce.Do(func() {
		l.definitions = splitDefinitions(l.text)
		scanDefinitions(l.definitions)
	})
}

func splitDefinitions(text string) (definitions []definition) {
	lines := make([]line, 0, strings.Count(text, "\n"))
	for text := range strings.Lines(text) {
		lines = append(lines, line{text: strings.TrimSuffix(text, "\n"), number: len(lines) + 1})
	}
	for len(lines) > 0 {
		text, lineCount := lines[0].text, 1
		if strings.HasPrefix(text, "define ") {
			for lineCount < len(lines) && lines[lineCount-1].text != "}" {
				lineCount++
			}
		}
		if text != "" && text[0] != ';' {
			name, isNumbered := parseDefinitionName(text)
			alloc.Push(&definitions, definition{name, lines[:lineCount], isNumbered})
		}
		lines = lines[lineCount:]
	}
	return definitions
}

// parseDefinitionName returns the name of the definition that starts with the line text.
func parseDefinitionName(text string) (name string, isNumbered bool) {
	text = strings.TrimPrefix(text, "attributes ")
	if strings.HasPrefix(text, "define ") || strings.HasPrefix(text, "declare ") {
		for text != "" && text[0] != '@' {
			_, text = cutToken(text)
		}
		name, _ = cutToken(text)
		return name, false
	}
	name, rest := cutToken(text)
	stem := trimNumber(name)
	switch name[0] {
	case '!', '#':
		return name, len(stem) == 1
	case '%': // LLVM adds a suffix such as ".12" to a type whose name is taken
		return name, true
	case '@': // such as the string literals @.str, @.str.1 and @0
		return name, len(stem) == 1 || strings.HasPrefix(rest, " = private ")
	case '$':
		return name, false
	}
	name, _, _ = strings.Cut(text, ` "`)
	name, _, _ = strings.Cut(name, " =")
	return name, false
}

// trimNumber returns a name without the digits and dots at its end, and without its closing quote.
func trimNumber(name string) string {
	for name != "" && characterClasses[name[len(name)-1]]&suffixClass != 0 {
		name = name[:len(name)-1]
	}
	return name
}

// trimUniquingSuffix is trimNumber, but keeps digits that are part of a word, as in %struct.vec3.
func trimUniquingSuffix(name string) string {
	stem := trimNumber(name)
	if len(stem) == 1 {
		return stem
	}
	digits, _, _ := strings.Cut(strings.TrimSuffix(name[len(stem):], `"`), ".")
	return name[:len(stem)+len(digits)]
}

// cutToken splits text after a name with its sigil, a word, a quoted string or any other character.
func cutToken(text string) (token, rest string) {
	end := 0
	if text != "" && characterClasses[text[0]]&sigilClass != 0 {
		end++
	}
	if strings.HasPrefix(text[end:], `"`) {
		end += strings.IndexByte(text[end+1:], '"') + 2 // a quote within a string is printed as \22
	} else {
		for end < len(text) && characterClasses[text[end]]&nameClass != 0 {
			end++
		}
	}
	end = min(max(end, 1), len(text))
	return text[:end], text[end:]
}

// The bits of characterClasses.
const (
	nameClass   = 1 << iota // part of a name or a word
	suffixClass             // what trimNumber removes
	sigilClass
	delimiterClass // starts a string or a comment
)

var characterClasses = func() (classes [256]uint8) {
	for class, members := range [...]string{
		nameClass:   `abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$-\`,
		suffixClass: `0123456789."`, sigilClass: "%@!#", delimiterClass: `";`,
	} {
		for _, c := range []byte(members) {
			classes[c] |= uint8(class)
		}
	}
	return classes
}()
