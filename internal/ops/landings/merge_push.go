package landings

import (
	"context"
	"errors"

	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/merges"
	"lodestar/internal/ops/targets"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
	"lodestar/internal/workspace"
	"lodestar/merge"
	"lodestar/plan"
)

// findTarget settles the way that a backlog task's merge takes, and fetches the target's upstream if that way needs it.
// An interrupted merge goes on as it began.
func findTarget(c *ops.Call, w *Work) (err error) {
	m := w.merge
	if progress := w.task.Progress; progress.Landing() && progress.Move.Pushed {
		m.req.Push = true
	}
	m.target, err = targets.Find(c, w.plan.ID, w.landsOn(), m.req.Via())
	if err != nil {
		return err
	}
	return m.target.Update(m.req.As != "")
}

// squashTask puts the task on its target, here or on the remote, and verifies it.
func squashTask(c *ops.Call, w *Work) error {
	target := w.merge.target
	if target.Via == settings.ViaPush {
		return pushTask(c, w)
	}
	if err := target.WarnIfStale(); err != nil {
		return err
	}
	_, _, err := landTask(c, w)
	return err
}

// pushTask is landTask for the remote's branch.
func pushTask(c *ops.Call, w *Work) error {
	unlock, err := lockMovesFor(c, w)
	if err != nil {
		return err
	}
	defer unlock()
	doneBy, err := reloadForLanding(c, w)
	if err != nil || !w.task.Progress.Unlanded() {
		return err
	}
	l := &landing{Call: c, Work: w}
	if err := l.prepare(doneBy); err != nil {
		return err
	}
	l.move, err = w.merge.target.Move(workspace.Mover{
		Source: w.task.Progress.Branch, Message: l.commitMessage, Pending: w.task.Progress.Move,
		Check: l.judgePush, Record: l.recordPush,
	})
	if refusal := w.merge.target.Refusal(w.Ref.String(), err); refusal != nil {
		return pushRefused(c, w, refusal, err)
	}
	if err != nil {
		return cannotLand(c, w, err)
	}
	if err := l.finish(); err != nil {
		return err
	}
	if l.move.Pushed {
		w.merge.res.PushedTo = w.merge.target.Upstream.String()
	}
	w.merge.res.RemovedFromRemote = merges.RemoveFromRemote(c, "", w.plan.ID, "")
	return nil
}

// pushRefused points to a pull request, unless it was this clone's own hook that refused.
func pushRefused(c *ops.Call, w *Work, refusal *ops.Error, err error) error {
	if refused, ok := errors.AsType[*exchange.RefusedError](err); !ok || !refused.ByHook {
		refusal.Message += "; if " + w.landsOn() + " is protected, open a pull request with --pr"
		w.merge.req.Push, w.merge.req.PR = false, true
	}
	return refusal.Try(landAgain(c, w))
}

// judgePush admits the commit that would be pushed, and runs the checks on it.
func (l *landing) judgePush(candidate merge.Candidate) error {
	if err := l.requireApproved(l.Call, candidate.Source); err != nil {
		return err
	}
	if err := admitLanding(l.Call, l.Work, candidate); err != nil {
		return err
	}
	return checks.CandidateCheck(l.Call, &l.plan, &l.task, l.task.Progress.Lease)(candidate)
}

// recordPush stores the intent to push. Given nil, it withdraws the intent.
func (l *landing) recordPush(ctx context.Context, move *plan.Move) error {
	if move == nil {
		return withdrawIntent(l.Uncancelled(), l.Work)
	}
	return l.State.UpdatePlan(ctx, l.plan.ID, func(p *state.Plan) error {
		return l.applyChange(p, "begin landing", func(_ *landing, _ *state.Plan, t *plan.Task) error {
			t.Progress.Move = move
			return nil
		})
	})
}
