package tasks

import (
	"cmp"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/phrase"
	"lodestar/internal/slot"
	"lodestar/internal/state"
	"lodestar/plan"
)

// chooseBranch decides where the new holder of t works, and notes where the code stands there.
func (k *claim) chooseBranch(p *state.Plan, t *plan.Task) (*plan.Start, error) {
	if p.IsBacklog() {
		if !k.worktree && t.Progress.Branch == "" {
			return k.startInBacklog()
		}
		if err := k.chooseTarget(p, t); err != nil {
			return nil, err
		}
	}
	target, err := k.Workspace().Tip(p.For(t).Life.Target)
	if err != nil {
		return nil, err
	}
	planTip, err := k.Workspace().Tip(p.LandsOn(t))
	if err != nil {
		return nil, err
	}
	if tip, pending := p.PendingTip(p.LandsOn(t)); pending { // landings that share the claim's push
		planTip = string(tip)
	}
	if !k.worktree && t.Progress.Branch == "" {
		return &plan.Start{Branch: p.Branch(), Tip: planTip, Target: target}, nil
	}
	if err := k.RequireTrustedSetup(); err != nil {
		return nil, err
	}
	if planTip == "" {
		return nil, ops.Refuse(ops.CodeMissing, "this clone lacks branch %s to start from", p.Branch()).
			Try(k.PullCodeHints()...).Try(k.Command("plan.start", p.ID))
	}
	earlierTip, err := k.ResumePoint(p.ID, t)
	if err != nil {
		return nil, err
	}
	if err := p.AssignBranch(t, k.branchExists); err != nil {
		return nil, err
	}
	return &plan.Start{Branch: t.Progress.Branch, Tip: cmp.Or(earlierTip, planTip), Target: target}, nil
}

// chooseTarget gives a backlog task the default target, unless it has a branch already whose target is still there.
func (k *claim) chooseTarget(p *state.Plan, t *plan.Task) error {
	if earlier := t.Progress.Target; earlier != nil {
		exists, err := k.branchExists(earlier.Branch)
		if exists || err != nil {
			return err
		}
	}
	branch, err := k.Workspace().DefaultTarget(k.Ctx)
	if err != nil {
		return err
	}
	tip, err := k.Workspace().Tip(branch)
	if err != nil {
		return err
	}
	if tip == "" {
		return ops.Refuse(ops.CodeMissing, "cannot start %s: the target %s has no commit in this clone", t.ID, branch)
	}
	t.Progress.Target = &plan.Target{Branch: branch, Base: tip, Since: p.Now()}
	return nil
}

// startInBacklog returns the branch that the caller is on, or nil if there is none.
func (k *claim) startInBacklog() (*plan.Start, error) {
	branch := k.Workspace().CurrentBranch()
	if branch == "" {
		return nil, nil
	}
	tip, err := k.Workspace().Tip(branch)
	return &plan.Start{Branch: branch, Tip: tip}, err
}

func (k *claim) branchExists(branch string) (bool, error) {
	tip, err := k.Workspace().Tip(branch)
	return tip != "", err
}

// begin prepares the worktree for a lease that was granted, and describes the claim.
func (k *claim) begin() (TaskClaimResult, error) {
	t := &k.task
	ref := k.ref()
	res := TaskClaimResult{
		TaskID: t.ID, Plan: ref.Plan, LeaseID: t.Progress.Lease.ID, ExpiresAt: t.Progress.Lease.Expires,
		Title: t.Title, Description: t.Description, Reason: t.Progress.Reason,
		Checklist: ops.ItemsOf(t.Checklist), Guidance: k.GuidanceOf(t),
		Rejection: messages.LastReviewIn(k.history), Questions: messages.QuestionsIn(k.history),
	}
	if t.Progress.Branch != "" {
		dir, err := k.makeOwnWorktree()
		if err != nil {
			k.giveBack(ref)
			return res, err
		}
		res.Worktree = dir
	} else if ref.Plan != plan.BacklogID {
		res.Worktree = k.enterPlansWorktree()
	}
	res.Slot = k.slotOf(res.Worktree)
	if err := k.State.ClearDoing(k.ActorID()); err != nil {
		k.Warn("status may still show what %s was doing before: %v", k.Actor.Name, err)
	}
	if len(k.overlap) > 0 {
		k.Warn("the locks of %s overlap those of %s", t.ID, phrase.Few(k.overlap))
	}
	if taken := k.before.Lease; taken != nil {
		k.Warn("took %s over from %s, whose lease had run out", t.ID, k.AgentName(taken.Agent))
	}
	if k.before.Branch != "" && k.before.Branch != t.Progress.Branch {
		k.Warn("the earlier holder's branch %s and its worktree are kept; "+
			"edits that were not %s there are not here", k.before.Branch, k.howWorkIsPassedOn())
	}
	k.Suggest(NextForHolder(k.Call, ref, t, res.Worktree, len(k.sharers) > 0))
	return res, nil
}

