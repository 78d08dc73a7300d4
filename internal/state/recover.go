package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lodestar/gitstore"
)

// mirrorsOf returns the refs that remember what a state ref was on each remote.
func (s *Store) mirrorsOf(ref string) ([]gitstore.Ref, error) {
	all, err := s.Git.Refs(RemotesPrefix)
	name := strings.TrimPrefix(ref, RefPrefix)
	return slices.DeleteFunc(all, func(r gitstore.Ref) bool {
		mirrors := strings.HasSuffix(r.Name, "/state/"+name) || strings.HasSuffix(r.Name, "/branches/"+name)
		return !mirrors || r.Hash == ""
	}), err
}

// Lost returns the objects that cannot be read in the history of a ref, and of its mirrors.
func (s *Store) Lost(ref string) ([]gitstore.Lost, error) {
	mirrors, err := s.mirrorsOf(ref)
	if err != nil {
		return nil, err
	}
	var tips []gitstore.Hash
	for _, mirror := range mirrors {
		tips = append(tips, mirror.Hash)
	}
	tip, err := s.Tip(ref)
	if err != nil && !errors.Is(err, gitstore.ErrCorrupt) { // a ref that names nothing has lost no object
		return nil, err
	}
	return s.Git.FindLost(append(tips, tip)...)
}

// Recovery says what became of the lost objects of a ref.
type Recovery struct {
	// Lost lists them all, and Gone those that could not be had back.
	Lost, Gone []gitstore.Lost
	// Rebuilt names the files that had no earlier version, and were made anew from what else is known.
	Rebuilt []string
}

// Recover makes the history of a ref whole again. A lost object is worked out from the objects around it, or else
// fetched by calling fetch. What is then still lost is in no commit that the remote has, so history is rewritten
// without it. Repair mends the records afterwards.
//
// If fetch fails and the remote was seen to have a lost object, history is left as it is, and that failure is returned.
func (s *Store) Recover(ctx context.Context, ref string, fetch func() error, e Event) (r Recovery, err error) {
	defer s.Refresh()
	r.Lost, err = s.Lost(ref)
	if err != nil || len(r.Lost) == 0 {
		return r, err
	}
	lost, err := s.rebuildLost(ctx, ref, r.Lost)
	if err != nil || len(lost) == 0 {
		return r, err
	}
	fetchErr := fetch()
	lost, err = s.Lost(ref)
	if err != nil || len(lost) == 0 {
		return r, err
	}
	if err := s.dropBrokenMirrors(ctx, ref, fetchErr); err != nil {
		return r, err
	}
	if main, err := mainRecord(ref); main == "" || err != nil {
		return r, err
	}
	r.Gone = lost
	if slices.ContainsFunc(lost, func(l gitstore.Lost) bool { return l.Commit == "" }) {
		if _, err := s.restoreRef(ctx, ref, e); err != nil {
			return r, err
		}
	}
	r.Rebuilt, err = s.rewriteHistory(ctx, ref)
	return r, err
}

// dropBrokenMirrors deletes the mirrors that lack an object, since git fetch would fail on them. The next fetch makes
// them anew.
func (s *Store) dropBrokenMirrors(ctx context.Context, ref string, fetchErr error) error {
	mirrors, err := s.mirrorsOf(ref)
	if err != nil {
		return err
	}
	for _, mirror := range mirrors {
		lost, err := s.Git.FindLost(mirror.Hash)
		if err != nil {
			return err
		}
		if len(lost) == 0 {
			continue
		}
		if fetchErr != nil {
			return fmt.Errorf("the remote has what is lost, and %w", fetchErr)
		}
		if err := s.Git.SetRef(ctx, mirror.Name, mirror.Hash, ""); err != nil {
			return err
		}
	}
	return nil
}

