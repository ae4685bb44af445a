package parallel

import (
	"sync/atomic"
	"testing"
)

func TestMapOrderedKeepsOrderAndStops(t *testing.T) {
	for _, workerCount := range []int{1, 3} {
		var callCount atomic.Int64
		expected := 0
		for square := range MapOrdered(10000, workerCount, func(i int) int { callCount.Add(1); return i * i }) {
			if square != expected*expected {
				t.Fatalf("result %d is %d", expected, square)
			}
			expected++
			if expected == 100 {
				break
			}
		}
		if expected != 100 || callCount.Load() > 200 {
			t.Errorf("%d workers: %d results from %d calls, expected 100 from at most 200", workerCount, expected, callCount.Load())
		}
	}
}
