package gitstore

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"
)

// ClearAbandonedLocks removes the lock files that killed writers of this package left on refs under prefix. The next
// SetRef does that by itself, so this is for refs that the git program is about to move. Other locks stay.
func (s *Store) ClearAbandonedLocks(ctx context.Context, prefix string) error {
	if err := checkPrefix(prefix); err != nil || s.reftable {
		return err
	}
	root := s.files.Path(prefix)
	return filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		file, isLock := strings.CutSuffix(path, ".lock")
		if err != nil || !isLock {
			return unlessAbsent(err)
		}
		name, err := filepath.Rel(root, file)
		if err != nil {
			return err
		}
		m := s.mover(prefix + filepath.ToSlash(name))
		ours, err := m.OwnsLock()
		if err != nil || !ours {
			return err
		}
		unlock, err := s.lock(ctx, m.Staged+".lock", s.queueWait) // a writer that is alive finishes first
		if err != nil {
			return err
		}
		defer unlock()
		return writeError("clear the lock of "+m.Name, m.Clear())
	})
}
