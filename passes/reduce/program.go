package reduce

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Program returns a test that runs a program, without a shell, and accepts a candidate if it exits with status 0.
//
// The program gets the given arguments and then the path of the candidate, which is in its own temporary directory.
// It has no input, and its output is discarded. When it exits or is killed, the processes that it started are killed.
func Program(name string, args ...string) Test {
	return func(ctx context.Context, c Candidate) (bool, error) {
		dir, err := os.MkdirTemp("", "bitcode-reduce-")
		if err != nil {
			return false, err
		}
		defer os.RemoveAll(dir)
		path := filepath.Join(dir, "candidate.bc")
		if c.Module.Dialect().PNaCl {
			path = filepath.Join(dir, "candidate.pexe")
		}
		if err := os.WriteFile(path, c.File, 0o600); err != nil {
			return false, err
		}
		err = runProcessTree(exec.CommandContext(ctx, name, append(slices.Clip(args), path)...))
		if _, exited := errors.AsType[*exec.ExitError](err); exited {
			return false, nil
		} else if err != nil {
			return false, fmt.Errorf("cannot run the test: %w", err)
		}
		return true, nil
	}
}
