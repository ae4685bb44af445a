package testenv

import (
	"runtime"
	"strings"
	"testing"
)

// ExpectSubstrings reports each of the substrings that text does not contain.
func ExpectSubstrings[Text string | []byte](t testing.TB, text Text, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(string(text), substring) {
			t.Errorf("expected %q in:\n%.2000s", substring, text)
		}
	}
}

// MeasureAllocatedBytes returns how many bytes the process allocates while run executes.
func MeasureAllocatedBytes(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
