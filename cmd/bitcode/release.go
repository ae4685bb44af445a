package main

import (
	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/migrate"
)

// A releaseFlag is the value of --llvm. It is zero if the flag is not given.
type releaseFlag struct {
	text    string
	dialect module.Dialect
}

func addReleaseFlag(cmd *cobra.Command) *releaseFlag {
	release := new(releaseFlag)
	cmd.Flags().Var(release, "llvm", "convert to LLVM `N`, such as 14 or 3.7")
	return release
}

func (f *releaseFlag) String() string { return f.text }
func (f *releaseFlag) Type() string   { return "release" }

func (f *releaseFlag) Set(text string) (err error) {
	f.text = text
	f.dialect, err = migrate.ParseDialect(text)
	return err
}

func (f *releaseFlag) isSet() bool { return f.text != "" }

// checkFormat returns an error if the flag is given for an output format that has no release.
func (f *releaseFlag) checkFormat(format string) error {
	if f.isSet() && format == "pexe" {
		return usagef("--llvm %s: a pexe has no release of LLVM", f.text)
	}
	return nil
}

// applyTo converts m, unless it is a pexe, which must be thawed first.
func (f *releaseFlag) applyTo(m *module.Module) error {
	if !f.isSet() || m.Dialect().PNaCl {
		return nil
	}
	return migrate.Run(m, f.dialect)
}

// extendEdit returns an edit that calls edit, unless that is nil, and then converts the module.
func (f *releaseFlag) extendEdit(edit func(*module.Module) error) func(*module.Module) error {
	if !f.isSet() {
		return edit
	}
	return func(m *module.Module) error {
		if edit != nil {
			if err := edit(m); err != nil {
				return err
			}
		}
		return f.applyTo(m)
	}
}
