package main

import "os"

// peakOf returns 0, since Windows does not report the memory of a process that has ended.
func peakOf(*os.ProcessState) int { return 0 }

// settle does nothing, since only an administrator may flush a volume.
func settle() {}
