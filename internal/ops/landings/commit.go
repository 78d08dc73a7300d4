package landings

import (
	"errors"
	"fmt"
	"slices"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/phrase"
	"lodestar/internal/workspace"
	"lodestar/plan"
	"lodestar/worktree"
)

// commitWork commits the task's work in the worktree at dir.
func commitWork(h *ops.Holder, w *Work, start *plan.Start, dir string) error {
	// Committing everything would put another agent's half-done edits under this task's name.
	if len(w.sharers) > 0 {
		return ops.Refuse(ops.SharedWorktree, "--commit would also commit the work on %s, which shares %s: "+
			"commit this task's files with git and leave --commit out, or claim with --worktree",
			phrase.Few(w.sharers), dir).With(ops.Details{Tasks: w.sharers, Path: dir})
	}
	var earlier leftovers
	if w.inPlansWorktree() {
		// Landings move the branch under this worktree.
		unlock, err := lockMovesFor(h.Call, w)
		if err != nil {
			return err
		}
		defer unlock()
		if err := h.Workspace().FollowMoves(h.Ctx, w.plan.ID); err != nil {
			return err
		}
		earlier, err = leftoversFor(h.Call, w, dir)
		if err != nil {
			return err
		}
	}
	message := workspace.TaskMessage(w.plan.ID, &w.task, w.task.Progress.Lease.Agent, w.message)
	committed, err := worktree.CommitWork(h.Ctx, dir, worktree.Work{
		Message: message + workspace.AllowedTrailers(w.allow),
		Allow:   w.allowed(),
		Others:  earlier.toLeave(),
		Check: func(tree string) error {
			tip, err := h.Workspace().Tip(start.Branch)
			if err != nil || tip == "" {
				return err
			}
			return admitWork(h.Call, w, start, dir, tip, tree)
		},
	})
	if nested, ok := errors.AsType[*worktree.NestedError](err); ok {
		return ops.Refuse(ops.NotAdmitted, "cannot finish %s: %v", w.task.ID, nested).
			With(ops.Details{Files: slices.Concat(nested.Repositories, nested.Submodules), Path: dir})
	}
	if ops.MessageHook(err) != "" {
		return taskMessageRefused(h.Call, w, dir, err)
	}
	if err != nil {
		return fmt.Errorf("commit %s: %w", w.task.ID, err)
	}
	w.commitment = tasks.CommitReport{Committed: lists.OrEmpty(committed.Paths), LeftOut: []string{}}
	for _, left := range committed.LeftOut {
		w.commitment.LeftOut = append(w.commitment.LeftOut, left.Path)
	}
	warnOfLeftOut(h.Call, committed.LeftOut)
	if committed.Whole && w.task.Progress.Unlanded() {
		w.wholeCommit = committed.Commit
	}
	if w.inPlansWorktree() {
		reportLeftovers(h.Call, w, dir, earlier, committed)
	}
	return nil
}

func leftOutFor(reason worktree.Reason, all []worktree.LeftOut) []string {
	var paths []string
	for _, left := range all {
		if left.Reason == reason {
			paths = append(paths, left.Path)
		}
	}
	return paths
}

// warnOfLeftOut explains what was left out although git add --all would have taken it, or would seem to have.
func warnOfLeftOut(c *ops.Call, all []worktree.LeftOut) {
	explanations := []struct {
		reason worktree.Reason
		text   string
	}{
		{worktree.ReasonProvided, "it came from .worktreeinclude or worktree.setup (--allow PATH takes it)"},
		{worktree.ReasonSubmodule, "the submodule's checkout is behind the branch, or has files of its own"},
		{worktree.ReasonHidden, "git was told not to look at it, or it lies in a submodule that is not initialised"},
	}
	for _, e := range explanations {
		if paths := leftOutFor(e.reason, all); len(paths) > 0 {
			c.Warn("left out %s: %s", phrase.Few(paths), e.text)
		}
	}
}
