package tasks

import (
	"cmp"

	"lodestar/internal/gitcmd"
	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
	"lodestar/worktree"
)

// settleCode commits the task's work if asked, admits it, and says what looks wrong about it. It returns the commit to
// record.
func settleCode(h *ops.Holder, w *Work) (string, error) {
	if w.plan.IsBacklog() {
		return settleBacklogCode(h, w)
	}
	start := cmp.Or(w.task.Progress.Start, &plan.Start{Branch: cmp.Or(w.task.Progress.Branch, w.plan.Branch())})
	dir, err := h.Workspace().CheckoutOf(h.Ctx, start.Branch)
	if err != nil {
		return "", err
	}
	if dir == "" {
		if err := h.Workspace().RequireNoDetour(h.Ctx, start.Branch); err != nil {
			return "", err
		}
	}
	if w.commit {
		if here := h.Workspace().CurrentBranch(); here == w.plan.Life.Target {
			return "", onTarget(h, *w, here, dir)
		}
		if dir == "" {
			return "", noWorktree(h, w, start.Branch)
		}
		if err := commitWork(h, w, start, dir); err != nil {
			return "", err
		}
	}
	tip, err := h.Workspace().Tip(start.Branch)
	if err != nil {
		return "", err
	}
	if tip == "" && w.task.Progress.Branch != "" {
		return "", ops.Refuse(ops.CodeMissing, "this clone lacks %s, the branch of %s", start.Branch, w.task.ID)
	}
	if dir != "" && !w.commit {
		if err := noteUncommitted(h, *w, dir, tip != start.Tip); err != nil {
			return "", err
		}
	}
	// A commit was judged as it was made. What its hooks add is judged by the landing or the merge.
	if tip != "" && !w.commit {
		if err := admitWork(h.Call, w, start, dir, tip, tip); err != nil {
			return "", err
		}
	}
	noteStrayCommits(h, *w, start, tip, dir)
	if len(w.sharers) == 0 && tip != start.Tip {
		if err := noteOutsideLocks(h, *w, start, tip); err != nil {
			return "", err
		}
	}
	if tip != start.Tip {
		w.fromTarget, err = h.Workspace().IncludedFromTarget(h.Ctx, &w.plan, tip)
	}
	if err != nil {
		return "", err
	}
	return commitToRecord(h.Call, w, start, tip)
}

func settleBacklogCode(h *ops.Holder, w *Work) (string, error) {
	branch := h.Workspace().CurrentBranch()
	if owner := h.Workspace().CurrentPlan(); owner != "" {
		err := h.State.ViewPlan(owner, func(p *state.Plan) error {
			w.sharers = append(w.sharers, Sharers(p, &plan.Task{}, &plan.Start{Branch: branch})...)
			return nil
		})
		if err != nil {
			return "", err
		}
	}
	start := w.task.Progress.Start
	claimedHere := start != nil && start.Branch == branch
	if !claimedHere {
		var err error
		start, err = startElsewhere(h, start, branch)
		if err != nil {
			return "", err
		}
	}
	if w.commit {
		if err := commitInBacklog(h, w, start); err != nil {
			return "", err
		}
	}
	if !w.commit && !w.verify {
		if err := noteBacklogEdits(h.Call, &w.task); err != nil {
			return "", err
		}
	}
	tip, err := h.Workspace().Tip(branch)
	if err != nil {
		return "", err
	}
	if claimedHere {
		if err := noteOutsideLocks(h, *w, start, tip); err != nil {
			return "", err
		}
	}
	return commitToRecord(h.Call, w, start, tip)
}

// startElsewhere returns where a backlog task's work begins on a branch other than that of its claim.
func startElsewhere(h *ops.Holder, claimed *plan.Start, branch string) (*plan.Start, error) {
	tip, err := h.Workspace().Tip(branch)
	if err != nil || claimed == nil {
		return &plan.Start{Branch: branch}, err
	}
	since, err := h.Workspace().SharedAncestor(h.Ctx, claimed.Tip, tip)
	return &plan.Start{Branch: branch, Tip: since}, err
}

func commitInBacklog(h *ops.Holder, w *Work, start *plan.Start) error {
	if h.Env.Elsewhere {
		return ops.Refuse(ops.Usage, `a backlog task has no worktree of its own: pass the checkout to commit in as "dir"`)
	}
	target, err := h.Workspace().DefaultTarget(h.Ctx)
	if err != nil {
		return err
	}
	if start.Branch == "" || start.Branch == target {
		return onTarget(h, *w, cmp.Or(start.Branch, "a detached HEAD"), "")
	}
	return commitWork(h, w, start, h.State.Git.WorkTree())
}

