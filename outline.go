package bitcode

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bitcode/bitcode/internal/escape"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/outline"
)

// An Outline describes a module without decoding it, and gives its position in the file.
type Outline struct {
	*outline.Module
	Number int // as [File.Module] takes it
	Stream int // an index into [File.Streams]
}

// Outlines describes every module: its producer, target and symbols. It reads no
// function bodies, and works whichever release of LLVM wrote the file.
func (f *File) Outlines() (modules []Outline, err error) {
	for i, s := range f.Streams {
		o, err := f.options.readOutline(s.Data)
		if err != nil {
			return nil, s.WrapError(err)
		}
		for _, m := range o.Modules {
			modules = append(modules, Outline{m, len(modules), i})
		}
	}
	if len(modules) == 0 {
		return nil, f.newNoModuleError()
	}
	return modules, nil
}

// readOutline is [outline.Read] with the argument sizes that symbols need.
func (o options) readOutline(stream []byte) (*outline.Outline, error) {
	contents, err := outline.Read(stream, records.WithLimits(o.limits))
	if err != nil {
		return nil, err
	}
	for _, m := range contents.Modules {
		o.fillArgumentSizes(m)
	}
	return contents, nil
}

// A ChoiceError reports that a module must be selected, or that the selected module does not exist.
type ChoiceError struct {
	Modules []string // by number: the archive member or other part, or else the source's name
}

func (e *ChoiceError) Error() string {
	const maxListed = 50
	var list []string
	for n, name := range e.Modules[:min(len(e.Modules), maxListed)] {
		list = append(list, fmt.Sprintf("%d (%s)", n, escape.String(name)))
	}
	if len(e.Modules) == 1 {
		return "the file has only module " + list[0]
	} else if len(e.Modules) > maxListed {
		list = append(list, "and so on")
	}
	return fmt.Sprintf("the file has %d modules: %s", len(e.Modules), strings.Join(list, ", "))
}

func (f *File) newChoiceError() error {
	modules, err := f.Outlines()
	if err != nil {
		return err
	}
	e := &ChoiceError{}
	for _, m := range modules {
		e.Modules = append(e.Modules, cmp.Or(f.Streams[m.Stream].Where(), m.Source, "unnamed"))
	}
	return e
}
