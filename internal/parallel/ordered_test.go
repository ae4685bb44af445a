package parallel_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/bitcode/bitcode/internal/parallel"
)

func TestWriteOrderedStopsAtTheFirstFailedTask(t *testing.T) {
	errTask := errors.New("the task failed")
	// Each byte of a task is flushed separately, so a long task fills its job's channel.
	newPrinter := func() parallel.Printer[string] {
		return func(task string, b []byte, flush parallel.FlushFunc) (_ []byte, err error) {
			for i := 0; i < len(task) && err == nil; i++ {
				if task[i] == '!' {
					return append(b, "discarded"...), errTask
				}
				b, err = flush(append(b, task[i]))
			}
			return append(b, ' '), err
		}
	}
	valid := slices.Repeat([]string{"a", "", "bcdefghijklmnopqrstuvwxyz"}, 50)
	for workerCount := 1; workerCount <= 4; workerCount++ {
		for _, test := range []struct {
			tasks       []string
			suffix      string
			expectedErr error
		}{{valid, " ", nil}, {slices.Concat(valid, []string{"x!y"}, valid), " x", errTask}} {
			var text []byte
			write := func(b []byte) error {
				text = append(text, b...)
				return nil
			}
			err := parallel.WriteOrdered(write, slices.Values(test.tasks), workerCount, newPrinter)
			if expected := strings.Join(valid, " ") + test.suffix; string(text) != expected || !errors.Is(err, test.expectedErr) {
				t.Errorf("%d workers: got %q, %v; expected %q, %v", workerCount, text, err, expected, test.expectedErr)
			}
		}
	}
}
