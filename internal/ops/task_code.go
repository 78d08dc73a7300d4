package ops

import (
	"cmp"

	"lodestar/internal/gitcmd"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/worktree"
)

// settleCode commits the task's work if asked, admits it, and says what looks wrong about it. It returns the commit to
// record.
func (h *holder) settleCode(w *work) (string, error) {
	if w.plan.IsBacklog() {
		return h.settleBacklogCode(w)
	}
	start := cmp.Or(w.task.Progress.Start, &plan.Start{Branch: cmp.Or(w.task.Progress.Branch, w.plan.Branch())})
	dir, err := h.checkoutOf(start.Branch)
	if err != nil {
		return "", err
	}
	if dir == "" {
		if err := h.requireNoDetour(start.Branch); err != nil {
			return "", err
		}
	}
	if w.commit {
		if here := h.currentBranch(); here == w.plan.Life.Target {
			return "", h.onTarget(*w, here, dir)
		}
		if dir == "" {
			return "", h.noWorktree(w, start.Branch)
		}
		if err := h.commitWork(w, start, dir); err != nil {
			return "", err
		}
	}
	tip, err := h.tip(start.Branch)
	if err != nil {
		return "", err
	}
	if tip == "" && w.task.Progress.Branch != "" {
		return "", refuse(CodeMissing, "this clone lacks %s, the branch of %s", start.Branch, w.task.ID)
	}
	if dir != "" && !w.commit {
		if err := h.noteUncommitted(*w, dir, tip != start.Tip); err != nil {
			return "", err
		}
	}
	// A commit was judged as it was made. What its hooks add is judged by the landing or the merge.
	if tip != "" && !w.commit {
		if err := h.admitWork(w, start, dir, tip, tip); err != nil {
			return "", err
		}
	}
	h.noteStrayCommits(*w, start, tip, dir)
	if len(w.sharers) == 0 && tip != start.Tip {
		if err := h.noteOutsideLocks(*w, start, tip); err != nil {
			return "", err
		}
	}
	if tip != start.Tip {
		w.fromTarget, err = h.fromTarget(&w.plan, tip)
	}
	if err != nil {
		return "", err
	}
	return h.commitToRecord(w, start, tip)
}

