// Package shortcut answers the commonest questions about code by reading objects, without starting git. Where a case
// is not plain, or an object cannot be read, it says so and the caller asks git.
package shortcut

import (
	"slices"
	"strconv"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
)

// longestLine is how many commits are read on each side before git is likely to be faster.
const longestLine = 64

// Applies reports whether git reads the objects as they are stored, which it does not after git replace.
func Applies(store *gitstore.Store) bool {
	replaced, err := store.Refs("refs/replace/")
	return err == nil && len(replaced) == 0
}

// Fork returns the merge base of two commits if both reach it soon, and without passing a merge. own has the commits
// that tip has beyond it, newest first.
func Fork(store *gitstore.Store, other, tip string) (fork string, own []gitstore.Commit, ok bool) {
	if !Applies(store) {
		return "", nil, false
	}
	others, tips := &line{next: gitstore.Hash(other)}, &line{next: gitstore.Hash(tip)}
	for range longestLine {
		for _, l := range []*line{tips, others} {
			newest, ok := l.extend(store)
			if ok && others.index(newest) >= 0 && tips.index(newest) >= 0 {
				return string(newest), tips.commits[:tips.index(newest)], true
			}
		}
	}
	return "", nil, false
}

// line is a row of commits, each of which is the only parent of the one before.
type line struct {
	commits []gitstore.Commit
	next    gitstore.Hash
}

func (l *line) extend(store *gitstore.Store) (added gitstore.Hash, ok bool) {
	added, l.next = l.next, ""
	if added == "" {
		return "", false
	}
	commit, err := store.ReadCommit(added)
	if err != nil {
		return "", false
	}
	l.commits = append(l.commits, commit)
	if len(commit.Parents) == 1 {
		l.next = commit.Parents[0]
	}
	return commit.Hash, true
}

func (l *line) index(hash gitstore.Hash) int {
	return slices.IndexFunc(l.commits, func(c gitstore.Commit) bool { return c.Hash == hash })
}

// Diff is gitcmd.Git.Diff for two trees or commits that are given by their ids.
func Diff(store *gitstore.Store, from, to string) (_ []gitcmd.Change, ok bool) {
	if from == "" || to == "" || !Applies(store) {
		return nil, false
	}
	found, err := store.DiffTrees(treeOf(store, from), treeOf(store, to))
	if err != nil {
		return nil, false
	}
	changes := make([]gitcmd.Change, len(found))
	for i, change := range found {
		if !isUsualMode(change.OldMode) || !isUsualMode(change.NewMode) {
			return nil, false
		}
		changes[i] = gitcmd.Change{
			Path: change.Path, From: entry(change.OldMode, change.Old), To: entry(change.NewMode, change.New),
		}
	}
	return changes, true
}

// treeOf returns the tree of a commit, and any other id as it is.
func treeOf(store *gitstore.Store, id string) gitstore.Hash {
	commit, err := store.ReadCommit(gitstore.Hash(id))
	if err != nil {
		return gitstore.Hash(id)
	}
	return commit.Tree
}

// isUsualMode reports whether git takes a mode as it is stored. Old trees have others, such as 100664.
func isUsualMode(mode uint32) bool {
	return slices.Contains([]uint32{0, 0o100644, 0o100755, 0o120000, 0o160000}, mode)
}

func entry(mode uint32, id gitstore.Hash) gitcmd.Entry {
	if mode == 0 {
		return ""
	}
	return gitcmd.NewEntry(strconv.FormatUint(uint64(mode), 8), string(id))
}
