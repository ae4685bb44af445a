package main

import (
	"fmt"
	"runtime/debug"

	"github.com/bitcode/bitcode/internal/spec"
)

// lastRelease is the release since which CHANGELOG.md lists the changes.
const lastRelease = "e98a876"

// getVersion returns the text of --version. The go command records a tag or a pseudo-version with the commit, except
// with -buildvcs=false or outside a repository.
func getVersion() string {
	version := lastRelease + "+unreleased"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		version = info.Main.Version
	}
	return fmt.Sprintf("%s, for %s to %s and PNaCl", version, spec.Oldest.Name(), spec.Newest.Name())
}
