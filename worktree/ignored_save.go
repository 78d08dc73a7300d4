package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lodestar/internal/gitcmd/gitfile"
)

const (
	// A worktree with more ignored source than this is kept, since its files cannot be saved.
	mostSavedFiles = 2000
	mostSavedBytes = 32 << 20
	// savedBudget bounds the copies from all removals together. The oldest go first.
	savedBudget = 256 << 20
	// savedNote, in a worktree's git directory, names its copies, for the call that finishes an interrupted removal.
	savedNote = "lodestar-saved"
)

// SavedDir returns the directory in which Remove keeps copies of ignored source files. They are plain files that only
// their owner can reach, and no git objects, so that no push or clone can carry a secret among them away.
func (r Repo) SavedDir() string { return filepath.Join(r.GitDir, "lodestar-ignored") }

// saveIgnored copies files of a worktree to a new directory, and returns that.
func (r Repo) saveIgnored(info Info, files []string) (dir string, err error) {
	if err := gitfile.MkdirAll(r.SavedDir(), 0o777); err != nil {
		return "", err
	}
	prefix := time.Now().UTC().Format("20060102-150405-") + filepath.Base(info.GitDir) + "-"
	dir, err = os.MkdirTemp(r.SavedDir(), prefix)
	if err != nil {
		return "", err
	}
	for _, name := range files {
		if err := copyFile(filepath.Join(info.Path, name), filepath.Join(dir, name)); err != nil {
			return "", errors.Join(err, removeTree(dir))
		}
	}
	if err := r.trimSaved(dir); err != nil {
		return "", errors.Join(err, removeTree(dir))
	}
	return dir, replaceFile(filepath.Join(info.GitDir, savedNote), filepath.Base(dir))
}

// savedEarlier returns the copies that an interrupted removal made of a worktree's files, if there are any.
func (r Repo) savedEarlier(info Info) (dir string, files []string, err error) {
	name := readLine(info.GitDir, savedNote)
	dir = filepath.Join(r.SavedDir(), name)
	if name == "" || !exists(dir) {
		return "", nil, nil
	}
	files, _, err = filesBelow(dir)
	return dir, files, err
}

// trimSaved deletes the oldest copies until the rest fit savedBudget. The newest always stay.
func (r Repo) trimSaved(newest string) error {
	entries, err := os.ReadDir(r.SavedDir())
	if err != nil {
		return err
	}
	var total int64
	for _, entry := range slices.Backward(entries) {
		dir := filepath.Join(r.SavedDir(), entry.Name())
		_, size, err := filesBelow(dir)
		if errors.Is(err, fs.ErrPermission) {
			continue // another user's, in a shared repository
		}
		if err != nil {
			return err
		}
		total += size
		if total <= savedBudget || dir == newest {
			continue
		}
		if err := removeTree(dir); err != nil {
			return fmt.Errorf("delete old copies: %w", err)
		}
	}
	return nil
}

// filesBelow lists the files in a directory tree, relative to it, with their total size.
func filesBelow(dir string) (files []string, size int64, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		stat, err := entry.Info()
		if err != nil {
			return err
		}
		name, err := filepath.Rel(dir, path)
		files = append(files, filepath.ToSlash(name))
		size += stat.Size()
		return err
	})
	return files, size, err
}
