package merges

import (
	"lodestar/internal/ops"
	"lodestar/plan"
)

// resumeInterrupted deals with what an interrupted command left. It finishes a merge whose target has moved, even for
// --abort, since others may have built on it. Any other merge is withdrawn and, unless it is aborted, made again.
func (m *merging) resumeInterrupted() (done bool, err error) {
	if m.plan.Life.State != plan.Merging {
		return m.startAfresh()
	}
	if m.req.PR || m.req.DryRun || m.req.As != "" {
		return false, &plan.StateError{Plan: m.plan.ID, State: plan.Merging}
	}
	move := m.plan.Life.Move
	moved, err := m.resumeMove(move)
	if err != nil {
		return false, err
	}
	if moved {
		if m.req.Abort {
			revert, err := m.revertCommand(move)
			if err != nil {
				return true, m.unfinished(err)
			}
			m.Warn("%s had already moved, so the merge was finished instead; to undo it: %s", m.res.Target, revert)
		}
		return true, m.finish(move)
	}
	if err := m.withdraw(move); err != nil {
		return false, err
	}
	if m.req.Abort {
		return true, nil
	}
	return false, m.keepChoicesOf(move)
}

// startAfresh is resumeInterrupted where no merge is in progress. A landing or a refresh may still have been killed.
func (m *merging) startAfresh() (done bool, err error) {
	switch {
	case m.req.Abort:
		m.Warn("plan %s has no merge in progress", m.plan.ID)
		return true, nil
	case m.req.Continue:
		refusal := ops.Refuse(ops.WrongState, "plan %s has no merge in progress", m.plan.ID)
		return false, refusal.Try(m.Command("merge", m.plan.ID))
	case m.req.DryRun:
		return false, nil
	}
	return false, m.Workspace().FollowMoves(m.Ctx, m.plan.ID)
}

// resumeMove reports whether an interrupted merge is on the target, and brings the target's checkouts along if so.
func (m *merging) resumeMove(move *plan.Move) (bool, error) {
	if move == nil || move.New == move.Old {
		return false, nil
	}
	moved, err := m.target.Resume(move)
	if moved && err != nil {
		return true, m.unfinished(err)
	}
	return moved, m.cannotMerge(err)
}

// withdraw takes back an interrupted merge that is not on the target.
func (m *merging) withdraw(move *plan.Move) error {
	if move != nil {
		// The clean-up may have deleted the branch, and the target may have lost the squash since: to a reset, say.
		if err := m.Workspace().RestorePlanBranch(m.Ctx, &m.plan, move.Source); err != nil {
			return err
		}
	}
	return m.recordIntent(nil)
}
