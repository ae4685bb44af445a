package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

const (
	minSmallFileSize  = 2_000 // the bounds of the files that count as small
	maxSmallFileSize  = 20_000
	largeFileSize     = 100_000   // bytes from which a file counts for the means
	veryLargeFileSize = 1_000_000 // and for the gain from more cores
)

type result struct {
	row  *row
	name string
	size int
	kind kind
	measurement
}

func (r result) speedupOnOneCore() float64  { return float64(r.llvmTime) / float64(r.oneCore) }
func (r result) speedupOnAllCores() float64 { return float64(r.llvmTime) / float64(r.allCores) }
func (r result) scaling() float64           { return float64(r.oneCore) / float64(r.allCores) }

func toMilliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func printInput(w io.Writer, in *input) {
	fmt.Fprintf(w, "\n%s, %d bytes\n  %-18s %10s %17s %17s\n", in.name, len(in.data), "", "LLVM ms", "one core", "all cores")
}

func printResult(w io.Writer, r result) {
	fmt.Fprintf(w, "  %-18s %10.3f %10.3f %5.2fx %10.3f %5.2fx", r.row.name,
		toMilliseconds(r.llvmTime), toMilliseconds(r.oneCore), r.speedupOnOneCore(), toMilliseconds(r.allCores), r.speedupOnAllCores())
	if r.allocations > 0 {
		fmt.Fprintf(w, "  %d allocations", r.allocations)
	}
	if r.heapPerInstruction > 0 {
		fmt.Fprintf(w, ", %.1f bytes an instruction", r.heapPerInstruction)
	}
	if r.ourPeak > 0 {
		fmt.Fprintf(w, "  peak %.1f MB against %.1f", float64(r.ourPeak)/1e6, float64(r.llvmPeak)/1e6)
	}
	fmt.Fprintln(w)
}

// formatMean formats the geometric mean of the values above 0, or "-" if there are none.
func formatMean(format string, results []result, value func(result) float64) string {
	var sum, n float64
	for _, r := range results {
		if v := value(r); v > 0 {
			sum, n = sum+math.Log(v), n+1
		}
	}
	if n == 0 {
		return "-"
	}
	return fmt.Sprintf(format, math.Exp(sum/n))
}

func filterResults(results []result, keep func(result) bool) []result {
	return slices.DeleteFunc(slices.Clone(results), func(r result) bool { return !keep(r) })
}

// printSummary prints a Markdown table, with a line for each row and kind of file.
func printSummary(w io.Writer, rows []row, results []result) {
	small := filterResults(results, func(r result) bool { return r.size >= minSmallFileSize && r.size <= maxSmallFileSize })
	over := "all files"
	if counted := filterResults(results, func(r result) bool { return r.size > largeFileSize }); len(counted) > 0 {
		results, over = counted, "the files above 100 kB"
	}
	fmt.Fprintf(w, "\nHow many times as fast as LLVM 22: geometric means over %s (%s, %s, %d cores).\n",
		over, runtime.Version(), runtime.GOARCH, runtime.NumCPU())
	fmt.Fprint(w, "The column \"2 to 20 kB\" is for one core. Scaling is our time on one core over that on all, for files above 1 MB.\n\n")

	table := tabwriter.NewWriter(w, 0, 0, 1, ' ', 0)
	defer table.Flush()
	line := func(cells ...string) { fmt.Fprintf(table, "| %s\t|\n", strings.Join(cells, "\t| ")) }
	heading := []string{"Path", "Against", "Files", "Target", "One core", "2 to 20 kB", "All cores", "Scaling", "Allocations", "Memory", "Lowest on one core"}
	line(heading...)
	line(slices.Repeat([]string{"---"}, len(heading))...)
	for i := range rows {
		for _, group := range []struct {
			name string
			kind kind
		}{{"pexe", pexeModule}, {"bc", llvmModule | llvmIndex}, {"other", otherStream}} {
			isInGroup := func(r result) bool { return r.row == &rows[i] && r.kind&group.kind != 0 }
			rs := filterResults(results, isInGroup)
			if len(rs) == 0 {
				continue
			}
			memory := formatMean("%.1f B an instruction", rs, func(r result) float64 { return r.heapPerInstruction })
			if rs[0].ourPeak > 0 {
				memory = formatMean("%.2f of LLVM's peak", rs, func(r result) float64 { return float64(r.ourPeak) / float64(r.llvmPeak) })
			}
			lowest := slices.MinFunc(rs, func(a, b result) int { return cmp.Compare(a.speedupOnOneCore(), b.speedupOnOneCore()) })
			line(rows[i].name, rows[i].baseline, fmt.Sprint(len(rs), " ", group.name), fmt.Sprint(rows[i].target),
				formatMean("%.2f", rs, result.speedupOnOneCore), formatMean("%.2f", filterResults(small, isInGroup), result.speedupOnOneCore),
				formatMean("%.2f", rs, result.speedupOnAllCores),
				formatMean("%.2f", filterResults(rs, func(r result) bool { return r.size > veryLargeFileSize }), result.scaling),
				formatMean("%.0f", rs, func(r result) float64 { return float64(r.allocations) }),
				memory, fmt.Sprintf("%.2f %s", lowest.speedupOnOneCore(), lowest.name))
		}
	}
}
