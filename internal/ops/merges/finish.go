package merges

import (
	"cmp"

	"lodestar/internal/failpoint"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
)

// finish does what is left once the target has moved, even if the command is interrupted.
func (m *merging) finish(move *plan.Move) error {
	last := m.under(m.Uncancelled())
	m.res.Empty = move.New == move.Old
	if m.res.Empty && m.target.OnRemote() {
		// The push may have lost to another clone's merge of this very plan.
		if done, err := last.recognizeEarlierMerge(); done || err != nil {
			m.res.Empty = false
			return err
		}
	}
	if m.res.Empty {
		if err := last.recordIntent(move); err != nil {
			return err
		}
		m.Warn("plan %s changes nothing on %s: it has no commits, they cancel out, or they are there already; "+
			"no commit was made", m.plan.ID, m.res.Target)
	} else {
		m.res.Commit = move.New
	}
	if move.Pushed {
		m.res.PushedTo = m.target.Upstream.String()
	}
	if err := last.handOverDependents(move); err != nil {
		return m.unfinished(err)
	}
	if err := last.cleanUp(move.Source); err != nil {
		return m.unfinished(err)
	}
	// The state changes last, so that running merge again repeats whatever a crash left undone.
	if err := last.markMerged(move); err != nil {
		return m.unfinished(err)
	}
	m.cleanUpRemote("")
	return nil
}

// cleanUp pins the plan's commits, so that they outlive its branches, and removes those.
func (m *merging) cleanUp(source string) error {
	if err := failpoint.Hit("merge.cleanup"); err != nil {
		return err
	}
	if err := m.Workspace().Pin(m.Ctx, m.plan.ID, "branch", source); err != nil {
		return err
	}
	if err := m.removeBranches(source); err != nil {
		return err
	}
	return failpoint.Hit("merge.conclude")
}

// markMerged stores the plan's last state.
func (m *merging) markMerged(move *plan.Move) error {
	err := m.State.UpdatePlan(m.Ctx, m.plan.ID, func(p *state.Plan) error {
		if err := m.requireMergeable(p); err != nil {
			return err
		}
		p.Describe(m.Event("", "merge %s as %s", p.ID, cmp.Or(phrase.Short(m.res.Commit), "no commit")))
		p.Life.Move = move
		p.Life.Commit = m.res.Commit
		m.res.State = plan.Merged
		return p.Become(plan.Merged)
	})
	if err != nil {
		return err
	}
	_ = m.State.CacheEndedPlans() // only a cache
	return nil
}
