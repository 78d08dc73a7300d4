package gitstore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lodestar/gitstore/internal/odb"
	"lodestar/gitstore/internal/reffile"
)

// Ref is a ref and its value.
type Ref struct {
	Name string
	// Hash is empty if the ref is damaged.
	Hash Hash
}

// Head returns the full name of the branch that this worktree has checked out, which may be unborn, or "" if HEAD is
// detached.
func (s *Store) Head() (string, error) { return s.backend.head() }

// Resolve returns the value of a full ref name, or of HEAD, following symbolic refs. It returns ErrNotFound if the ref
// is absent and ErrCorrupt if it is damaged.
func (s *Store) Resolve(ref string) (Hash, error) {
	id, err := s.resolve(ref)
	return hashOf(id), err
}

func (s *Store) resolve(ref string) (odb.ID, error) {
	if ref != "HEAD" && !reffile.Valid(ref) {
		return "", fmt.Errorf("%w: %q is not a full ref name", ErrNotFound, ref)
	}
	id, err := s.backend.resolve(ref)
	if err == nil && id == "" {
		err = ErrNotFound
	}
	if err != nil {
		return "", fmt.Errorf("read %s: %w", ref, err)
	}
	return id, nil
}

// Refs returns the refs whose names start with prefix, sorted by name. End the prefix with a slash to list a directory.
// A ref that exists throughout the call is listed, also beside git pack-refs.
func (s *Store) Refs(prefix string) ([]Ref, error) {
	if err := checkPrefix(prefix); err != nil {
		return nil, err
	}
	found, err := s.backend.refs(prefix)
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", prefix, err)
	}
	refs := slices.Grow([]Ref(nil), len(found))
	for _, ref := range found {
		refs = append(refs, Ref{ref.Name, hashOf(ref.ID)})
	}
	return refs, nil
}

// SetRef moves ref durably from one value to another, or returns ErrMoved. An empty from asserts that the ref is
// absent, and an empty to deletes it. The object to must exist.
//
// It does not join the queue of Update, so it may be called while holding Lock(ref).
func (s *Store) SetRef(ctx context.Context, ref string, from, to Hash) error {
	if err := checkRef(ref); err != nil {
		return err
	}
	fromID, fromErr := s.id(from)
	toID, toErr := s.id(to)
	if err := errors.Join(fromErr, toErr); err != nil {
		return fmt.Errorf("move %s: %w", ref, err)
	}
	if to != "" {
		exists, err := s.backend.has(toID)
		if err != nil {
			return fmt.Errorf("move %s: %w", ref, err)
		}
		if !exists {
			return fmt.Errorf("move %s: %w: object %s is missing", ref, ErrNotFound, to)
		}
	}
	if fromID != toID {
		return s.move(ctx, refMove{Move: s.mover(ref), from: fromID, to: toID})
	}
	current, err := s.backend.resolve(ref)
	if err != nil {
		return err
	}
	if current != fromID {
		return fmt.Errorf("move %s: %w", ref, ErrMoved)
	}
	return nil
}

func (s *Store) mover(ref string) reffile.Move {
	return reffile.Move{Dir: s.files, Name: ref, Staged: filepath.Join(s.LocalDir(), "staged", fileName(ref))}
}

// move holds a kernel lock for as long as <ref>.lock may be ours. Whoever gets that lock therefore knows that a
// <ref>.lock of ours was left by a dead process.
func (s *Store) move(ctx context.Context, m refMove) error {
	unlock, err := s.lock(ctx, m.Staged+".lock", s.queueWait)
	if err != nil {
		return err
	}
	defer unlock()
	if err := m.Clear(); err != nil {
		return writeError("move "+m.Name, err)
	}
	return writeError("move "+m.Name, s.backend.move(ctx, m))
}

// whenUnlocked repeats try while it finds one of git's lock files in its way. Those can only be polled. The wait is
// counted from when the lock was made, so that a queue of writers does not wait out an abandoned lock one by one.
func (s *Store) whenUnlocked(ctx context.Context, locks []string, try func() error) error {
	start := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, 32*time.Millisecond) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := try(); !errors.Is(err, reffile.ErrLocked) {
			return err
		}
		waited := time.Since(start)
		for _, lock := range locks {
			info, err := os.Lstat(lock)
			if err != nil {
				continue
			}
			abandoned := waited > s.lockWait/10 && time.Since(info.ModTime()) > s.lockWait
			if abandoned || waited > s.lockWait {
				return &BusyError{Path: lock}
			}
		}
		time.Sleep(pause)
	}
}

// ForeignLocks returns the lock files that would keep a ref under prefix from moving and that this package did not
// make. Each belongs to a running git, or was left by one that was killed.
func (s *Store) ForeignLocks(prefix string) ([]string, error) {
	if err := checkPrefix(prefix); err != nil {
		return nil, err
	}
	if s.reftable {
		if _, err := os.Lstat(s.reftableLock()); err != nil {
			return nil, unlessAbsent(err)
		}
		return []string{s.reftableLock()}, nil
	}
	names, err := s.files.Files(prefix)
	if err != nil {
		return nil, err
	}
	var locks []string
	for _, name := range names {
		ref, isLock := strings.CutSuffix(name, ".lock")
		if !isLock {
			continue
		}
		m := s.mover(ref)
		ours, err := m.OwnsLock()
		if err != nil {
			return nil, err
		}
		// A lock of ours that has just been released is not ours either.
		if _, err := os.Lstat(m.LockPath()); !ours && err == nil {
			locks = append(locks, m.LockPath())
		}
	}
	slices.Sort(locks)
	return locks, nil
}

func (s *Store) reftableLock() string {
	return filepath.Join(s.commonDir, "reftable", "tables.list.lock")
}

func checkRef(ref string) error {
	if !reffile.Valid(ref) {
		return fmt.Errorf("%q is not a full ref name", ref)
	}
	return nil
}

func checkPrefix(prefix string) error {
	const root = "refs/"
	if !strings.HasPrefix(root, prefix) && !reffile.Valid(prefix+"x") {
		return fmt.Errorf("%q is not the start of a full ref name", prefix)
	}
	return nil
}
