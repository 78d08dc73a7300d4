package worktree

import (
	"os"
	"syscall"
	"time"
)

// changeTime returns when a file or link was last written or made. A copy preserves only the former.
func changeTime(file string) (changed time.Time, isFile bool) {
	stat, err := os.Lstat(file)
	if err != nil {
		return time.Time{}, false
	}
	times, ok := stat.Sys().(*syscall.Win32FileAttributeData)
	if !ok {
		return time.Time{}, false
	}
	return time.Unix(0, max(times.CreationTime.Nanoseconds(), times.LastWriteTime.Nanoseconds())), !stat.IsDir()
}
