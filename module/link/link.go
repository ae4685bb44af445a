// Package link joins modules into one, as llvm-link does, and extracts globals into a module of their own, as
// llvm-extract does. By default neither changes its sources. Both decode only the bodies that they copy, so sources are best
// decoded with lazy bodies.
package link

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/bitcode/bitcode/module"
)

// An Option configures linking or extraction.
type Option func(*config)

type config struct {
	onlyNeeded, recursive bool
	warn                  func(string)
	destinationName       string
}

func newConfig(base config, options []Option) config {
	for _, option := range options {
		option(&base)
	}
	return base
}

// WithOnlyNeeded links only the definitions that the destination declares, and what those use.
func WithOnlyNeeded() Option { return func(c *config) { c.onlyNeeded = true } }

// WithRecursive makes [Extract] also take the functions that are called, directly or indirectly.
func WithRecursive() Option { return func(c *config) { c.recursive = true } }

// WithWarnings passes each warning to report: about targets that differ, and about module flags that ask for one.
func WithWarnings(report func(message string)) Option { return func(c *config) { c.warn = report } }

// WithDestinationName sets how errors and warnings name the destination; the default is its source name.
func WithDestinationName(name string) Option { return func(c *config) { c.destinationName = name } }

// A ConflictError reports a symbol, a comdat or a module flag that two modules disagree on.
type ConflictError struct {
	Subject       string // such as "symbol @main"
	Problem       string // such as "is defined twice"
	First, Second string // the names of the two modules
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("%s %s: in %s and in %s", e.Subject, e.Problem, e.First, e.Second)
}

var errPexe = errors.New("a pexe has no symbols to link by: convert it to LLVM bitcode first")

// Link links sources into destination, in order. Messages call each module by its SourceName. After an error,
// destination is unchanged. A source of another release is converted to that of destination, as by [migrate.Run].
//
// A global of destination that a source overrides, such as a declaration that it defines, is removed and its uses go to
// the new global; look that up by name.
func Link(destination *module.Module, sources []*module.Module, options ...Option) error {
	l := New(destination, options...)
	for _, source := range sources {
		if err := l.Add(Input{Module: source}); err != nil {
			return err
		}
	}
	return l.Finish()
}

// An Input is a module to link.
type Input struct {
	Module *module.Module
	Name   string // for messages; the default is the module's SourceName
	// IsConsumed lets the linker move function bodies instead of copying them. The module must not be used afterwards.
	IsConsumed bool
}

// A Linker links modules into a destination one at a time, so that each can be freed before the next is decoded. The
// destination is incomplete, and must not be used, until [Linker.Finish]. The first error restores the destination, and
// all later calls return it.
type Linker struct {
	config
	m       *module.Module
	restore func()
	err     error

	inputNames []string // by input number; the destination is number 0
	origins    []int32  // by the index of a global: the number of the input that it comes from

	tripleInput, layoutInput int32 // the inputs that the target comes from

	merge      module.MergeTable
	structs    structTable
	debugTypes map[string]module.Metadata // by identifier
	comdats    map[string]comdatEntry
	appending  appendingTable
	named      namedTable
	flags      flagTable
	assembly   []module.AsmFragment

	// replacements has the removed globals whose uses go to a global of another type.
	replacements []replacement
	discarded    []string // the names of the former members of replaced comdats
	isInexact    bool     // an input does not state its release exactly
}

type replacement struct{ old, with module.Value }

// New returns a linker that adds to destination.
func New(destination *module.Module, options ...Option) *Linker {
	c := newConfig(config{warn: func(string) {}, destinationName: cmp.Or(destination.SourceName, "the destination")}, options)
	l := &Linker{config: c, m: destination, restore: destination.Checkpoint(), inputNames: []string{c.destinationName}}
	if destination.Dialect().PNaCl {
		l.err = errPexe
	}
	l.err = cmp.Or(l.err, destination.Err())
	if l.err == nil {
		l.indexDestination()
	}
	return l
}

// Add links one module. The options add to those of [New], for this call.
func (l *Linker) Add(input Input, options ...Option) error {
	return l.AddArchive([]Input{input}, options...)
}

// AddArchive links the members of an archive. It differs from adding them in turn only with [WithOnlyNeeded]: then a
// member also supplies what a later one needs.
func (l *Linker) AddArchive(members []Input, options ...Option) error {
	c := newConfig(l.config, options)
	var sources []*source
	for _, member := range members {
		if l.err != nil {
			break
		}
		s := l.newSource(member, c)
		if c.onlyNeeded && len(members) > 1 {
			sources = append(sources, s)
		} else if l.err == nil {
			s.start()
			s.finish()
		}
	}
	if len(sources) > 0 && l.err == nil {
		l.linkGroup(sources)
	}
	return l.restoreOnError()
}

// Finish completes the destination. The linker must not be added to afterwards.
func (l *Linker) Finish() error {
	if l.err == nil {
		l.finishAppending()
		l.finishMetadata()
		l.finishReplacements()
		l.m.SetAsmFragments(l.assembly...)
		if l.isInexact {
			markInexact(l.m)
		}
	}
	return l.restoreOnError()
}

// InputNumber returns the number of the input that a global of the destination comes from. Inputs and members of
// archives count from 1, and 0 is the destination itself.
func (l *Linker) InputNumber(g *module.Global) int {
	if index := g.Value().Index(); index < len(l.origins) {
		return int(l.origins[index])
	}
	return 0
}

func (l *Linker) restoreOnError() error {
	if l.err != nil && l.restore != nil {
		l.restore()
		l.restore = nil
	}
	return l.err
}

// fail records err, unless it is nil or not the first error.
func (l *Linker) fail(err error) { l.err = cmp.Or(l.err, err) }

func (l *Linker) addInputName(input Input) int32 {
	number := len(l.inputNames)
	l.inputNames = append(l.inputNames, cmp.Or(input.Name, input.Module.SourceName, "source "+strconv.Itoa(number)))
	return int32(number)
}

func (l *Linker) indexDestination() {
	l.assembly = l.m.AsmFragments()
	l.structs.addExisting(l.m)
	l.comdats = map[string]comdatEntry{}
	for g := range l.m.Globals() {
		if g.Comdat != nil {
			l.comdats[g.Comdat.Name] = comdatEntry{comdat: g.Comdat}
		}
	}
	l.indexMetadata()
}

// finishReplacements redirects the uses of replaced globals, and removes the unused remains of replaced comdats.
func (l *Linker) finishReplacements() {
	if len(l.replacements) > 0 {
		finals, casts := map[module.Value]module.Value{}, map[module.Value]module.Value{}
		for _, r := range slices.Backward(l.replacements) {
			finals[r.old] = cmp.Or(finals[r.with], r.with)
			casts[r.old] = l.m.PointerCast(finals[r.old], r.old.Type())
		}
		l.m.ReplaceByScan(casts)
	}
	if len(l.discarded) > 0 {
		isUsed := l.m.Used()
		for _, name := range l.discarded {
			if g := l.m.Lookup(name).Global(); g != nil && g.IsDeclaration() && !isUsed(g.Value()) {
				g.Remove()
			}
		}
	}
}
