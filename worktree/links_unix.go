//go:build unix

package worktree

import "syscall"

// hasSecondName says whether a file has another hard link.
func hasSecondName(path string) bool {
	var stat syscall.Stat_t
	return syscall.Lstat(path, &stat) == nil && stat.Nlink > 1
}
