// Package stats measures the size of a stream by category, block, record, abbreviation and function, as tables or as a pprof
// profile.
//
// It sits on package records and takes any format. Names are those that
// records/dump shows, already escaped for printing.
package stats

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/internal/escape"
	"github.com/bitcode/bitcode/internal/symbolname"
	"github.com/bitcode/bitcode/records"
	"github.com/bitcode/bitcode/records/internal/explain"
)

// Stats are the sizes of a stream's parts. Each list has the largest first.
// HeaderBits, TrailingBits and the Bits of all Blocks add up to Bits, as do the Bits of all Categories.
type Stats struct {
	Bits         uint64     `json:"bits"`
	HeaderBits   uint64     `json:"header_bits"`
	TrailingBits uint64     `json:"trailing_bits"`
	Records      uint64     `json:"records"`
	Categories   []Category `json:"categories"`
	Blocks       []Block    `json:"blocks"`
	Functions    []Function `json:"functions"`
}

// A Tally is a number of items and their total size.
type Tally struct {
	Count uint64 `json:"count"`
	Bits  uint64 `json:"bits"`
}

func (t *Tally) add(bits uint64) {
	t.Count++
	t.Bits += bits
}

// A Block sums up the blocks of one ID. Its Bits leave out the blocks nested in
// them, and include their framing and the abbreviations that they define.
type Block struct {
	ID   uint32 `json:"id"`
	Name string `json:"name"` // empty if it has none
	Tally
	Records []Record `json:"records"`
	Abbrevs []Abbrev `json:"abbreviations"`
}

func (b *Block) formatLabel() string { return string(explain.AppendLabel(nil, b.Name, "block", b.ID)) }

// A Record sums up a block's records of one code.
type Record struct {
	Code uint32 `json:"code"`
	Name string `json:"name"` // empty if it has none
	Tally
	Unabbreviated uint64 `json:"unabbreviated"` // how many of Count
}

// An Abbrev sums up a block's records of one layout. Its ID may differ from one
// block to the next.
type Abbrev struct {
	Layout string `json:"layout"` // as in "[20 vbr(6)]", or "unabbreviated"
	Tally
}

// A Function is the size of a function's block, with all that is in it.
type Function struct {
	Name    string `json:"name"` // "@main" or, without a name, "#" and its value ID
	Bits    uint64 `json:"bits"`
	Records uint64 `json:"records"`
}

// denseCodes is how many codes, from 0, are found without a map.
const denseCodes = 1024

type blockTally struct {
	Block
	dense   []*Record
	records map[uint32]*Record
	byID    []abbrevBinding // the last definition of each abbreviation ID
	abbrevs map[string]*Abbrev
	seen    map[*abbrev.Abbrev]*Abbrev
}

type abbrevBinding struct {
	def   *abbrev.Abbrev
	tally *Abbrev
}

