//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

func peakMB(process *os.ProcessState) float64 {
	peak := float64(process.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		peak *= 1024 // all others count kilobytes
	}
	return peak / 1e6
}
