package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/randid"
)

// LocalDirs returns the directories of Lodestar's local files: the shared one, and one for each linked worktree.
func (s *Store) LocalDirs() []string {
	dirs := []string{s.Git.LocalDir()}
	linked, _ := os.ReadDir(filepath.Join(s.Git.CommonDir(), "worktrees"))
	for _, entry := range linked {
		dirs = append(dirs, filepath.Join(s.Git.CommonDir(), "worktrees", entry.Name(), "lodestar"))
	}
	return dirs
}

// tempSuffix ends the name of a local file that is still being written.
const tempSuffix = ".tmp"

// writeLocal replaces a disposable file, so that readers see the old content or the new.
func writeLocal(path string, data []byte) error {
	if err := gitfile.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temp := path + "." + randid.New(8) + tempSuffix
	if err := gitfile.WriteFile(temp, data, 0o666); err != nil {
		_ = os.Remove(temp)
		return err
	}
	if err := os.Rename(temp, path); err != nil {
		_ = os.Remove(temp)
		return err
	}
	return nil
}

// listLocal returns the files that writeLocal has finished in dir, by name. A missing directory is empty.
func listLocal(dir string) ([]os.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(entries, func(e os.DirEntry) bool { return strings.HasSuffix(e.Name(), tempSuffix) }), err
}

// Forget removes the local traces of an agent that left. What stays by mishap is harmless.
func (s *Store) Forget(id string) {
	_ = os.Remove(filepath.Join(s.ActivityDir(), id))
	_ = os.Remove(filepath.Join(s.sessionDir(), id))
	for _, dir := range s.LocalDirs() {
		_ = os.Remove(filepath.Join(dir, "joined", id))
	}
}
