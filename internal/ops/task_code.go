package ops

import (
	"cmp"
	"fmt"

	"lodestar/internal/gitcmd"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/worktree"
)

// settleCode commits the task's work if asked, says what looks wrong about it, and returns the commit to record.
func (h *holder) settleCode(w work, req TaskDoneRequest) (string, error) {
	if w.plan.IsBacklog() {
		return h.settleBacklogCode(w, req)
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
	if req.Commit {
		if here := h.currentBranch(); here == w.plan.Life.Target {
			return "", h.onTarget(w, here, dir)
		}
		if dir == "" {
			return "", h.noWorktree(&w, start.Branch)
		}
		if err := h.commitWork(w, dir, req.Message); err != nil {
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
	if dir != "" && !req.Commit {
		if err := h.noteUncommitted(w, dir, tip != start.Tip); err != nil {
			return "", err
		}
	}
	h.noteStrayCommits(w, start, tip, dir)
	if len(w.sharers) == 0 && tip != start.Tip {
		err = h.noteOutsideLocks(w, start, tip)
	}
	return tip, err
}

func (h *holder) settleBacklogCode(w work, req TaskDoneRequest) (string, error) {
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
	if req.Commit && h.env.Elsewhere {
		return "", refuse(Usage, `a backlog task has no worktree of its own: pass the checkout to commit in as "dir"`)
	}
	if req.Commit {
		target, err := h.defaultTarget()
		if err != nil {
			return "", err
		}
		if branch == "" || branch == target {
			return "", h.onTarget(w, cmp.Or(branch, "a detached HEAD"), "")
		}
		if err := h.commitWork(w, h.state.Git.WorkTree(), req.Message); err != nil {
			return "", err
		}
	}
	tip, err := h.tip(branch)
	if start := w.task.Progress.Start; err == nil && start != nil && start.Branch == branch {
		err = h.noteOutsideLocks(w, start, tip)
	}
	return tip, err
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

func (h *holder) commitWork(w work, dir, override string) error {
	// Committing everything would put another agent's half-done edits under this task's name.
	if len(w.sharers) > 0 {
		return refuse(SharedWorktree, "--commit would also commit the work on %s, which shares %s: commit this task's files with git and leave --commit out, or claim with --worktree",
			Few(w.sharers), dir).with(Details{Tasks: w.sharers, Path: dir})
	}
	if !w.plan.IsBacklog() && w.task.Progress.Branch == "" {
		// Landings move the branch under this worktree.
		unlock, err := h.lockMovesFor(&w)
		if err != nil {
			return err
		}
		defer unlock()
		if err := h.followMoves(w.plan.ID); err != nil {
			return err
		}
	}
	if _, _, err := worktree.Commit(h.ctx, dir, taskMessage(w.plan.ID, &w.task, w.task.Progress.Lease.Agent, override)); err != nil {
		return fmt.Errorf("commit %s: %w", w.task.ID, err)
	}
	return nil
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
