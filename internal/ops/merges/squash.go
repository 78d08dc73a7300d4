package merges

import (
	"context"

	"lodestar/internal/ops/checks"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/internal/workspace/admission"
	"lodestar/merge"
	"lodestar/plan"
)

// preview reports what the squash and the clean-up would do.
func (m *merging) preview() error {
	candidate, err := m.target.Preview(m.plan.Branch())
	if err != nil {
		return err
	}
	if err := m.admitTree(candidate.Old, candidate.Source, candidate.Tree); err != nil {
		return err
	}
	stats, err := m.Workspace().Merger().Stat(m.Ctx, candidate)
	if err != nil {
		return err
	}
	m.res.DryRun = true
	m.res.Empty = candidate.Empty
	if err := m.previewMessages(candidate); err != nil {
		return err
	}
	for _, stat := range stats {
		m.res.Files = append(m.res.Files, FileStat(stat))
	}
	return m.previewRemovals(candidate.Source)
}

// squash makes the commit, checks it, records the intent and moves the target.
func (m *merging) squash() (*plan.Move, error) {
	return m.target.Move(workspace.Mover{
		Source: m.plan.Branch(), Target: m.res.Target, Message: m.message,
		Divide: m.divide, Check: m.checkCandidate,
		Record: func(ctx context.Context, move *plan.Move) error {
			return m.under(m.WithContext(ctx)).recordIntent(move)
		},
	})
}

// checkCandidate admits the commit that would be put on the target, and runs the checks on it.
func (m *merging) checkCandidate(candidate merge.Candidate) error {
	if err := m.admitTree(candidate.Old, candidate.Source, candidate.Commit); err != nil {
		return err
	}
	return m.runChecks(candidate)
}

// admitTree judges the tree that would follow old on the target.
func (m *merging) admitTree(old, source, tree string) error {
	candidate, err := m.toAdmit(old, source, tree)
	if err != nil {
		return err
	}
	return m.Admit("cannot merge "+m.plan.ID, candidate)
}

// toAdmit gathers what admission has to know of the tree that would follow old on the target.
func (m *merging) toAdmit(old, source, tree string) (admission.Candidate, error) {
	checkout, err := m.Workspace().CheckoutOf(m.Ctx, m.plan.Branch())
	if err != nil {
		return admission.Candidate{}, err
	}
	began, err := m.Workspace().SharedAncestor(m.Ctx, m.plan.Life.FirstBase(), old)
	if err != nil {
		return admission.Candidate{}, err
	}
	history, err := m.Workspace().TargetHistory(m.Ctx, &m.plan, m.tasks, old)
	if err != nil {
		return admission.Candidate{}, err
	}
	rivals, err := m.Workspace().Rivals(&m.plan, m.tasks)
	if err != nil {
		return admission.Candidate{}, err
	}
	return admission.Candidate{
		Old: old, Tree: tree, Source: source, Checkout: checkout, Began: began, Target: history, Rivals: rivals,
		Parts: workspace.RecordedWork(m.tasks), Allow: workspace.AllowedIn(m.tasks, m.allow),
	}, nil
}

// runChecks runs the checks that are set for a merge.
func (m *merging) runChecks(candidate merge.Candidate) error {
	check := checks.CandidateCheck(m.Call, &m.plan, nil, nil)
	return check(candidate)
}

// recordIntent stores the intent to move the target, which freezes the plan. Given nil, it withdraws the intent.
func (m *merging) recordIntent(move *plan.Move) error {
	return m.State.UpdatePlan(m.Ctx, m.plan.ID, func(p *state.Plan) error {
		next, verb := plan.Implementing, "abort"
		if move != nil {
			if err := m.requireMergeable(p); err != nil {
				return err
			}
			next, verb = plan.Merging, "begin"
		}
		p.Describe(m.Event("", "%s merge of %s", verb, p.ID))
		if err := p.Become(next); err != nil {
			return err
		}
		p.Life.Move = move
		m.res.State = p.State()
		return nil
	})
}