// slotOf returns the slot of the worktree, if there is one. The lease stands without it.
func (k *claim) slotOf(dir string) slot.Slot {
	if dir == "" {
		return slot.Slot{}
	}
	given, err := k.Workspace().SlotFor(k.Ctx, dir)
	if err != nil {
		k.Warn("%v", err)
		return slot.Slot{}
	}
	return given
}

func (k *claim) howWorkIsPassedOn() string {
	if k.State.Shared() {
		return "saved or sent with a renewal"
	}
	return "committed"
}

// makeOwnWorktree returns the worktree of the task's own branch, and makes both if they are missing.
func (k *claim) makeOwnWorktree() (string, error) {
	if earlier := k.before.Branch; earlier != "" {
		exists, err := k.branchExists(earlier)
		if err != nil {
			return "", err
		}
		saved, err := k.SavedWork(k.planID, &k.task)
		if err != nil {
			return "", err
		}
		if !exists && saved.Commit == "" {
			k.Warn("this clone lacks %s, so any work that was done there is not in this worktree", earlier)
		}
	}
	progress := k.task.Progress
	made, err := k.EnsureWorktree(progress.Start.Branch, progress.Start.Tip)
	if err != nil {
		return "", err
	}
	if err := k.ResumeWork(k.planID, &k.task, made); err != nil {
		k.Warn("the saved work on %s is not in this worktree: %v", k.task.ID, err)
	}
	_ = state.JoinIn(made.Path, progress.Lease.Agent) // without it, commands there need --agent or --lease
	return made.Path, nil
}

// enterPlansWorktree returns the plan's worktree, or "", and records the edits that other tasks left there.
func (k *claim) enterPlansWorktree() string {
	dir, err := k.Workspace().CheckoutOf(k.Ctx, k.task.Progress.Start.Branch)
	if dir == "" || err != nil {
		k.Warn("plan %s has no worktree here; to make it: %s", k.planID, k.Command("plan.start", k.planID).Cmd)
		return dir
	}
	if err := recordEarlierEdits(k.Call, dir, k.task.ID, k.sharers); err != nil {
		k.Warn("cannot tell which edits in %s are other tasks': %v", dir, err)
	}
	return dir
}

// giveBack undoes a claim whose worktree could not be made, also when the call was cancelled.
func (k *claim) giveBack(ref ops.TaskRef) {
	_, err := k.Uncancelled().UpdateTask(ref, "release", func(_ *state.Plan, t *plan.Task) error {
		if err := t.Progress.Fence("", k.task.Progress.Lease.ID); err != nil {
			return err
		}
		t.Progress.Release()
		made, err := k.branchExists(t.Progress.Branch)
		if err != nil {
			return err
		}
		if !made {
			t.Progress.Branch = k.before.Branch
			t.Progress.Target = k.before.Target
		}
		return nil
	})
	if err != nil {
		k.Warn("the lease on %s could not be given back, and will run out: %v", ref.Task, err)
	}
}

// Sharers returns the other tasks with a live lease on the same branch in this clone.
func Sharers(p *state.Plan, t *plan.Task, start *plan.Start) (tasks []string) {
	for _, h := range p.LiveLeases() {
		if start != nil && h.Task != t.ID && h.Branch == start.Branch && !p.Foreign(h.Lease.ID) {
			tasks = append(tasks, h.Task)
		}
	}
	return tasks
}
