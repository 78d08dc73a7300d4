package ops

import (
	"errors"
	"os"
	"slices"

	"lodestar/gitstore"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/lease"
	"lodestar/plan"
)

// planCode gives an exchange the branches of plans and tasks.
type planCode struct{ *Call }

// Open implements exchange.Code. A branch whose work is over is not carried, or every sync would bring it back.
func (c planCode) Open(branch string) bool {
	var open bool
	err := c.State.ViewPlan(plan.OfBranch(branch), func(p *state.Plan) (err error) {
		open, err = branchIsOpen(p, branch)
		return err
	})
	return err == nil && open // a plan that cannot be read has no open branch
}

func branchIsOpen(p *state.Plan, branch string) (bool, error) {
	if p.Life.State.Over() {
		return false, nil
	}
	if branch == p.Branch() {
		return true, nil
	}
	t, err := workspace.TaskOfBranch(p, branch)
	if err != nil || t == nil {
		return false, err
	}
	if t.Progress.Landed != "" || t.Progress.Status.Closed() && !t.Progress.AwaitsMerge() {
		return false, nil
	}
	return t.Progress.Branch == branch || slices.Contains(t.Progress.Former, branch), nil
}

// Absorb implements exchange.Code, and says how to make by hand a merge that fails.
func (c planCode) Absorb(branch string, commit gitstore.Hash) error {
	if err := c.yieldBranch(branch, commit); err != nil {
		return err
	}
	err := c.absorbStanding(branch, string(commit))
	failed, ok := errors.AsType[*workspace.AbsorbError](err)
	if !ok {
		return err
	}
	if MessageHook(err) != "" {
		return c.syncMessageRefused(branch, failed.Commit, err)
	}
	refusal := Classify(err)
	if refusal.Code != MergeConflict {
		return refusal
	}
	dir := c.WorktreeForHint(branch)
	if dir == "" {
		dir = c.Workspace().DefaultPath(branch)
		refusal = refusal.Try(c.Command("plan.start", plan.OfBranch(branch)))
	}
	return refusal.Try(GitCmd(dir, "merge", "--no-edit", failed.Commit))
}

// PlanRenamed implements exchange.Code. The branches go with their plan, or the other plan would merge its code.
func (c planCode) PlanRenamed(from, to string) error {
	taskBranches, firstErr := c.Workspace().TaskBranchesOf(from)
	// One branch that cannot be renamed must not leave the others with the wrong plan.
	for _, branch := range append([]string{plan.BranchPrefix + from}, taskBranches...) {
		err := c.renameBranch(branch, plan.RenamedBranch(branch, from, to))
		if firstErr == nil {
			firstErr = err
		}
	}
	return firstErr
}

// TaskOverruled implements exchange.Code. Two clones that claim a task, or make tasks of one id, give their branches
// the same name. The loser's makes way, or its commits would be pushed to the winner's, or landed in their place.
func (c planCode) TaskOverruled(planID string, o state.Overruling, before gitstore.Hash) error {
	renamed := o.Kind == state.OverruledID
	id := o.Task
	if renamed {
		id = o.Name
	}
	var ours, now *plan.Task
	var replaced bool
	var of plan.Plan
	// A task that cannot be read on either side has no branch in the way.
	_ = c.State.ViewPlanAt(planID, before, func(p *state.Plan) (err error) {
		ours, err = p.Task(o.Task)
		return err
	})
	_ = c.State.ViewPlan(planID, func(p *state.Plan) (err error) {
		of = p.Plan
		now, err = p.Task(id)
		if err == nil && ours != nil {
			replaced = leaseReplaced(p, ours, now)
		}
		return err
	})
	if ours == nil || now == nil || ours.UID != now.UID {
		return nil
	}
	c.warnOfOverruledMerge(ours, now)
	if replaced && !renamed && ours.Progress.Branch == "" && ours.Progress.Lease != nil && !of.IsBacklog() {
		return c.Workspace().PinUnfinished(c.Ctx, &of, ours)
	}
	if !ours.Progress.Unlanded() {
		return nil
	}
	branch := ours.Progress.Branch
	if renamed {
		return c.renameBranch(branch, plan.RenamedTaskBranch(branch, o.Task, id))
	}
	if !replaced || branch != now.Progress.Branch {
		return nil
	}
	tip, err := c.Workspace().Tip(branch)
	if err != nil {
		return err
	}
	return c.renameBranch(branch, overruledBranch(planID, id, tip))
}

// leaseReplaced reports whether another clone's lease has taken the place of one that this clone had granted, or of
// one whose branch it may have fetched.
func leaseReplaced(p *state.Plan, before, now *plan.Task) bool {
	own := before.Progress.LastLease()
	if own == "" || own == now.Progress.LastLease() || p.Foreign(own) && !now.Progress.IsContested() {
		return false
	}
	return GrantedElsewhere(p, now) && !now.Progress.Released(&lease.Lease{ID: own})
}

// renameBranch renames a branch if it is here, and says so.
func (c planCode) renameBranch(from, to string) error {
	renamed, err := c.Workspace().RenameIfPresent(c.Ctx, from, to)
	if err != nil || !renamed {
		return err
	}
	c.Warn("the work that was on %s here is now on branch %s", from, to)
	old := c.Workspace().DefaultPath(from)
	if _, err := os.Stat(old); err == nil {
		move := GitCmd(old, "worktree", "move", old, old+"-aside")
		c.Warn("%s has that branch; to make room for the other clone's: %s", old, move.Cmd)
		c.Suggest(move)
	}
	return nil
}

// GrantedElsewhere reports whether a task's last lease came from another clone.
func GrantedElsewhere(p *state.Plan, t *plan.Task) bool {
	last := t.Progress.LastLease()
	return last != "" && p.Foreign(last)
}
