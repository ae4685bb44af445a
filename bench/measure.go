package main

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/escape"
	"github.com/bitcode/bitcode/records/outline"
)

const modulePath = "github.com/bitcode/bitcode"

// A measurement is one row on one input. What was not measured is 0.
type measurement struct {
	llvmTime, oneCore, allCores time.Duration
	allocations                 uint64
	heapPerInstruction          float64
	ourPeak, llvmPeak           int64 // resident bytes
}

// A kind is a set of kinds of input.
type kind uint8

const (
	pexeModule kind = 1 << iota
	llvmModule
	llvmIndex // or several modules: only the record layer reads such a stream whole
	otherStream
	anyStream = pexeModule | llvmModule | llvmIndex | otherStream
)

// An input is one bare stream, which is all that the peer reads.
type input struct {
	name, path string
	data       []byte
	kind       kind
	peerTimes  map[string]time.Duration
}

type bench struct {
	dir                   string
	budget                time.Duration
	peerPath, commandPath func() (string, error) // each builds its program when first needed
}

func newBench(dir string, budget time.Duration) *bench {
	return &bench{
		dir: dir, budget: budget,
		peerPath: sync.OnceValues(func() (string, error) {
			if path := os.Getenv("BITCODE_PEER"); path != "" {
				return path, nil
			}
			path := filepath.Join(dir, "llvm_peer")
			source, err := runProgram(exec.Command("go", "list", "-f", "{{.Dir}}", modulePath+"/bench"))
			if err == nil {
				fmt.Fprintln(os.Stderr, "bench: building llvm_peer; set BITCODE_PEER to save the wait")
				_, err = runProgram(exec.Command("sh", filepath.Join(source, "peer", "build"), path))
			}
			if err != nil {
				err = fmt.Errorf("building llvm_peer needs clang-22, llvm-22-dev and zlib1g-dev: %w", err)
			}
			return path, err
		}),
		commandPath: sync.OnceValues(func() (string, error) {
			path := filepath.Join(dir, "bitcode")
			_, err := runProgram(exec.Command("go", "build", "-o", path, modulePath+"/cmd/bitcode"))
			return path, err
		}),
	}
}

// runProgram runs a program. Its error is the first line that the program printed.
func runProgram(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if e, ok := errors.AsType[*exec.ExitError](err); ok && len(e.Stderr) > 0 {
		line, _, _ := bytes.Cut(e.Stderr, []byte("\n"))
		err = errors.New(escape.String(string(line)))
	}
	return strings.TrimSpace(string(out)), err
}

// loadInputs returns the streams of a file, each saved as a file of its own.
func (b *bench) loadInputs(path string) (inputs []*input, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	streams, err := container.Find(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i, s := range streams {
		in := &input{escape.String(filepath.Base(path)), filepath.Join(b.dir, "in"+strconv.Itoa(i)), s.Data, otherStream, map[string]time.Duration{}}
		if len(streams) > 1 {
			in.name += "#" + strconv.Itoa(i)
		}
		o, err := outline.Read(s.Data)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", path, s.WrapError(err))
		case o.Header.IsPexe():
			in.kind = pexeModule
		case len(o.Modules) == 1 && !o.Modules[0].IsIndex:
			in.kind = llvmModule
		case len(o.Modules) > 0:
			in.kind = llvmIndex
		}
		if err := os.WriteFile(in.path, s.Data, 0o666); err != nil {
			return nil, err
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

// A peerError is LLVM rejecting an input, which leaves nothing to compare with.
type peerError struct{ error }

func (b *bench) measurePeer(mode string, in *input) (time.Duration, error) {
	if d, ok := in.peerTimes[mode]; ok {
		return d, nil
	}
	path, err := b.peerPath()
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(path, mode, in.path)
	cmd.Env = append(os.Environ(), fmt.Sprint("LLVM_PEER_MS=", b.budget.Milliseconds()))
	line, err := runProgram(cmd)
	if err != nil {
		return 0, peerError{err}
	}
	in.peerTimes[mode], err = time.ParseDuration(line[strings.LastIndex(line, " ")+1:] + "ms")
	return in.peerTimes[mode], err
}

// measureMinimum calls timed at least three times, until the budget is spent, and returns its minimum result.
func measureMinimum(budget time.Duration, timed func() (time.Duration, error)) (time.Duration, error) {
	best := time.Duration(math.MaxInt64)
	for runs, start := 0, time.Now(); runs < 3 || time.Since(start) < budget; runs++ {
		d, err := timed()
		if err != nil {
			return 0, err
		}
		best = min(best, d)
	}
	return best, nil
}

// measureWork times work on that many cores, and counts its allocations. As in the peer,
// the garbage of one run is freed after the clock stops.
func (b *bench) measureWork(cores int, work func() error) (best time.Duration, allocations uint64, err error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	best, err = measureMinimum(b.budget, func() (time.Duration, error) {
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		start := time.Now()
		err := work()
		d := time.Since(start)
		runtime.ReadMemStats(&after)
		allocations = after.Mallocs - before.Mallocs
		return d, err
	})
	return best, allocations, err
}

// expandArguments splits a command line and fills in its placeholders.
func (b *bench) expandArguments(line, in string) []string {
	args := strings.Fields(line)
	for i, arg := range args {
		if arg == inFile {
			args[i] = in
		} else if arg == outFile {
			args[i] = filepath.Join(b.dir, "out.bc")
		}
	}
	return args
}

func removeFileArguments(line string) string {
	return strings.NewReplacer(" "+inFile, "", " -o "+outFile, "", " -o -", "", " -disable-output", "").Replace(line)
}

// measureCommands measures our command, given its arguments, beside a whole command line of LLVM's.
func (b *bench) measureCommands(ours, llvmCommand []string) (m measurement, err error) {
	path, err := b.commandPath()
	if err != nil {
		return m, err
	}
	if _, err := exec.LookPath(llvmCommand[0]); err != nil {
		return m, err
	}
	m.llvmTime, m.llvmPeak, err = b.measureProcess(runtime.NumCPU(), llvmCommand)
	if err != nil {
		return m, peerError{err}
	}
	ours = append([]string{path}, ours...)
	m.oneCore, _, err = b.measureProcess(1, ours)
	if err == nil {
		m.allCores, m.ourPeak, err = b.measureProcess(runtime.NumCPU(), ours)
	}
	return m, err
}

// launchArg makes this program a launcher. A process's peak memory starts at that
// of its parent, so commands are started by a small process and not by this one.
const launchArg = "-launch"

func (b *bench) measureProcess(cores int, args []string) (best time.Duration, peak int64, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, 0, err
	}
	cmd := exec.Command(self, append([]string{launchArg, b.budget.String()}, args...)...)
	cmd.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(cores))
	line, err := runProgram(cmd)
	if err == nil {
		_, err = fmt.Sscan(line, &best, &peak)
	}
	return best, peak, err
}

// launch takes a budget and a command line, and prints its best time and its highest peak memory.
func launch(args []string) error {
	budget, err := time.ParseDuration(args[0])
	if err != nil {
		return err
	}
	var peak int64
	best, err := measureMinimum(budget, func() (time.Duration, error) {
		cmd := exec.Command(args[1], args[2:]...)
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		start := time.Now()
		err := cmd.Run()
		d := time.Since(start)
		if err != nil {
			return 0, fmt.Errorf("%w: %s", err, &stderr)
		}
		peak = max(peak, getPeakMemory(cmd.ProcessState))
		return d, nil
	})
	if err == nil {
		_, err = fmt.Println(int64(best), peak)
	}
	return err
}
