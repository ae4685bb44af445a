// Package parallel distributes work over goroutines, with a result that does not depend on their number.
package parallel

import (
	"sync"
	"sync/atomic"
)

// Each runs tasks 0 to n-1 on up to workers goroutines, including the caller's, and returns the error of the failed
// task with the lowest index. Each goroutine calls newWorker once, so a worker can keep scratch space.
func Each(n, workers int, newWorker func() func(i int) error) error {
	if n == 0 {
		return nil
	}
	var (
		next       atomic.Int64
		lock       sync.Mutex
		errorIndex = n
		firstError error
	)
	workers = max(1, min(workers, n))
	batchSize := 1 + n/(workers*64)
	run := func() {
		// Batches are claimed in order and always finished, so every task below a failed one runs.
		for work := newWorker(); ; {
			from := int(next.Add(int64(batchSize))) - batchSize
			if from >= n {
				return
			}
			for i := from; i < min(from+batchSize, n); i++ {
				if err := work(i); err != nil {
					next.Store(int64(n))
					lock.Lock()
					defer lock.Unlock()
					if i < errorIndex {
						errorIndex, firstError = i, err
					}
					return
				}
			}
		}
	}
	var group sync.WaitGroup
	for range workers - 1 {
		group.Go(run)
	}
	run()
	group.Wait()
	return firstError
}
