// Package state turns plans, agents and settings into the trees of the stored format, and back. docs/format.md
// describes that format.
package state

import (
	"context"
	"errors"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/settings"
)

// The refs that hold state.
const (
	RefPrefix   = "refs/lodestar/"
	ConfigRef   = RefPrefix + "config"
	PlanPrefix  = RefPrefix + "plans/"
	AgentPrefix = RefPrefix + "agents/"
	// RemotesPrefix holds, per remote, what was last seen there.
	RemotesPrefix = "refs/lodestar-remotes/"
	// KeepPrefix holds local pins on code commits.
	KeepPrefix = "refs/lodestar-keep/"
)

const (
	formatVersion = 1
	formatFile    = "format"
)

// Store reads and writes one repository's state for the length of one operation. It is not safe for concurrent use.
type Store struct {
	Git *gitstore.Store
	// Now is the clock.
	Now func() time.Time
	// Wrote is set once a commit was made.
	Wrote bool
	// tasksWritten counts the records of tasks that this store has written.
	tasksWritten int

	// Arbiter, if set, decides on contested changes in shared mode.
	Arbiter Arbiter
	// PendingTips is set by the arbiter during a decision: see Plan.PendingTip.
	PendingTips map[string]gitstore.Hash

	settings *settings.Settings
	tag      string
}

// New returns a store on git that uses the system's clock.
func New(git *gitstore.Store) *Store {
	return &Store{Git: git, Now: func() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }}
}

// open returns the tree of a ref at one commit. The empty commit gives an empty tree.
func (s *Store) open(ref string, commit gitstore.Hash) (*tree, error) {
	snapshot, err := s.Git.At(commit)
	if errors.Is(err, gitstore.ErrNotFound) {
		return nil, &DamagedError{Ref: ref, Err: err}
	}
	if err != nil {
		return nil, damagedRef(ref, err)
	}
	t := &tree{Snapshot: snapshot, ref: ref, now: s.Now()}
	if commit == "" {
		return t, nil
	}
	return t, t.checkFormat()
}

// Tip returns a ref's commit, or "" if the ref does not exist.
func (s *Store) Tip(ref string) (gitstore.Hash, error) {
	tip, err := s.Git.Resolve(ref)
	if errors.Is(err, gitstore.ErrNotFound) {
		return "", nil
	}
	return tip, damagedRef(ref, err)
}

func (s *Store) view(ref string) (*tree, error) {
	tip, err := s.Tip(ref)
	if err != nil {
		return nil, err
	}
	return s.open(ref, tip)
}

// update makes one commit on ref. fn must be safe to repeat.
func (s *Store) update(ctx context.Context, ref string, fn func(*tree) error) error {
	var before gitstore.Hash
	after, err := s.Git.Update(ctx, ref, func(tx *gitstore.Tx) error {
		before = tx.Commit()
		return s.edit(ref, tx, fn)
	})
	if err == nil && after != before {
		s.Wrote = true
	}
	return damagedRef(ref, err)
}

func (s *Store) edit(ref string, tx *gitstore.Tx, fn func(*tree) error) error {
	t := &tree{Snapshot: tx.Snapshot, ref: ref, tx: tx, now: s.Now()}
	if tx.Commit() == "" {
		tx.Put(formatFile, formatContent())
	} else if err := t.checkFormat(); err != nil {
		return err
	}
	if err := fn(t); err != nil {
		return err
	}
	tx.Describe(t.event.author(), t.now, t.event.message())
	return nil
}
