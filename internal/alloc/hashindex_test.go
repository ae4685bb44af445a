package alloc_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/bitcode/bitcode/internal/alloc"
	"github.com/bitcode/bitcode/internal/testenv"
)

func TestHashIndexMatchesMap(t *testing.T) {
	testenv.Check(t, 50, func(t *rapid.T) {
		hashMask := rapid.SampledFrom([]uint32{0, 0xF000_0003, 0xFFFF_FFFF}).Draw(t, "hashMask")
		keys := rapid.SliceOfN(rapid.Uint32Range(0, 600), 200, 1000).Draw(t, "keys")
		var index alloc.HashIndex
		firstIndices := map[uint32]uint32{}
		for i, key := range keys {
			if _, found := firstIndices[key]; !found {
				firstIndices[key] = uint32(i)
			}
			actual := index.Intern(key*0x9E37_79B9&hashMask, uint32(i), func(entry uint32) bool { return keys[entry] == key })
			if actual != firstIndices[key] {
				t.Fatalf("key %d has entry %d, expected %d", key, actual, firstIndices[key])
			}
		}
	})
}
