package main

import (
	"cmp"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/records/stats"
)

func newStatsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stats FILE...",
		Short: "Print sizes by category, block, record, abbreviation and function",
		Long: `Print the size of each stream by category (such as code and debug information),
block, record, abbreviation and function. Several streams are followed by their
total. A FILE may be a directory.`,
		Example: `  bitcode stats hello.bc
  bitcode stats --total --demangle build/
  bitcode stats --json hello.bc | jq '.functions[0]'
  bitcode stats --pprof size.pprof libfoo.a && go tool pprof -http=: size.pprof`,
		Args: requireOperands("FILE..."),
	}
	asJSON, isDemangled := addJSONFlag(cmd, "stream"), addDemangleFlag(cmd)
	top := cmd.Flags().Uint("top", 20, "list the `N` largest functions, or all for 0; --json has all")
	isTotalOnly := cmd.Flags().Bool("total", false, "print only the total over all streams")
	profilePath := cmd.Flags().String("pprof", "", "write a pprof profile to `OUT` instead, for a flame graph of the size")
	cmd.MarkFlagsMutuallyExclusive("json", "pprof")
	cmd.MarkFlagsMutuallyExclusive("total", "pprof")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		a.heapPerByte = streamHeapPerByte
		if cmd.Flags().Changed("pprof") {
			return a.writeProfile(*profilePath, args, *isDemangled)
		}
		p := &statsPrinter{
			app: a, asJSON: *asJSON, isDemangled: *isDemangled, isTotalOnly: *isTotalOnly,
			functionCount: int(min(cmp.Or(*top, math.MaxInt), math.MaxInt)),
		}
		err := a.visitFiles(args, (*app).openBitstreams, func(a *app, in *input) error {
			return in.visitStreams(func(i int, s container.Stream) error {
				sizes, err := stats.Collect(s.Data, a.getRecordLimits())
				if err != nil {
					return err
				}
				location, title := in.getLocation(i), in.formatStreamTitle(i)+": "+s.Format().Name
				return a.runInOrder(func(*app) error { return p.printStream(location, title, sizes) })
			})
		})
		return cmp.Or(p.printTotal(), err)
	}
	return cmd
}

// A statsPrinter prints the sizes of streams, and then their total.
type statsPrinter struct {
	*app
	asJSON, isDemangled, isTotalOnly bool
	functionCount                    int

	total       stats.Total
	streamCount int
	separator   string
}

func (p *statsPrinter) printStream(location streamLocation, title string, sizes *stats.Stats) error {
	if p.isTotalOnly || !p.asJSON {
		p.total.Add(sizes)
		p.streamCount++
	}
	if p.isTotalOnly {
		return nil
	}
	return p.printSizes(title, sizes, struct {
		streamLocation
		*stats.Stats
	}{location, sizes})
}

func (p *statsPrinter) printTotal() error {
	if p.streamCount == 0 || p.streamCount == 1 && !p.isTotalOnly {
		return nil
	}
	sizes := p.total.Compute()
	return p.printSizes(fmt.Sprintf("total: streams: %d", p.streamCount), sizes, struct {
		Streams int `json:"streams"`
		*stats.Stats
	}{p.streamCount, sizes})
}

// printSizes prints sizes under title or, with --json, prints jsonValue, which contains sizes.
func (p *statsPrinter) printSizes(title string, sizes *stats.Stats, jsonValue any) error {
	if p.asJSON {
		if p.isDemangled {
			sizes.Demangle(len(sizes.Functions))
		}
		return p.printJSON(jsonValue)
	}
	if p.isDemangled {
		sizes.Demangle(p.functionCount)
	}
	title, p.separator = p.separator+title+", ", "\n"
	return sizes.WriteText(&titledWriter{p.stdout, title}, p.functionCount)
}

func (a *app) writeProfile(path string, files []string, isDemangled bool) error {
	// "stats --pprof a.bc b.bc" may be meant as a profile of both files, and must not overwrite a.bc.
	if path == "" || a.holdsBitstream(path) {
		return usagef("--pprof takes the name of the profile to write, and %q is empty or holds a bitstream", path)
	}
	profile := stats.Profile{Demangle: isDemangled}
	err := a.visitFiles(files, (*app).openBitstreams, func(a *app, in *input) error {
		return a.runInOrder(func(a *app) error {
			return in.visitStreams(func(i int, s container.Stream) error {
				return profile.Add(in.formatStreamTitle(i), s.Data, a.getRecordLimits())
			})
		})
	})
	if err != nil {
		return err
	}
	return a.write(path, true, profile.Write)
}
