package main

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/escape"
	"github.com/bitcode/bitcode/records/outline"
)

type fileInfo struct {
	File      jsonText     `json:"file"`
	Bytes     int          `json:"bytes"`
	Container string       `json:"container"`
	Streams   []streamInfo `json:"streams"`
}

type streamInfo struct {
	Part     jsonText     `json:"part,omitempty"`
	In       []string     `json:"containers"`
	Format   string       `json:"format"`
	Version  uint32       `json:"version,omitempty"`
	Offset   int          `json:"offset"`
	Bytes    int          `json:"bytes"`
	Trailing int          `json:"trailing_bytes"`
	Blocks   int          `json:"top_level_blocks"`
	Modules  []moduleInfo `json:"modules"`
}

type moduleInfo struct {
	Module     int      `json:"module"`
	Producer   jsonText `json:"producer"`
	Triple     jsonText `json:"triple"`
	DataLayout jsonText `json:"data_layout"`
	Source     jsonText `json:"source"`
	ThinLTO    bool     `json:"thinlto"`
	Summary    string   `json:"summary,omitempty"`
	IsIndex    bool     `json:"index"`
	Functions  count    `json:"functions"`
	Variables  count    `json:"variables"`
	Aliases    int      `json:"aliases"`
	IFuncs     int      `json:"ifuncs"`
}

type count struct {
	Defined  int `json:"defined"`
	Declared int `json:"declared"`
}

func (c count) String() string { return fmt.Sprintf("%d defined, %d declared", c.Defined, c.Declared) }

func (c *count) add(g *outline.Global) {
	if g.Defined {
		c.Defined++
	} else {
		c.Declared++
	}
}

func newInfoCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "info FILE...",
		Short: "Describe a file: container, streams, producer, target and counts",
		Long: `Describe each FILE: its container and streams and, for each module, its producer,
target, source and counts. No function body is read. Modules are numbered as
--module expects.`,
		Example: `  bitcode info hello.bc libfoo.rlib
  bitcode info --json *.o | jq -r '.streams[].modules[].producer'`,
		Args: requireOperands("FILE..."),
	}
	asJSON := addJSONFlag(cmd, "file")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		a.heapPerByte = streamHeapPerByte
		return a.visitFiles(args, (*app).open, func(a *app, in *input) error {
			info, err := a.describeFile(in)
			if err != nil {
				return err
			} else if *asJSON {
				return a.printJSON(info)
			}
			_, err = a.stdout.Write(info.formatText())
			return err
		})
	}
	return cmd
}

func listContainers(s container.Stream) []string {
	kinds := []string{}
	for _, p := range s.In {
		kinds = append(kinds, p.Container)
	}
	if s.Wrapper != nil {
		kinds = append(kinds, "wrapper")
	}
	return kinds
}

func (a *app) describeFile(in *input) (*fileInfo, error) {
	file := &fileInfo{File: jsonText(in.path), Bytes: in.size, Container: append(listContainers(in.Streams[0]), "none")[0]}
	if in.assembly != nil { // the streams are those that it assembles to
		file.Bytes, file.Container = len(in.assembly), "assembly"
	}
	modules := 0
	for _, s := range in.Streams {
		o, err := outline.Read(s.Data, a.getRecordLimits())
		if err != nil {
			return nil, in.wrapStreamError(s, err)
		}
		stream := streamInfo{
			Part: jsonText(s.Where()), In: listContainers(s), Format: s.Format().Name, Version: o.Header.Version(),
			Offset: s.Offset, Bytes: len(s.Data) - len(o.Trailing), Trailing: len(o.Trailing), Blocks: o.Blocks, Modules: []moduleInfo{},
		}
		for _, m := range o.Modules {
			stream.Modules = append(stream.Modules, describeModule(modules, m))
			modules++
		}
		file.Streams = append(file.Streams, stream)
	}
	return file, nil
}

func describeModule(n int, m *outline.Module) moduleInfo {
	info := moduleInfo{
		Module: n, Producer: jsonText(m.Producer), Triple: jsonText(m.Triple), DataLayout: jsonText(m.DataLayout),
		Source: jsonText(m.Source), ThinLTO: m.Summary == outline.ThinLTO, Summary: string(m.Summary), IsIndex: m.IsIndex,
	}
	for i := range m.Globals {
		switch g := &m.Globals[i]; g.Kind {
		case outline.Function:
			info.Functions.add(g)
		case outline.Variable:
			info.Variables.add(g)
		case outline.Alias:
			info.Aliases++
		case outline.IFunc:
			info.IFuncs++
		}
	}
	return info
}

func (f *fileInfo) formatText() []byte {
	var b bytes.Buffer
	line := func(format string, args ...any) {
		b.WriteString(escape.String(fmt.Sprintf(format, args...)) + "\n")
	}
	field := func(name string, value any) {
		if value != jsonText("") && value != 0 {
			line("      %-12s %v", name, value)
		}
	}
	line("%s: %d bytes, container: %s, streams: %d", formatPath(string(f.File)), f.Bytes, f.Container, len(f.Streams))
	for i, s := range f.Streams {
		about := s.Format
		if s.Version != 0 {
			about += fmt.Sprintf(" version %d", s.Version)
		}
		about += fmt.Sprintf(", %d bytes at byte %d", s.Bytes, s.Offset)
		if s.Part != "" {
			about += fmt.Sprintf(", in %s (%s)", s.Part, strings.Join(s.In, ", "))
		}
		if s.Trailing > 0 {
			about += fmt.Sprintf(", then %d trailing bytes", s.Trailing)
		}
		line("  stream %d: %s", i, about)
		for _, m := range s.Modules {
			line("    module %d:", m.Module)
			field("producer", cmp.Or(m.Producer, "not recorded"))
			field("triple", m.Triple)
			field("data layout", m.DataLayout)
			field("source", m.Source)
			field("ThinLTO", m.describeThinLTO())
			if !m.IsIndex {
				field("functions", m.Functions)
				field("variables", m.Variables)
				field("aliases", m.Aliases)
				field("ifuncs", m.IFuncs)
			}
		}
	}
	return b.Bytes()
}

func (m *moduleInfo) describeThinLTO() string {
	switch {
	case m.IsIndex:
		return "an index, without IR"
	case m.ThinLTO:
		return "yes"
	case m.Summary != "":
		return "no, but it has a summary for full LTO"
	}
	return "no"
}
