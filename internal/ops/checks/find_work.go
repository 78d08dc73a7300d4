package checks

import (
	"cmp"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/plan"
)

// InPlace returns the work on a task, or on a plan for nil, as it stands in its worktree. Where there is none, it is
// the tip of its branch.
func InPlace(c *ops.Call, p *plan.Plan, t *plan.Task) (*Target, error) {
	return InPlaceAfter(c, p, t, "")
}

// InPlaceAfter is InPlace for a caller that has just committed all of the worktree as whole. If that is still the tip,
// the files need no second look before the checks. They get one afterwards, as ever, before a pass is kept.
func InPlaceAfter(c *ops.Call, p *plan.Plan, t *plan.Task, whole string) (*Target, error) {
	branch, dir, err := locateWork(c, p, t)
	if err != nil {
		return nil, err
	}
	target := newTarget(c, p, t)
	target.dir = dir
	target.commit, err = c.Workspace().Tip(branch)
	if err != nil {
		return nil, err
	}
	target.base, err = baseOfWork(c, p, t, branch, target.commit)
	if err != nil {
		return nil, err
	}
	justCommitted := whole != "" && whole == target.commit
	switch {
	case dir != "" && !justCommitted:
		target.TreeID, err = c.Workspace().Snapshot(c.Ctx, dir)
	case target.commit != "":
		target.TreeID, err = c.Workspace().TreeOf(c.Ctx, target.commit)
	default:
		err = ops.Refuse(ops.CodeMissing,
			"there is no code to check: this clone has neither a worktree nor the branch %s", branch)
	}
	target.end = target.TreeID
	target.own = target.TreeID
	return target, err
}

// locateWork returns the branch that has the work, and its worktree. Either may be empty.
func locateWork(c *ops.Call, p *plan.Plan, t *plan.Task) (branch, dir string, err error) {
	branch = p.Branch()
	planHasNoBranch := p.IsBacklog() || p.Require(plan.Draft, plan.Validated) == nil
	if t != nil && t.Progress.Unlanded() {
		branch = t.Progress.Branch
	} else if planHasNoBranch {
		branch = cmp.Or(c.Workspace().CurrentBranch(), startOf(p, t).Branch)
		if here := c.State.Git.WorkTree(); here != "" && !c.Env.Elsewhere {
			return branch, here, nil
		}
	}
	if branch == "" {
		return "", c.Workspace().MainDir(), nil
	}
	dir, err = c.Workspace().CheckoutOf(c.Ctx, branch)
	return branch, dir, err
}

// baseOfWork returns the commit at which the work on a branch began. Without one, all of it is new.
func baseOfWork(c *ops.Call, p *plan.Plan, t *plan.Task, branch, tip string) (string, error) {
	if t != nil && t.Progress.Unlanded() {
		planTip, err := c.Workspace().Tip(p.LandsOn(t))
		if err != nil {
			return "", err
		}
		return c.Workspace().SharedAncestor(c.Ctx, planTip, tip)
	}
	if t == nil && branch == p.Branch() && p.Life.Base != "" {
		return c.Workspace().ForkPoint(c.Ctx, p)
	}
	return cmp.Or(startOf(p, t).Tip, tip), nil
}

// startOf returns where a task was started, or else the plan's base.
func startOf(p *plan.Plan, t *plan.Task) plan.Start {
	if t != nil && t.Progress.Start != nil {
		return *t.Progress.Start
	}
	return plan.Start{Tip: p.Life.Base}
}

// FinishedWork returns the work of a task that is done. On a plan's branch, which others go on changing, that is its
// recorded commit, judged together with all that the branch holds now.
func FinishedWork(c *ops.Call, p *plan.Plan, t *plan.Task) (*Target, error) {
	recorded := t.Progress.Commit
	if t.Progress.Unlanded() || recorded == "" {
		return InPlace(c, p, t)
	}
	if p.IsBacklog() && t.Progress.Target == nil {
		return finishedInBacklog(c, p, t)
	}
	tip, err := c.Workspace().Tip(p.LandsOn(t))
	if err != nil {
		return nil, err
	}
	target, err := atCommit(c, p, t, cmp.Or(tip, recorded), startOf(p, t).Tip, recorded)
	if err != nil {
		return nil, err
	}
	target.end = target.own
	return target, nil
}

// finishedInBacklog returns the caller's checkout, since work in the backlog need not be committed. A checkout without
// the task's recorded commit says nothing about the task, so then it returns that commit.
func finishedInBacklog(c *ops.Call, p *plan.Plan, t *plan.Task) (*Target, error) {
	target, err := InPlace(c, p, t)
	if err != nil || target.dir == "" {
		return target, err
	}
	commit := t.Progress.Commit
	inCheckout, err := c.Workspace().IsAncestorOfHead(c.Ctx, target.dir, commit)
	if err != nil {
		c.Warn("this clone lacks %s, the recorded work of %s, so the checkout was checked in its place",
			phrase.Short(commit), t.ID)
		return target, nil //nolint:nilerr // the warning reports it
	}
	if !inCheckout {
		return atCommit(c, p, t, commit, target.base, commit)
	}
	return target, nil
}

// atCommit returns a commit that holds the work from base to source, which may have been merged into it.
func atCommit(c *ops.Call, p *plan.Plan, t *plan.Task, commit, base, source string) (*Target, error) {
	tree, err := c.Workspace().TreeOf(c.Ctx, commit)
	if err != nil {
		return nil, err
	}
	target := newTarget(c, p, t)
	target.commit = commit
	target.base = base
	target.TreeID = tree
	target.end = tree
	target.own, err = c.Workspace().TreeOf(c.Ctx, source)
	return target, err
}

func newTarget(c *ops.Call, p *plan.Plan, t *plan.Task) *Target {
	if t == nil {
		return &Target{Call: c, ref: ops.TaskRef{Plan: p.ID}, goal: p.Title}
	}
	goal := strings.Join(append([]string{t.Title, t.Description}, t.Acceptance...), "\n")
	return &Target{Call: c, ref: ops.TaskRef{Plan: p.ID, Task: t.ID}, goal: goal, locks: t.Locks}
}
