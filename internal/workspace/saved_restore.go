package workspace

import (
	"context"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/phrase"
	"lodestar/plan"
	"lodestar/worktree"
)

// RestoreSaved puts saved work on a task's branch: its commits as commits, and its edits as edits in the worktree.
func (w *Workspace) RestoreSaved(ctx context.Context, planID string, t *plan.Task, saved SavedWork) error {
	if err := w.replaceWork(ctx, planID, t, saved, saved.Commit); err != nil {
		return err
	}
	return w.Pin(ctx, planID, "saved/"+t.ID, saved.Commit)
}

// YieldTo makes way for the commit at which another clone has gone on from work that was saved here. What is left of
// that work on the task's branch would keep it from following. sent is the saved work that the remote has or had.
func (w *Workspace) YieldTo(ctx context.Context, planID string, t *plan.Task, commit, sent string) error {
	ours, err := w.pinnedSaved(planID, t.ID)
	if err != nil || ours.Commit == "" {
		return err
	}
	tip, err := w.Tip(t.Progress.Branch)
	if err != nil || tip == "" {
		return err
	}
	if has, err := w.IsAncestor(ctx, commit, tip); err != nil || has {
		return err
	}
	tree, err := w.TreeOf(ctx, commit)
	if err != nil {
		return err
	}
	if err := w.replaceWork(ctx, planID, t, SavedWork{Head: commit, Tree: tree}, sent); err != nil {
		return err
	}
	return w.state.Git.SetRef(ctx, savedPin(planID, t.ID), gitstore.Hash(ours.Commit), "")
}

// replaceWork makes a task's branch and worktree hold other work. What they held is set aside first, unless the history
// of sent has it.
func (w *Workspace) replaceWork(ctx context.Context, planID string, t *plan.Task, next SavedWork, sent string) error {
	branch := t.Progress.Branch
	checkout, err := w.findCheckout(ctx, branch)
	if err != nil {
		return err
	}
	if checkout.Operation != "" {
		return &worktree.InProgressError{Dir: checkout.Path, Operation: checkout.Operation}
	}
	now, err := w.workOn(ctx, branch, checkout.Path)
	if err != nil || now.sameAs(next) {
		return err
	}
	superseded, err := w.isSuperseded(ctx, planID, t, now, next, sent)
	if err != nil {
		return err
	}
	if !superseded {
		if err := w.setAside(ctx, planID, t, now); err != nil {
			return err
		}
	}
	if checkout.Path == "" {
		return w.state.Git.SetRef(ctx, BranchRefs+branch, gitstore.Hash(now.Head), gitstore.Hash(next.Head))
	}
	if err := w.replaceFiles(ctx, checkout.Path, now.Tree, next.Tree); err != nil {
		return err
	}
	return gitcmd.In(checkout.Path).Run(ctx, "reset", "--quiet", "--mixed", next.Head, "--")
}

// isSuperseded reports whether whoever made next had all of the work that is here now.
func (w *Workspace) isSuperseded(
	ctx context.Context, planID string, t *plan.Task, now, next SavedWork, sent string,
) (bool, error) {
	ours, err := w.pinnedSaved(planID, t.ID)
	if err != nil {
		return false, err
	}
	if ours.sameAs(now) {
		return w.IsAncestor(ctx, ours.Commit, sent)
	}
	edited, err := w.hasEdits(now)
	if err != nil || edited {
		return false, err
	}
	return w.IsAncestor(ctx, now.Head, next.Head)
}

// setAside keeps work on a branch of its own, with its edits as a last commit.
func (w *Workspace) setAside(ctx context.Context, planID string, t *plan.Task, work SavedWork) error {
	tip := work.Head
	edited, err := w.hasEdits(work)
	if edited {
		tip, err = w.commitTree(ctx, "Keep the uncommitted edits of "+planID+"/"+t.ID+"\n", work.Tree, work.Head)
	}
	if err != nil {
		return err
	}
	aside := OverruledPrefix + planID + "/" + t.ID + "-" + phrase.Short(tip)
	if err := w.Git().Run(ctx, "update-ref", BranchRefs+aside, tip); err != nil {
		return err
	}
	w.warn("another clone has gone on with %s; the work that was on %s here is now on branch %s",
		t.ID, t.Progress.Branch, aside)
	return nil
}

// replaceFiles writes and removes the files in which two trees differ. All others stay, such as what set-up made.
func (w *Workspace) replaceFiles(ctx context.Context, dir, from, to string) error {
	paths, err := w.Git().Fields(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to)
	if err != nil || len(paths) == 0 {
		return err
	}
	return withDraftIndex(ctx, gitcmd.In(dir), from, func(git gitcmd.Git) error {
		return git.WithFields(paths).Run(ctx, "--literal-pathspecs", "restore", "--quiet", "--staged", "--worktree",
			"--no-recurse-submodules", "--source="+to, "--pathspec-from-file=-", "--pathspec-file-nul")
	})
}
