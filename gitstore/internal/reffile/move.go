package reffile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"lodestar/gitstore/internal/disk"
	"lodestar/gitstore/internal/odb"
	"lodestar/internal/failpoint"
)

var (
	// ErrMoved reports that a ref did not have the expected value.
	ErrMoved = errors.New("ref has moved")
	// ErrLocked reports that <ref>.lock exists.
	ErrLocked = errors.New("ref is locked")
)

// Move sets one ref. The new value is staged in a file of ours, and git's lock is taken by hard-linking that file to
// <ref>.lock. A lock with the staged file's inode is therefore ours, and any other is not.
//
// The caller sees to it that one Move at a time uses a staging path, by a lock that does not outlive its process.
type Move struct {
	Dir    Dir
	Name   string
	Staged string
}

// LockPath returns git's lock file for the ref.
func (m Move) LockPath() string { return m.Dir.Path(m.Name) + ".lock" }

// OwnsLock reports whether <ref>.lock exists and was made by a Move.
func (m Move) OwnsLock() (bool, error) {
	var files [2]fs.FileInfo
	for i, path := range []string{m.Staged, m.LockPath()} {
		var err error
		files[i], err = os.Lstat(path)
		if disk.Absent(err) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return os.SameFile(files[0], files[1]), nil
}

// Clear removes what the last Move left, whether it ended or was killed. The staged file goes last, being the proof of
// whose the lock is.
func (m Move) Clear() error {
	if _, err := os.Lstat(m.Staged); disk.Absent(err) {
		return nil
	}
	ours, err := m.OwnsLock()
	if ours {
		err = os.Remove(m.LockPath())
	}
	if err != nil {
		return err
	}
	return os.Remove(m.Staged)
}

// Stage writes the new value into b, which must be flushed before Commit. Call Clear before and, in the end, after.
func (m Move) Stage(b *disk.Batch, to odb.ID) error {
	err := b.InDir(filepath.Dir(m.Staged), func() error { return b.Create(m.Staged, content(to), 0o666) })
	b.Keep(m.Staged)
	if err != nil {
		return err
	}
	return failpoint.Hit("ref-stage")
}

// Commit moves the ref durably if it still has the value from. After ErrLocked it may be called again.
func (m Move) Commit(b *disk.Batch, from, to odb.ID) error {
	if from == "" {
		if err := m.checkRoom(); err != nil {
			return err
		}
	}
	if err := m.lock(b, to); err != nil {
		return err
	}
	if err := m.swap(b, from); err != nil {
		return errors.Join(err, os.Remove(m.LockPath()))
	}
	if err := failpoint.Hit("ref-dir-sync"); err != nil {
		return err
	}
	return b.Flush()
}

func (m Move) lock(b *disk.Batch, to odb.ID) error {
	lock := m.LockPath()
	err := b.InDir(filepath.Dir(lock), func() error {
		err := failpoint.Hit("ref-link")
		if err == nil {
			err = os.Link(m.Staged, lock)
		}
		if !disk.CannotLink(err) {
			return err
		}
		// The file system has no hard links. The lock is then as safe as git's own, and as anonymous after a kill.
		plain := b.Begin()
		defer plain.Close()
		err = plain.Create(lock, content(to), 0o666)
		if err == nil {
			err = plain.Flush()
			if err == nil {
				plain.Keep(lock)
			}
		}
		return err
	})
	if errors.Is(err, fs.ErrExist) {
		return ErrLocked
	}
	return err
}

// swap compares and renames, under git's lock.
func (m Move) swap(b *disk.Batch, from odb.ID) error {
	if err := failpoint.Hit("ref-locked"); err != nil {
		return err
	}
	current, err := m.Dir.Resolve(m.Name)
	if err != nil {
		return err
	}
	if current != from {
		return ErrMoved
	}
	if err := failpoint.Hit("ref-rename"); err != nil {
		return err
	}
	target := m.Dir.Path(m.Name)
	err = b.Rename(m.LockPath(), target)
	if err != nil && removeEmptyDirs(target) {
		err = b.Rename(m.LockPath(), target)
	}
	return err
}

// checkRoom refuses a new ref that would be the directory of another, or have one as its directory. The file system
// cannot see such a clash with a packed ref.
func (m Move) checkRoom() error {
	below, err := m.Dir.List(m.Name + "/")
	if err != nil {
		return err
	}
	if len(below) > 0 {
		return fmt.Errorf("ref %s is in the way", below[0].Name)
	}
	for above := path.Dir(m.Name); above != "refs"; above = path.Dir(above) {
		id, err := m.Dir.Resolve(above)
		if err != nil {
			return err
		}
		if id != "" {
			return fmt.Errorf("ref %s is in the way", above)
		}
	}
	return nil
}

// removeEmptyDirs removes a directory that deleted refs left behind, provided that there is no file below it.
func removeEmptyDirs(dir string) bool {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return false
	}
	for _, entry := range entries {
		if !entry.IsDir() || !removeEmptyDirs(filepath.Join(dir, entry.Name())) {
			return false
		}
	}
	return os.Remove(dir) == nil
}

func content(id odb.ID) []byte { return []byte(id.String() + "\n") }
