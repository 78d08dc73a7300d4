package worktree

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/gitcmd/indexlock"
)

// manyFiles is the size from which a tree takes long enough to delete that it is worth leaving to another process.
const manyFiles = 5000

// trash holds large trees that are finished with. Nothing reads them again, so anyone may delete them at any time.
func (r Repo) trash() string { return filepath.Join(r.GitDir, "lodestar", "trash") }

// trashIsDirectory is false for a link in the trash's place, behind which would be someone else's files.
func (r Repo) trashIsDirectory() bool {
	stat, err := os.Lstat(r.trash())
	return err == nil && stat.Mode().Type() == fs.ModeDir
}

func (r Repo) listTrash() ([]fs.DirEntry, error) {
	if !r.trashIsDirectory() {
		return nil, nil
	}
	return readUnsorted(r.trash())
}

// HasTrash reports whether EmptyTrash has anything to delete.
func (r Repo) HasTrash() bool {
	entries, _ := r.listTrash()
	return len(entries) > 0
}

// EmptyTrash deletes the files that Removal.Trash and TrashSpares have left. It takes no lock, follows no link, and is
// safe beside any other call.
func (r Repo) EmptyTrash() error {
	if err := failpoint.Hit("worktree.emptying-trash"); err != nil {
		return err
	}
	entries, err := r.listTrash()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		err = errors.Join(err, removeLargeTree(filepath.Join(r.trash(), entry.Name())))
	}
	return err
}

// moveToTrash moves the files of a large tree to the trash. The caller then deletes what is left, which is all of a
// tree that is small, in use, or on another file system.
//
// The top directory and its .git file never go. With them the trash would pass for a worktree that was moved, and a
// shell that stands there would act on the next worktree of the same name.
func (r Repo) moveToTrash(ctx context.Context, dir string) {
	if !holdsManyFiles(dir) || indexlock.InUseBelow(ctx, dir) {
		return
	}
	if err := gitfile.MkdirAll(r.trash(), 0o777); err != nil || !r.trashIsDirectory() {
		return
	}
	// The files arrive in one step, since another process may be emptying the trash.
	name := rand.Text()
	_ = moveFiles(dir, filepath.Join(dir, name))
	_ = os.Rename(filepath.Join(dir, name), filepath.Join(r.trash(), name))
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
