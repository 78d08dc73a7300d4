package plans

import (
	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/workspace"
	"lodestar/internal/workspace/admission"
	"lodestar/plan"
	"lodestar/worktree"
)

// admitMerge judges the tree that would follow old on a plan's target.
func admitMerge(c *ops.Call, p *plan.Plan, tasks []plan.Task, allow worktree.Paths, old, source, tree string) error {
	candidate := admission.Candidate{Old: old, Tree: tree, Source: source, Allow: workspace.AllowedIn(tasks, allow)}
	var err error
	candidate.Checkout, err = c.Workspace().CheckoutOf(c.Ctx, p.Branch())
	if err != nil {
		return err
	}
	candidate.Began, err = c.Workspace().SharedAncestor(c.Ctx, p.Life.FirstBase(), old)
	if err != nil {
		return err
	}
	for i := range tasks {
		if start := tasks[i].Progress.Start; start != nil {
			candidate.Starts = lists.Unique(append(candidate.Starts, start.Tip))
		}
	}
	candidate.Target, err = c.Workspace().TargetHistory(c.Ctx, p, tasks, old)
	if err != nil {
		return err
	}
	return c.Admit("cannot merge "+p.ID, candidate)
}
