package admin

import (
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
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
	for _, n := range append(p.WithStatus(plan.Done, plan.MaxTasks), report.VerifiedUnmerged(p)...) {
		t, err := p.Task(n.ID)
		if err != nil {
			return nil, nil, err
		}
		task := ops.TaskRef{Plan: p.ID, Task: t.ID}
		if t.Progress.Landing() && p.IsBacklog() {
			found = append(found, Finding{
				Code: "unfinished_merge", Severity: SeverityError, Ref: ref, Tasks: []string{t.ID},
				Message: fmt.Sprintf("the merge of %s into %s was interrupted", task, p.LandsOn(t)),
				Remedy:  "Finish it, which never squashes twice, or undo it with --abort.",
			})
			next = append(next, d.Command("merge", task.String(), "--continue"))
		} else if t.Progress.Landing() {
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
