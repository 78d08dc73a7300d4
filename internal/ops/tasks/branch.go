package tasks

import (
	"cmp"
	"context"
	"slices"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/internal/workspace/admission"
	"lodestar/plan"
)

// chooseBranch settles where the new holder of t works. A task that has a branch keeps it, unless it was taken from
// its last holder, who may still be writing there.
func (k *claim) chooseBranch(p *state.Plan, t *plan.Task) (_ *plan.Start, err error) {
	progress := &t.Progress
	if p.IsBacklog() {
		if k.worktree {
			return nil, ops.Refuse(ops.InvalidInput, "--worktree needs a plan: the backlog has no branch to start from or to land on")
		}
		if branch := k.Workspace().CurrentBranch(); branch != "" {
			tip, err := k.Workspace().Tip(branch)
			return &plan.Start{Branch: branch, Tip: tip}, err
		}
		return nil, nil
	}
	start := &plan.Start{Branch: p.Branch()}
	start.Target, err = k.Workspace().Tip(p.Life.Target)
	if err != nil {
		return nil, err
	}
	start.Tip, err = k.Workspace().Tip(p.Branch())
	if err != nil || !k.worktree && progress.Branch == "" {
		return start, err
	}
	if err := k.RequireTrustedSetup(); err != nil {
		return nil, err
	}
	if start.Tip == "" {
		return nil, ops.Refuse(ops.CodeMissing, "this clone lacks branch %s to start from", p.Branch()).Try(k.Command("plan.start", p.ID))
	}
	own, err := k.Workspace().Tip(progress.Branch)
	if err != nil {
		return nil, err
	}
	if last := len(progress.Past) - 1; progress.Branch != "" && last >= 0 && progress.Past[last].Lost {
		progress.Former, progress.Branch = append(slices.Clone(progress.Former), progress.Branch), ""
	}
	for attempt := 1; progress.Branch == ""; attempt++ {
		name := p.TaskBranch(t.ID, attempt)
		if tip, err := k.Workspace().Tip(name); err != nil {
			return nil, err
		} else if tip == "" && !slices.Contains(progress.Former, name) {
			progress.Branch = name
		}
	}
	start.Branch, start.Tip = progress.Branch, cmp.Or(own, start.Tip)
	return start, nil
}

// Sharers returns the other tasks with a live lease on the same branch in this clone.
func Sharers(p *state.Plan, t *plan.Task, start *plan.Start) (tasks []string) {
	for _, h := range p.LiveHolds() {
		if start != nil && h.Task != t.ID && h.Branch == start.Branch && !p.Foreign(h.Lease.ID) {
			tasks = append(tasks, h.Task)
		}
	}
	return tasks
}

// begin prepares the place of work for a lease that was granted, and describes it.
func (k *claim) begin() (res TaskClaimResult, err error) {
	t, ref := &k.task, ops.TaskRef{Plan: k.planID, Task: k.task.ID}
	granted, start := t.Progress.Lease, t.Progress.Start
	res = TaskClaimResult{
		TaskID: t.ID, Plan: ref.Plan, LeaseID: granted.ID, ExpiresAt: granted.Expires, Title: t.Title,
		Description: t.Description, Reason: t.Progress.Reason, Checklist: ops.ItemsOf(t.Checklist), Guidance: k.GuidanceOf(t),
	}
	if t.Progress.Branch != "" {
		if tip, _ := k.Workspace().Tip(k.before.Branch); k.before.Branch != "" && tip == "" {
			k.Warn("this clone lacks %s, so any work that was done there is not in this worktree", k.before.Branch)
		}
		made, err := k.EnsureWorktree(start.Branch, start.Tip)
		if err != nil {
			k.giveBack(ref)
			return res, err
		}
		res.Worktree = made.Path
		_ = state.JoinIn(made.Path, granted.Agent) // without it, commands there need --agent or --lease
	} else if ref.Plan != plan.BacklogID {
		res.Worktree, err = k.Workspace().CheckoutOf(k.Ctx, start.Branch)
		if res.Worktree == "" || err != nil {
			k.Warn("plan %s has no worktree here; to make it: %s", ref.Plan, k.Command("plan.start", ref.Plan).Cmd)
		} else if err := recordEarlierEdits(k.Call, res.Worktree, t.ID, k.sharers); err != nil {
			k.Warn("cannot tell which edits in %s are other tasks': %v", res.Worktree, err)
		}
	}
	if len(k.overlap) > 0 {
		k.Warn("the locks of %s overlap those of %s", t.ID, phrase.Few(k.overlap))
	}
	if taken := k.before.Lease; taken != nil {
		k.Warn("took %s over from %s, whose lease had run out", t.ID, k.AgentName(taken.Agent))
	}
	if k.before.Branch != "" && k.before.Branch != t.Progress.Branch {
		k.Warn("the earlier holder's branch %s and its worktree are kept; edits that were not committed there are not here", k.before.Branch)
	}
	k.Suggest(nextForHolder(k.Call, ref, t, res.Worktree, len(k.sharers) > 0))
	return res, nil
}

