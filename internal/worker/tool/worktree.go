package tool

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// largestFile bounds what the file tools read, in bytes.
const largestFile = 32 << 20

// Worktree is the files that the model may reach. Every access goes through an os.Root, so a link that is changed after
// its path was resolved cannot lead outside either.
type Worktree struct {
	Dir  string
	root *os.Root
}

// OpenWorktree opens a checkout's top directory, which has to be absolute.
func OpenWorktree(dir string) (*Worktree, error) {
	root, err := os.OpenRoot(dir)
	return &Worktree{dir, root}, err
}

// Close releases the directory.
func (w *Worktree) Close() error { return w.root.Close() }

// local returns a path from the worktree, with slashes, if it does not lead outside by its spelling alone.
func (w *Worktree) local(name string) (string, bool) {
	if filepath.IsAbs(name) {
		name, _ = filepath.Rel(w.Dir, name) // on another volume it is empty, and so not local
	}
	return filepath.ToSlash(filepath.Clean(name)), filepath.IsLocal(name)
}

// resolve follows a path's symbolic links, also dangling ones, so that rules see the file that would really be touched.
// It returns that path, and the given one from the worktree.
func (w *Worktree) resolve(given string) (resolved, alias string, err error) {
	const mostLinks = 40
	alias, inside := w.local(cmp.Or(given, "."))
	parts := strings.Split(alias, "/")
	for i, links := 0, 0; inside && i < len(parts); i++ {
		if isGitDir(parts[i]) {
			return "", "", fmt.Errorf("%s is git's own, and not for the file tools", given)
		}
		target, err := w.root.Readlink(path.Join(parts[:i+1]...))
		if err != nil {
			continue // it is no link, or does not exist yet
		}
		links++
		if links > mostLinks {
			return "", "", fmt.Errorf("%s leads through too many symbolic links", given)
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(path.Join(parts[:i]...), target)
		}
		target, inside = w.local(target)
		parts = slices.Concat(strings.Split(target, "/"), parts[i+1:])
		i = -1 // start again, since the target may lead through links too
	}
	if !inside {
		return "", "", fmt.Errorf("%s leads outside the worktree %s", given, w.Dir)
	}
	return path.Join(parts...), alias, nil
}

// isGitDir knows the names that Windows and macOS take for .git too.
func isGitDir(name string) bool {
	name, _, _ = strings.Cut(strings.ToLower(name), ":")
	name = strings.Map(func(r rune) rune {
		if 0x200c <= r && r <= 0x200f || 0x202a <= r && r <= 0x202e || 0x206a <= r && r <= 0x206f || r == 0xfeff {
			return -1
		}
		return r
	}, strings.TrimRight(name, ". "))
	return name == ".git" || name == "git~1"
}

// read returns a regular file's content. Opening a named pipe would wait for ever.
func (w *Worktree) read(name string) ([]byte, error) {
	switch info, err := w.root.Stat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a directory: list it with glob", name)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", name)
	case info.Size() > largestFile:
		return nil, fmt.Errorf("%s is larger than the limit of %d MB", name, largestFile>>20)
	}
	return w.root.ReadFile(name)
}

// write replaces a file whole or not at all, and keeps its mode. It is synced, since the transcript will say that it
// is there.
func (w *Worktree) write(name string, data []byte) error {
	old, err := w.root.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = w.root.MkdirAll(path.Dir(name), 0o777)
	case err == nil && !old.Mode().IsRegular():
		err = fmt.Errorf("%s is not a regular file", name)
	case err == nil && old.Mode()&0o200 == 0:
		err = fmt.Errorf("%s is read-only", name)
	}
	if err != nil {
		return err
	}
	// The name follows from the file's, so that trying again clears away what a killed worker left, and two workers in one
	// directory cannot swap their files' contents.
	draft := path.Join(path.Dir(name), fmt.Sprintf(".lodestar-draft-%.4x", sha256.Sum256([]byte(name))))
	_ = w.root.Remove(draft)
	file, err := w.root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer func() { _ = w.root.Remove(draft) }()
	writeErr := writeDraft(file, data, old)
	closeErr := file.Close()
	if err := cmp.Or(writeErr, closeErr); err != nil {
		return err
	}
	return w.root.Rename(draft, name)
}

// writeDraft fills and syncs a file, and gives it the mode of the old one, if there is one.
func writeDraft(file *os.File, data []byte, old fs.FileInfo) error {
	if old != nil {
		if err := file.Chmod(old.Mode()); err != nil {
			return err
		}
	}
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Sync()
}
