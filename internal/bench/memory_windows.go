package main

import (
	"math"
	"os"
)

// peakMB is not known for a process that has ended. NaN meets no target.
func peakMB(*os.ProcessState) float64 { return math.NaN() }
