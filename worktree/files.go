package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"lodestar/internal/gitcmd/gitfile"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func isDir(path string) bool {
	stat, err := os.Stat(path)
	return err == nil && stat.IsDir()
}

// readLine returns the one line in a file of git's, or "" if it cannot be read.
func readLine(elem ...string) string {
	data, _ := os.ReadFile(filepath.Join(elem...))
	return strings.TrimRight(string(data), "\r\n")
}

// replaceFile writes a file so that a kill leaves the old content or the new.
func replaceFile(path, content string) error {
	return gitfile.Replace(path, []byte(content))
}

// removeTree deletes a directory without following links, also where a tool has made parts of it read-only.
func removeTree(dir string) error {
	if err := os.RemoveAll(dir); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the second attempt reports what remains
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// removeLargeTree is removeTree for whole checkouts. Deleting mostly waits for the disk, so it works in several
// directories at once.
func removeLargeTree(dir string) error {
	const workers, enough, deepest = 8, 32, 5
	var level []string
	if stat, err := os.Lstat(dir); err == nil && stat.IsDir() {
		level = []string{dir}
	}
	for depth := 0; depth < deepest && len(level) < enough; depth++ {
		level = subdirectories(level)
	}
	var group sync.WaitGroup
	for worker := range min(workers, len(level)) {
		group.Go(func() {
			for i := worker; i < len(level); i += workers {
				_ = os.RemoveAll(level[i]) // the last step reports what remains
			}
		})
	}
	group.Wait()
	return removeTree(dir)
}

// subdirectories returns the directories that lie directly in dirs. It follows no link.
func subdirectories(dirs []string) (inner []string) {
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Type() == fs.ModeDir {
				inner = append(inner, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return inner
}

// readUnsorted lists a directory in the order of the file system.
func readUnsorted(path string) ([]fs.DirEntry, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }() // only read
	return dir.ReadDir(0)
}

// physicalPath resolves the links in as much of an absolute path as exists.
func physicalPath(path string) string {
	if physical, err := filepath.EvalSymlinks(path); err == nil {
		return physical
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(physicalPath(parent), filepath.Base(path))
	}
	return path
}

// resolve makes a path from one of git's files absolute. Git writes relative ones between real paths.
func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	if physical, err := filepath.EvalSymlinks(dir); err == nil {
		dir = physical
	}
	return filepath.Join(dir, path)
}

// gitDirOf returns the git directory that dir/.git is or points to.
func gitDirOf(dir string) string {
	if link, ok := strings.CutPrefix(readLine(dir, ".git"), "gitdir: "); ok {
		return resolve(dir, link)
	}
	return filepath.Join(dir, ".git")
}

// belongsTo reports whether dir is the checkout of gitDir.
func belongsTo(dir, gitDir string) bool { return sameFile(gitDirOf(dir), gitDir) }

func sameFile(a, b string) bool {
	statA, errA := os.Stat(a)
	statB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(statA, statB)
}
