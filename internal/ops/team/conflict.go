package team

import (
	"errors"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/prompt/brief"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/merge"
	"lodestar/plan"
	"lodestar/worktree"
)

// TeamMergeIntoRejected begins a merge in the worktree of a task that was sent back and conflicts with the branch that
// it lands on, since a worker may not merge. It returns what to tell the worker, or "" if it began none.
var TeamMergeIntoRejected = teamOp(ops.Writes, mergeIntoRejected)

func mergeIntoRejected(c *ops.Call, ref ops.TaskRef) (feedback string, err error) {
	var progress plan.Progress
	var target string
	var rejected bool
	err = c.ViewTask(ref, func(p *state.Plan, t *plan.Task) (err error) {
		progress = t.Progress
		target = p.LandsOn(t)
		rejected, err = tasks.IsAsRejected(c, p, t)
		return err
	})
	if err != nil || !rejected || progress.Branch == "" {
		return "", err
	}
	_, err = c.Workspace().Merger().Prepare(c.Ctx, progress.Branch, target)
	conflict, conflicts := errors.AsType[*merge.ConflictError](err)
	if !conflicts {
		return "", err
	}
	dir, err := c.Workspace().CheckoutOf(c.Ctx, progress.Branch)
	if dir == "" || err != nil {
		return "", err
	}
	merging, err := bringInOthersWork(c, dir, target)
	if !merging || err != nil {
		return "", err
	}
	return conflictFeedback(conflict.Files) + mergeFeedback(progress, target), nil
}

// bringInOthersWork begins the merge of a branch in a task's worktree, and reports whether there was anything to merge.
// It then sets the worktree up again, since that work may need packages that were not installed.
func bringInOthersWork(c *ops.Call, dir, branch string) (merging bool, err error) {
	merging, err = worktree.BeginMerge(c.Ctx, dir, workspace.BranchRefs+branch)
	if !merging || err != nil {
		return false, err
	}
	return true, c.SetUp(dir, true)
}

func conflictFeedback(files []string) string {
	return "The work conflicts with what other tasks have landed. " +
		"Resolve the conflicts in these files, keeping what both sides meant:\n" + brief.List(files)
}

// mergeFeedback is the line that tells a worker of the merge that is under way in its worktree.
func mergeFeedback(progress plan.Progress, target string) string {
	merged := "The plan's branch"
	if progress.Target != nil {
		merged = "Branch " + target
	}
	return "\n" + merged + " has been merged into the worktree. Leave that merge uncommitted."
}
