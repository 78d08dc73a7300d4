package gitstore

import (
	"context"
	"errors"
	"fmt"

	"lodestar/internal/failpoint"
)

// Update calls fn on the tip of ref, which need not exist, commits what fn wrote, and returns the new tip. If the tree
// is unchanged it makes no commit and returns the old tip. If fn fails, nothing is written and its error is returned
// as it is.
//
// Writers of one ref take turns, so fn should be quick and must not update that ref itself. If something else moves the
// ref meanwhile, fn is called again on the new tip: it must be safe to repeat, and only its last call counts.
//
// On success the commit is durable, unless core.fsync is "none". After an error the ref has not moved, except when the
// final sync itself failed. A *BusyError reports a queue that stood for 30 seconds or a lock file of git's that stood
// for 3, and ErrReadOnly a repository that cannot be written.
func (s *Store) Update(ctx context.Context, ref string, fn func(*Tx) error) (Hash, error) {
	if err := checkRef(ref); err != nil {
		return "", err
	}
	unlock, err := s.lock(ctx, s.lockPath(ref), s.queueWait)
	if err != nil {
		return "", err
	}
	defer unlock()
	if err := failpoint.Hit("queued"); err != nil {
		return "", writeError("move "+ref, err)
	}
	for {
		base, err := s.tip(ref)
		if err != nil {
			return "", fmt.Errorf("read %s: %w", ref, err)
		}
		tx := &Tx{Snapshot: base}
		commit, objects, err := tx.run(fn)
		if err != nil || commit == base.commit {
			return hashOf(commit), err
		}
		err = s.move(ctx, refMove{Move: s.mover(ref), from: base.commit, to: commit, objects: objects})
		if err == nil {
			return hashOf(commit), nil
		}
		if !errors.Is(err, ErrMoved) {
			return "", err
		}
	}
}

// tip returns the snapshot of a ref, which is empty if the ref is absent.
func (s *Store) tip(ref string) (*Snapshot, error) {
	id, err := s.backend.resolve(ref)
	if err != nil {
		return nil, err
	}
	return s.snapshot(id, ErrCorrupt)
}

// Build calls fn once on base, which may be "", and stores the resulting commit durably without moving any ref. If the
// tree is unchanged it returns base. Until a ref names the commit, only git gc's grace period keeps it.
func (s *Store) Build(base Hash, fn func(*Tx) error) (Hash, error) {
	v, err := s.At(base)
	if err != nil {
		return "", err
	}
	tx := &Tx{Snapshot: v}
	commit, objects, err := tx.run(fn)
	if err != nil {
		return "", err
	}
	if err := s.backend.write(context.Background(), objects); err != nil {
		return "", writeError("write commit", err)
	}
	return hashOf(commit), nil
}
