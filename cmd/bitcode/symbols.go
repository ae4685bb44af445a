package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/internal/escape"
	"github.com/bitcode/bitcode/internal/parallel"
	"github.com/bitcode/bitcode/internal/symbolname"
	"github.com/bitcode/bitcode/module/bc"
	"github.com/bitcode/bitcode/records/outline"
)

type symbolInfo struct {
	Name    jsonText `json:"name"`
	Type    string   `json:"type"`
	Defined bool     `json:"defined"`
	Kind    string   `json:"kind"`
	Linkage string   `json:"linkage,omitempty"`
	Address string   `json:"address,omitempty"` // of a native symbol, in hexadecimal
}

func newSymbolsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "symbols FILE...",
		Short: "List what each module defines and references, as llvm-nm does",
		Long: `List what each module defines and references, in llvm-nm's layout. ELF, Mach-O, COFF
and wasm objects without bitcode are listed too, with addresses.

T is code, D data and S a Mach-O constant, in lower case if local to the module.
U is undefined, W weak, w weak and undefined, and C common. Objects also have B
for zero-filled data, R for constants, V for weak data and A for absolute values.`,
		Example: `  bitcode symbols hello.bc
  bitcode symbols --undefined-only --demangle libfoo.a
  bitcode symbols -A --defined-only build/ | grep main`,
		Args: requireOperands("FILE..."),
	}
	asJSON, isDemangled := addJSONFlag(cmd, "module or native object"), addDemangleFlag(cmd)
	var flags symbolFlags
	cmd.Flags().BoolVarP(&flags.isDefinedOnly, "defined-only", "U", false, "list only defined symbols")
	cmd.Flags().BoolVarP(&flags.isUndefinedOnly, "undefined-only", "u", false, "list only undefined symbols")
	cmd.Flags().BoolVarP(&flags.isExternalOnly, "extern-only", "g", false, "list only external symbols")
	cmd.Flags().BoolVarP(&flags.hasFileName, "print-file-name", "A", false, "start each line with the file's name, instead of headings")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if !*isDemangled { // the demangler allocates as much as decoding would
			a.heapPerByte = streamHeapPerByte
		}
		flags.asJSON, flags.isDemangled, flags.hasOtherFiles = *asJSON, *isDemangled, len(args) > 1 || isDirectory(args[0])
		return a.visitFiles(args, (*app).openMembers, func(a *app, in *input) error {
			return (&symbolLister{app: a, in: in, symbolFlags: flags}).listFile()
		})
	}
	return cmd
}

type symbolFlags struct {
	isDefinedOnly, isUndefinedOnly, isExternalOnly  bool
	asJSON, isDemangled, hasFileName, hasOtherFiles bool
}

func (f *symbolFlags) isSelected(isDefined, isExternal bool) bool {
	return (isDefined || !f.isDefinedOnly) && (!isDefined || !f.isUndefinedOnly) && (isExternal || !f.isExternalOnly)
}

// formatNames returns the names of count symbols as they are printed.
func (f *symbolFlags) formatNames(count int, getName func(i int) string) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = getName(i)
	}
	if f.isDemangled {
		const namesPerWorker = 64
		demangle := func(i int) error {
			names[i] = symbolname.Demangle(names[i])
			return nil
		}
		_ = parallel.Each(count, min(runtime.GOMAXPROCS(0), count/namesPerWorker), func() func(int) error { return demangle })
	}
	return names
}

// A symbolLister prints the symbols of one file.
type symbolLister struct {
	*app
	symbolFlags
	in          *input
	moduleCount int
}

// listFile prints the modules of each member or, if it has none, its native symbols.
func (l *symbolLister) listFile() error {
	modules, noModuleErr := l.in.Outlines()
	noModuleErr = wrapFileError(l.in.path, noModuleErr)
	if noModuleErr != nil && !errors.Is(noModuleErr, bitcode.ErrNoModule) {
		return noModuleErr
	}
	if len(l.in.members) == 0 {
		return nil // an empty archive
	}
	l.moduleCount = len(modules)
	for _, member := range l.in.members {
		hasModule := false
		for ; len(modules) > 0 && modules[0].Stream < member.endStream; modules = modules[1:] {
			if l.in.Streams[modules[0].Stream].IsDeviceCode() {
				continue
			}
			hasModule = true
			if err := l.listModule(modules[0]); err != nil {
				return err
			}
		}
		if hasModule {
			continue
		}
		table, err := member.ReadSymbolTable()
		if err != nil {
			return wrapFileError(l.in.path, err)
		} else if table == nil {
			continue
		}
		noModuleErr = nil
		if err := l.listObject(member.Part, table); err != nil {
			return err
		}
	}
	return noModuleErr
}

func isArchiveMember(parts []*container.Part) bool {
	return len(parts) == 1 && parts[0].IsArchiveMember()
}

