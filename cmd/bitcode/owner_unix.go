//go:build unix

package main

import (
	"io/fs"
	"os"
	"syscall"
)

// copyOwner gives file the user and group of old.
func copyOwner(file *os.File, old fs.FileInfo) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	actual, expected := info.Sys().(*syscall.Stat_t), old.Sys().(*syscall.Stat_t)
	if actual.Uid == expected.Uid && actual.Gid == expected.Gid {
		return nil
	}
	return file.Chown(int(expected.Uid), int(expected.Gid))
}
