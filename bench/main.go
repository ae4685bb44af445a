// Bench times the library and the command beside LLVM 22, in one run, and prints
// how many times as fast they are: for each file, and as geometric means.
//
//	go run ./bench [-rows read,dis] FILE...
//
// It builds the command from this checkout. The library is compared with
// llvm_peer, which times LLVM's code in-process; bench builds that too (see
// peer/build) unless BITCODE_PEER names it. Every time is the best of several
// runs, and "one core" is GOMAXPROCS=1.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == launchArg {
		exit(launch(os.Args[2:]))
	}
	var names []string
	for _, r := range rows {
		names = append(names, r.name)
	}
	chosen := flag.String("rows", "", "measure only these, with commas between: "+strings.Join(names, " "))
	budget := flag.Duration("time", time.Second/2, "how long to repeat each measurement")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench [flags] FILE...")
		flag.PrintDefaults()
	}
	flag.Parse()
	selected, err := selectRows(*chosen)
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
	if err != nil || flag.NArg() == 0 {
		flag.Usage()
		os.Exit(2)
	}
	exit(run(os.Stdout, selected, flag.Args(), *budget))
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func selectRows(list string) (selected []row, err error) {
	if list == "" {
		return rows, nil
	}
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(rows, func(r row) bool { return r.name == name })
		if i < 0 {
			return nil, fmt.Errorf("unknown row %q", name)
		}
		selected = append(selected, rows[i])
	}
	return selected, nil
}

func run(w io.Writer, rows []row, paths []string, budget time.Duration) error {
	dir, err := os.MkdirTemp("", "bitcode-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := newBench(dir, budget)

	var results []result
	var failures []error
	for _, path := range paths {
		inputs, err := b.loadInputs(path)
		if err != nil {
			return err
		}
		for _, in := range inputs {
			printInput(w, in)
			for i := range rows {
				r := &rows[i]
				if r.inputKinds&in.kind == 0 {
					continue
				}
				m, err := r.measure(b, in)
				if _, isRejected := errors.AsType[peerError](err); isRejected {
					fmt.Fprintf(w, "  %-18s left out: %v\n", r.name, err)
				} else if err != nil {
					failures = append(failures, fmt.Errorf("%s: %s: %w", in.name, r.name, err))
				} else {
					results = append(results, result{r, in.name, len(in.data), in.kind, m})
					printResult(w, results[len(results)-1])
				}
			}
		}
	}
	printSummary(w, rows, results)
	return errors.Join(failures...)
}
