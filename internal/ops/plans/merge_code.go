package plans

import (
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/workspace"
	"lodestar/internal/workspace/admission"
	"lodestar/plan"
)

// requireCode refuses to squash a branch that lacks some of the plan's work.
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
	if err := m.warnOfCancelledWork(tip); err != nil {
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

// warnOfCancelledWork warns of tasks that were cancelled after their work had been put on the plan's branch.
func (m *merging) warnOfCancelledWork(tip string) error {
	for _, t := range m.tasks {
		if t.Progress.Status != plan.Cancelled {
			continue
		}
		pinned, err := m.State.Tip(workspace.WorkPin(m.plan.ID, t.ID))
		if err != nil {
			return err
		}
		onBranch, err := m.Workspace().IsAncestor(m.Ctx, string(pinned), tip)
		if err != nil {
			return err
		}
		if onBranch {
			m.Warn("%s was cancelled, but its commit %s is on %s, and is merged unless it was reverted there",
				t.ID, phrase.Short(string(pinned)), m.plan.Branch())
		}
	}
	return nil
}