// startListing returns the text before the symbols of the innermost of parts, and the prefix of each of their lines.
// heading is used unless the part is an archive member.
func (l *symbolLister) startListing(parts []*container.Part, heading string) (text []byte, prefix string) {
	if isArchiveMember(parts) {
		heading = escape.String(parts[0].Where())
	}
	switch {
	case l.hasFileName && isArchiveMember(parts):
		return nil, l.in.formatTitle(nil) + ":" + heading + ": "
	case l.hasFileName:
		return nil, cmp.Or(heading, l.in.formatTitle(nil)) + ": "
	case heading == "":
		return nil, ""
	}
	return fmt.Appendf(nil, "\n%s:\n", heading), ""
}

func (l *symbolLister) listModule(m bitcode.Outline) error {
	s := l.in.Streams[m.Stream]
	if m.IsIndex {
		return l.in.wrapStreamError(s, bc.ErrIndex)
	}
	symbols := slices.DeleteFunc(m.Symbols(), func(s outline.Symbol) bool { return !l.isSelected(s.Defined(), isExternalLetter(s.Type)) })
	names := l.formatNames(len(symbols), func(i int) string { return symbols[i].Name })
	var heading string
	switch {
	case l.asJSON:
		return l.printModuleJSON(m, symbols, names)
	case l.moduleCount > 1 || len(l.in.members) > 1:
		heading = fmt.Sprintf("%s, module %d", l.in.formatStreamTitle(m.Stream), m.Number)
	case l.hasOtherFiles:
		heading = l.in.formatStreamTitle(m.Stream)
	}
	text, prefix := l.startListing(s.In, heading)
	width := getAddressWidth(m.Is64Bit())
	defined, undefined := prefix+strings.Repeat("-", width), prefix+strings.Repeat(" ", width)
	for i, s := range symbols {
		address := undefined
		if s.Defined() {
			address = defined
		}
		text = appendSymbol(text, address, s.Type, names[i])
	}
	_, err := l.stdout.Write(text)
	return err
}

// isExternalLetter reports whether a symbol with this letter of llvm-nm is visible outside its module.
func isExternalLetter(letter byte) bool {
	return letter <= 'Z' || letter == 'w'
}

func (l *symbolLister) listObject(member *container.Part, table *container.SymbolTable) error {
	table.Symbols = slices.DeleteFunc(table.Symbols, func(s container.NativeSymbol) bool { return !l.isSelected(s.IsDefined(), s.IsExternal) })
	names := l.formatNames(len(table.Symbols), func(i int) string { return table.Symbols[i].Name })
	if l.asJSON {
		return l.printObjectJSON(member, table, names)
	}
	var heading string
	if len(member.In) > 0 || l.hasOtherFiles {
		heading = l.in.formatTitle(member.In)
	}
	text, prefix := l.startListing(member.In, heading)
	width := getAddressWidth(table.Is64Bit)
	for i, s := range table.Symbols {
		address := strings.Repeat(" ", width)
		if s.IsDefined() {
			address = fmt.Sprintf("%0*x", width, s.Address)
		}
		text = appendSymbol(text, prefix+address, s.Type, names[i])
	}
	_, err := l.stdout.Write(text)
	return err
}

func (l *symbolLister) printObjectJSON(member *container.Part, table *container.SymbolTable, names []string) error {
	symbols := make([]symbolInfo, len(table.Symbols))
	for i, s := range table.Symbols {
		symbols[i] = symbolInfo{Name: jsonText(names[i]), Type: string(s.Type), Defined: s.IsDefined(), Kind: "native"}
		if s.IsDefined() {
			symbols[i].Address = fmt.Sprintf("%#x", s.Address)
		}
	}
	return l.printJSON(struct {
		File    jsonText     `json:"file"`
		Part    jsonText     `json:"part,omitempty"`
		Symbols []symbolInfo `json:"symbols"`
	}{jsonText(l.in.path), jsonText(member.Where()), symbols})
}

// getAddressWidth returns the number of hexadecimal digits in llvm-nm's address column.
func getAddressWidth(is64Bit bool) int {
	if is64Bit {
		return 16
	}
	return 8
}

func appendSymbol(text []byte, address string, letter byte, name string) []byte {
	text = append(append(text, address...), ' ', letter, ' ')
	return append(append(text, escape.String(name)...), '\n')
}

func (l *symbolLister) printModuleJSON(m bitcode.Outline, selected []outline.Symbol, names []string) error {
	symbols := []symbolInfo{}
	for i, s := range selected {
		info := symbolInfo{Name: jsonText(names[i]), Type: string(s.Type), Defined: s.Defined(), Kind: "asm"}
		if g := s.Global; g != nil {
			info.Kind, info.Linkage = g.Kind.String(), g.Linkage()
		}
		symbols = append(symbols, info)
	}
	return l.printJSON(struct {
		streamLocation
		Module  int          `json:"module"`
		Symbols []symbolInfo `json:"symbols"`
	}{l.in.getLocation(m.Stream), m.Number, symbols})
}
