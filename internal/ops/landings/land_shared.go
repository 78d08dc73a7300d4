package landings

import (
	"errors"

	"lodestar/gitstore"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/merge"
	"lodestar/plan"
)

// catchUpUnlessOwnWork fetches in shared mode before a task is finished or verified, unless the task was worked on
// here, on a branch of its own. Then nothing of another clone's is needed, and the push tells if there is news.
func catchUpUnlessOwnWork(c *ops.Call, task string) error {
	if _, err := c.Open(); err != nil || !c.State.Shared() {
		return nil //nolint:nilerr // the operation reports that itself, once it has checked its request
	}
	var own bool
	if ref, err := c.Locate(task); err == nil {
		// A task that cannot be read may be one that the fetch brings.
		_ = c.ViewTask(ref, func(p *state.Plan, t *plan.Task) error {
			workedHere := t.Progress.Unlanded() && !p.IsBacklog() && !ops.GrantedElsewhere(p, t)
			underWay := t.Progress.Lease != nil || t.Progress.Done != nil
			own = workedHere && underWay && p.CanWork() == nil && p.Graph.CanFinish(t) == nil
			return nil
		})
	}
	if own {
		return nil
	}
	return c.CatchUp()
}

// movesByDecision reports whether the remote decides on the move. A backlog task's target is not Lodestar's to push.
func (b *batch) movesByDecision() bool { return b.own.State.Shared() && !b.own.plan.IsBacklog() }

// decide offers the remote the move of the branch, with every task landed and verified, in one push. It needs no
// intent, since the branch here follows only once the push has won.
func (b *batch) decide() error {
	for _, l := range b.landings {
		if err := l.findIncluded(l.Call); err != nil {
			return err
		}
	}
	if err := b.stack.RequireCurrent(b.own.Ctx); err != nil {
		return err
	}
	top := b.stack.Move()
	move := state.BranchMove{Branch: top.Target, Old: gitstore.Hash(top.Old), New: gitstore.Hash(top.New)}
	err := b.storeTogether(b.landings, "land and verify", func(l *landing, p *state.Plan, t *plan.Task) error {
		if err := l.requireSameChecks(); err != nil {
			return err
		}
		if l == b.own {
			p.MoveBranch(move)
		}
		// Saving it as done first sends the task's own commits along, which other clones show and list.
		if err := l.save(p, t); err != nil {
			return err
		}
		return l.markLanded(p, t)
	})
	if err != nil {
		return err
	}
	for _, l := range b.landings {
		l.stored = true
	}
	b.stack.RunPostCommit(b.own.Ctx)
	return nil
}

// requireSameChecks ends an attempt that was judged by other checks than those which hold now.
func (l *landing) requireSameChecks() error {
	now, err := checks.Digest(l.Call, l.Ref, settings.AtVerify)
	if err == nil && now != l.verifyChecks {
		return errLandAgain
	}
	return err
}

// lostRace reports whether a branch has moved, here or on the remote, since the commits were made.
func lostRace(err error) bool {
	return errors.Is(err, merge.ErrMoved) || ops.IsError[*state.BranchMovedError](err)
}

// restedOnOldNews reports whether a refusal was made without something that another clone had done: landed this task,
// signed it off, or mended the branch. It fetches to find out, once.
func (b *batch) restedOnOldNews(refusal error) bool {
	own := b.own
	mayChange := ops.HasCode(refusal, ops.MergeConflict, ops.CheckFailed, ops.NotAdmitted, ops.CodeMissing,
		ops.WrongStatus, ops.ChangesRequested)
	if !mayChange || b.caughtUp || !b.movesByDecision() {
		return false
	}
	b.caughtUp = true
	ref := state.PlanPrefix + own.plan.ID
	before, beforeErr := own.State.Tip(ref)
	fetchErr := own.CatchUp()
	after, afterErr := own.State.Tip(ref)
	if errors.Join(beforeErr, fetchErr, afterErr) != nil { // then the refusal stands
		return false
	}
	// A push that was refused has fetched already, and so may another process.
	var landed bool
	_ = own.ViewTask(own.Ref, func(_ *state.Plan, t *plan.Task) error {
		landed = !t.Progress.Unlanded()
		return nil
	})
	return landed || after != before
}
