//go:build unix

package process

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// End asks the processes to end, and kills those that have not within a few seconds. A group's id may have been given
// to another since, so nothing is signalled unless a member has the mark, which takes a /proc to see.
func (r Remains) End() {
	if !r.areAlive() {
		return
	}
	_ = syscall.Kill(-r.Group, syscall.SIGTERM) // fails only if all have ended
	for deadline := time.Now().Add(3 * time.Second); time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
		if !r.areAlive() {
			return
		}
	}
	_ = syscall.Kill(-r.Group, syscall.SIGKILL)
}

func (r Remains) areAlive() bool {
	if r.Group <= 1 || r.Mark == "" || syscall.Kill(-r.Group, 0) != nil {
		return false
	}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if group, _ := syscall.Getpgid(pid); group != r.Group {
			continue
		}
		env, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "environ")) // it may just have ended
		if bytes.Contains(env, []byte(r.Mark)) {
			return true
		}
	}
	return false
}
