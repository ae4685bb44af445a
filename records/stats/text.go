package stats

import (
	"bufio"
	"fmt"
	"io"

	"github.com/bitcode/bitcode/records/internal/explain"
)

// WriteText writes the stats as tables, and lists the given number of largest functions.
func (s *Stats) WriteText(w io.Writer, functions int) error {
	out := bufio.NewWriter(w)
	writeHeading := func(count, what string) { fmt.Fprintf(out, "\n%10s %6s %9s  %s\n", "bytes", "share", count, what) }
	writeRow := func(t Tally, format string, args ...any) {
		fmt.Fprintf(out, "%10d %5.1f%% %9d  ", (t.Bits+4)/8, 100*float64(t.Bits)/float64(s.Bits), t.Count)
		fmt.Fprintf(out, format+"\n", args...)
	}

	fmt.Fprintf(out, "%d bytes, %d records, %d function bodies\n", s.Bits/8, s.Records, len(s.Functions))
	if len(s.Categories) > 1 {
		writeHeading("records", "category")
		for _, c := range s.Categories {
			writeRow(c.Tally, "%s", c.Name)
		}
	}
	writeHeading("count", "block, without the blocks in it")
	for _, b := range s.Blocks {
		writeRow(b.Tally, "%s", b.formatLabel())
	}
	writeRow(Tally{1, s.HeaderBits}, "header")
	if s.TrailingBits > 0 {
		writeRow(Tally{1, s.TrailingBits}, "trailing bytes")
	}

	writeHeading("count", "record")
	for _, b := range s.Blocks {
		if len(b.Records) > 0 {
			writeRow(b.Tally, "%s", b.formatLabel())
		}
		for _, r := range b.Records {
			writeRow(r.Tally, "  %-32s %8.1f bits each %4.0f%% abbreviated", explain.AppendLabel(nil, r.Name, "record", r.Code),
				float64(r.Bits)/float64(r.Count), 100*float64(r.Count-r.Unabbreviated)/float64(r.Count))
		}
	}

	writeHeading("count", "abbreviation")
	for _, b := range s.Blocks {
		if len(b.Abbrevs) > 0 {
			writeRow(b.Tally, "%s", b.formatLabel())
		}
		for _, a := range b.Abbrevs {
			writeRow(a.Tally, "  %s", a.Layout)
		}
	}

	if shown := s.Functions[:max(min(functions, len(s.Functions)), 0)]; len(shown) > 0 {
		writeHeading("records", "function")
		for _, f := range shown {
			writeRow(Tally{f.Records, f.Bits}, "%s", f.Name)
		}
		var rest Tally
		for _, f := range s.Functions[len(shown):] {
			rest = Tally{rest.Count + f.Records, rest.Bits + f.Bits}
		}
		if rest.Bits > 0 {
			writeRow(rest, "%d more", len(s.Functions)-len(shown))
		}
	}
	return out.Flush()
}
