package fuzz

import (
	"math"

	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/abbrev"
	"github.com/bitcode/bitcode/blockinfo"
	"github.com/bitcode/bitcode/records"
)

// A Tree is a stream as a [records.Reader] yields it, except that entries have no offsets.
type Tree struct {
	Header  records.Header
	Entries []records.Entry
}

// Bytes returns the stream as a [records.Writer] writes it.
func (t Tree) Bytes() ([]byte, error) {
	w := records.NewWriter(t.Header)
	for i := range t.Entries {
		w.WriteEntry(&t.Entries[i])
	}
	return w.Bytes()
}

// Abbrev generates abbreviations that records can use, with every kind of operand and width, zero among them. They
// may start with an array or have a literal as its element, as a pexe allows. They shrink to one literal.
func Abbrev() *rapid.Generator[*abbrev.Abbrev] { return newAbbrevGenerator(true) }

func newAbbrevGenerator(blobs bool) *rapid.Generator[*abbrev.Abbrev] {
	return rapid.Custom(func(t *rapid.T) *abbrev.Abbrev {
		ops := rapid.SliceOfN(scalarOpGenerator, 1, 12).Draw(t, "operands")
		if ops[0].Kind == abbrev.KindLiteral {
			ops[0].Value &= math.MaxUint32 // it is the code
		}
		switch last := len(ops) - 1; rapid.IntRange(0, 3).Draw(t, "ending") {
		case 2:
			ops = append(ops[:last], abbrev.Array(), ops[last])
		case 3:
			if blobs {
				ops = append(ops, abbrev.Blob())
			}
		}
		return abbrev.New(ops...)
	})
}

var scalarOpGenerator = rapid.OneOf(
	rapid.Map(newUintGenerator(64), abbrev.Literal),
	rapid.Just(abbrev.VBR(6)),
	rapid.Map(rapid.UintRange(0, 64), abbrev.Fixed),
	rapid.Map(rapid.UintRange(0, 32), abbrev.VBR),
	rapid.Just(abbrev.Char6()),
)

// newUintGenerator generates numbers of at most the given width, mostly small ones.
func newUintGenerator(bits uint64) *rapid.Generator[uint64] { return rapid.Uint64Max(1<<bits - 1) }

// Record generates records that fit an abbreviation, whose [abbrev.Abbrev.Err] must be nil.
func Record(a *abbrev.Abbrev) *rapid.Generator[records.Entry] {
	return rapid.Custom(func(t *rapid.T) records.Entry {
		e := records.Entry{Kind: records.Record}
		var all []uint64
		for i, op := range a.Ops() {
			if op.Kind == abbrev.KindArray {
				all = append(all, rapid.SliceOfN(newOperandGenerator(a.Ops()[i+1]), max(1-i, 0), 80).Draw(t, "array")...)
				break
			}
			if op.Kind == abbrev.KindBlob {
				e.Blob = append([]byte{}, rapid.SliceOfN(rapid.Byte(), 0, 40).Draw(t, "blob")...)
				break
			}
			all = append(all, newOperandGenerator(op).Draw(t, "operand"))
		}
		e.Code = uint32(all[0])
		if len(all) > 1 {
			e.Ops = all[1:]
		}
		return e
	})
}

func newOperandGenerator(op abbrev.Op) *rapid.Generator[uint64] {
	switch {
	case op.Kind == abbrev.KindLiteral:
		return rapid.Just(op.Value)
	case op.Kind == abbrev.KindChar6:
		return rapid.Map(rapid.SampledFrom([]byte(char6Alphabet)), func(c byte) uint64 { return uint64(c) })
	case op.Kind == abbrev.KindFixed:
		return newUintGenerator(op.Value)
	case op.Value < 2:
		return newUintGenerator(0)
	}
	return newUintGenerator(64)
}

// BlockTree generates well-formed streams of an invented format, or with a pexe's header, byte-aligned or not. They
// have nested blocks of any width, abbreviations that are local, shared or never usable, several BLOCKINFO blocks,
// and blobs. They shrink to one empty block.
func BlockTree() *rapid.Generator[Tree] {
	headers := rapid.SampledFrom([]records.Header{{Magic: "TREE"}, records.PexeHeader(), records.PexeHeader().WithAligned(true), {Magic: "BITS"}})
	return rapid.Custom(func(t *rapid.T) Tree {
		g := &treeBuilder{Header: headers.Draw(t, "header")}
		g.addBlock(t, 1)
		if !g.Header.IsPexe() {
			g.repeat(t, func(t *rapid.T) { g.addBlock(t, 1) })
		}
		return g.Tree
	})
}

