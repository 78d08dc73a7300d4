package merges

import (
	"fmt"

	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/phrase"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
	"lodestar/plan"
)

// takeUpUnpublished deals with a plan that is recorded as merged, and whose squash has not reached the remote. The
// squash is pushed if it still fits there. Otherwise the plan is reopened, and the merge goes on as for any other.
func (m *merging) takeUpUnpublished() (done bool, err error) {
	life := &m.plan.Life
	if life.State != plan.Merged || life.Commit == "" || life.Move == nil || m.req.DryRun || m.req.Abort {
		return false, nil
	}
	*m.res = MergeResult{PlanID: m.plan.ID, State: plan.Merged, Target: life.Target, Cleanup: []ops.Cleanup{}}
	if m.req.As != "" {
		return m.correctCommit()
	}
	unpublished, err := m.holdsUnpublishedSquash()
	if err != nil || !unpublished {
		return false, err
	}
	if m.target.Via == settings.ViaPush && life.Move.Old == m.target.Upstream.Tip {
		err := m.publish()
		if !ops.IsError[*exchange.MovedError](err) {
			return true, m.cannotMerge(err)
		}
	}
	return false, m.reopenUnpublished()
}

// holdsUnpublishedSquash reports whether this merge is meant for a remote which lacks a squash that was made here.
func (m *merging) holdsUnpublishedSquash() (bool, error) {
	life := &m.plan.Life
	if !m.target.OnRemote() || life.Move.New != life.Commit || life.Move.Pushed {
		return false, nil
	}
	madeHere, err := m.Workspace().Git().HasCommit(m.Ctx, life.Commit)
	if err != nil || !madeHere || m.target.Upstream.Tip == "" {
		return false, err
	}
	missing, err := m.Workspace().NotArrived(m.Ctx, []*plan.Plan{&m.plan}, []string{m.target.Upstream.Tip})
	return len(missing) > 0, err
}

// publish pushes the squash as it was made and checked.
func (m *merging) publish() error {
	if err := m.target.Push(m.plan.Life.Move); err != nil {
		return err
	}
	m.res.Commit = m.plan.Life.Commit
	m.res.PushedTo = m.target.Upstream.String()
	m.cleanUpRemote("")
	return nil
}

// reopenUnpublished restores the plan's branch, and makes the plan complete again. The local target keeps its squash.
func (m *merging) reopenUnpublished() error {
	merged := m.plan
	if err := m.Workspace().RestoreMergedBranch(m.Ctx, &merged, m.target.Upstream.Tip); err != nil {
		return fmt.Errorf("cannot restore %s: %w", merged.Branch(), err)
	}
	err := m.State.UpdatePlan(m.Ctx, merged.ID, func(p *state.Plan) error {
		p.Describe(m.Event("", "reopen %s, whose merge was not pushed", p.ID))
		return plans.Reopen(m.Call, p, &merged, "")
	})
	if err != nil {
		return err
	}
	m.Warn("reopened %s, since its squash %s never reached %s; once the work is there, this replaces the squash here: %s",
		merged.ID, phrase.Short(merged.Life.Commit), m.target.Upstream, m.target.Pull().Cmd)
	return nil
}

// correctCommit lets --as name the merge of a plan whose recorded one is not on the target.
func (m *merging) correctCommit() (done bool, err error) {
	has, err := m.TargetHasWork(&m.plan)
	if has || err != nil {
		return false, err
	}
	commit, err := m.namedCommit(m.plan.Life.Move.Source)
	if err != nil {
		return false, err
	}
	m.res.Commit = commit
	return true, m.State.UpdatePlan(m.Ctx, m.plan.ID, func(p *state.Plan) error {
		p.Describe(m.Event("", "merge %s as %s", p.ID, phrase.Short(commit)))
		p.Life.Commit = commit
		p.Life.Move = &plan.Move{Source: m.plan.Life.Move.Source}
		return p.Require(plan.Merged)
	})
}
