package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/fuzz/generate"
	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
)

const oldestGenerated, defaultGenerated, newestGenerated = 4, 22, 23

func newGenerateCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "generate --seed N -o OUT",
		Short: "Write a random valid module, a directory of them, or a seed corpus for fuzzers",
		Long: `Write the random valid module for a seed, in the format that OUT's extension
or --to names; without either, as LLVM bitcode. It is meant to be read, not run.

With --count, OUT is a directory that gets a file for each seed from N on, such as
7.bc. With --corpus, it gets the seed corpus of the fuzz targets twice: in Go's
layout, testdata/fuzz/TARGET/, and in go-fuzz's, TARGET/corpus/.`,
		Example: `  bitcode generate --seed 7 -o random.pexe
  bitcode generate --count 1000 --llvm 14 -o modules/
  bitcode generate --corpus -o seeds/`,
		Args: requireOperands(),
	}
	out, flags := addOutputFlag(cmd, "the file or directory to write"), cmd.Flags()
	seed := flags.Uint64("seed", 0, "the number `N` from which the module is generated")
	count := flags.Uint64("count", 0, "write a directory of `K` modules")
	to := addFormatFlag(cmd)
	major := flags.Uint8("llvm", defaultGenerated, "the `version` of LLVM whose IR to write")
	corpus := flags.Bool("corpus", false, "write a directory with the seed corpus of the fuzz targets")
	for _, other := range []string{"seed", "count", "to", "llvm"} {
		cmd.MarkFlagsMutuallyExclusive("corpus", other)
	}
	cmd.RunE = func(*cobra.Command, []string) error {
		format, err := selectOutputFormat("", *out, *to)
		format = cmp.Or(format, "bc")
		switch isDirectory := *corpus || flags.Changed("count"); {
		case err != nil:
			return err
		case *major < oldestGenerated || *major > newestGenerated:
			return usagef("--llvm takes %d to %d", oldestGenerated, newestGenerated)
		case format == "pexe" && flags.Changed("llvm"):
			return usagef("--llvm does not apply to a pexe, which has no version of LLVM")
		case isDirectory && *out == "-":
			return usagef("name a directory with -o")
		case *corpus:
			return a.writeCorpus(*out)
		case isDirectory:
			return a.generateDirectory(*out, *seed, *count, format, *major)
		}
		data, err := generateModule(*seed, format, *major)
		if err != nil {
			return err
		}
		return a.write(*out, format != "ll", emitBytes(data))
	}
	return cmd
}

func generateModule(seed uint64, format string, major uint8) ([]byte, error) {
	dialect := module.LLVM(major)
	if format == "pexe" {
		dialect = module.PNaCl()
	}
	m := generate.Module(generate.Seed(seed), dialect)
	if format != "ll" {
		return bitcode.Encode(m)
	}
	var text bytes.Buffer
	err := ll.Print(&text, m)
	return text.Bytes(), err
}

func (a *app) generateDirectory(dir string, first, count uint64, format string, major uint8) error {
	for k := range count {
		a.progressf("module %d of %d", k+1, count)
		data, err := generateModule(first+k, format, major)
		if err == nil {
			err = a.writeCreatingDirectory(data, dir, fmt.Sprintf("%d.%s", first+k, format))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *app) writeCorpus(dir string) error {
	corpus, err := generate.Corpus()
	for target, inputs := range corpus {
		for k := 0; k < len(inputs) && err == nil; k++ {
			name, native := fmt.Sprint("seed", k), fmt.Appendf(nil, "go test fuzz v1\n[]byte(%q)\n", inputs[k])
			err = cmp.Or(
				a.writeCreatingDirectory(native, dir, "testdata", "fuzz", target, name),
				a.writeCreatingDirectory(inputs[k], dir, target, "corpus", name))
		}
	}
	return err
}

// writeCreatingDirectory is writeInDirectory for a path, given in parts, whose directory may not exist yet.
func (a *app) writeCreatingDirectory(data []byte, parts ...string) error {
	path := filepath.Join(parts...)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return wrapFileError(filepath.Dir(path), err)
	}
	return a.writeInDirectory(path, data)
}
