package merges

import (
	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/plan"
)

// handOverDependents gives the merged plan's target to the plans that target its branch. The merge stands either way,
// so a plan that cannot follow is a warning, and keeps that branch from being removed.
func (m *merging) handOverDependents(move *plan.Move) error {
	merged := m.plan
	merged.Life.Move = move
	merged.Life.Commit = m.res.Commit
	ids, err := plans.Targeting(m.Call, merged.Branch())
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := plans.LockAndHandOver(m.Call, id, &merged); err != nil {
			m.Warn("%s; plan %s tries again when it is started, refreshed or merged", ops.Classify(err).Message, id)
		}
	}
	return nil
}

// followTarget is plans.FollowMergedTarget for a merge. A dry run cannot show what depends on a change that it may
// not make.
func (m *merging) followTarget() error {
	if m.req.Abort {
		return nil
	}
	if !m.req.DryRun {
		return plans.FollowMergedTarget(m.Call, m.req.Plan)
	}
	p, err := plans.ReadPlan(m.Call, m.req.Plan)
	if err != nil {
		return err
	}
	merged, err := plans.MergedTarget(m.Call, &p)
	if err != nil || merged == nil {
		return err
	}
	return ops.Refuse(ops.WrongState, "plan %s targets the branch of %s, which is merged, and has to follow it to %s",
		p.ID, merged.ID, merged.Life.Target).Try(m.Command("plan.refresh", p.ID))
}
