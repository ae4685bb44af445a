package parallel

import (
	"iter"
	"sync"
)

// MapOrdered yields compute(0) to compute(n-1) in order. It calls compute on up to workerCount goroutines, which stay a
// bounded number of results ahead of the consumer. If n or workerCount is 1, it uses only the caller's goroutine.
func MapOrdered[T any](n, workerCount int, compute func(i int) T) iter.Seq[T] {
	return func(yield func(T) bool) {
		if min(n, workerCount) <= 1 {
			for i := 0; i < n && yield(compute(i)); {
				i++
			}
			return
		}
		const resultsPerWorker = 8
		window := min(n, resultsPerWorker*workerCount)
		indexes, results := make(chan int, window), make([]chan T, window)
		for i := range window {
			results[i] = make(chan T, 1)
			indexes <- i
		}
		var group sync.WaitGroup
		for range min(n, workerCount) {
			group.Go(func() {
				for i := range indexes {
					results[i%window] <- compute(i)
				}
			})
		}
		for i := 0; i < n && yield(<-results[i%window]); i++ {
			if i+window < n {
				indexes <- i + window
			}
		}
		close(indexes)
		for range indexes { // discards the tasks that have not started
		}
		group.Wait()
	}
}
