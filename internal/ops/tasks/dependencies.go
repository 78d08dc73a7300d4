package tasks

import (
	"cmp"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/internal/workspace/admission"
	"lodestar/plan"
)

// requireDependencies refuses to start a task without the code that its dependencies recorded in another clone.
func (k *claim) requireDependencies(p *state.Plan, t *plan.Task) error {
	if p.IsBacklog() && t.Progress.Target == nil {
		return nil
	}
	elsewhere, err := dependenciesDoneElsewhere(p, t)
	if err != nil {
		return err
	}
	required := workspace.RecordedWork(elsewhere)
	if len(required) == 0 {
		return nil
	}
	lost := required[0].Commit
	if tip := t.Progress.Start.Tip; tip != "" {
		planTip, err := k.Workspace().Tip(p.LandsOn(t))
		if err != nil {
			return err
		}
		all, err := admission.Lost(k.Ctx, k.State.Git.CommonDir(), cmp.Or(planTip, tip), required)
		if err != nil || len(all) == 0 {
			return err
		}
		lost = all[0].Commit
	}
	const message = "cannot start %s: this clone's %s lacks %s, on which it depends"
	refusal := ops.Refuse(ops.CodeMissing, message, t.ID, p.LandsOn(t), phrase.Short(lost))
	if p.IsBacklog() {
		refusal.Message += "; pull it, once the clone that merged it has pushed"
		return refusal
	}
	return refusal.Try(k.PullCodeHints()...)
}

// dependenciesDoneElsewhere returns those of a task's nearest dependencies whose code another clone made.
func dependenciesDoneElsewhere(p *state.Plan, t *plan.Task) ([]plan.Task, error) {
	const mostChecked = 32
	var queue []string
	for n := p.Node(t.ID); n != nil; n = p.Node(n.Parent) {
		queue = append(queue, n.DependsOn...)
	}
	var elsewhere []plan.Task
	for i := 0; i < len(queue) && i < mostChecked; i++ {
		dep, err := p.Task(queue[i])
		if err != nil {
			return nil, err
		}
		queue = append(queue, p.Node(dep.ID).Children...)
		if p.LandsOn(dep) != p.LandsOn(t) { // a backlog task whose work may be on any branch
			continue
		}
		commit := workspace.CodeOnPlanBranch(dep)
		mayBeMissing := commit != "" && commit != t.Progress.Start.Tip && commit != p.Life.Base
		if mayBeMissing && ops.GrantedElsewhere(p, dep) {
			elsewhere = append(elsewhere, *dep)
		}
	}
	return elsewhere, nil
}
