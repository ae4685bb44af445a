//go:build linux

package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/bitcode/bitcode/internal/testenv"
	"github.com/bitcode/bitcode/internal/testmodule"
)

// newTerminal returns a pseudo-terminal, and a reader of what is written to it.
func newTerminal(t *testing.T) (*os.File, *bufio.Reader) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	testmodule.RequireNoError(t, err)
	t.Cleanup(func() { screen.Close() })
	testmodule.RequireNoError(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
	testmodule.RequireNoError(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|unix.O_NOCTTY, 0)
	testmodule.RequireNoError(t, err)
	t.Cleanup(func() { terminal.Close() })
	return terminal, bufio.NewReader(screen)
}

func TestBinaryIsNotWrittenToATerminal(t *testing.T) {
	terminal, _ := newTerminal(t)
	flags := testenv.FixturePath(t, "llvm/flags.bc")
	for _, args := range [][]string{
		{"convert", flags, "-o", "-"}, {"convert", flags, "-o", terminal.Name()}, {"extract", flags, "-o", "-"}, {"stats", flags, "--pprof", "-"},
	} {
		var stderr strings.Builder
		if status := run(t.Context(), args, nil, terminal, &stderr); status != 2 || !strings.Contains(stderr.String(), "terminal") {
			t.Errorf("%q: status %d, %s", args, status, &stderr)
		}
	}
	if status := run(t.Context(), []string{"convert", flags, "--to", "ll", "-o", "-"}, nil, terminal, terminal); status != 0 {
		t.Errorf("text gives status %d", status)
	}
}

func TestOutputErasesProgressLine(t *testing.T) {
	terminal, screen := newTerminal(t)
	c := newConsole(nil, terminal)
	defer c.close()
	a := &app{stderr: c.wrapWriter(terminal), console: c}
	a.progressf("reading %s", "\x1bfile")
	shown, err := screen.ReadString('K')
	testmodule.RequireNoError(t, err)
	a.notef("done")
	after, err := screen.ReadString('\n')
	testmodule.RequireNoError(t, err)
	if !strings.HasSuffix(shown, "s reading \\x1bfile\x1b[K") || !strings.HasSuffix(after, "\r\x1b[Kbitcode: done\r\n") {
		t.Errorf("got %q and then %q", shown, after)
	}
}
