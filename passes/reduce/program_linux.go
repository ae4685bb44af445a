package reduce

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"

	"golang.org/x/sys/unix"
)

// runProcessTree runs cmd in its own session and process group, and kills its descendants when cmd has exited or been
// killed. The session also keeps the terminal's SIGINT from the test, which could mistake an interrupted tool for the
// crash under reduction.
//
// Killing the group is not enough: timeout(1) starts another group, and setsid(1) another session. Such descendants
// are identified by their session ID, or by a pipe that they inherit.
func runProcessTree(cmd *exec.Cmd) error {
	reader, marker, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()
	defer marker.Close()
	var markerStat unix.Stat_t
	if err := unix.Fstat(int(marker.Fd()), &markerStat); err != nil {
		return err
	}
	// The descriptor is above the 0 to 9 that shell scripts redirect. It also differs from those of this process,
	// which the forks of concurrent tests share until they call exec.
	descriptor := int(max(reader.Fd(), marker.Fd())) + 16
	const firstExtraDescriptor = 3
	cmd.ExtraFiles = append(make([]*os.File, descriptor-firstExtraDescriptor), marker)
	cmd.SysProcAttr = &unix.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer killDescendants(cmd.Process.Pid, descriptor, fmt.Sprintf("pipe:[%d]", markerStat.Ino))
	return cmd.Wait()
}

// killDescendants kills each process that is in the session, or whose descriptor refers to pipeName.
func killDescendants(sessionID, descriptor int, pipeName string) {
	_ = unix.Kill(-sessionID, unix.SIGKILL) // fails if the group is empty
	isDescendant := func(pid int) bool {
		if id, err := unix.Getsid(pid); err == nil && id == sessionID {
			return true
		}
		target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, descriptor))
		return target == pipeName
	}
	// A process can fork during a scan, so the scans repeat until one finds no new process.
	killed := map[int]bool{}
	for previousCount := -1; len(killed) > previousCount; {
		previousCount = len(killed)
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			if pid, err := strconv.Atoi(entry.Name()); err == nil && !killed[pid] && isDescendant(pid) {
				_ = unix.Kill(pid, unix.SIGKILL) // fails if the process has exited
				killed[pid] = true
			}
		}
	}
}
