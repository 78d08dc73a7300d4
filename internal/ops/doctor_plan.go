package ops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/state"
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
		f.Code, f.Tasks = "cycle", unique(cycle.Path)
		f.Message = fmt.Sprintf("tasks of plan %s wait for each other, so none can be claimed: %s", p.ID, strings.Join(cycle.Path, " → "))
		f.Remedy = "Drop one of these links, with task update or in the plan's file."
		d.report(f, d.cmd("task.show", taskRef{p.ID, cycle.Path[0]}.String()))
	}
	for _, n := range p.Nodes() {
		unknown := slices.DeleteFunc(append([]string{n.Parent}, n.DependsOn...), func(id string) bool { return id == "" || p.Node(id) != nil })
		if ref := (taskRef{p.ID, n.ID}); len(unknown) > 0 {
			f.Code, f.Tasks = "unknown_dependency", []string{n.ID}
			f.Message = fmt.Sprintf("%s cannot be claimed: it names %s, which the plan lacks", ref, Few(unknown))
			f.Remedy = "Create that task, or drop the link with task update or in the plan's file."
			d.report(f, d.cmd("task.show", ref.String()))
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
	switch unlock, free, err := d.state.Git.TryLock("moves/" + seen.ID); {
	case free:
		defer unlock()
	case !hasCode(err, ReadOnly):
		return err
	}
	return d.state.ViewPlan(seen.ID, func(p *state.Plan) error {
		found, next, err := d.unfinishedMoves(p)
		for i := range found {
			d.report(found[i], next[i])
		}
		return err
	})
}

func (d *checkup) unfinishedMoves(p *state.Plan) (found []Finding, next []Next, _ error) {
	ref := state.PlanPrefix + p.ID
	if p.Life.State == plan.Merging {
		found, next = append(found, Finding{
			Code: "unfinished_merge", Severity: SeverityError, Ref: ref,
			Message: fmt.Sprintf("the merge of plan %s into %s was interrupted: its tasks are frozen, and that branch's checkout may lag behind it", p.ID, p.Life.Target),
			Remedy:  "Finish it, which never squashes twice, or undo it with --abort.",
		}), append(next, d.cmd("merge", p.ID, "--continue"))
	}
	for _, n := range p.WithStatus(plan.Done, plan.MaxTasks) {
		t, err := p.Task(n.ID)
		if err != nil {
			return nil, nil, err
		}
		if task := (taskRef{p.ID, t.ID}); t.Progress.Move != nil && t.Progress.Landed == "" {
			found, next = append(found, Finding{
				Code: "unfinished_landing", Severity: SeverityError, Ref: ref, Tasks: []string{t.ID},
				Message: fmt.Sprintf("the landing of %s on %s was interrupted", task, p.Branch()),
				Remedy:  "Verify the task again, which finishes it and never lands twice.",
			}), append(next, d.cmd("task.verify", task.String()))
		}
	}
	return found, next, nil
}

// checkWorktrees reports places of work that the state names and this clone lacks.
func (d *checkup) checkWorktrees(p *state.Plan) error {
	if p.Life.State == plan.Merging || d.res.GitVersion == "" {
		return nil
	}
	f := Finding{Code: "missing_worktree", Severity: SeverityWarning, Ref: state.PlanPrefix + p.ID}
	if err := d.canStartBranch(p); hasCode(err, CodeMissing, BaseMissing) {
		d.report(Finding{
			Code: string(Classify(err).Code), Severity: SeverityError, Ref: f.Ref, Message: err.Error(),
			Remedy: "Fetch the code from a clone that has it, or find its commit and make the branch again with git branch.",
		})
	} else if err != nil {
		return err
	} else if dir, err := d.checkoutOf(p.Branch()); err != nil {
		return err
	} else if dir == "" {
		if err := d.missingPlanWorktree(p, f); err != nil {
			return err
		}
	}
	if err := d.checkRecordedWork(p); err != nil {
		return err
	}
	for _, h := range p.LiveHolds() {
		tip, err := d.tip(h.Branch)
		if err != nil {
			return err
		}
		if tip == "" || h.Branch == p.Branch() { // without the branch, the holder is in another clone
			continue
		}
		if dir, err := d.checkoutOf(h.Branch); err != nil {
			return err
		} else if ref := (taskRef{p.ID, h.Task}); dir == "" {
			f.Message = fmt.Sprintf("%s is held by %s, and its branch %s has no worktree here", ref, d.agentName(h.Lease.Agent), h.Branch)
			f.Remedy, f.Tasks = "Have the holder release the task and claim it again, which recreates the worktree from its branch.", []string{h.Task}
			if err := d.reportNoWorktree(h.Branch, f, d.cmd("task.show", ref.String())); err != nil {
				return err
			}
		}
	}
	return nil
}

// reportNoWorktree reports f, unless the branch has a worktree that is out of reach. That one may hold work, and
// cannot be made again, so the finding then says what became of it.
func (d *checkup) reportNoWorktree(branch string, f Finding, next Next) error {
	all, err := d.checkouts()
	if err != nil {
		return err
	}
	isOutOfReach := func(found listedCheckout) bool { return found.Branch == branch && found.unreachable != nil }
	at := slices.IndexFunc(all, isOutOfReach)
	if at < 0 {
		d.report(f, next)
		return nil
	}
	f.Message = all[at].unreachable.Error()
	f.Remedy = "Reconnect it or give it up. Until then, commands that need it refuse."
	d.report(f)
	return nil
}

// missingPlanWorktree reports that a plan has no worktree. --fix makes it again if git still lists one that is gone, as
// after it was deleted or the repository was copied. A plan that was never started in this clone is left alone.
func (d *checkup) missingPlanWorktree(p *state.Plan, f Finding) error {
	f.Message = "plan " + p.ID + " has no worktree here"
	f.Remedy = "Start the plan again, which recreates it from its branch."
	all, err := d.checkouts()
	if err != nil {
		return err
	}
	isGone := func(found listedCheckout) bool { return found.Branch == p.Branch() && found.unreachable == nil }
	if d.fix && slices.ContainsFunc(all, isGone) {
		made, err := d.ensureWorktree(p.Branch(), p.Life.Base)
		if err == nil {
			f.Fixed, f.Remedy = true, "Recreated it from its branch, at "+made.Path+"."
			d.report(f)
			return nil
		}
		d.warn("could not recreate the worktree of %s: %v", p.ID, err)
	}
	return d.reportNoWorktree(p.Branch(), f, d.cmd("plan.start", p.ID))
}

// checkRecordedWork reports tasks whose work a reset has dropped from their plan's branch.
func (d *checkup) checkRecordedWork(p *state.Plan) error {
	tip, err := d.tip(p.Branch())
	if err != nil || tip == "" {
		return err
	}
	tasks, err := p.Tasks()
	if err != nil {
		return err
	}
	lost, err := admission.Lost(d.ctx, d.state.Git.CommonDir(), tip, recordedWork(tasks))
	if err != nil {
		return err
	}
	allowed := allowedIn(tasks, nil)
	// Work that this clone has never had is for a sync to bring.
	lost = slices.DeleteFunc(lost, func(problem admission.Problem) bool { return problem.Path == "" || allowed.Cover(problem.Path) })
	if len(lost) == 0 {
		return nil
	}
	dir, err := d.checkoutOf(p.Branch())
	if err != nil {
		return err
	}
	f := Finding{
		Code: string(CodeMissing), Severity: SeverityError, Ref: state.PlanPrefix + p.ID,
		Message: fmt.Sprintf("plan %s: %v", p.ID, &admission.Refusal{Problems: lost}),
		Remedy:  "Merge the commits that are named, in the plan's worktree.",
	}
	for _, problem := range lost {
		f.Tasks = unique(append(f.Tasks, problem.Task))
	}
	d.report(f, remedies(cmp.Or(dir, d.defaultPath(p.Branch())), lost)[0])
	return nil
}
