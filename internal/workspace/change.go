package workspace

import (
	"context"
	"fmt"
	"slices"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/phrase"
)

// Change is the work of a task or a plan, as two sides for git to compare. Both are empty if there is no work.
type Change struct {
	// Base and Head name commits. A side that no commit holds, such as uncommitted work, names a tree.
	Base, Head string
	// Uncommitted says that Head has edits that are only in a worktree.
	Uncommitted bool
}

// MissingWorkError means that this clone lacks the code of a change.
type MissingWorkError struct {
	// What is a commit or a branch, in words.
	What string
}

func (e *MissingWorkError) Error() string { return "this clone lacks " + e.What }

// requireCommits returns a *MissingWorkError unless this clone has all of the commits. It ignores empty names.
func (w *Workspace) requireCommits(commits ...string) error {
	for _, commit := range commits {
		if commit == "" {
			continue
		}
		has, err := w.state.Git.Has(gitstore.Hash(commit))
		if err != nil {
			return err
		}
		if !has {
			return &MissingWorkError{What: "commit " + phrase.Short(commit)}
		}
	}
	return nil
}

// joinPieces makes one change of several that follow each other on a branch, newest first, with others' work between
// them. The head stays as it is, so that its lines can be commented on. The base gets the others' work.
func (w *Workspace) joinPieces(ctx context.Context, pieces []Change) (whole Change, err error) {
	for _, piece := range pieces {
		if whole.Head == "" {
			whole = piece
			continue
		}
		whole.Base, err = w.applyChange(ctx, whole.Base, Change{Base: piece.Head, Head: piece.Base})
		if err != nil {
			return Change{}, err
		}
	}
	return whole, nil
}

// withoutUpstream takes out of a change what its history has merged from upstream, which is a commit or "".
func (w *Workspace) withoutUpstream(ctx context.Context, change Change, history, upstream string) (Change, error) {
	merged, err := w.SharedAncestor(ctx, upstream, history)
	if err != nil || merged == "" {
		return change, err
	}
	known, err := w.Git().MergeBase(ctx, merged, change.Base)
	if err != nil || known == "" {
		return change, err
	}
	change.Base, err = w.applyChange(ctx, change.Base, Change{Base: known, Head: merged})
	return change, err
}

// applyChange returns the files of onto with a change made to them, as a commit or a tree. A file in which the two
// conflict is taken whole from the change's head, with a warning. Only objects are written.
func (w *Workspace) applyChange(ctx context.Context, onto string, change Change) (string, error) {
	if change.Base == change.Head {
		return onto, nil
	}
	if change.Base == onto {
		return change.Head, nil
	}
	// Before 2.40, merge-tree takes its base only from the history of the two sides.
	git := w.Git()
	base, err := git.TrialCommit(ctx, change.Base)
	if err != nil {
		return "", err
	}
	ours, err := git.TrialCommit(ctx, onto, base)
	if err != nil {
		return "", err
	}
	theirs, err := git.TrialCommit(ctx, change.Head, base)
	if err != nil {
		return "", err
	}
	tree, conflicts, _, err := git.MergeTree(ctx, ours, theirs)
	if err != nil || len(conflicts) == 0 {
		return tree, err
	}
	w.warn("other work changed the same lines of %s, so the diff may show more there than was asked for",
		phrase.Few(conflicts))
	return w.takeFiles(ctx, tree, change.Head, conflicts)
}

// takeFiles returns a tree in which some paths are as they are in another tree or commit.
func (w *Workspace) takeFiles(ctx context.Context, tree, from string, paths []string) (string, error) {
	differences, err := w.Git().Diff(ctx, tree, from)
	if err != nil {
		return "", err
	}
	var rows []string
	for _, file := range differences {
		if !slices.Contains(paths, file.Path) {
			continue
		}
		entry := file.To
		if entry == "" {
			entry = gitcmd.Entry("0 " + file.From.ID()) // this mode removes the path
		}
		rows = append(rows, string(entry)+"\t"+file.Path)
	}
	if len(rows) == 0 {
		return tree, nil
	}
	git, remove, err := w.Git().WithTempIndex()
	if err != nil {
		return "", err
	}
	defer remove()
	if err := git.Run(ctx, "read-tree", tree); err != nil {
		return "", fmt.Errorf("read a tree to compare: %w", err)
	}
	if err := git.WithFields(rows).Run(ctx, "update-index", "-z", "--index-info"); err != nil {
		return "", fmt.Errorf("make a tree to compare: %w", err)
	}
	return git.Line(ctx, "write-tree")
}
