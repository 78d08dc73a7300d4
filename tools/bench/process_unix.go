//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

func peakOf(state *os.ProcessState) int {
	size := int(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return size
	}
	return size << 10
}

// settle writes out what building a fixture left in memory, which timed syncs would otherwise wait for.
func settle() { syscall.Sync() }