// noteBacklogEdits warns of uncommitted edits where a backlog task was worked on. No later step would commit them.
func noteBacklogEdits(c *ops.Call, t *plan.Task) (err error) {
	dir := c.State.Git.WorkTree()
	if c.Env.Elsewhere {
		dir = ""
	}
	if start := t.Progress.Start; start != nil && start.Branch != c.Workspace().CurrentBranch() {
		claimedIn, err := c.Workspace().CheckoutOf(c.Ctx, start.Branch)
		if err != nil {
			return err
		}
		dir = cmp.Or(claimedIn, dir)
	}
	dir = cmp.Or(dir, c.Workspace().MainDir())
	if dir == "" {
		return nil
	}
	changes, err := worktree.Changes(c.Ctx, dir)
	if len(changes) > 0 {
		c.Warn("%s has uncommitted changes, which no commit of %s holds: %s", dir, t.ID, phrase.Few(changes))
	}
	return err
}

func noWorktree(h *ops.Holder, w *Work, branch string) error {
	refusal := ops.Refuse(ops.NotFound, "branch %s has no worktree here to commit in", branch)
	if dir, _ := h.Workspace().UsualCheckout(branch); dir != "" {
		return refusal.Try(ops.GitCmd(dir, "switch", branch))
	} else if w.task.Progress.Branch != "" {
		return refusal.Try(reclaimHints(h.Call, w)...)
	}
	return refusal.Try(h.Command("plan.start", w.plan.ID))
}

func onTarget(h *ops.Holder, w Work, branch, dir string) error {
	refusal := ops.Refuse(ops.WrongBranch, "--commit does not commit on %s, which changes only by a merge: ", branch)
	if dir == "" {
		refusal.Message += "work on another branch, or commit with git"
		return refusal
	}
	refusal.Message += "the task's work belongs in " + dir
	return refusal.With(ops.Details{Path: dir}).Try(nextForHolder(h.Call, h.Ref, &w.task, dir, len(w.sharers) > 0))
}

// noteUncommitted refuses to leave work out of a landing. In the plan's worktree it only warns, since a later commit
// there still reaches the merge.
func noteUncommitted(h *ops.Holder, w Work, dir string, hasCommits bool) error {
	if w.task.Progress.Branch != "" {
		err := h.Workspace().RequireCommitted(h.Ctx, dir, hasCommits)
		if ops.HasCode(err, ops.DirtyWorktree) {
			return ops.Classify(err).Try(nextForHolder(h.Call, h.Ref, &w.task, dir, false))
		}
		return err
	}
	changes, err := worktree.Changes(h.Ctx, dir)
	if len(changes) == 0 && err == nil {
		forgetVisits(dir, w.task.ID)
	}
	if len(changes) > 0 && len(w.sharers) > 0 {
		h.Warn("%s has uncommitted changes; commit any that belong to %s, or they will pass for another task's: %s", dir, w.task.ID, phrase.Few(changes))
	} else if len(changes) > 0 {
		h.Warn("%s has uncommitted changes, which are not part of the recorded commit: %s", dir, phrase.Few(changes))
	}
	return err
}

// noteLeftUncommitted says that --commit did nothing for a task that was done already, where that may come as a surprise.
func noteLeftUncommitted(c *ops.Call, w Work) {
	if dir, _ := c.Workspace().CheckoutOf(c.Ctx, w.task.Progress.Branch); dir != "" {
		if changes, _ := worktree.Changes(c.Ctx, dir); len(changes) > 0 {
			c.Warn("%s was done already, so --commit made no commit; commit these with git: %s", w.task.ID, phrase.Few(changes))
		}
	}
}

// noteStrayCommits warns when the work seems to have been committed on the target instead of on its branch.
func noteStrayCommits(h *ops.Holder, w Work, start *plan.Start, tip, dir string) {
	target := w.plan.Life.Target
	now, _ := h.Workspace().Tip(target) // without the target there is nothing to compare
	if start.Target == "" || now == "" || now == start.Target || tip != start.Tip && h.Workspace().CurrentBranch() != target {
		return
	}
	h.Warn("%s has gained commits since %s was claimed; the task's work belongs on %s, and if those commits are that work, bring them over: %s",
		target, w.task.ID, start.Branch, ops.GitCmd(cmp.Or(dir, "."), "cherry-pick", phrase.Short(start.Target)+".."+phrase.Short(now)).Cmd)
}

// noteOutsideLocks warns of changed files that the task's locks do not cover.
func noteOutsideLocks(h *ops.Holder, w Work, start *plan.Start, tip string) error {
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
func changedFiles(h *ops.Holder, w Work, start *plan.Start, tip string) (files []string, err error) {
	since := start.Tip
	if w.task.Progress.Branch != "" {
		since = workspace.BranchRefs + w.plan.Branch()
	}
	if w.plan.IsBacklog() && len(w.sharers) == 0 && !h.Env.Elsewhere {
		files, err = worktree.Changes(h.Ctx, h.State.Git.WorkTree())
		if err != nil {
			return nil, err
		}
	}
	if since == "" || since == tip {
		return files, nil
	}
	committed, err := h.Workspace().Git().Fields(h.Ctx, "diff-tree", "-r", "-z", "--name-only", "--merge-base", since, tip)
	if gitcmd.ExitCode(err) > 0 { // the commit of the claim was rewritten and is gone
		err = nil
	}
	return lists.Unique(append(committed, files...)), err
}
