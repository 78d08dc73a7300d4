// Package state turns plans, agents and settings into the trees of the stored format, and back. docs/format.md
// describes that format.
package state

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/record"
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

// ErrNotInitialized reports a repository without project settings.
var ErrNotInitialized = errors.New("lodestar is not set up in this repository")

// NotFoundError reports a plan, task or agent that does not exist.
type NotFoundError struct{ Kind, ID string }

func (e *NotFoundError) Error() string { return fmt.Sprintf("no %s %q", e.Kind, e.ID) }

// ExistsError refuses an id that is taken, perhaps in another letter case.
type ExistsError struct{ Kind, ID string }

func (e *ExistsError) Error() string { return fmt.Sprintf("%s %q already exists", e.Kind, e.ID) }

// DamagedError reports stored data that cannot be read.
type DamagedError struct {
	Ref, Path string
	Err       error
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("%s is damaged: %v", strings.TrimSuffix(e.Ref+":"+e.Path, ":"), e.Err)
}

func (e *DamagedError) Unwrap() error { return e.Err }

// NewerError refuses data in a format that only a later release can read.
type NewerError struct {
	Ref     string
	Version int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s has format version %d, and this program reads version %d: upgrade lodestar", e.Ref, e.Version, formatVersion)
}

// Store reads and writes one repository's state for the length of one operation. It is not safe for concurrent use.
type Store struct {
	Git *gitstore.Store
	// Now is the clock.
	Now func() time.Time
	// Wrote is set once a commit was made.
	Wrote bool

	// Arbiter, if set, decides on contested changes in shared mode.
	Arbiter Arbiter

	settings *settings.Settings
	tag      string
}

// New returns a store on git that uses the system's clock.
func New(git *gitstore.Store) *Store {
	return &Store{Git: git, Now: func() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }}
}

// files is what a snapshot and a transaction have in common.
type files interface {
	Commit() gitstore.Hash
	Read(path string) ([]byte, error)
	List(dir string) ([]gitstore.Entry, error)
	Hash(path string) (gitstore.Hash, error)
}

// tree is the tree of one state ref, being read or, if tx is set, written.
type tree struct {
	files
	ref   string
	tx    *gitstore.Tx
	now   time.Time
	event Event
}

// Now returns the time at which the tree was opened. A writer holds the ref's lock by then.
func (t *tree) Now() time.Time { return t.now }

// Describe says what the commit being made does.
func (t *tree) Describe(e Event) { t.event = e }

func (t *tree) damaged(path string, err error) error {
	return &DamagedError{Ref: t.ref, Path: path, Err: err}
}

// read returns a file that has to be there.
func (t *tree) read(path string) ([]byte, error) {
	data, err := t.Read(path)
	if errors.Is(err, gitstore.ErrNotFound) || errors.Is(err, gitstore.ErrCorrupt) {
		return nil, t.damaged(path, err)
	}
	return data, err
}

func (t *tree) decode(path string, v any) (record.Record, error) {
	data, err := t.read(path)
	if err != nil {
		return record.Record{}, err
	}
	rec, err := record.Decode(data, v)
	if err != nil {
		return rec, t.damaged(path, err)
	}
	return rec, nil
}

func (t *tree) encode(path string, rec *record.Record, v any) error {
	data, err := rec.Encode(v, t.now)
	if data != nil && err == nil {
		t.tx.Put(path, data)
	}
	return err
}

func (t *tree) checkFormat() error {
	data, err := t.read(formatFile)
	if err != nil {
		return err
	}
	switch version, err := strconv.Atoi(strings.TrimSpace(string(data))); {
	case err != nil || version < 1:
		return t.damaged(formatFile, fmt.Errorf("%.20q is not a version", data))
	case version > formatVersion:
		return &NewerError{Ref: t.ref, Version: version}
	}
	return nil
}

// open returns the tree of a ref at one commit. The empty commit gives an empty tree.
func (s *Store) open(ref string, commit gitstore.Hash) (*tree, error) {
	snapshot, err := s.Git.At(commit)
	if errors.Is(err, gitstore.ErrNotFound) {
		return nil, &DamagedError{Ref: ref, Err: err}
	} else if err != nil {
		return nil, damagedRef(ref, err)
	}
	t := &tree{files: snapshot, ref: ref, now: s.Now()}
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
	s.Wrote = s.Wrote || err == nil && after != before
	return damagedRef(ref, err)
}

func (s *Store) edit(ref string, tx *gitstore.Tx, fn func(*tree) error) error {
	t := &tree{files: tx, ref: ref, tx: tx, now: s.Now()}
	if tx.Commit() == "" {
		tx.Put(formatFile, fmt.Appendf(nil, "%d\n", formatVersion))
	} else if err := t.checkFormat(); err != nil {
		return err
	}
	if err := fn(t); err != nil {
		return err
	}
	tx.Describe(t.event.author(), t.now, t.event.message())
	return nil
}

// damagedRef names the ref in an error that reports damage without saying where.
func damagedRef(ref string, err error) error {
	if _, named := errors.AsType[*DamagedError](err); !named && errors.Is(err, gitstore.ErrCorrupt) {
		return &DamagedError{Ref: ref, Err: err}
	}
	return err
}
