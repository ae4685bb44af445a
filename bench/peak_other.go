//go:build !linux

package main

import "os"

// getPeakMemory is measured only on Linux.
func getPeakMemory(*os.ProcessState) int64 { return 0 }
