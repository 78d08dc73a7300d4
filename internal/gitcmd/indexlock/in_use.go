package indexlock

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// InUseBelow reports whether a process of this user may be working in a directory below dir, or has something open
// there. What cannot be found out counts as use. On Windows, ask only after renaming dir, which such a process
// prevents.
func InUseBelow(ctx context.Context, dir string) bool {
	if runtime.GOOS == "windows" {
		return false
	}
	dir, err := realPath(dir)
	if err != nil {
		return true
	}
	running, err := listProcesses(ctx)
	if err != nil || !slices.ContainsFunc(running, func(p process) bool { return p.pid == os.Getpid() }) {
		return true
	}
	isBelow := func(path string) bool { return strings.HasPrefix(path, dir+string(filepath.Separator)) }
	return slices.ContainsFunc(running, func(p process) bool {
		return isBelow(p.dir) || slices.ContainsFunc(p.files, isBelow)
	})
}
