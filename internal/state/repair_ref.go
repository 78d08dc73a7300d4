package state

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd/gitfile"
)

// errNoSoundCommit reports a ref that cannot be repaired from anything in this clone.
var errNoSoundCommit = errors.New("this clone has no sound commit of it")

// restoreRef gives a ref whose tree cannot be walked the last sound tree, and returns the commit that this came from.
// It does nothing for any other ref.
func (s *Store) restoreRef(ctx context.Context, ref string, e Event) (gitstore.Hash, error) {
	unlock, err := s.Git.Lock(ctx, ref)
	if err != nil {
		return "", err
	}
	defer unlock()
	tip, err := s.Tip(ref)
	if tip != "" {
		_, _, err = s.changesSince(ref, tip, "")
	}
	if _, damaged := errors.AsType[*DamagedError](err); !damaged {
		return "", err
	}
	if tip != "" {
		if _, err := s.Git.ReadCommit(tip); err == nil {
			return s.restoreFromAncestor(ctx, ref, tip, e)
		}
	}
	return s.restoreFromElsewhere(ctx, ref, tip, e)
}

// restoreFromAncestor commits the last sound tree on top of a tip that can still be read.
func (s *Store) restoreFromAncestor(
	ctx context.Context, ref string, tip gitstore.Hash, e Event,
) (gitstore.Hash, error) {
	good := s.lastSound(ref, tip)
	if good == "" {
		return "", errNoSoundCommit
	}
	restored, err := s.Git.Build(good, func(tx *gitstore.Tx) error {
		tx.AddParent(tip)
		tx.Describe(e.author(), s.Now(), e.message())
		return nil
	})
	if err != nil {
		return "", err
	}
	return good, s.Git.SetRef(ctx, ref, tip, restored)
}

// restoreFromElsewhere points a ref whose tip is lost, or which names none, at a history found among the dangling
// commits and the mirrors.
func (s *Store) restoreFromElsewhere(
	ctx context.Context, ref string, tip gitstore.Hash, e Event,
) (gitstore.Hash, error) {
	dangling, err := s.Git.FindDangling(ctx)
	if err != nil {
		return "", err
	}
	good, err := s.findHistory(ref, dangling)
	if err != nil {
		return "", err
	}
	if tip != "" {
		good, err = s.addLostTip(ref, good, dangling, e)
		if err != nil {
			return "", err
		}
	}
	if good == "" {
		return "", errNoSoundCommit
	}
	if tip == "" {
		return good, s.overwriteRef(ref, good)
	}
	return good, s.Git.SetRef(ctx, ref, tip, good)
}

// addLostTip commits the tree of a ref's lost tip, which dangles, on top of the history that was found. Without such a
// tree it returns that history as it is.
func (s *Store) addLostTip(
	ref string, good gitstore.Hash, dangling []gitstore.Dangling, e Event,
) (gitstore.Hash, error) {
	var since time.Time
	if good != "" {
		commit, err := s.Git.ReadCommit(good)
		if err != nil {
			return "", err
		}
		since = commit.Time
	}
	var latest *gitstore.Snapshot
	for _, d := range dangling {
		if d.Kind != gitstore.KindTree || d.Written.Before(since) {
			continue
		}
		snapshot, err := s.Git.AtTree(d.Hash)
		if err != nil {
			return "", err
		}
		if (&tree{Snapshot: snapshot, ref: ref}).isState() {
			latest, since = snapshot, d.Written
		}
	}
	if latest == nil {
		return good, nil
	}
	// What a remote has may be ahead of the lost commit's parent.
	if !slices.ContainsFunc(dangling, func(d gitstore.Dangling) bool { return d.Hash == good }) {
		mirrored, err := s.closestMirrored(ref, latest)
		if err != nil {
			return "", err
		}
		good = cmp.Or(mirrored, good)
	}
	restored, err := s.Git.Build(good, func(tx *gitstore.Tx) error {
		tx.Describe(e.author(), s.Now(), e.message())
		return copyTree(tx, latest)
	})
	if errors.Is(err, gitstore.ErrCorrupt) { // more than the commit is lost
		return good, nil
	}
	return restored, err
}