// Collect measures the stream that starts data.
func Collect(data []byte, opts ...records.Option) (*Stats, error) {
	r := explain.NewReader(data, opts...)
	s := &Stats{Bits: uint64(len(data)) * 8, HeaderBits: r.Pos(), Functions: make([]Function, 0, r.NumFunctions())}
	blocks := map[uint32]*blockTally{}
	var open []*blockTally
	var b *blockTally
	var function Function // the open one, with the counts at its start
	var names strings.Builder
	var name []byte
	functionDepth := 0
	for e := r.Entry(); r.Next(); {
		bits := r.Pos() - e.Offset
		switch e.Kind {
		case records.Record:
			s.Records++
			b.addRecord(r, e, bits)
		case records.Define:
			b.Bits += bits
		case records.Enter:
			open = append(open, b)
			b = blocks[e.Block]
			if b == nil {
				b = &blockTally{ID: e.Block, Name: r.BlockName(e.Block)}
				blocks[e.Block] = b
			}
			b.add(bits)
			if f := r.Function(e); f != nil {
				// A strings.Builder never changes what it has written, so the names can share its memory.
				name = f.AppendName(name[:0])
				if names.Cap()-names.Len() < len(name) {
					names.Reset()
					names.Grow(max(len(name), min(32*r.NumFunctions(), 64<<10)))
				}
				names.Write(name)
				function, functionDepth = Function{names.String()[names.Len()-len(name):], e.Offset, s.Records}, len(open)
			}
		case records.End:
			b.Bits += bits
			if len(open) == functionDepth {
				s.Functions = append(s.Functions, Function{function.Name, r.Pos() - function.Bits, s.Records - function.Records})
				functionDepth = 0
			}
			b, open = open[len(open)-1], open[:len(open)-1]
		}
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	s.TrailingBits = uint64(len(r.Trailing())) * 8
	for _, b := range blocks {
		b.Records = sortBySize(b.records, func(r *Record) uint64 { return r.Bits })
		b.Abbrevs = sortBySize(b.abbrevs, func(a *Abbrev) uint64 { return a.Bits })
		for _, r := range b.Records {
			b.Bits += r.Bits
		}
	}
	for _, b := range sortBySize(blocks, func(b *blockTally) uint64 { return b.Bits }) {
		s.Blocks = append(s.Blocks, b.Block)
	}
	s.Functions = sortFunctions(s.Functions)
	s.Categories = s.computeCategories(r.Header().Magic == records.MagicLLVM, r.Header().IsPexe())
	return s, nil
}

// Demangle demangles the C++ and Rust names of the functionCount largest functions.
func (s *Stats) Demangle(functionCount int) {
	for i := range min(functionCount, len(s.Functions)) {
		s.Functions[i].Name = demangleFunctionName(s.Functions[i].Name)
	}
}

// demangleFunctionName demangles a name in the format of [Function.Name].
func demangleFunctionName(name string) string {
	return name[:1] + escape.String(symbolname.Demangle(name[1:]))
}

// sortFunctions puts the largest first, and ties in file order. With a stable sort of the functions instead of integer
// keys, stats executes 13% more instructions on a library of many small functions.
func sortFunctions(functions []Function) []Function {
	keys := make([]uint64, len(functions))
	for i, f := range functions {
		keys[i] = ^min(f.Bits, math.MaxUint32)<<32 | uint64(i)
	}
	slices.Sort(keys)
	sorted := make([]Function, len(functions))
	for i, key := range keys {
		sorted[i] = functions[uint32(key)]
	}
	return sorted
}

func (b *blockTally) addRecord(r *explain.Reader, e *records.Entry, bits uint64) {
	var record *Record
	if e.Code < uint32(len(b.dense)) {
		record = b.dense[e.Code]
	}
	if record == nil {
		record = b.getRecordTally(r, e.Code)
	}
	record.add(bits)
	if e.Abbrev == records.Unabbreviated {
		record.Unabbreviated++
	}
	if def := r.Abbrev(e.Abbrev); int(e.Abbrev) >= len(b.byID) || b.byID[e.Abbrev].def != def {
		b.bindAbbrev(e.Abbrev, def)
	}
	b.byID[e.Abbrev].tally.add(bits)
}

func (b *blockTally) getRecordTally(r *explain.Reader, code uint32) *Record {
	record := getOrAdd(&b.records, code, func() *Record { return &Record{Code: code, Name: r.RecordName(b.ID, code)} })
	// The tables grow with the records seen, not with the code values in the file.
	if code < min(denseCodes, 64+8*uint32(len(b.records))) {
		b.dense = append(b.dense, make([]*Record, max(int(code)+1-len(b.dense), 0))...)
		b.dense[code] = record
	}
	return record
}

func (b *blockTally) bindAbbrev(id uint32, def *abbrev.Abbrev) {
	b.byID = append(b.byID, make([]abbrevBinding, max(int(id)+1-len(b.byID), 0))...)
	b.byID[id] = abbrevBinding{def, getOrAdd(&b.seen, def, func() *Abbrev {
		layout := "unabbreviated"
		if id != records.Unabbreviated {
			layout = def.String()
		}
		return getOrAdd(&b.abbrevs, layout, func() *Abbrev { return &Abbrev{Layout: layout} })
	})}
}

func getOrAdd[K comparable, V any](m *map[K]*V, key K, create func() *V) *V {
	if *m == nil {
		*m = map[K]*V{}
	}
	v := (*m)[key]
	if v == nil {
		v = create()
		(*m)[key] = v
	}
	return v
}

func sortBySize[K cmp.Ordered, V any](m map[K]*V, bits func(*V) uint64) []V {
	keys := slices.SortedFunc(maps.Keys(m), func(a, b K) int { return cmp.Or(cmp.Compare(bits(m[b]), bits(m[a])), cmp.Compare(a, b)) })
	values := make([]V, len(keys))
	for i, k := range keys {
		values[i] = *m[k]
	}
	return values
}
