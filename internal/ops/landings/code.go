package landings

import (
	"cmp"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/phrase"
	"lodestar/internal/workspace"
	"lodestar/plan"
	"lodestar/worktree"
)

// recordedCode is what a task that is done records of its code. The fields are those of plan.Progress.
type recordedCode struct {
	commit     string
	unchanged  bool
	fromTarget string
}

// preparePlanCode is prepareCode for a task that has a branch to work on: its own, or its plan's.
func preparePlanCode(h *ops.Holder, w *Work) (code recordedCode, err error) {
	start := w.task.Progress.Start
	if start == nil {
		start = &plan.Start{Branch: cmp.Or(w.task.Progress.Branch, w.plan.Branch())}
	}
	dir, err := findWorktree(h.Call, start.Branch)
	if err != nil {
		return code, err
	}
	if w.commit {
		if err := commitInPlan(h, w, start, dir); err != nil {
			return code, err
		}
	}
	tip, err := h.Workspace().Tip(start.Branch)
	if err != nil {
		return code, err
	}
	if tip == "" && w.hasOwnBranch() {
		return code, ops.Refuse(ops.CodeMissing, "this clone lacks %s, the branch of %s", start.Branch, w.task.ID)
	}
	// A commit was admitted as it was made. What its hooks add is judged by the landing or the merge.
	if !w.commit {
		if err := admitAsItIs(h, w, start, dir, tip); err != nil {
			return code, err
		}
	}
	if err := warnOfStrayCommits(h, w, start, tip, dir); err != nil {
		return code, err
	}
	if tip == start.Tip {
		return pinCode(h.Call, w, start, tip)
	}
	if len(w.sharers) == 0 {
		if err := warnOutsideLocks(h, w, start, tip); err != nil {
			return code, err
		}
	}
	fromTarget, err := h.Workspace().IncludedFromTarget(h.Ctx, &w.plan, tip)
	if err != nil {
		return code, err
	}
	code, err = pinCode(h.Call, w, start, tip)
	code.fromTarget = fromTarget
	return code, err
}

// findWorktree returns a branch's worktree, or "". It refuses if that was switched away and has work of its own.
func findWorktree(c *ops.Call, branch string) (string, error) {
	dir, err := c.Workspace().CheckoutOf(c.Ctx, branch)
	if err != nil || dir != "" {
		return dir, err
	}
	return "", c.Workspace().RequireNotSwitched(c.Ctx, branch)
}

func commitInPlan(h *ops.Holder, w *Work, start *plan.Start, dir string) error {
	if here := h.Workspace().CurrentBranch(); here == w.plan.Life.Target {
		return refuseOnTarget(h, w, here, dir)
	}
	if dir == "" {
		return noWorktree(h, w, start.Branch)
	}
	return commitWork(h, w, start, dir)
}

// admitAsItIs judges the commits that the holder made with git, and looks for work that they leave out.
func admitAsItIs(h *ops.Holder, w *Work, start *plan.Start, dir, tip string) error {
	if dir != "" {
		if err := checkUncommitted(h, w, dir, tip != start.Tip); err != nil {
			return err
		}
	}
	if tip == "" {
		return nil
	}
	return admitWork(h.Call, w, start, dir, tip, tip)
}

func noWorktree(h *ops.Holder, w *Work, branch string) error {
	refusal := ops.Refuse(ops.NotFound, "branch %s has no worktree here to commit in", branch)
	if dir, _ := h.Workspace().UsualCheckout(branch); dir != "" {
		return refusal.Try(ops.GitCmd(dir, "switch", branch))
	}
	if w.hasOwnBranch() {
		return refusal.Try(reclaimHints(h.Call, w)...)
	}
	return refusal.Try(h.Command("plan.start", w.plan.ID))
}

func refuseOnTarget(h *ops.Holder, w *Work, branch, dir string) error {
	refusal := ops.Refuse(ops.WrongBranch, "--commit does not commit on %s, which changes only by a merge: ", branch)
	if dir == "" {
		refusal.Message += "work on another branch, or commit with git"
		return refusal
	}
	refusal.Message += "the task's work belongs in " + dir
	return refusal.With(ops.Details{Path: dir}).Try(tasks.NextForHolder(h.Call, h.Ref, &w.task, dir, len(w.sharers) > 0))
}

