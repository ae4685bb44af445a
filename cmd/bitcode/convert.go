package main

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/container"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/records"
)

var formats = []string{"pexe", "bc", "ll"}

func newConvertCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert IN -o OUT",
		Short: "Decode and write again, as .pexe, .bc or .ll",
		Long: `Decode IN and write it again, in the format that OUT's extension or --to names.
Without either, the format stays what it is. An extension of a format that this
command cannot write, such as .wasm, is an error.

A module is written in the version that it was read in, and need not pass the
verifier. All modules are kept, with any wrapper header and trailing bytes. Text
holds one module, which --module selects. If OUT is IN, --module rewrites that
module and keeps the others.

--llvm converts to another release of LLVM, older or newer. What that release
cannot express is refused, and listed with the functions that use it.

An archive, object file or shader is written as the same container, with its
sizes, hashes and symbol index updated; --module then keeps the other modules if
OUT has the container's extension. As .bc, only one module is written.

A pexe written as .bc or .ll becomes LLVM 22 IR for a 32-bit target, and bytes
after its module go to its metadata and to OUT.trailing. A module in PNaCl's
subset can be written as .pexe, with those bytes appended.`,
		Example: `  bitcode convert hello.pexe -o hello.bc
  bitcode convert hello.bc -o hello.ll
  bitcode convert --llvm 14 kernel.bc -o old.bc
  bitcode convert --to ll --module 1 libfoo.a -o -`,
		Args: requireOperands("IN"),
	}
	convert := a.addConversionFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return convert(args[0], nil, bitcode.WithMismatchAllowed()) // a conversion keeps the module's meaning
	}
	return cmd
}

// addConversionFlags adds the flags that select the output. The returned function converts the file at path
// accordingly, after calling edit on each module unless edit is nil.
func (a *app) addConversionFlags(cmd *cobra.Command) func(path string, edit func(*module.Module) error, options ...bitcode.Option) error {
	out, to, choice := addOutputFlag(cmd, "the file to write"), addFormatFlag(cmd), addModuleFlag(cmd)
	summary, release := addSummaryFlag(cmd), addReleaseFlag(cmd)
	return func(path string, edit func(*module.Module) error, options ...bitcode.Option) error {
		format, formatErr := selectOutputFormat(path, *out, *to)
		if formatErr != nil && (*to != "" || containerExtensions[getExtension(*out)] == nil) {
			return formatErr
		}
		if release.isSet() {
			a.heapPerByte = 2 * moduleHeapPerByte // for the converted copy
		}
		in, err := a.open(path, options...)
		if err != nil {
			return err
		}
		if *to == "" && format != "ll" && in.isContainerPath(*out) {
			format = ""
		} else if formatErr != nil {
			return formatErr
		}
		if err := release.checkFormat(format); err != nil {
			return err
		}
		if release.isSet() && format == "" && len(in.Streams) > 0 && in.Streams[0].Magic() == records.MagicPexe {
			format = "bc"
		}
		if *summary != "" && *summary != "none" && (format == "pexe" || format == "" && in.Streams[0].Magic() == records.MagicPexe) {
			return usagef("--summary %s: a pexe has no LTO summary", *summary)
		}
		in.edit, in.release = summary.extendEdit(in.Streams, release.extendEdit(edit)), *release
		if format == "" && in.assembly != nil && !slices.Contains([]string{".o", ".obj"}, getExtension(*out)) {
			format = "ll"
		}
		return a.convert(in, choice, format, *out)
	}
}

