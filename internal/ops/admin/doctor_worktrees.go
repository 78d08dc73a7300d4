package admin

import (
	"cmp"
	"fmt"
	"slices"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/internal/workspace/admission"
	"lodestar/plan"
)

// checkWorktrees reports places of work that the state names and this clone lacks.
func (d *checkup) checkWorktrees(p *state.Plan) error {
	if p.Life.State == plan.Merging || d.res.GitVersion == "" {
		return nil
	}
	missing := Finding{Code: "missing_worktree", Severity: SeverityWarning, Ref: state.PlanPrefix + p.ID}
	if err := d.checkPlanWorktree(p, missing); err != nil {
		return err
	}
	if err := d.checkRecordedWork(p); err != nil {
		return err
	}
	return d.checkTaskWorktrees(p, missing)
}

// checkPlanWorktree reports a plan whose code is not here, or completes and reports f if it only lacks its worktree.
func (d *checkup) checkPlanWorktree(p *state.Plan, f Finding) error {
	err := plans.CanStartBranch(d.Call, p)
	if ops.HasCode(err, ops.CodeMissing, ops.BaseMissing) {
		d.report(Finding{
			Code: string(ops.Classify(err).Code), Severity: SeverityError, Ref: f.Ref, Message: err.Error(),
			Remedy: "Fetch the code from a clone that has it, or find its commit and make the branch again with git branch.",
		})
		return nil
	}
	if err != nil {
		return err
	}
	dir, err := d.Workspace().CheckoutOf(d.Ctx, p.Branch())
	if err != nil || dir != "" {
		return err
	}
	return d.missingPlanWorktree(p, f)
}

// checkTaskWorktrees completes and reports f for each claimed task whose own branch is here without a worktree.
func (d *checkup) checkTaskWorktrees(p *state.Plan, f Finding) error {
	for _, h := range p.LiveLeases() {
		tip, err := d.Workspace().Tip(h.Branch)
		if err != nil {
			return err
		}
		if tip == "" || h.Branch == p.Branch() { // without the branch, the holder is in another clone
			continue
		}
		dir, err := d.Workspace().CheckoutOf(d.Ctx, h.Branch)
		if err != nil {
			return err
		}
		if dir != "" {
			continue
		}
		ref := ops.TaskRef{Plan: p.ID, Task: h.Task}
		holder := d.AgentName(h.Lease.Agent)
		f.Message = fmt.Sprintf("%s is held by %s, and its branch %s has no worktree here", ref, holder, h.Branch)
		f.Remedy = "Have the holder release the task and claim it again, which recreates the worktree from its branch."
		f.Tasks = []string{h.Task}
		if err := d.reportNoWorktree(h.Branch, f, d.Command("task.show", ref.String())); err != nil {
			return err
		}
	}
	return nil
}

// reportNoWorktree reports f, unless the branch has a worktree that is out of reach. That one may hold work, and
// cannot be made again, so the finding then says what became of it.
func (d *checkup) reportNoWorktree(branch string, f Finding, next ops.Next) error {
	all, err := d.Workspace().Checkouts(d.Ctx)
	if err != nil {
		return err
	}
	isOutOfReach := func(found workspace.ListedCheckout) bool { return found.Branch == branch && found.Unreachable != nil }
	at := slices.IndexFunc(all, isOutOfReach)
	if at < 0 {
		d.report(f, next)
		return nil
	}
	f.Message = all[at].Unreachable.Error()
	f.Remedy = "Reconnect it or give it up. Until then, commands that need it refuse."
	d.report(f)
	return nil
}

// missingPlanWorktree reports that a plan has no worktree. --fix makes it again if git still lists one that is gone, as
// after it was deleted or the repository was copied. A plan that was never started in this clone is left alone.
func (d *checkup) missingPlanWorktree(p *state.Plan, f Finding) error {
	f.Message = "plan " + p.ID + " has no worktree here"
	f.Remedy = "Start the plan again, which recreates it from its branch."
	all, err := d.Workspace().Checkouts(d.Ctx)
	if err != nil {
		return err
	}
	isGone := func(found workspace.ListedCheckout) bool {
		return found.Branch == p.Branch() && found.Unreachable == nil
	}
	if d.fix && slices.ContainsFunc(all, isGone) {
		made, err := d.EnsureWorktree(p.Branch(), p.Life.Base)
		if err == nil {
			f.Fixed, f.Remedy = true, "Recreated it from its branch, at "+made.Path+"."
			d.report(f)
			return nil
		}
		d.Warn("could not recreate the worktree of %s: %v", p.ID, err)
	}
	return d.reportNoWorktree(p.Branch(), f, d.Command("plan.start", p.ID))
}

// checkRecordedWork reports tasks whose work a reset has dropped from their plan's branch.
func (d *checkup) checkRecordedWork(p *state.Plan) error {
	tip, err := d.Workspace().Tip(p.Branch())
	if err != nil || tip == "" {
		return err
	}
	tasks, err := p.Tasks()
	if err != nil {
		return err
	}
	lost, err := admission.Lost(d.Ctx, d.State.Git.CommonDir(), tip, workspace.RecordedWork(tasks))
	if err != nil {
		return err
	}
	allowed := workspace.AllowedIn(tasks, nil)
	// Work that this clone has never had is for a sync to bring.
	lost = slices.DeleteFunc(lost, func(problem admission.Problem) bool {
		return problem.Path == "" || allowed.Cover(problem.Path)
	})
	if len(lost) == 0 {
		return nil
	}
	dir, err := d.Workspace().CheckoutOf(d.Ctx, p.Branch())
	if err != nil {
		return err
	}
	f := Finding{
		Code: string(ops.CodeMissing), Severity: SeverityError, Ref: state.PlanPrefix + p.ID,
		Message: fmt.Sprintf("plan %s: %v", p.ID, &admission.Refusal{Problems: lost}),
		Remedy:  "Merge the commits that are named, in the plan's worktree.",
	}
	for _, problem := range lost {
		f.Tasks = lists.Unique(append(f.Tasks, problem.Task))
	}
	d.report(f, ops.Remedies(cmp.Or(dir, d.Workspace().DefaultPath(p.Branch())), lost)[0])
	return nil
}
