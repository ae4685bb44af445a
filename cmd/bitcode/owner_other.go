//go:build !unix

package main

import (
	"io/fs"
	"os"
)

// copyOwner does nothing: this system has no user and group IDs.
func copyOwner(*os.File, fs.FileInfo) error { return nil }
