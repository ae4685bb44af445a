package codec

import (
	"cmp"
	"slices"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/parallel"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/internal/store"
	"github.com/bitcode/bitcode/records"
)

// A BodyReader decodes the body that its Reader has just started.
type BodyReader func()

// Bodies indexes the function blocks of a module, and decodes them in parallel or on demand. It implements the loading
// methods of store.Source, and releases the input once every body is decoded.
type Bodies struct {
	moduleReader *Reader
	newReader    func(*Reader) BodyReader
	definitions  []*module.Function // in record order, which is also the order of their bodies and global indices
	starts       []records.Position // of the bodies found so far
	loadOnDemand func(i int) error
}

// AddDefinition records that the file has a body for f.
func (b *Bodies) AddDefinition(r *Reader, f *module.Function) {
	alloc.Push(&b.definitions, f)
	*r.Store.Pending(f) = true
}

// SkipBody records the position of the function block just entered, and skips the block.
func (b *Bodies) SkipBody(r *Reader) {
	if len(b.starts) == len(b.definitions) {
		r.Failf("too many function blocks: the module defines %d functions", len(b.definitions))
		return
	}
	r.Function = b.definitions[len(b.starts)]
	b.starts = append(alloc.Reserve(b.starts, len(b.definitions)-len(b.starts)), r.Stream.Mark())
	r.SkipBlock()
	r.Function = nil
}

// FinishModule ends the module block, and decodes the bodies unless r.Lazy is set.
func (b *Bodies) FinishModule(r *Reader, newReader func(*Reader) BodyReader) error {
	if len(b.starts) < len(b.definitions) {
		r.Function = b.definitions[len(b.starts)]
		r.Failf("missing function body: the module has %d function blocks, expected %d", len(b.starts), len(b.definitions))
	}
	if r.Err() != nil {
		return r.Err()
	}
	r.Store.Edits = 0
	if len(b.definitions) > 0 {
		r.Layout.Constants = make([][]store.Ref, b.definitions[len(b.definitions)-1].Value().Index()+1)
	}
	refs := make([]store.Ref, len(r.Values))
	for id, v := range r.Values {
		refs[id] = v.Ref
	}
	r.Layout.Values, r.typeClasses = refs, classifyTypes(r.Store.Types())
	b.moduleReader, b.newReader = r, newReader
	if r.Lazy {
		return nil
	}
	return b.LoadBodies()
}

// newWorker returns a function that decodes definition i if it is pending. workers is the number of goroutines that
// share the remaining bodies, or 0 for decoding on demand.
func (b *Bodies) newWorker(workers int) func(i int) error {
	r := b.moduleReader.Fork(workers == 1 && !b.moduleReader.Lazy, workers > 1)
	read := b.newReader(r)
	return func(i int) error {
		pending := r.Store.Pending(b.definitions[i])
		if !*pending {
			return nil
		}
		r.StartBody(b.definitions[i], b.starts[i])
		if workers > 0 {
			last := b.starts[len(b.starts)-1]
			r.chunks.pendingBits = (last.Offset() + last.BitsLeft() - r.end) / uint64(workers)
		}
		read()
		*pending = r.Err() != nil
		return r.Err()
	}
}

// LoadBody decodes the body of the function whose global index is global.
func (b *Bodies) LoadBody(global int) error {
	i, found := slices.BinarySearchFunc(b.definitions, global, func(f *module.Function, index int) int {
		return cmp.Compare(f.Value().Index(), index)
	})
	if !found {
		return nil
	}
	if b.loadOnDemand == nil {
		b.loadOnDemand = b.newWorker(0)
	}
	return b.loadOnDemand(i)
}

// bitsPerWorker is the size of bodies that amortizes starting a goroutine and copying the module's value table.
const bitsPerWorker = 128 << 10

// LoadBodies decodes every body that is pending.
func (b *Bodies) LoadBodies() error {
	if b.moduleReader == nil {
		return nil
	}
	var bits uint64
	for _, start := range b.starts {
		bits += start.BitsLeft()
	}
	workers := int(min(uint64(b.moduleReader.Workers), 1+bits/bitsPerWorker))
	if err := parallel.Each(len(b.definitions), workers, func() func(int) error { return b.newWorker(workers) }); err != nil {
		return err
	}
	b.compactNodes()
	*b = Bodies{}
	return nil
}
