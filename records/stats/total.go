package stats

import "slices"

// A Total adds up the [Stats] of several streams. The zero value is empty.
type Total struct {
	sum        Stats
	blocks     map[string]*blockSum
	categories map[string]*Category
}

type blockSum struct {
	Block
	records map[uint32]*Record
	abbrevs map[string]*Abbrev
}

func (t *Tally) addTally(other Tally) {
	t.Count += other.Count
	t.Bits += other.Bits
}

// Add adds s to the total. Blocks are merged if they have the same ID and name. Functions are never merged.
func (t *Total) Add(s *Stats) {
	t.sum.Bits += s.Bits
	t.sum.HeaderBits += s.HeaderBits
	t.sum.TrailingBits += s.TrailingBits
	t.sum.Records += s.Records
	t.sum.Functions = append(t.sum.Functions, s.Functions...)
	for _, c := range s.Categories {
		getOrAdd(&t.categories, c.Name, func() *Category { return &Category{Name: c.Name} }).addTally(c.Tally)
	}
	for _, b := range s.Blocks {
		sum := getOrAdd(&t.blocks, b.formatLabel(), func() *blockSum { return &blockSum{ID: b.ID, Name: b.Name} })
		sum.addTally(b.Tally)
		for _, r := range b.Records {
			record := getOrAdd(&sum.records, r.Code, func() *Record { return &Record{Code: r.Code, Name: r.Name} })
			record.addTally(r.Tally)
			record.Unabbreviated += r.Unabbreviated
		}
		for _, a := range b.Abbrevs {
			getOrAdd(&sum.abbrevs, a.Layout, func() *Abbrev { return &Abbrev{Layout: a.Layout} }).addTally(a.Tally)
		}
	}
}

// Compute returns the sum of what has been added.
func (t *Total) Compute() *Stats {
	s := t.sum
	s.Functions = sortFunctions(s.Functions)
	s.Categories = sortCategories(t.categories)
	s.Blocks = slices.Grow(s.Blocks, len(t.blocks))
	for _, b := range sortBySize(t.blocks, func(b *blockSum) uint64 { return b.Bits }) {
		b.Records = sortBySize(b.records, func(r *Record) uint64 { return r.Bits })
		b.Abbrevs = sortBySize(b.abbrevs, func(a *Abbrev) uint64 { return a.Bits })
		s.Blocks = append(s.Blocks, b.Block)
	}
	return &s
}
