package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/bitcode/bitcode/internal/escape"
)

// progressDelay is how long the command must have printed nothing before progress shows.
const progressDelay = 700 * time.Millisecond

// A console shows a progress line on a terminal, and erases it before other output.
type console struct {
	stdout   io.Writer
	terminal *os.File // standard error, or nil if that is not a terminal
	started  time.Time

	mu     sync.Mutex
	timer  *time.Timer
	status string
	shown  bool
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func newConsole(stdout, stderr io.Writer) *console {
	c := &console{stdout: stdout, started: time.Now()}
	if isTerminal(stderr) {
		c.terminal = stderr.(*os.File)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.timer = time.AfterFunc(progressDelay, c.draw)
	}
	return c
}

// progressf sets the progress line, which is shown only on a terminal and after progressDelay.
// It is cheap and safe for concurrent use.
func (a *app) progressf(format string, args ...any) {
	if c := a.console; c.terminal != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.status = fmt.Sprintf(format, args...)
	}
}

func (c *console) draw() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.status != "" {
		line := []rune(fmt.Sprintf("%3.0fs %s", time.Since(c.started).Seconds(), escape.String(c.status)))
		if width, _, err := term.GetSize(int(c.terminal.Fd())); err == nil && width > 0 {
			line = line[:min(len(line), width-1)]
		}
		fmt.Fprintf(c.terminal, "\r%s\x1b[K", string(line))
		c.shown = true
	}
	c.timer.Reset(progressDelay / 4)
}

func (c *console) eraseProgress() {
	if c.shown {
		fmt.Fprint(c.terminal, "\r\x1b[K")
	}
	c.shown = false
}

func (c *console) close() {
	if c.terminal != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.eraseProgress()
		c.status = ""
	}
}

// wrapWriter returns a writer to w that first erases the progress line. Output
// to a pipe counts too: a pager may be drawing on the same terminal.
func (c *console) wrapWriter(w io.Writer) io.Writer {
	if c.terminal == nil {
		return w
	}
	return consoleWriter{c, w}
}

type consoleWriter struct {
	*console
	w io.Writer
}

func (s consoleWriter) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.eraseProgress()
	if s.w == s.stdout {
		s.status = ""
	}
	defer s.timer.Reset(progressDelay)
	return s.w.Write(p)
}