// checkUncommitted refuses to leave work out of a landing. In the plan's worktree it only warns, since a later commit
// there still reaches the merge.
func checkUncommitted(h *ops.Holder, w *Work, dir string, hasCommits bool) error {
	if w.hasOwnBranch() {
		err := h.Workspace().RequireCommitted(h.Ctx, dir, hasCommits)
		if ops.HasCode(err, ops.DirtyWorktree) {
			return ops.Classify(err).Try(tasks.NextForHolder(h.Call, h.Ref, &w.task, dir, false))
		}
		return err
	}
	changes, err := worktree.Changes(h.Ctx, dir)
	switch {
	case err != nil:
		return err
	case len(changes) == 0:
		tasks.RemoveEditRecords(dir, w.task.ID)
	case len(w.sharers) > 0:
		h.Warn("%s has uncommitted changes; commit any that belong to %s, or they will pass for another task's: %s",
			dir, w.task.ID, phrase.Few(changes))
	default:
		h.Warn("%s has uncommitted changes, which are not part of the recorded commit: %s", dir, phrase.Few(changes))
	}
	return nil
}

// warnNothingCommitted says that --commit did nothing for a task that was done already, if there were changes.
func warnNothingCommitted(c *ops.Call, w *Work) {
	dir := c.WorktreeForHint(w.task.Progress.Branch)
	if dir == "" {
		return
	}
	changes, err := worktree.Changes(c.Ctx, dir)
	if err != nil {
		c.Warn("cannot tell whether %s left uncommitted changes: %v", w.task.ID, err)
	} else if len(changes) > 0 {
		c.Warn("%s was done already, so --commit made no commit; commit these with git: %s",
			w.task.ID, phrase.Few(changes))
	}
}

// warnOfStrayCommits warns when the work seems to have been committed on the target instead of on its branch.
func warnOfStrayCommits(h *ops.Holder, w *Work, start *plan.Start, tip, dir string) error {
	target := w.plan.Life.Target
	now, err := h.Workspace().Tip(target)
	if err != nil {
		return err
	}
	targetMoved := start.Target != "" && now != "" && now != start.Target
	if !targetMoved {
		return nil
	}
	workedOnBranch := tip != start.Tip && h.Workspace().CurrentBranch() != target
	if workedOnBranch {
		return nil
	}
	pick := ops.GitCmd(cmp.Or(dir, "."), "cherry-pick", phrase.Short(start.Target)+".."+phrase.Short(now))
	h.Warn("%s has gained commits since %s was claimed; the task's work belongs on %s, "+
		"and if those commits are that work, bring them over: %s", target, w.task.ID, start.Branch, pick.Cmd)
	return nil
}

// warnOutsideLocks warns of changed files that the task's locks do not cover.
func warnOutsideLocks(h *ops.Holder, w *Work, start *plan.Start, tip string) error {
	if len(w.task.Locks) == 0 || tip == "" {
		return nil
	}
	files, err := changedFiles(h, w, start, tip)
	var outside []string
	for _, file := range files {
		if !plan.Covers(w.task.Locks, file) {
			outside = append(outside, file)
		}
	}
	if len(outside) > 0 {
		h.Warn("%s changed files outside its locks: %s", w.task.ID, phrase.Few(outside))
	}
	return err
}

// changedFiles lists what the holder changed: on the task's own branch, or since the claim.
func changedFiles(h *ops.Holder, w *Work, start *plan.Start, tip string) (files []string, err error) {
	since := start.Tip
	if w.hasOwnBranch() {
		since = workspace.BranchRefs + w.landsOn()
	}
	if w.inAnyCheckout() && len(w.sharers) == 0 && !h.Env.Elsewhere {
		files, err = worktree.Changes(h.Ctx, h.State.Git.WorkTree())
		if err != nil {
			return nil, err
		}
	}
	if since == "" || since == tip {
		return files, nil
	}
	committed, err := h.Workspace().FilesChangedSince(h.Ctx, since, tip)
	return lists.Unique(append(committed, files...)), err
}

// pinCode finds the task's own commit and keeps it from being collected. A task that changed nothing records the tip.
func pinCode(c *ops.Call, w *Work, start *plan.Start, tip string) (recordedCode, error) {
	commit, err := c.Workspace().CommitOfTask(c.Ctx, &w.plan, &w.task, start, tip)
	if err != nil {
		return recordedCode{}, err
	}
	if commit == "" {
		return recordedCode{commit: tip, unchanged: true}, nil
	}
	return recordedCode{commit: commit}, c.Workspace().Pin(c.Ctx, w.plan.ID, "work/"+w.task.ID, commit)
}
