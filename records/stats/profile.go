package stats

import (
	"github.com/bitcode/bitcode/internal/escape"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/internal/explain"
)

// A Profile is the size of streams in pprof's format, which "go tool pprof -http"
// draws as a flame graph. A sample's stack is the stream, the blocks around a
// record, with a function's name after its block, and the record's kind. The
// zero value is empty.
type Profile struct {
	Demangle bool // makes Add demangle the C++ and Rust names of functions

	root  frame
	nodes []*frame // in the order of their creation
}

type frame struct {
	name    string
	parent  *frame
	records int64
	bits    uint64
	blocks  map[uint32]*frame
	codes   map[uint32]*frame
}

func (p *Profile) newFrame(parent *frame, name string) *frame {
	f := &frame{name: name, parent: parent}
	p.nodes = append(p.nodes, f)
	return f
}

// Add adds the stream that starts data, under a name.
func (p *Profile) Add(name string, data []byte, opts ...records.Option) error {
	r := explain.NewReader(data, opts...)
	f := p.newFrame(&p.root, escape.String(name))
	f.bits = r.Pos()
	var open []*frame
	for e := r.Entry(); r.Next(); {
		bits := r.Pos() - e.Offset
		switch e.Kind {
		case records.Record:
			leaf := getOrAdd(&f.codes, e.Code, func() *frame { return p.newFrame(f, string(r.AppendCode(nil, e))) })
			leaf.records++
			leaf.bits += bits
		case records.Define:
			f.bits += bits
		case records.Enter:
			open = append(open, f)
			f = getOrAdd(&f.blocks, e.Block, func() *frame {
				return p.newFrame(f, string(explain.AppendLabel(nil, r.BlockName(e.Block), "block", e.Block)))
			})
			if function := r.Function(e); function != nil {
				f = p.newFrame(f, function.String())
				if p.Demangle {
					f.name = demangleFunctionName(f.name)
				}
			}
			f.bits += bits
		case records.End:
			f.bits += bits
			f, open = open[len(open)-1], open[:len(open)-1]
		}
	}
	if n := len(r.Trailing()); n > 0 {
		p.newFrame(f, "trailing bytes").bits = uint64(n) * 8
	}
	return r.Err()
}