// copyTree gives tx the files of a snapshot, and no others.
func copyTree(tx *gitstore.Tx, from *gitstore.Snapshot) error {
	changes, err := gitstore.Diff(tx.Snapshot, "", from, "")
	if err != nil {
		return err
	}
	for _, change := range changes {
		tx.Delete(change.Path)
		if change.New == "" {
			continue
		}
		data, err := from.Read(change.Path)
		if err != nil {
			return err
		}
		tx.Put(change.Path, data)
	}
	return nil
}

// isState reports whether a tree has our format, and the main record of its ref.
func (t *tree) isState() bool {
	main, _ := mainRecord(t.ref)
	return t.checkFormat() == nil && t.inspectFile(main) == nil
}

// isStateOf reports whether an object is a commit of this ref's state.
func (s *Store) isStateOf(ref string, commit gitstore.Hash) bool {
	t, err := s.open(ref, commit)
	return err == nil && t.isState()
}

// lastSound returns the latest commit, from tip down, whose records are all sound, or "".
func (s *Store) lastSound(ref string, tip gitstore.Hash) gitstore.Hash {
	for commit, err := range s.Git.Log(tip, "") {
		if err != nil {
			break
		}
		t, files, err := s.changesSince(ref, commit.Hash, "")
		if err == nil && len(t.inspect(files)) == 0 {
			return commit.Hash
		}
	}
	return ""
}

// findHistory looks for the history of a ref that no longer names it, and returns "" if there is none. Commits that
// nothing refers to come first, since what was seen on a remote comes back with the next sync anyway.
func (s *Store) findHistory(ref string, dangling []gitstore.Dangling) (gitstore.Hash, error) {
	var tips []gitstore.Hash
	for _, d := range dangling {
		if d.Kind == gitstore.KindCommit {
			tips = append(tips, d.Hash)
		}
	}
	if best := s.latestSound(ref, tips); best != "" {
		return best, nil
	}
	mirrors, err := s.mirrorsOf(ref)
	tips = nil
	for _, mirror := range mirrors {
		tips = append(tips, mirror.Hash)
	}
	return s.latestSound(ref, tips), err
}

// latestSound picks among those of the tips that are this ref's state. A killed write can have left a commit of the
// same second beside the true history, so the longer history breaks a tie.
func (s *Store) latestSound(ref string, tips []gitstore.Hash) (best gitstore.Hash) {
	var latest time.Time
	var longest int
	for _, tip := range tips {
		if !s.isStateOf(ref, tip) {
			continue
		}
		good := s.lastSound(ref, tip)
		commit, err := s.Git.ReadCommit(good)
		if good == "" || err != nil || commit.Time.Before(latest) {
			continue
		}
		length := 0
		for range s.Git.Log(good, "") {
			length++
		}
		if commit.Time.After(latest) || length > longest {
			best, latest, longest = good, commit.Time, length
		}
	}
	return best
}

// overwriteRef replaces a ref's file that holds no object id, which git refuses to update or delete. It follows git's
// locking protocol, so that no reader meanwhile sees an older, packed value.
func (s *Store) overwriteRef(ref string, to gitstore.Hash) error {
	file := filepath.Join(s.Git.CommonDir(), filepath.FromSlash(ref))
	lock, err := gitfile.OpenFile(file+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, os.ErrExist) {
		return &gitstore.BusyError{Path: file + ".lock"}
	}
	if err != nil {
		return err
	}
	if err := s.commitRefLock(ref, lock, file, to); err != nil {
		return errors.Join(err, os.Remove(lock.Name()))
	}
	return nil
}

// commitRefLock fills and closes a ref's lock file, and renames it to the ref's file if that is still damaged.
func (s *Store) commitRefLock(ref string, lock *os.File, file string, to gitstore.Hash) error {
	_, writeErr := lock.WriteString(string(to) + "\n")
	if err := errors.Join(writeErr, lock.Sync(), lock.Close()); err != nil {
		return err
	}
	if _, err := s.Git.Resolve(ref); !errors.Is(err, gitstore.ErrCorrupt) {
		return gitstore.ErrMoved
	}
	return os.Rename(lock.Name(), file)
}
