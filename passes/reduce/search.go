package reduce

import (
	"context"
	"crypto/sha256"
	"sync"
)

// A chunk is a contiguous range of a strategy's sites.
type chunk struct{ start, size int }

// Bisection is efficient while most sites can be removed. When few can, as after the first round, a list of at most
// this many sites is tried one site at a time.
const maxLinearSites = 32

// planChunks lists the chunks to try in order, starting with from, assuming that each is rejected.
func planChunks(from chunk, sites int, halve bool) (chunks []chunk) {
	for c := from; ; {
		for ; c.start < sites; c.start += c.size {
			chunks = append(chunks, c)
		}
		if min(c.size, sites) <= 1 {
			return chunks
		}
		c = (chunk{0, (min(c.size, sites) + 1) / 2})
		if sites <= 4 || !halve && sites <= maxLinearSites {
			c.size = 1
		}
	}
}

// runStrategy applies a strategy wherever the test allows.
func (r *reducer) runStrategy(ctx context.Context, s strategy, round int) error {
	r.best.Strategy = s.name
	sites := s.list(r.best.Module)
	next := chunk{0, len(sites)}
	if s.oneByOne {
		next.size = 1
	}
	for len(sites) > 0 {
		chunks := planChunks(next, len(sites), round == 0 && !s.rarelyAccepted)
		k, file, err := r.findFirstAccepted(ctx, len(chunks), func(k int) (Candidate, bool) {
			return r.buildCandidate(s, sites[chunks[k].start:min(chunks[k].start+chunks[k].size, len(sites))])
		})
		if file == nil {
			return err
		}
		if err := r.acceptFile(file, r.best.Module.Dialect()); err != nil {
			return err
		}
		// The sites that were simplified have left the list, so the next chunk has the same start index.
		next, sites = chunks[k], s.list(r.best.Module)
	}
	return context.Cause(ctx)
}

// buildCandidate applies a strategy to a copy of the best module, and reports whether the result is valid and no larger.
func (r *reducer) buildCandidate(s strategy, sites []site) (Candidate, bool) {
	m := r.best.Module.Clone()
	local := make([]site, len(sites))
	for k, target := range sites {
		local[k] = site{m.Counterpart(target.Value), target.part}
	}
	s.apply(m, local)
	if measureSize(m).Instructions > r.best.Size.Instructions {
		return Candidate{}, false
	}
	c, err := r.encode(m)
	return c, err == nil
}

// findFirstAccepted tests n candidates in parallel, and returns the first in their order that is accepted or fails with
// an error. That is the one at which a single job would have stopped, whichever test happens to finish first.
func (r *reducer) findFirstAccepted(ctx context.Context, n int, build func(k int) (Candidate, bool)) (int, []byte, error) {
	var (
		next    int
		first   = n
		file    []byte
		failure error
		running = map[int]context.CancelFunc{}
		workers sync.WaitGroup
	)
	work := func() {
		r.lock.Lock()
		defer r.lock.Unlock()
		for next < first && ctx.Err() == nil {
			k := next
			testCtx, cancel := context.WithCancel(ctx)
			next, running[k] = k+1, cancel
			r.lock.Unlock()
			accepted, err := r.testCandidate(testCtx, build, k)
			cancel()
			r.lock.Lock()
			delete(running, k)
			if k < first && (accepted != nil || err != nil) {
				first, file, failure = k, accepted, err
				for later, cancel := range running {
					if later > k {
						cancel()
					}
				}
			}
		}
	}
	for range min(r.Jobs, n) {
		workers.Go(work)
	}
	workers.Wait()
	if file == nil && failure == nil {
		failure = context.Cause(ctx)
	}
	return first, file, failure
}

// testCandidate returns the file of candidate k if the test accepts it.
func (r *reducer) testCandidate(ctx context.Context, build func(k int) (Candidate, bool), k int) ([]byte, error) {
	c, valid := build(k)
	if !valid || ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	sum := sha256.Sum256(c.File)
	r.lock.Lock()
	seen := r.seen[sum]
	if !seen {
		r.best.Tests++
	}
	r.lock.Unlock()
	if seen {
		return nil, nil
	}
	accepted, _, err := r.runTest(ctx, c)
	if err != nil {
		return nil, err
	}
	if accepted {
		return c.File, nil
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	r.seen[sum] = true
	r.reportProgress()
	return nil, nil
}
