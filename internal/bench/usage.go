package main

import (
	"fmt"
	"os"
	"os/exec"
	"time"
)

// usage is what a process took to deliver some values.
type usage struct {
	values    int64
	wall, cpu time.Duration
	peakMB    float64
}

func usageOf(process *os.ProcessState, wall time.Duration) usage {
	return usage{wall: wall, cpu: process.UserTime() + process.SystemTime(), peakMB: peakMB(process)}
}

// measure runs a command to its end.
func measure(cmd *exec.Cmd) (usage, error) {
	started := time.Now()
	if output, err := cmd.CombinedOutput(); err != nil {
		return usage{}, fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return usageOf(cmd.ProcessState, time.Since(started)), nil
}

func (u usage) perCPUSecond() float64 { return float64(u.values) / u.cpu.Seconds() }
func (u usage) perSecond() float64    { return float64(u.values) / u.wall.Seconds() }

func printUsageHeading() {
	fmt.Printf("  %-28s %11s %8s %8s %15s %8s\n", "", "values", "wall s", "CPU s", "values/CPU-s", "peak MB")
}

func (u usage) print(label string) {
	fmt.Printf("  %-28s %11d %8.2f %8.2f %15.0f %8.0f\n", label, u.values, u.wall.Seconds(), u.cpu.Seconds(), u.perCPUSecond(), u.peakMB)
}
