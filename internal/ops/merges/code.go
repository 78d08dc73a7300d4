package merges

import (
	"slices"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/internal/workspace/admission"
)

// requireCode refuses to squash a branch that lacks some of the plan's work, or has work that was cancelled.
func (m *merging) requireCode() error {
	branch := m.plan.Branch()
	tip, err := m.Workspace().Tip(branch)
	if err != nil {
		return err
	}
	if tip == "" {
		return ops.Refuse(ops.CodeMissing, "cannot merge %s: this clone lacks its branch %s; fetch or restore it",
			m.plan.ID, branch).Try(m.RestoreHint(&m.plan, m.tasks)...)
	}
	dir, err := m.Workspace().CheckoutOf(m.Ctx, branch)
	if err != nil {
		return err
	}
	if !m.req.Force {
		if err := m.requireRecordedWork(tip, dir); err != nil {
			return err
		}
	}
	if err := m.refuseCancelledWork(); err != nil {
		return err
	}
	switch {
	case dir != "":
		return m.RequireCommitted(dir, tip != m.plan.Life.Base)
	case m.req.Force:
		return nil
	}
	return m.Workspace().RequireNotSwitched(m.Ctx, branch)
}

// requireRecordedWork refuses a tip that lacks commits which tasks recorded.
func (m *merging) requireRecordedWork(tip, dir string) error {
	err := m.Admit("cannot merge "+m.plan.ID, admission.Candidate{
		Old: tip, Tree: tip, Source: tip, Checkout: dir,
		Required: workspace.RecordedWork(m.tasks), Allow: workspace.AllowedIn(m.tasks, m.allow),
	})
	if ops.HasCode(err, ops.CodeMissing) {
		ops.Classify(err).Message += "; --force merges a branch that was rewritten on purpose"
	}
	return err
}

// refuseCancelledWork keeps the commits of cancelled tasks from going to the target with the rest.
func (m *merging) refuseCancelledWork() error {
	var found []workspace.UnacceptedWork
	err := m.State.ViewPlan(m.plan.ID, func(p *state.Plan) (err error) {
		found, err = m.Workspace().CancelledWork(m.Ctx, p, p.Nodes())
		return err
	})
	if err != nil {
		return err
	}
	var left []workspace.UnacceptedWork
	var allowed []string
	var details ops.Details
	for _, work := range found {
		refused := slices.DeleteFunc(slices.Clone(work.Paths), m.allow.Cover)
		if len(refused) == 0 {
			allowed = append(allowed, work.Paths...)
			continue
		}
		left = append(left, work)
		details.Files = lists.Unique(append(details.Files, refused...))
	}
	if len(left) > 0 {
		details.Tasks = workspace.TasksOf(left)
		const message = "cannot merge %s: its branch has the work of %s, which was cancelled; " +
			"revert those commits, or keep their files with --allow"
		return ops.Refuse(ops.NotAdmitted, message, m.plan.ID, phrase.Few(details.Tasks)).
			With(details).Try(m.RevertHints(&m.plan, left)...)
	}
	if len(allowed) > 0 {
		m.Warn("let through by --allow: %s", phrase.Few(lists.Unique(allowed)))
	}
	return nil
}
