package state

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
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
	if _, err := s.Git.ReadCommit(tip); tip != "" && err == nil {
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
	good, err := s.findLost(ctx, ref)
	switch {
	case err != nil:
		return "", err
	case tip != "":
		return good, s.Git.SetRef(ctx, ref, tip, good)
	}
	return good, s.overwriteRef(ref, good)
}

// lastSound returns the latest commit, from tip down, whose records are all sound, or "".
func (s *Store) lastSound(ref string, tip gitstore.Hash) gitstore.Hash {
	for commit, err := range s.Git.Log(tip, "") {
		if err != nil {
			break
		}
		if t, files, err := s.changesSince(ref, commit.Hash, ""); err == nil && len(t.inspect(files)) == 0 {
			return commit.Hash
		}
	}
	return ""
}

// findLost looks for the history of a ref that no longer names it. Commits that nothing refers to come first, since
// what was seen on a remote comes back with the next sync anyway.
func (s *Store) findLost(ctx context.Context, ref string) (gitstore.Hash, error) {
	git := gitcmd.State(s.Git.CommonDir()).WithEnv("LC_ALL=C")
	out, err := git.Line(ctx, "fsck", "--connectivity-only", "--dangling", "--no-reflogs", "--no-progress")
	if gitcmd.ExitCode(err) < 0 { // it is expected to complain of the ref
		return "", err
	}
	var tips []gitstore.Hash
	for line := range strings.Lines(out) {
		if hash, ok := strings.CutPrefix(strings.TrimSpace(line), "dangling commit "); ok {
			tips = append(tips, gitstore.Hash(hash))
		}
	}
	if best := s.latestSound(ref, tips); best != "" {
		return best, nil
	}
	seen, err := s.Git.Refs(RemotesPrefix)
	if err != nil {
		return "", err
	}
	tips = nil
	for _, remote := range seen {
		if remote.Hash != "" {
			tips = append(tips, remote.Hash)
		}
	}
	if best := s.latestSound(ref, tips); best != "" {
		return best, nil
	}
	return "", errNoSoundCommit
}

// latestSound picks among those of the tips that are this ref's state. A killed write can have left a commit of the
// same second beside the true history, so the longer history breaks a tie.
func (s *Store) latestSound(ref string, tips []gitstore.Hash) (best gitstore.Hash) {
	main, _ := mainRecord(ref)
	var latest time.Time
	var longest int
	for _, tip := range tips {
		if t, err := s.open(ref, tip); err != nil || t.inspectFile(main) != nil {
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
	} else if err != nil {
		return err
	}
	_, err = lock.WriteString(string(to) + "\n")
	err = errors.Join(err, lock.Sync(), lock.Close())
	if _, still := s.Git.Resolve(ref); err == nil && !errors.Is(still, gitstore.ErrCorrupt) {
		err = gitstore.ErrMoved
	}
	if err == nil {
		err = os.Rename(lock.Name(), file)
	}
	if err != nil {
		return errors.Join(err, os.Remove(lock.Name()))
	}
	return nil
}
