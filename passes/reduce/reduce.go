// Package reduce shrinks a module while a test still accepts it, to turn a large input that triggers a bug into a small
// one. It works on pexes and on LLVM modules of every dialect, and encodes each candidate for the test.
//
// Each strategy lists the sites at which it could simplify the module. The reducer applies it to all of them at once,
// then to each half, each quarter and so on, and continues from every candidate that the test accepts. The strategies
// run in rounds, coarse ones first, until a round removes nothing. A candidate that does not verify, that has more
// instructions, or that was tried before, is not tested.
package reduce

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/module/pexe"
)

// A Candidate is a valid module, and the file that it encodes to.
type Candidate struct {
	Module *module.Module
	File   []byte
}

// A Test reports whether a candidate still has the property of interest. It may change the candidate's module, but not
// its file. An error ends the reduction.
//
// Several tests run at once. Each should return soon after its context ends, which happens when it times out or its
// result is no longer needed.
type Test func(ctx context.Context, c Candidate) (bool, error)

// DefaultTimeout is the timeout of a test if [Options] sets none.
const DefaultTimeout = 30 * time.Second

// Options adjusts a reduction. The zero value is the default.
type Options struct {
	// Jobs is how many tests run at once; the default is GOMAXPROCS. It does not affect the result.
	Jobs int
	// Timeout is the time limit of each test. A candidate that takes longer is rejected.
	Timeout time.Duration
	// Progress, unless nil, is called with the best result so far after each test that the reducer waited for. Calls
	// do not overlap, and must not change the module.
	Progress func(Result)
}

// A Result is the smallest candidate that the test has accepted.
type Result struct {
	Candidate
	Size     Size
	Tests    int    // how many were started
	Strategy string // what the reducer was removing last, such as "blocks"
}

// Size counts the contents of a module. Debug records count as instructions.
type Size struct{ Globals, Blocks, Instructions int }

func measureSize(m *module.Module) (s Size) {
	for range m.Globals() {
		s.Globals++
	}
	for b := range iterateBlocks(m) {
		s.Blocks++
		for range b.Insts() {
			s.Instructions++
		}
	}
	return s
}

func (s Size) less(t Size) bool {
	return cmp.Or(s.Instructions-t.Instructions, s.Blocks-t.Blocks, s.Globals-t.Globals) < 0
}

// ErrInputRejected says that the test does not accept the module that it was to reduce.
var ErrInputRejected = errors.New("the input itself fails the test")

// Run returns the smallest module that it finds and the test accepts. It does not modify m.
//
// If the test's results depend only on the candidate, so does the result. When ctx ends or a test returns an error, Run
// returns that error together with the best result so far, whose Module is nil if the input was not accepted yet.
func Run(ctx context.Context, m *module.Module, test Test, options Options) (Result, error) {
	if options.Jobs <= 0 {
		options.Jobs = runtime.GOMAXPROCS(0)
	}
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	r := &reducer{Options: options, test: test, seen: map[digest]bool{}}
	err := r.checkInput(ctx, m)
	if err == nil {
		err = r.runRounds(ctx)
	}
	return r.best, err
}

type digest = [sha256.Size]byte

type reducer struct {
	Options
	test          Test
	verifyOptions []module.VerifyOption

	lock sync.Mutex // guards seen and best.Tests, and orders the calls of Progress
	best Result
	seen map[digest]bool // digests of the files that were rejected or adopted
}

func (r *reducer) checkInput(ctx context.Context, m *module.Module) error {
	if err := m.Load(); err != nil {
		return err
	}
	r.verifyOptions = []module.VerifyOption{module.WithWorkers(1), module.WithoutDebugInfoRules(), module.WithStrictRules(false)}
	if m.Dialect().PNaCl && m.Verify() != nil {
		r.verifyOptions = append(r.verifyOptions, module.WithoutPNaClRules()) // a violation may be the bug under reduction
	}
	input, err := r.encode(m.Clone())
	if err != nil {
		return fmt.Errorf("the input is not valid: %w", err)
	}
	r.best.Tests, r.best.Strategy = 1, strategies[0].name
	switch accepted, timedOut, err := r.runTest(ctx, input); {
	case err != nil:
		return err
	case timedOut:
		return fmt.Errorf("%w, which takes longer than its limit of %v: %w", ErrInputRejected, r.Timeout, context.DeadlineExceeded)
	case !accepted:
		return ErrInputRejected
	}
	return r.acceptFile(input.File, m.Dialect())
}

func (r *reducer) encode(m *module.Module) (c Candidate, err error) {
	if err := m.Verify(r.verifyOptions...); err != nil {
		return c, err
	}
	c.Module = m
	if m.Dialect().PNaCl {
		c.File, err = pexe.Encode(m)
	} else {
		c.File, err = bc.Encode(m)
	}
	return c, err
}

// runTest runs the test on c, and cancels it after r.Timeout.
func (r *reducer) runTest(ctx context.Context, c Candidate) (accepted, timedOut bool, err error) {
	limited, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	accepted, err = r.test(limited, c)
	if limited.Err() != nil {
		return false, true, context.Cause(ctx)
	}
	return accepted, false, err
}

// acceptFile makes an accepted file the best result. Decoding it drops the dead entries that edits left in the module's
// tables, so that each step costs less than the one before.
func (r *reducer) acceptFile(file []byte, dialect module.Dialect) (err error) {
	var m *module.Module
	if dialect.PNaCl {
		m, err = pexe.Decode(file)
	} else {
		m, err = bc.Decode(file)
	}
	if err != nil {
		return fmt.Errorf("decoding an accepted candidate: %w", err)
	}
	r.best.Candidate, r.best.Size = Candidate{m, file}, measureSize(m)
	r.seen[sha256.Sum256(file)] = true
	r.reportProgress()
	return nil
}

func (r *reducer) reportProgress() {
	if r.Progress != nil {
		r.Progress(r.best)
	}
}

func (r *reducer) runRounds(ctx context.Context) error {
	// A round that only simplifies may let the next one remove something.
	for round, stalledRounds := 0, 0; stalledRounds < 2; round++ {
		before := r.best
		for _, s := range strategies {
			if err := r.runStrategy(ctx, s, round); err != nil {
				return err
			}
		}
		if r.best.Module == before.Module {
			break
		}
		stalledRounds++
		if r.best.Size.less(before.Size) {
			stalledRounds = 0
		}
	}
	return nil
}
