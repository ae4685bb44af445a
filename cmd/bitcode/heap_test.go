package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"
)

func getGCPercent() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// Otherwise a long reduction would hardly ever collect.
func TestOnlyTheFirstCollectionIsPostponed(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	for size, expected := range map[int]struct{ first, laterPercent uint64 }{40 << 20: {1000, gcPercent}, largeHeap: {6400, largeGCPercent}} {
		reserveHeap(size)
		if getGCPercent() != expected.first {
			t.Fatalf("for %d MB the collector is at %d percent", size>>20, getGCPercent())
		}
		for deadline := time.Now().Add(time.Minute); getGCPercent() != expected.laterPercent; runtime.GC() {
			if time.Now().After(deadline) {
				t.Fatalf("the collector stays at %d percent", getGCPercent())
			}
		}
	}
}
