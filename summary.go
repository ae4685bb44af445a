package bitcode

import (
	"fmt"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/records/dump"
	"github.com/bitcode/bitcode/records/outline"
)

var summaryKinds = map[outline.Summary]module.SummaryKind{outline.ThinLTO: module.ThinSummary, outline.FullLTO: module.FullSummary}

// AssembleDump is [dump.Assemble], but it recomputes each LTO summary that an edit has invalidated. Such a stream keeps
// its records, and gets the encoder's abbreviations. If the records are no longer a module that can be decoded, they
// are written without the summary, which is reported to the callback of [WithLeftOut].
func AssembleDump(text []byte, opts ...Option) ([]byte, error) {
	o := applyOptions(opts)
	return dump.Assemble(text, dump.WithSummarizer(func(stream []byte, kinds []outline.Summary) []byte {
		summarized, err := o.addSummaries(stream, kinds)
		if err == nil {
			return summarized
		}
		if o.leftOut != nil {
			o.leftOut(fmt.Sprintf("LTO summary (%v)", err))
		}
		return stream
	}))
}

// addSummaries returns stream with a summary of the given kind in each module.
func (o options) addSummaries(stream []byte, kinds []outline.Summary) ([]byte, error) {
	modules, err := bc.DecodeAll(stream, o.getLLVMOptions()...)
	if err != nil {
		return nil, err
	}
	for i, m := range modules[:min(len(modules), len(kinds))] {
		m.LTO.Summary = summaryKinds[kinds[i]]
	}
	return o.encode(modules...)
}
