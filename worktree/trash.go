package worktree

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"lodestar/internal/gitcmd/gitfile"
)

// manyFiles is the size from which a tree takes long enough to delete that it is worth leaving to another process.
const manyFiles = 5000

// trash holds large trees that are finished with. Nothing reads them again, so anyone may delete them at any time.
func (r Repo) trash() string { return filepath.Join(r.GitDir, "lodestar", "trash") }

// HasTrash reports whether EmptyTrash has anything to delete.
func (r Repo) HasTrash() bool {
	entries, _ := readUnsorted(r.trash())
	return len(entries) > 0
}

// EmptyTrash deletes the files that Removal.Trash and TrashSpares have left. It takes no lock, and is safe beside any
// other call.
func (r Repo) EmptyTrash() error {
	entries, err := readUnsorted(r.trash())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		err = errors.Join(err, removeLargeTree(filepath.Join(r.trash(), entry.Name())))
	}
	return err
}

// moveToTrash moves a tree to the trash if it is large. One that is small, or on another file system, stays for the
// caller to delete.
func (r Repo) moveToTrash(dir string) {
	if holdsManyFiles(dir) && gitfile.MkdirAll(r.trash(), 0o777) == nil {
		_ = os.Rename(dir, filepath.Join(r.trash(), rand.Text()))
	}
}

func holdsManyFiles(dir string) bool {
	seen := 0
	_ = filepath.WalkDir(dir, func(string, fs.DirEntry, error) error {
		seen++
		if seen == manyFiles {
			return fs.SkipAll
		}
		return nil
	})
	return seen == manyFiles
}