func addFormatFlag(cmd *cobra.Command) *string {
	to := cmd.Flags().String("to", "", "the `format` to write: pexe, bc or ll")
	_ = cmd.RegisterFlagCompletionFunc("to", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	return to
}

// selectOutputFormat returns the element of formats that the flag --to or else outputPath names, or "" for the format
// of the input. The extension of inputPath is always accepted.
func selectOutputFormat(inputPath, outputPath, to string) (string, error) {
	format := cmp.Or(to, strings.ToLower(strings.TrimPrefix(filepath.Ext(outputPath), ".")))
	switch {
	case slices.Contains(formats, format):
		return format, nil
	case to != "":
		return "", usagef("--to takes pexe, bc or ll, not %q", to)
	}
	return "", checkExtension(inputPath, outputPath)
}

// otherExtensions belong to formats that are not bitstreams. ".o" and ".obj" are absent: LTO objects are bitcode.
var otherExtensions = strings.Fields(`.ll .wasm .wat .js .html .s .asm .ptx .spv .mlir .c .cpp .json .dot
	.a .lib .rlib .so .dylib .dll .exe .elf .nexe .metallib .dxbc .zip .gz .xz .zst`)

// checkExtension returns an error if a bitstream written to outputPath would have the extension of another format,
// unless inputPath has the same extension.
func checkExtension(inputPath, outputPath string) error {
	extension := strings.ToLower(filepath.Ext(outputPath))
	if !slices.Contains(otherExtensions, extension) || strings.EqualFold(extension, filepath.Ext(inputPath)) {
		return nil
	}
	return usagef("%s: this command cannot write the format of extension %s; use .bc or .pexe", outputPath, extension)
}

// convert writes the input in one of formats or, if format is "", in its own format.
func (a *app) convert(in *input, choice *moduleChoice, format, out string) error {
	s, err := in.StreamOf(max(int(*choice), 0))
	changesDialect := err == nil && format != "" && (s.Magic() == records.MagicPexe) != (format == "pexe")
	isInPlace := a.isInputPath(out)
	var emit func(io.Writer) error
	if changesDialect || format == "ll" {
		if err := a.checkModuleOverwrite(in, out); err != nil {
			return err
		}
		m, err := in.decodeModule(choice)
		switch {
		case err != nil:
			return err
		case changesDialect && format == "pexe":
			return a.convertToPexe(in.path, m, out)
		case changesDialect:
			return a.convertFromPexe(in, m, format, out)
		case isInPlace && len(in.Streams[0].CollectTrailingBytes()) > 0:
			return wrapFileError(out, errOverwritesInput)
		}
		emit = a.emitAssembly(m)
	} else {
		data, err := a.reencode(in, choice, format, out)
		if err != nil {
			return err
		}
		emit = emitBytes(data)
	}
	if isInPlace || in.Streams[0].Magic() == records.MagicPexe {
		return a.write(out, format != "ll", emit)
	}
	trailing, err := a.readSidecar(in.path)
	if err != nil {
		return err
	}
	return a.writeWithSidecar(out, format != "ll", emit, trailing)
}

// emitAssembly returns a function that prints m as LLVM assembly.
func (a *app) emitAssembly(m *module.Module) func(io.Writer) error {
	return func(w io.Writer) error { return ll.Print(w, m, ll.WithLimits(a.limits)) }
}

// reencode returns the edited input in its own dialect. That is the whole file, with only the chosen module edited if
// there is a choice and out is the input or a container. Otherwise a choice, or a format for a container, gives one
// module alone, with its wrapper header.
func (a *app) reencode(in *input, choice *moduleChoice, format, out string) (data []byte, err error) {
	isWholeFile := format == "" || in.hasOnlyStreams()
	switch {
	case isWholeFile && *choice < 0:
		data, err = in.Rewrite(in.edit)
	case isWholeFile && (a.isInputPath(out) || in.isContainerPath(out)):
		data, err = in.RewriteModule(int(*choice), in.edit)
	default:
		if err := a.checkModuleOverwrite(in, out); err != nil {
			return nil, err
		}
		m, decodeErr := in.decodeModule(choice)
		if decodeErr != nil {
			return nil, decodeErr
		}
		number, _ := in.selectModuleNumber(choice)
		s, _ := in.StreamOf(number) // the module exists
		s.In = nil
		data, err = container.Rewrite([]container.Stream{s}, func(container.Stream) ([]byte, error) {
			return bitcode.Encode(m, bitcode.WithLimits(a.limits), a.reportLeftOut(in.path))
		})
	}
	return data, in.wrapRewriteError(err)
}
