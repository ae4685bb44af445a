package ll

import (
	"iter"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/module/internal/store"
)

// A symbolKey identifies a type, a global or a block. A number is a NUL, which no name has, and its four bytes.
type symbolKey = string

func isNumberKey(key symbolKey) bool { return key != "" && key[0] == 0 }

// getKey returns the key of the current identifier or label.
func (l *lexer) getKey() symbolKey {
	l.getToken()
	switch {
	case l.form == numericName:
		return makeNumberKey(l.number)
	case l.form == plainName && l.token != tokenLabel:
		return l.source[l.start+1 : l.end]
	}
	return l.getName()
}

func makeNumberKey(n uint64) symbolKey {
	return symbolKey([]byte{0, byte(n), byte(n >> 8), byte(n >> 16), byte(n >> 24)})
}

// A hashTable maps strings to values. Unlike a map, it finds or inserts a key with one probe sequence, lists its entries
// in order of insertion, and is emptied in time proportional to their number. The zero hashTable is ready to use.
type hashTable[T any] struct {
	entries []hashEntry[T]
	slots   []hashSlot // open addressing
}

type hashEntry[T any] struct {
	key   string
	value T
}

type hashSlot struct {
	hash  uint32
	index uint32 // in entries, plus one
}

// hashMultiplier mixes a word into the high bits of the product, which index a small table.
const hashMultiplier = 0x9E3779B97F4A7C15

// hashKey is a keyed hash. For the short keys of symbols it takes a third of the time of hash/maphash.
func hashKey(key string) uint32 {
	const minLongKey = 48
	hash := store.Mix(0, uint64(len(key)))
	switch {
	case key == "":
	case len(key) <= windowSize:
		hash = store.Mix(hash, loadShort(key))
	case len(key) >= minLongKey:
		hash = store.MixText(hash, key)
	default:
		for i := 0; i < len(key)-windowSize; i += windowSize {
			hash = store.Mix(hash, loadWindow(key, i))
		}
		hash = store.Mix(hash, loadWindow(key, len(key)-windowSize))
	}
	return uint32(hash)
}

// find returns the value of key, or nil. The pointer is valid until the next insertion.
func (t *hashTable[T]) find(key string) *T {
	if len(t.slots) == 0 {
		return nil
	}
	hash := hashKey(key)
	for h := hash; ; h++ {
		slot := t.slots[h&uint32(len(t.slots)-1)]
		if slot.index == 0 {
			return nil
		}
		if slot.hash == hash && t.entries[slot.index-1].key == key {
			return &t.entries[slot.index-1].value
		}
	}
}

// get returns the value of key, or the zero T.
func (t *hashTable[T]) get(key string) (value T) {
	if found := t.find(key); found != nil {
		return *found
	}
	return value
}

// intern returns the index of key in entries. It adds a zero value for a new key, and reports whether it did.
func (t *hashTable[T]) intern(key string) (index int, isNew bool) {
	if 2*len(t.entries) >= len(t.slots) {
		t.slots = growSlots(t.slots)
	}
	hash := hashKey(key)
	for h := hash; ; h++ {
		slot := &t.slots[h&uint32(len(t.slots)-1)]
		if slot.index == 0 {
			*slot = hashSlot{hash, uint32(len(t.entries) + 1)}
			alloc.Next(&t.entries).key = key
			return len(t.entries) - 1, true
		}
		if slot.hash == hash && t.entries[slot.index-1].key == key {
			return int(slot.index - 1), false
		}
	}
}

// insert is like intern, but returns the value.
func (t *hashTable[T]) insert(key string) (value *T, isNew bool) {
	index, isNew := t.intern(key)
	return &t.entries[index].value, isNew
}

// all iterates over the entries in order of insertion.
func (t *hashTable[T]) all() iter.Seq2[string, *T] {
	return func(yield func(string, *T) bool) {
		for i := 0; i < len(t.entries) && yield(t.entries[i].key, &t.entries[i].value); i++ {
		}
	}
}

func (t *hashTable[T]) set(key string, value T) {
	entry, _ := t.insert(key)
	*entry = value
}

// growSlots returns a larger table with the same entries. It uses the capacity of old if that suffices: the old slots
// are then first copied to the end of it.
func growSlots(old []hashSlot) []hashSlot {
	const minSize = 64
	size := max(minSize, 4*len(old))
	var slots []hashSlot
	if cap(old) < size+len(old) {
		slots = make([]hashSlot, size, size+len(old))
	} else {
		slots, old = old[:size], append(old[:size], old...)[size:]
		clear(slots)
	}
	for _, slot := range old {
		if slot.index != 0 {
			h := slot.hash
			for slots[h&uint32(size-1)].index != 0 {
				h++
			}
			slots[h&uint32(size-1)] = slot
		}
	}
	return slots
}

// reset empties the table, and keeps its memory.
func (t *hashTable[T]) reset() {
	clear(t.entries)
	t.entries, t.slots = t.entries[:0], t.slots[:0]
}
