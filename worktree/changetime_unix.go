//go:build unix

package worktree

import (
	"time"

	"golang.org/x/sys/unix"
)

// changeTime returns when a file or link last changed in any way. Unlike its modification time, no copy preserves it.
func changeTime(file string) (changed time.Time, isFile bool) {
	var stat unix.Stat_t
	if unix.Lstat(file, &stat) != nil {
		return time.Time{}, false
	}
	return time.Unix(stat.Ctim.Unix()), stat.Mode&unix.S_IFMT != unix.S_IFDIR
}
