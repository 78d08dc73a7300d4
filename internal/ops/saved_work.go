package ops

import (
	"cmp"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
	"lodestar/worktree"
)

// sentWork returns the commit of a task's saved work as it was last seen on the remote, or "".
func (c *Call) sentWork(planID, task string) (string, error) {
	remote, err := c.RemoteName("")
	if err != nil {
		return "", err
	}
	name := strings.TrimPrefix(state.SavedRef(planID, task), workspace.BranchRefs+"lodestar/")
	tip, err := c.State.Tip(state.RemotesPrefix + remote + "/code/" + name)
	return string(tip), err
}

// UnsentWork returns a commit of the work on a task's own branch if the remote of shared mode lacks some of it, or else
// "". Trouble with the code is only a warning, since it must not cost the lease.
func (c *Call) UnsentWork(p *state.Plan, t *plan.Task) string {
	if !c.State.Shared() || !t.Progress.Unlanded() {
		return ""
	}
	sent, err := c.sentWork(p.ID, t.ID)
	if err != nil {
		return "" // the write itself reports a missing remote
	}
	commit, err := c.Workspace().SaveWork(c.Ctx, &p.Plan, t, sent)
	if err != nil {
		c.Warn("the work on %s stays on this machine: %v", t.ID, err)
		return ""
	}
	return commit
}

// courier sends a task's unfinished work with each write that extends or ends a lease of this clone. Such a write is
// pushed in any case. One courier serves all the tries of one write.
type courier struct {
	*Call
	// commit is the unsent work of the lease with the id packedFor.
	packedFor, commit string
}

// change runs fn on a task, and adds to the write what has to travel with it.
func (k *courier) change(p *state.Plan, t *plan.Task, fn func(*state.Plan, *plan.Task) error) error {
	before := *t
	if held := t.Progress.Lease; held != nil {
		before.Progress.Lease = new(*held)
	}
	if err := fn(p, t); err != nil {
		return err
	}
	k.send(p, &before, t)
	return nil
}

// ExtendWithWork is Extend for a write that does not go through UpdateTask.
func (c *Call) ExtendWithWork(p *state.Plan, t *plan.Task) {
	before := *t
	t.Progress.Lease = new(*t.Progress.Lease)
	c.Extend(p, t)
	work := courier{Call: c}
	work.send(p, &before, t)
}

// send carries a task's work if its lease has changed and the task is not finished.
func (k *courier) send(p *state.Plan, before, t *plan.Task) {
	if status := t.Progress.Status; !k.State.Shared() || status == plan.Done || status.Closed() {
		return
	}
	held := before.Progress.Lease
	if held == nil || p.Foreign(held.ID) || t.Progress.Lease != nil && *t.Progress.Lease == *held {
		return
	}
	if k.packedFor != held.ID {
		k.packedFor = held.ID
		k.commit = k.UnsentWork(p, before)
	}
	if k.commit != "" {
		p.Send(state.Parcel{Ref: state.SavedRef(p.ID, t.ID), Commit: gitstore.Hash(k.commit)})
	}
}

// SavedWork returns the saved work that a task's next holder goes on from, or the zero value.
func (c *Call) SavedWork(planID string, t *plan.Task) (workspace.SavedWork, error) {
	if !c.State.Shared() || t.Progress.Branch == "" {
		return workspace.SavedWork{}, nil
	}
	sent, err := c.sentWork(planID, t.ID)
	if err != nil {
		return workspace.SavedWork{}, err
	}
	return c.Workspace().NewestSaved(c.Ctx, planID, t, sent)
}

// ResumePoint returns the commit at which a task's next holder begins, or "" if there is no earlier work.
func (c *Call) ResumePoint(planID string, t *plan.Task) (string, error) {
	tip, err := c.Workspace().Tip(t.Progress.Branch)
	if err != nil {
		return "", err
	}
	saved, err := c.SavedWork(planID, t)
	if saved.Here {
		return cmp.Or(tip, saved.Head), err
	}
	return cmp.Or(saved.Head, tip), err
}

// ResumeWork brings saved work into the worktree of a task that was just claimed.
func (c *Call) ResumeWork(planID string, t *plan.Task, made worktree.Created) error {
	saved, err := c.SavedWork(planID, t)
	if err != nil || saved.Commit == "" {
		return err
	}
	if saved.Here && (made.Outcome == worktree.OutcomeAdopted || saved.Head != t.Progress.Start.Tip) {
		return nil
	}
	return c.Workspace().RestoreSaved(c.Ctx, planID, t, saved)
}

// WarnIfWorkStays tells the holder of a task in its plan's worktree that the edits there do not travel.
func (h *Holder) WarnIfWorkStays() {
	if !h.State.Shared() || h.Ref.Plan == plan.BacklogID {
		return
	}
	var dir string
	// The write has been made, so a task or a worktree that cannot be read only goes without this warning.
	_ = h.ViewTask(h.Ref, func(p *state.Plan, t *plan.Task) error {
		if t.Progress.Branch == "" && !GrantedElsewhere(p, t) {
			dir = h.WorktreeForHint(p.Branch())
		}
		return nil
	})
	if dir == "" {
		return
	}
	if changes, _ := worktree.Changes(h.Ctx, dir); len(changes) > 0 {
		h.Warn("the edits in %s stay on this machine: only the work of a task claimed with --worktree travels", dir)
	}
}

// yieldToLanding moves a task's branch to the commit that landed it, if another clone finished what was saved here. It
// returns that commit, or else merged: the tip up to which the branch is known to be merged.
func (c *Call) yieldToLanding(branch, merged string) string {
	if !c.State.Shared() || !strings.HasPrefix(branch, plan.TaskBranchPrefix) {
		return merged
	}
	var landed string
	// After any failure the branch is kept, and its removal says why.
	_ = c.State.ViewPlan(plan.OfBranch(branch), func(p *state.Plan) error {
		t, err := workspace.TaskOfBranch(p, branch)
		if t != nil {
			landed = t.Progress.Landed
		}
		return err
	})
	before, _ := c.Workspace().Tip(branch)
	if landed == "" || before == merged || c.yieldBranch(branch, gitstore.Hash(landed)) != nil {
		return merged
	}
	if now, _ := c.Workspace().Tip(branch); now == landed {
		return landed
	}
	return merged
}

// yieldBranch lets a task's branch follow the remote's, if another clone has gone on from what was saved here.
func (c *Call) yieldBranch(branch string, commit gitstore.Hash) error {
	if !c.State.Shared() || !strings.HasPrefix(branch, plan.TaskBranchPrefix) {
		return nil
	}
	return c.State.ViewPlan(plan.OfBranch(branch), func(p *state.Plan) error {
		t, err := workspace.TaskOfBranch(p, branch)
		if err != nil || t == nil || t.Progress.Branch != branch || !GrantedElsewhere(p, t) {
			return err
		}
		sent, err := c.sentWork(p.ID, t.ID)
		if err != nil {
			return err
		}
		return c.Workspace().YieldTo(c.Ctx, p.ID, t, string(commit), sent)
	})
}
