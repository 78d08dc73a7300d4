package landings

import (
	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/internal/workspace/admission"
	"lodestar/merge"
	"lodestar/plan"
)

// admitWork judges what a task's holder has made of its branch: the tip, or a tree that is staged on top of it.
func admitWork(c *ops.Call, w *Work, start *plan.Start, dir, tip, tree string) error {
	candidate := admission.Candidate{Tree: tree, Source: tip, Checkout: dir, Allow: w.allowed()}
	measuredFrom := start.Tip
	var others []string
	if w.hasOwnBranch() {
		others = []string{w.landsOn()}
		planTip, err := c.Workspace().Tip(w.landsOn())
		if err != nil {
			return err
		}
		measuredFrom = planTip
		pinned, err := c.State.Tip(workspace.WorkPin(w.plan.ID, w.task.ID))
		if err != nil {
			return err
		}
		candidate.Replaced = string(pinned)
	}
	var err error
	candidate.Old, err = c.Workspace().SharedAncestor(c.Ctx, measuredFrom, tip)
	if err != nil {
		return err
	}
	rewritten := w.inPlansWorktree() && candidate.Old != start.Tip
	if rewritten {
		err = c.State.ViewPlan(w.plan.ID, func(p *state.Plan) error {
			tasks, err := p.Tasks()
			candidate.Required = workspace.RecordedWork(tasks)
			return err
		})
		if err != nil {
			return err
		}
		// Work that the holder has only unstaged again, as git reset does, is in the tree to be committed.
		if tree != tip {
			candidate.Source, err = c.Workspace().TrialCommitOn(c.Ctx, tree, tip)
			if err != nil {
				return err
			}
		}
	}
	if candidate.Old == "" {
		candidate.Old = tip
	}
	if candidate.Old == tree && !rewritten {
		return nil
	}
	candidate.Upstream, err = c.Workspace().UpstreamOf(&w.plan, others...)
	if err != nil {
		return err
	}
	return c.Admit("cannot finish "+w.task.ID, candidate)
}

// admitLanding judges the commit that would put a task's branch on its plan's.
func admitLanding(c *ops.Call, w *Work, squash merge.Candidate) error {
	candidate := admission.Candidate{Old: squash.Old, Tree: squash.Commit, Source: squash.Source, Allow: w.allowed()}
	var err error
	candidate.Checkout, err = c.Workspace().CheckoutOf(c.Ctx, w.task.Progress.Branch)
	if err != nil {
		return err
	}
	if w.merge != nil {
		return admitMerge(c, w, candidate)
	}
	candidate.Upstream, err = c.Workspace().UpstreamOf(&w.plan)
	if err != nil {
		return err
	}
	if start := w.task.Progress.Start; start != nil {
		candidate.Began, err = c.Workspace().SharedAncestor(c.Ctx, start.Tip, squash.Old)
		if err != nil {
			return err
		}
	}
	return c.Admit(w.cannot(), candidate)
}

// admitMerge judges what a backlog task would put on its target, which may have lost changes since the task began.
func admitMerge(c *ops.Call, w *Work, candidate admission.Candidate) (err error) {
	candidate.Began, err = c.Workspace().SharedAncestor(c.Ctx, w.plan.Life.Base, candidate.Old)
	if err != nil {
		return err
	}
	candidate.Target, err = c.Workspace().TargetHistory(c.Ctx, &w.plan, []plan.Task{w.task}, candidate.Old)
	if err != nil {
		return err
	}
	candidate.Target.OwnTrailer = branchTrailer(w) // the plan's trailer is on other backlog tasks' commits too
	return c.Admit(w.cannot(), candidate)
}
