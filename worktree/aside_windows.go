package worktree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/windows"
)

// setAside renames a worktree for its removal. Windows refuses that while any process has its current directory or an
// open file there. So this process moves to the git directory first, and returns if the worktree stays.
func (r Repo) setAside(info Info) error {
	here, err := os.Getwd()
	if err != nil || !isBelow(here, info.Path) {
		return renameUnlessInUse(info.Path, aside(info))
	}
	if err := os.Chdir(r.GitDir); err != nil {
		return err
	}
	if err := renameUnlessInUse(info.Path, aside(info)); err != nil {
		return errors.Join(err, os.Chdir(here))
	}
	return nil
}

// isBelow reports whether dir is root or lies in it. It compares files, since Windows has many spellings of one path.
func isBelow(dir, root string) bool {
	wanted, err := os.Stat(root)
	if err != nil {
		return false
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if found, err := os.Stat(dir); err == nil && os.SameFile(found, wanted) {
			return true
		}
	}
	return false
}

// renameUnlessInUse waits about a second for a virus scanner, or a process that is just ending, to let go.
func renameUnlessInUse(from, to string) error {
	for pause := time.Millisecond; ; pause *= 2 {
		err := os.Rename(from, to)
		held := errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED)
		// Access is also denied if the new name is taken.
		if !held || exists(to) {
			return err
		}
		if pause > time.Second {
			return fmt.Errorf("%w: %w", errInUse, err)
		}
		time.Sleep(pause)
	}
}