type treeBuilder struct {
	Tree
	shared map[uint32][]*abbrev.Abbrev
}

// maxEntries is about how large a tree gets.
const maxEntries = 300

var blockIDs = rapid.OneOf(rapid.Uint32Range(1, 3), rapid.Uint32Range(1, 3), rapid.Uint32Min(1))

// repeat generates a list of elements, each of which rapid can remove when it shrinks.
func (g *treeBuilder) repeat(t *rapid.T, element func(*rapid.T)) {
	rapid.SliceOf(rapid.Custom(func(t *rapid.T) bool {
		included := rapid.IntRange(0, 9).Draw(t, "included") < 9
		if included && len(g.Entries) < maxEntries {
			element(t)
		}
		return included
	})).Draw(t, "entries")
}

func (g *treeBuilder) add(e records.Entry) { g.Entries = append(g.Entries, e) }

// defineAbbrev adds a definition to a list of abbreviations.
func (g *treeBuilder) defineAbbrev(t *rapid.T, block uint32, list []*abbrev.Abbrev) []*abbrev.Abbrev {
	a := newAbbrevGenerator(!g.Header.IsPexe()).Draw(t, "abbreviation")
	if rapid.IntRange(0, 15).Draw(t, "unusable") == 15 {
		a = abbrev.New(append([]abbrev.Op{abbrev.Array(), abbrev.Char6()}, a.Ops()...)...)
	}
	g.add(records.Entry{Kind: records.Define, Block: block, Abbrev: records.FirstAbbrev + uint32(len(list)), Def: a})
	return append(list[:len(list):len(list)], a)
}

func (g *treeBuilder) addBlock(t *rapid.T, depth int) {
	width := rapid.OneOf(rapid.Uint32Range(3, 5), rapid.Uint32Range(2, 32)).Draw(t, "width")
	if rapid.IntRange(0, 3).Draw(t, "BLOCKINFO") == 3 {
		g.addBlockInfo(t, width)
		return
	}
	id := blockIDs.Draw(t, "block")
	list := g.shared[id]
	g.add(records.Entry{Kind: records.Enter, Block: id, Width: width})
	g.repeat(t, func(t *rapid.T) {
		switch kind := rapid.IntRange(0, 7).Draw(t, "kind"); {
		case kind == 1 || kind == 5:
			list = g.defineAbbrev(t, id, list)
		case kind == 7 && depth < 5:
			g.addBlock(t, depth+1)
		default:
			a, index := abbrev.Unabbreviated, uint32(min(uint64(len(list)), 1<<width-records.FirstAbbrev))
			index -= rapid.Uint32Max(index).Draw(t, "use")
			if index > 0 && list[index-1].Err() == nil {
				a = list[index-1]
			} else {
				index = 0
			}
			for _, e := range rapid.SliceOfN(Record(a), 1, 4).Draw(t, "records") {
				e.Block, e.Abbrev = id, records.Unabbreviated+index
				g.add(e)
			}
		}
	})
	g.add(records.Entry{Kind: records.End, Block: id})
}

func (g *treeBuilder) addBlockInfo(t *rapid.T, width uint32) {
	record := func(code uint32, ops ...uint64) {
		g.add(records.Entry{Kind: records.Record, Abbrev: records.Unabbreviated, Code: code, Ops: ops})
	}
	g.add(records.Entry{Kind: records.Enter, Block: blockinfo.BlockID, Width: width})
	g.shared = map[uint32][]*abbrev.Abbrev{}
	g.repeat(t, func(t *rapid.T) {
		id := blockIDs.Draw(t, "block")
		record(blockinfo.SetBID, uint64(id))
		for range rapid.IntRange(0, 3).Draw(t, "definitions") {
			g.shared[id] = g.defineAbbrev(t, blockinfo.BlockID, g.shared[id])
		}
		if rapid.Bool().Draw(t, "named") {
			record(blockinfo.BlockName, 'B')
			record(blockinfo.SetRecordName, 1, 'R')
		}
	})
	g.add(records.Entry{Kind: records.End, Block: blockinfo.BlockID})
}
