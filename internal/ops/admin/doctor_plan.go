package admin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/internal/workspace/admission"
	"lodestar/plan"
)

// checkLinks reports what makes tasks unclaimable for good. A draft may be unfinished, so there it is a warning.
func (d *checkup) checkLinks(p *state.Plan) {
	if p.Counts().Broken == 0 {
		return
	}
	f := Finding{Severity: SeverityError, Ref: state.PlanPrefix + p.ID}
	if p.Life.State == plan.Draft {
		f.Severity = SeverityWarning
	}
	for _, cycle := range p.Graph.Rebuild() {
		f.Code, f.Tasks = "cycle", lists.Unique(cycle.Path)
		f.Message = fmt.Sprintf("tasks of plan %s wait for each other, so none can be claimed: %s", p.ID,
			strings.Join(cycle.Path, " → "))
		f.Remedy = "Drop one of these links, with task update or in the plan's file."
		d.report(f, d.Command("task.show", ops.TaskRef{Plan: p.ID, Task: cycle.Path[0]}.String()))
	}
	for _, n := range p.Nodes() {
		links := append([]string{n.Parent}, n.DependsOn...)
		unknown := slices.DeleteFunc(links, func(id string) bool { return id == "" || p.Node(id) != nil })
		if len(unknown) > 0 {
			ref := ops.TaskRef{Plan: p.ID, Task: n.ID}
			f.Code, f.Tasks = "unknown_dependency", []string{n.ID}
			f.Message = fmt.Sprintf("%s cannot be claimed: it names %s, which the plan lacks", ref, phrase.Few(unknown))
			f.Remedy = "Create that task, or drop the link with task update or in the plan's file."
			d.report(f, d.Command("task.show", ref.String()))
		}
	}
}

// checkMoves reports a merge or a landing that was begun and not recorded as finished.
func (d *checkup) checkMoves(seen *state.Plan) error {
	found, _, err := d.unfinishedMoves(seen)
	if len(found) == 0 {
		return err
	}
	// Whoever holds this lock is still at it. Where locks cannot be taken, there is no telling.
	unlock, free, err := d.State.Git.TryLock("moves/" + seen.ID)
	switch {
	case free:
		defer unlock()
	case !ops.HasCode(err, ops.ReadOnly):
		return err
	}
	return d.State.ViewPlan(seen.ID, func(p *state.Plan) error {
		found, next, err := d.unfinishedMoves(p)
		for i := range found {
			d.report(found[i], next[i])
		}
		return err
	})
}

func (d *checkup) unfinishedMoves(p *state.Plan) (found []Finding, next []ops.Next, _ error) {
	ref := state.PlanPrefix + p.ID
	if p.Life.State == plan.Merging {
		const interrupted = "the merge of plan %s into %s was interrupted: its tasks are frozen, " +
			"and that branch's checkout may lag behind it"
		found = append(found, Finding{
			Code: "unfinished_merge", Severity: SeverityError, Ref: ref,
			Message: fmt.Sprintf(interrupted, p.ID, p.Life.Target),
			Remedy:  "Finish it, which never squashes twice, or undo it with --abort.",
		})
		next = append(next, d.Command("merge", p.ID, "--continue"))
	}
	for _, n := range p.WithStatus(plan.Done, plan.MaxTasks) {
		t, err := p.Task(n.ID)
		if err != nil {
			return nil, nil, err
		}
		if t.Progress.Move != nil && t.Progress.Landed == "" {
			task := ops.TaskRef{Plan: p.ID, Task: t.ID}
			found = append(found, Finding{
				Code: "unfinished_landing", Severity: SeverityError, Ref: ref, Tasks: []string{t.ID},
				Message: fmt.Sprintf("the landing of %s on %s was interrupted", task, p.Branch()),
				Remedy:  "Verify the task again, which finishes it and never lands twice.",
			})
			next = append(next, d.Command("task.verify", task.String()))
		}
	}
	return found, next, nil
}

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
	for _, h := range p.LiveHolds() {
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