// giveBack undoes a claim whose worktree could not be made, also when the call was cancelled.
func (k *claim) giveBack(ref ops.TaskRef) {
	k.Ctx = context.WithoutCancel(k.Ctx)
	_, err := k.UpdateTask(ref, "release", func(_ *state.Plan, t *plan.Task) error {
		if err := t.Progress.Fence("", k.task.Progress.Lease.ID); err != nil {
			return err
		}
		t.Progress.Release()
		if tip, _ := k.Workspace().Tip(t.Progress.Branch); tip == "" {
			t.Progress.Branch = k.before.Branch
		}
		return nil
	})
	if err != nil {
		k.Warn("the lease on %s could not be given back, and will run out: %v", ref.Task, err)
	}
}

// nextForHolder returns the holder's next report: the first unfinished item, or that the task is done.
func nextForHolder(c *ops.Call, ref ops.TaskRef, t *plan.Task, dir string, shared bool) ops.Next {
	fence := []string{"--lease", t.Progress.Lease.ID}
	if open := t.Checklist.Unfinished(); len(open) > 0 {
		return c.Command("task.tick", append([]string{ref.String(), open[0].ID}, fence...)...)
	}
	args := append([]string{ref.String()}, fence...)
	if dir == "" || shared {
		return c.Command("task.done", args...)
	}
	args = append(args, "--commit")
	if dir == c.State.Git.WorkTree() {
		return c.Command("task.done", args...)
	}
	return ops.CmdIn(dir, "task.done", args...)
}

// requireDependencies refuses to start a task without the code that its dependencies recorded in another clone.
func (k *claim) requireDependencies(p *state.Plan, t *plan.Task) error {
	const mostChecked = 32
	if p.IsBacklog() {
		return nil
	}
	var deps []string
	var elsewhere []plan.Task
	for n := p.Node(t.ID); n != nil; n = p.Node(n.Parent) {
		deps = append(deps, n.DependsOn...)
	}
	for i := 0; i < min(len(deps), mostChecked); i++ {
		dep, err := p.Task(deps[i])
		if err != nil {
			return err
		}
		deps = append(deps, p.Node(dep.ID).Children...)
		if commit := workspace.CodeOnPlanBranch(dep); commit != "" && commit != t.Progress.Start.Tip && commit != p.Life.Base && ops.GrantedElsewhere(p, dep) {
			elsewhere = append(elsewhere, *dep)
		}
	}
	required := workspace.RecordedWork(elsewhere)
	if len(required) == 0 {
		return nil
	}
	absent := required[0].Commit
	if tip := t.Progress.Start.Tip; tip != "" {
		planTip, err := k.Workspace().Tip(p.Branch())
		if err != nil {
			return err
		}
		lost, err := admission.Lost(k.Ctx, k.State.Git.CommonDir(), cmp.Or(planTip, tip), required)
		if err != nil || len(lost) == 0 {
			return err
		}
		absent = lost[0].Commit
	}
	return ops.Refuse(ops.CodeMissing, "cannot start %s: this clone's %s lacks %s, on which it depends", t.ID, p.Branch(), phrase.Short(absent)).
		Try(k.Command("sync", "--code"))
}