func (h *holder) settleBacklogCode(w *work) (string, error) {
	branch := h.currentBranch()
	if owner := h.currentPlan(); owner != "" {
		err := h.state.ViewPlan(owner, func(p *state.Plan) error {
			w.sharers = append(w.sharers, sharers(p, &plan.Task{}, &plan.Start{Branch: branch})...)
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
		start, err = h.startElsewhere(start, branch)
		if err != nil {
			return "", err
		}
	}
	if w.commit {
		if err := h.commitInBacklog(w, start); err != nil {
			return "", err
		}
	}
	if !w.commit && !w.verify {
		if err := h.noteBacklogEdits(&w.task); err != nil {
			return "", err
		}
	}
	tip, err := h.tip(branch)
	if err != nil {
		return "", err
	}
	if claimedHere {
		if err := h.noteOutsideLocks(*w, start, tip); err != nil {
			return "", err
		}
	}
	return h.commitToRecord(w, start, tip)
}

// startElsewhere returns where a backlog task's work begins on a branch other than that of its claim.
func (h *holder) startElsewhere(claimed *plan.Start, branch string) (*plan.Start, error) {
	tip, err := h.tip(branch)
	if err != nil || claimed == nil {
		return &plan.Start{Branch: branch}, err
	}
	since, err := h.sharedAncestor(claimed.Tip, tip)
	return &plan.Start{Branch: branch, Tip: since}, err
}

func (h *holder) commitInBacklog(w *work, start *plan.Start) error {
	if h.env.Elsewhere {
		return refuse(Usage, `a backlog task has no worktree of its own: pass the checkout to commit in as "dir"`)
	}
	target, err := h.defaultTarget()
	if err != nil {
		return err
	}
	if start.Branch == "" || start.Branch == target {
		return h.onTarget(*w, cmp.Or(start.Branch, "a detached HEAD"), "")
	}
	return h.commitWork(w, start, h.state.Git.WorkTree())
}

// noteBacklogEdits warns of uncommitted edits where a backlog task was worked on. No later step would commit them.
func (c *call) noteBacklogEdits(t *plan.Task) (err error) {
	dir := c.state.Git.WorkTree()
	if c.env.Elsewhere {
		dir = ""
	}
	if start := t.Progress.Start; start != nil && start.Branch != c.currentBranch() {
		claimedIn, err := c.checkoutOf(start.Branch)
		if err != nil {
			return err
		}
		dir = cmp.Or(claimedIn, dir)
	}
	dir = cmp.Or(dir, c.mainDir())
	if dir == "" {
		return nil
	}
	changes, err := worktree.Changes(c.ctx, dir)
	if len(changes) > 0 {
		c.warn("%s has uncommitted changes, which no commit of %s holds: %s", dir, t.ID, Few(changes))
	}
	return err
}

func (h *holder) noWorktree(w *work, branch string) error {
	refusal := refuse(NotFound, "branch %s has no worktree here to commit in", branch)
	if dir, _ := h.usualCheckout(branch); dir != "" {
		return refusal.try(gitCmd(dir, "switch", branch))
	} else if w.task.Progress.Branch != "" {
		return refusal.try(h.reclaimHints(w)...)
	}
	return refusal.try(h.cmd("plan.start", w.plan.ID))
}

func (h *holder) onTarget(w work, branch, dir string) error {
	refusal := refuse(WrongBranch, "--commit does not commit on %s, which changes only by a merge: ", branch)
	if dir == "" {
		refusal.Message += "work on another branch, or commit with git"
		return refusal
	}
	refusal.Message += "the task's work belongs in " + dir
	return refusal.with(Details{Path: dir}).try(h.nextForHolder(h.ref, &w.task, dir, len(w.sharers) > 0))
}

// noteUncommitted refuses to leave work out of a landing. In the plan's worktree it only warns, since a later commit
// there still reaches the merge.
func (h *holder) noteUncommitted(w work, dir string, hasCommits bool) error {
	if w.task.Progress.Branch != "" {
		err := h.requireCommitted(dir, hasCommits)
		if hasCode(err, DirtyWorktree) {
			return Classify(err).try(h.nextForHolder(h.ref, &w.task, dir, false))
		}
		return err
	}
	changes, err := worktree.Changes(h.ctx, dir)
	if len(changes) == 0 && err == nil {
		forgetVisits(dir, w.task.ID)
	}
	if len(changes) > 0 && len(w.sharers) > 0 {
		h.warn("%s has uncommitted changes; commit any that belong to %s, or they will pass for another task's: %s", dir, w.task.ID, Few(changes))
	} else if len(changes) > 0 {
		h.warn("%s has uncommitted changes, which are not part of the recorded commit: %s", dir, Few(changes))
	}
	return err
}

// noteLeftUncommitted says that --commit did nothing for a task that was done already, where that may come as a surprise.
func (c *call) noteLeftUncommitted(w work) {
	if dir, _ := c.checkoutOf(w.task.Progress.Branch); dir != "" {
		if changes, _ := worktree.Changes(c.ctx, dir); len(changes) > 0 {
			c.warn("%s was done already, so --commit made no commit; commit these with git: %s", w.task.ID, Few(changes))
		}
	}
}

// noteStrayCommits warns when the work seems to have been committed on the target instead of on its branch.
func (h *holder) noteStrayCommits(w work, start *plan.Start, tip, dir string) {
	target := w.plan.Life.Target
	now, _ := h.tip(target) // without the target there is nothing to compare
	if start.Target == "" || now == "" || now == start.Target || tip != start.Tip && h.currentBranch() != target {
		return
	}
	h.warn("%s has gained commits since %s was claimed; the task's work belongs on %s, and if those commits are that work, bring them over: %s",
		target, w.task.ID, start.Branch, gitCmd(cmp.Or(dir, "."), "cherry-pick", Short(start.Target)+".."+Short(now)).Cmd)
}

// noteOutsideLocks warns of changed files that the task's locks do not cover.
func (h *holder) noteOutsideLocks(w work, start *plan.Start, tip string) error {
	if len(w.task.Locks) == 0 || tip == "" {
		return nil
	}
	files, err := h.changedFiles(w, start, tip)
	var outside []string
	for _, file := range files {
		if !plan.Covers(w.task.Locks, file) {
			outside = append(outside, file)
		}
	}
	if len(outside) > 0 {
		h.warn("%s changed files outside its locks: %s", w.task.ID, Few(outside))
	}
	return err
}

// changedFiles lists what the holder changed: on the task's own branch, or since the claim.
func (h *holder) changedFiles(w work, start *plan.Start, tip string) (files []string, err error) {
	since := start.Tip
	if w.task.Progress.Branch != "" {
		since = branchRefs + w.plan.Branch()
	}
	if w.plan.IsBacklog() && len(w.sharers) == 0 && !h.env.Elsewhere {
		if files, err = worktree.Changes(h.ctx, h.state.Git.WorkTree()); err != nil {
			return nil, err
		}
	}
	if since == "" || since == tip {
		return files, nil
	}
	committed, err := h.git().Fields(h.ctx, "diff-tree", "-r", "-z", "--name-only", "--merge-base", since, tip)
	if gitcmd.ExitCode(err) > 0 { // the commit of the claim was rewritten and is gone
		err = nil
	}
	return unique(append(committed, files...)), err
}
