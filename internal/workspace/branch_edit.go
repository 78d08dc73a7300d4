package workspace

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"lodestar/plan"
	"lodestar/worktree"
)

// RenameIfPresent renames a branch if this clone has it, and reports whether it did. The branch's worktree stays where
// it is, since someone may be working there.
func (w *Workspace) RenameIfPresent(ctx context.Context, from, to string) (bool, error) {
	tip, err := w.Tip(from)
	if err != nil || tip == "" || from == to {
		return false, err
	}
	err = w.Git().Run(ctx, "branch", "--move", from, to)
	return err == nil, err
}

// TaskBranchesOf lists the branches that a plan's tasks have in this clone.
func (w *Workspace) TaskBranchesOf(planID string) ([]string, error) {
	refs, err := w.state.Git.Refs(BranchRefs + plan.TaskBranchPrefix + planID + "/")
	if err != nil {
		return nil, err
	}
	branches := make([]string, len(refs))
	for i, ref := range refs {
		branches[i] = strings.TrimPrefix(ref.Name, BranchRefs)
	}
	return branches, nil
}

// RemoveBranch removes a branch and its worktree, and with a plan's last task worktree the directory that held them.
func (w *Workspace) RemoveBranch(ctx context.Context, removal worktree.Removal) (worktree.Removed, error) {
	w.endBeforeRemoval(ctx, removal)
	if !removal.DryRun {
		removal.Trash = true
		defer w.handOverTrash()
	}
	removed, err := w.Worktrees().Remove(ctx, removal)
	if err != nil {
		return removed, err
	}
	gone := removed.Outcome == worktree.OutcomeRemoved && !removal.DryRun
	if gone {
		w.endAfterRemoval(ctx, removed.Path)
	}
	if gone && strings.HasPrefix(removal.Branch, plan.TaskBranchPrefix) {
		w.removeIfEmpty(ctx, filepath.Dir(w.DefaultPath(removal.Branch)))
	}
	return removed, nil
}

// removeIfEmpty removes a directory of worktrees. An empty one that stays does no harm, so it reports no failure.
func (w *Workspace) removeIfEmpty(ctx context.Context, dir string) {
	unlock, err := w.Worktrees().Lock(ctx)
	if err != nil {
		return
	}
	defer unlock()
	_ = os.Remove(dir) // fails while it holds anything
}
