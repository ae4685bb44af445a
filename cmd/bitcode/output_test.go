//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
)

// createOldOutput returns a file in a directory of its own, and checks at the end that nothing has happened to either.
func createOldOutput(t *testing.T) string {
	path := testenv.TempFile(t, "out.bc", []byte("old"))
	t.Cleanup(func() {
		if names := listDirectory(t, filepath.Dir(path)); len(names) != 1 || string(testenv.ReadFile(t, path)) != "old" {
			t.Errorf("the old file has changed, or has company: %q", names)
		}
	})
	return path
}

func TestOutputKeepsPermissionsAndLinks(t *testing.T) {
	hello := testenv.Fixture(t, "pexe/hello.pexe")
	old := testenv.TempFile(t, "old", nil)
	dir := filepath.Dir(old)
	testmodule.RequireNoError(t, os.Chmod(old, 0o727)) // which the usual umask would not give
	for link, target := range map[string]string{"link": "second", "second": old, "dangling": "new"} {
		testmodule.RequireNoError(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	for link, target := range map[string]string{"link": "old", "dangling": "new"} {
		expectSuccess(t, hello, "convert", "-", "-o", filepath.Join(dir, link))
		if !bytes.Equal(testenv.ReadFile(t, filepath.Join(dir, target)), hello) {
			t.Errorf("%s was not written through %s", target, link)
		}
	}
	if info, err := os.Stat(old); err != nil || info.Mode().Perm() != 0o727 {
		t.Errorf("got %v, %v", info, err)
	}
	if names := listDirectory(t, dir); !slices.Equal(names, []string{"dangling", "link", "new", "old", "second"}) {
		t.Errorf("the directory has %q", names)
	}
	testmodule.RequireNoError(t, os.Symlink("loop", filepath.Join(dir, "loop")))
	expectFailure(t, 1, "loop: too many levels", hello, "convert", "-", "-o", filepath.Join(dir, "loop"))
	expectFailure(t, 1, "is a directory", hello, "convert", "-", "-o", dir)
	expectFailure(t, 1, "none/out: no such file", hello, "convert", "-", "-o", filepath.Join(dir, "none/out"))
}

func TestOutputToANamedPipe(t *testing.T) {
	hello := testenv.Fixture(t, "pexe/hello.pexe")
	path := filepath.Join(t.TempDir(), "pipe")
	testmodule.RequireNoError(t, syscall.Mkfifo(path, 0o600))
	pipe, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	testmodule.RequireNoError(t, err)
	defer pipe.Close()
	expectSuccess(t, hello, "convert", "-", "-o", path)
	if got, err := io.ReadAll(pipe); err != nil || !bytes.Equal(got, hello) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestExtractDoesNotFollowLinksInItsDirectory(t *testing.T) {
	dir := t.TempDir()
	testmodule.RequireNoError(t, os.Symlink(createOldOutput(t), filepath.Join(dir, "flags.bc")))
	expectSuccess(t, nil, "extract", "--force", testenv.FixturePath(t, "llvm/flags.bc"), "-o", dir)
}

// A limit on the size of files makes a write fail part way, as a full disk does.
func TestFullDiskLeavesTheOldFile(t *testing.T) {
	cmd := newProcess(t, "convert", testenv.FixturePath(t, "llvm/flags.bc"), "-o", createOldOutput(t))
	cmd.Path, cmd.Args = testenv.Tool(t, "sh"), append([]string{"sh", "-c", `trap "" XFSZ; ulimit -f 1; exec "$@"`, "sh"}, cmd.Args...)
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), "out.bc: file too large\n") {
		t.Errorf("%v: %s", cmd.ProcessState, out)
	}
}

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestFailedStandardOutputIsReportedOnce(t *testing.T) {
	hello := testenv.FixturePath(t, "pexe/hello.pexe")
	for _, args := range [][]string{
		{"dump", hello}, {"dump", "--json", hello}, {"dis", hello}, {"info", hello, hello}, {"symbols", hello, hello},
		{"stats", hello, hello}, {"convert", hello, "-o", "-"}, {"diff", hello, testenv.FixturePath(t, "pexe/forward.pexe")},
	} {
		var stderr strings.Builder
		if status := run(t.Context(), args, nil, brokenWriter{}, &stderr); status != getErrorStatus(args[0]) || stderr.String() != "bitcode: <stdout>: no space left on device\n" {
			t.Errorf("%s: status %d, %s", args[0], status, &stderr)
		}
	}
}

func TestClosedPipeEndsTheCommandQuietly(t *testing.T) {
	r, w, err := os.Pipe()
	testmodule.RequireNoError(t, err)
	defer w.Close()
	testmodule.RequireNoError(t, r.Close())
	var stderr strings.Builder
	cmd := newProcess(t, "dump", testenv.FixturePath(t, "llvm/flags.bc"))
	cmd.Stdout, cmd.Stderr = w, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) || stderr.Len() > 0 {
		t.Errorf("%v: %s", err, &stderr)
	}
}

func TestInterruptLeavesTheOldFile(t *testing.T) {
	const pathVariable = "BITCODE_TEST_WRITE_SLOWLY"
	if path := os.Getenv(pathVariable); path != "" {
		testmodule.RequireNoError(t, new(app).write(path, false, func(w io.Writer) error {
			fmt.Fprint(w, "half")
			fmt.Println("writing")
			_, err := io.ReadAll(os.Stdin)
			return err
		}))
		return
	}
	cmd := newProcess(t, "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), pathVariable+"="+createOldOutput(t))
	_, err := cmd.StdinPipe()
	testmodule.RequireNoError(t, err)
	stdout, err := cmd.StdoutPipe()
	testmodule.RequireNoError(t, err)
	testmodule.RequireNoError(t, cmd.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	testmodule.RequireNoError(t, err)
	testmodule.RequireNoError(t, cmd.Process.Signal(syscall.SIGTERM))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 128+int(syscall.SIGTERM) {
		t.Errorf("got %v", err)
	}
}

func TestOutputKeepsOwner(t *testing.T) {
	const userID, groupID = 1234, 5678
	path := testenv.TempFile(t, "out", nil)
	if os.Geteuid() != 0 {
		t.Skip("changing a file's owner requires root")
	}
	testmodule.RequireNoError(t, os.Chown(path, userID, groupID))
	expectSuccess(t, testenv.Fixture(t, "pexe/hello.pexe"), "convert", "-", "-o", path)
	info, err := os.Stat(path)
	testmodule.RequireNoError(t, err)
	if stat := info.Sys().(*syscall.Stat_t); stat.Uid != userID || stat.Gid != groupID {
		t.Errorf("the owner is %d:%d", stat.Uid, stat.Gid)
	}
}

func TestOverwriteFile(t *testing.T) {
	for _, contents := range []string{"", "new", "longer than the old contents"} {
		path := testenv.TempFile(t, "out", []byte("old text"))
		testmodule.RequireNoError(t, overwriteFile(path, testenv.TempFile(t, "source", []byte(contents)), int64(len("old text"))))
		expectContents(t, path, []byte(contents))
	}
}