// rewriteHistory points a ref at a copy of its history without the lost objects, and returns the files that it had to
// make anew.
func (s *Store) rewriteHistory(ctx context.Context, ref string) (rebuilt []string, _ error) {
	unlock, err := s.Git.Lock(ctx, ref)
	if err != nil {
		return nil, err
	}
	defer unlock()
	tip, err := s.Tip(ref)
	if err != nil {
		return nil, err
	}
	lost, err := s.Git.FindLost(tip)
	if err != nil || len(lost) == 0 {
		return nil, err
	}
	rewrite := gitstore.Rewrite{
		Lost: lost, Parents: map[gitstore.Hash]gitstore.Hash{}, Files: map[gitstore.Hash][]byte{},
	}
	for _, l := range lost {
		switch {
		case l.Kind == gitstore.KindCommit:
			rewrite.Parents[l.Hash], err = s.earlierHistory(ctx, ref, l.Commit)
		case l.Path == formatFile:
			err = errors.New("its format is not one that this release knows")
		case l.Kind == gitstore.KindBlob:
			if data := s.replacementFile(ref, tip, l); data != nil {
				rewrite.Files[l.Hash] = data
			}
		}
		if err != nil {
			return nil, err
		}
	}
	whole, err := s.Git.RewriteWithout(ctx, tip, rewrite)
	if err != nil {
		return nil, err
	}
	if whole == "" {
		return nil, errNoSoundCommit
	}
	for _, l := range lost {
		made := rewrite.Files[l.Hash]
		if made != nil && s.fileAt(tip, l.Path) == nil && slices.Equal(made, s.fileAt(whole, l.Path)) {
			rebuilt = append(rebuilt, l.Path)
		}
	}
	s.Wrote = true
	return rebuilt, s.Git.SetRef(ctx, ref, tip, whole)
}

// fileAt returns a file of a commit, or nil if that is absent or lost.
func (s *Store) fileAt(commit gitstore.Hash, file string) []byte {
	snapshot, err := s.Git.At(commit)
	if err != nil {
		return nil
	}
	data, _ := snapshot.Read(file)
	return data
}

// earlierHistory finds the commits that came before the lost parent of child, and returns the last of them or "".
func (s *Store) earlierHistory(ctx context.Context, ref string, child gitstore.Hash) (gitstore.Hash, error) {
	after, err := s.Git.ReadCommit(child)
	if err != nil {
		return "", err
	}
	dangling, err := s.Git.FindDangling(ctx)
	if err != nil {
		return "", err
	}
	var tips []gitstore.Hash
	for _, d := range dangling {
		if d.Kind != gitstore.KindCommit || !s.isStateOf(ref, d.Hash) {
			continue
		}
		commit, err := s.Git.ReadCommit(d.Hash)
		if err != nil {
			return "", err
		}
		lost, err := s.Git.FindLost(d.Hash)
		if err != nil {
			return "", err
		}
		if len(lost) == 0 && !commit.Time.After(after.Time) {
			tips = append(tips, d.Hash)
		}
	}
	if best := s.latestSound(ref, tips); best != "" {
		return best, nil
	}
	snapshot, err := s.Git.At(child)
	if err != nil {
		return "", err
	}
	return s.closestMirrored(ref, snapshot)
}

// closestMirrored returns the commit of the remotes' histories that a tree most likely grew from, or "". A mirror's
// tip may be ahead of that, and building on it would undo other clones' changes.
func (s *Store) closestMirrored(ref string, later *gitstore.Snapshot) (best gitstore.Hash, _ error) {
	mirrors, err := s.mirrorsOf(ref)
	if err != nil {
		return "", err
	}
	fewest := 0
	for _, mirror := range mirrors {
		for commit, err := range s.Git.Log(mirror.Hash, "") {
			if err != nil {
				break // history ends where it cannot be read
			}
			snapshot, err := s.Git.At(commit.Hash)
			if err != nil {
				return "", err
			}
			changes, err := gitstore.Diff(snapshot, "", later, "")
			if err == nil && (best == "" || len(changes) < fewest) {
				best, fewest = commit.Hash, len(changes)
			}
		}
	}
	return best, nil
}
