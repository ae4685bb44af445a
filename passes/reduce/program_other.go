//go:build !unix && !windows

package reduce

import "os/exec"

func runProcessTree(cmd *exec.Cmd) error { return cmd.Run() }
