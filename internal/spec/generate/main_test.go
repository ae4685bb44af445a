package main

import (
	"path/filepath"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	for path, write := range outputs {
		testenv.Golden(t, filepath.Join(testenv.Root(t), path), render(write))
	}
}
