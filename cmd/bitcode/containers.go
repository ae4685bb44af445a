package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bitcode/bitcode"
	"github.com/bitcode/bitcode/container"
)

// This file is what the commands that read or write containers share.

// getContainerOptions lets a thin archive at path open its members. Standard input has no directory to find them in.
func getContainerOptions(path string) []container.Option {
	if path == "-" {
		return nil
	}
	return []container.Option{container.WithPath(path)}
}

// recordMemberFiles adds the members of a thin archive to the inputs of the command, so that no part of one replaces it.
func (a *app) recordMemberFiles(in *input) {
	for _, s := range in.Streams {
		if len(s.In) == 0 || s.In[0].Path == in.path || s.In[0].Path == "" {
			return
		}
		if info, err := os.Stat(s.In[0].Path); err == nil {
			a.recordInput(info)
		}
	}
}

// A streamID identifies a stream of a file. The offset alone does not in a thin archive.
type streamID struct {
	member *container.Part
	offset int
}

func getStreamID(s container.Stream) streamID {
	if len(s.In) == 0 {
		return streamID{nil, s.Offset}
	}
	return streamID{s.In[0], s.Offset}
}

// containerExtensions has the formats of container that each extension stands for.
var containerExtensions = map[string][]string{
	".a": {"ar", "fat Mach-O"}, ".lib": {"ar"}, ".rlib": {"ar"}, ".wasm": {"wasm"}, ".elf": {"ELF"},
	".dxbc": {"DXBC"}, ".dxil": {"DXBC"}, ".cso": {"DXBC"}, ".metallib": {"MTLB", "fat Mach-O"},
}

func getExtension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// isContainerPath reports whether the input is a container, and path has the extension of the input or of its format.
func (in *input) isContainerPath(path string) bool {
	if len(in.Streams) == 0 || in.hasOnlyStreams() {
		return false
	}
	extension := getExtension(path)
	return extension != "" && extension == getExtension(in.path) || slices.Contains(containerExtensions[extension], in.Streams[0].In[0].Container)
}

// checkRewriteExtension returns an error if the whole input, written to path, would have the extension of another format.
func (in *input) checkRewriteExtension(path string) error {
	switch extension := getExtension(path); {
	case in.isContainerPath(path):
		return nil
	case !in.hasOnlyStreams() && (extension == ".bc" || extension == ".pexe"):
		return usagef("%s: the output is a container (%s), not a file of extension %s", path, in.Streams[0].In[0].Container, extension)
	}
	return checkExtension(in.path, path)
}

// A mismatchFlag is the value of the flag --allow-mismatch.
type mismatchFlag bool

func addMismatchFlag(cmd *cobra.Command) *mismatchFlag {
	return (*mismatchFlag)(cmd.Flags().Bool("allow-mismatch", false, "change the bitcode of an object that also has machine code, which stays as it is"))
}

func (f *mismatchFlag) getOptions() []bitcode.Option {
	if *f {
		return []bitcode.Option{bitcode.WithMismatchAllowed()}
	}
	return nil
}

// wrapRewriteError adds the file's name and, if one applies, the flag that avoids err. It returns nil if err is nil.
func (in *input) wrapRewriteError(err error) error {
	if errors.Is(err, bitcode.ErrMachineCode) {
		err = fmt.Errorf("%w (--allow-mismatch writes it anyway)", err)
	}
	return wrapFileError(in.path, err)
}
