package landings

import (
	"cmp"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/worktree"
)

// prepareBacklogCode is prepareCode for a backlog task, which is worked on in any checkout.
func prepareBacklogCode(h *ops.Holder, w *Work) (code recordedCode, err error) {
	branch := h.Workspace().CurrentBranch()
	if owner := h.Workspace().CurrentPlan(); owner != "" {
		err := h.State.ViewPlan(owner, func(p *state.Plan) error {
			w.sharers = append(w.sharers, tasks.Sharers(p, &plan.Task{}, &plan.Start{Branch: branch})...)
			return nil
		})
		if err != nil {
			return code, err
		}
	}
	start := w.task.Progress.Start
	claimedHere := start != nil && start.Branch == branch
	if !claimedHere {
		start, err = startElsewhere(h, start, branch)
		if err != nil {
			return code, err
		}
	}
	if w.commit {
		if err := commitInBacklog(h, w, start); err != nil {
			return code, err
		}
	}
	if !w.commit && !w.verify {
		if err := warnOfBacklogEdits(h.Call, &w.task); err != nil {
			return code, err
		}
	}
	tip, err := h.Workspace().Tip(branch)
	if err != nil {
		return code, err
	}
	if claimedHere {
		if err := warnOutsideLocks(h, w, start, tip); err != nil {
			return code, err
		}
	}
	return pinCode(h.Call, w, start, tip)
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
		return refuseOnTarget(h, w, cmp.Or(start.Branch, "a detached HEAD"), "")
	}
	return commitWork(h, w, start, h.State.Git.WorkTree())
}

// warnOfBacklogEdits warns of uncommitted edits where a backlog task was worked on. No later step would commit them.
func warnOfBacklogEdits(c *ops.Call, t *plan.Task) (err error) {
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
