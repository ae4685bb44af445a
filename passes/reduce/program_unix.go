//go:build unix && !linux

package reduce

import (
	"os/exec"
	"syscall"
)

// runProcessTree runs cmd in its own process group, and kills the group when cmd has exited or been killed. The group
// also keeps the terminal's SIGINT from the test, which could mistake an interrupted tool for the crash under reduction.
func runProcessTree(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	return cmd.Wait()
}
