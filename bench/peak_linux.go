package main

import (
	"os"
	"syscall"
)

func getPeakMemory(p *os.ProcessState) int64 {
	return 1024 * int64(p.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // 32 bits on some systems
}
