package records

import (
	"hash/maphash"
	"sync/atomic"
	"unsafe"

	"github.com/bitcode/bitcode/blockinfo"
)

// blockInfoCache maps the bytes of a BLOCKINFO block to its immutable registry. A compiler writes one of a few such
// blocks in every file, and decoding it is a noticeable part of the cost of a small file.
var (
	blockInfoCache [64]atomic.Pointer[cachedBlockInfo]
	blockInfoSeed  = maphash.MakeSeed()
)

type cachedBlockInfo struct {
	key      blockInfoKey
	registry *blockinfo.Registry
}

// A blockInfoKey is all that a registry depends on.
type blockInfoKey struct {
	contents      string
	width         uint32
	pexe, aligned bool
}

// maxCachedBlockInfo is the size in bytes of the largest block to cache.
const maxCachedBlockInfo = 512

// decodeBlockInfo returns the registry of the innermost block, a BLOCKINFO with the given contents, under the default
// limits.
func (s *scopes) decodeBlockInfo(contents []byte) (*blockinfo.Registry, error) {
	key := blockInfoKey{unsafe.String(unsafe.SliceData(contents), len(contents)), s.width, s.pexe, s.aligned}
	slot := &blockInfoCache[maphash.Bytes(blockInfoSeed, contents)%uint64(len(blockInfoCache))]
	if cached := slot.Load(); cached != nil && cached.key == key {
		return cached.registry, nil
	}
	r := newReader(contents, nil)
	r.pexe, r.aligned = s.pexe, s.aligned
	r.push(blockinfo.BlockID, s.width, r.bits.Len())
	for r.Depth() > 0 && r.Next() {
	}
	if r.err == nil && len(contents) <= maxCachedBlockInfo {
		key.contents = string(contents)
		slot.Store(&cachedBlockInfo{key, r.info})
	}
	return r.info, r.err
}

// skipBlockInfo moves to the end of a BLOCKINFO block that was just entered, by way of the cache. It returns false if the
// block must be read entry by entry, which also gives an error its position.
func (r *Reader) skipBlockInfo() bool {
	contents := r.BlockContents()
	if contents == nil || len(contents) > maxCachedBlockInfo || r.limits != (Limits{}).WithDefaults() {
		return false
	}
	registry, err := r.decodeBlockInfo(contents)
	if err == nil {
		r.pendingInfo = registry
	}
	return err == nil
}
