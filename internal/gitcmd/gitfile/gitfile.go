// Package gitfile makes files and directories inside a git directory, with the permissions that the repository's
// core.sharedRepository asks for. Its functions are those of package os, and act like them on any other path.
package gitfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"lodestar/internal/gitcmd/gitconfig"
)

// MkdirAll is os.MkdirAll.
func MkdirAll(dir string, perm fs.FileMode) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	if parent := filepath.Dir(dir); parent != dir {
		if err := MkdirAll(parent, perm); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, perm); err != nil {
		return err
	}
	return Share(dir)
}

// WriteFile is os.WriteFile.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	if err := os.WriteFile(path, data, perm); err != nil {
		return err
	}
	return Share(path)
}

// Replace writes a file under another name and renames it, so that a reader finds all of the old content or all of the
// new. The caller keeps other writers out.
func Replace(path string, data []byte) error {
	if err := WriteFile(path+".new", data, 0o666); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// OpenFile is os.OpenFile.
func OpenFile(path string, flag int, perm fs.FileMode) (*os.File, error) {
	file, err := os.OpenFile(path, flag, perm)
	if err != nil {
		return nil, err
	}
	if err := Share(path); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// CreateTemp is os.CreateTemp.
func CreateTemp(dir, pattern string) (*os.File, error) {
	file, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return nil, err
	}
	if err := Share(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	return file, nil
}

// NewLock is flock.New. In a shared repository it makes the file at once, since flock would make it private. If that
// fails, so does taking the lock, which then says why.
func NewLock(path string) *flock.Flock {
	if sharing, err := sharingAt(filepath.Dir(path)); err == nil && sharing != (Sharing{}) {
		if file, err := OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600); err == nil {
			_ = file.Close() // nothing was written
		}
	}
	return flock.New(path)
}

// Share gives those permissions to a file that something else made. It leaves another user's file as it is.
func Share(path string) error {
	sharing, err := sharingAt(filepath.Dir(path))
	if err != nil {
		return err
	}
	if err := sharing.Apply(path); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

// sharingAt returns the setting of the git directory that dir is, or is in.
func sharingAt(dir string) (Sharing, error) {
	// A linked worktree's git directory has no objects, so the search goes on to the common one, which holds it.
	for !isCommonDir(dir) {
		parent := filepath.Dir(dir)
		if parent == dir || strings.EqualFold(filepath.Base(dir), ".git") {
			return Sharing{}, nil
		}
		dir = parent
	}
	own, err := gitconfig.Own(dir, dir)
	if err != nil {
		return Sharing{}, err
	}
	return ReadSharing(dir, own)
}

func isCommonDir(dir string) bool {
	for _, name := range []string{"objects", "refs", "HEAD"} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err != nil {
			return false
		}
	}
	return true
}
