package landings

import (
	"cmp"
	"errors"
	"fmt"

	"lodestar/internal/failpoint"
	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/merge"
	"lodestar/plan"
)

// change is a step that alters one task of a batch. It must be safe to repeat.
type change func(*landing, *state.Plan, *plan.Task) error

// storeTogether makes one commit for each landing, and stores all of them or none. If a landing other than the
// holder's is refused, as when it has lost its lease, it is left out and the error is errLandAgain.
func (b *batch) storeTogether(landings []*landing, verb string, apply change) error {
	var refused *landing
	steps := make([]func(*state.Plan) error, len(landings))
	for i, l := range landings {
		steps[i] = func(p *state.Plan) error {
			refused = nil
			err := l.applyChange(p, verb, apply)
			if err != nil {
				refused = l
			}
			return err
		}
	}
	err := b.own.State.UpdatePlanInSteps(b.own.Ctx, b.own.plan.ID, steps...)
	if err != nil && refused != nil && refused != b.own {
		refused.leaveOut()
		return errLandAgain
	}
	return err
}

// applyChange alters the task in p, if it may still be verified. That marks it done, if that is pending.
func (l *landing) applyChange(p *state.Plan, verb string, apply change) error {
	t, err := l.TaskIn(p, l.Ref.Task)
	if err != nil {
		return err
	}
	p.Describe(l.Event(t.ID, "%s %s", verb, t.ID))
	if err := prepareToVerify(l.Call, l.Work, p, t); err != nil {
		return err
	}
	if t.Progress.Branch != l.task.Progress.Branch {
		return ops.Refuse(ops.Busy, "%s was given another branch while it was landing", t.ID)
	}
	l.unblocked = nil
	t.Progress.Allowed = l.allowed()
	if err := apply(l, p, t); err != nil {
		return err
	}
	return l.save(p, t)
}

func (l *landing) save(p *state.Plan, t *plan.Task) error {
	ready, err := p.Save(t)
	l.unblocked = append(l.unblocked, ops.NodeIDs(ready)...)
	return err
}

// recordIntents stores each move before the branch makes it. A landing that changes nothing has none.
func (b *batch) recordIntents() error {
	var moving []*landing
	for _, l := range b.landings {
		if !l.candidate.Empty {
			moving = append(moving, l)
		}
	}
	if len(moving) == 0 {
		return nil
	}
	err := b.storeTogether(moving, "begin landing", func(l *landing, _ *state.Plan, t *plan.Task) error {
		t.Progress.Move = l.move
		return nil
	})
	if err != nil {
		return err
	}
	for _, l := range moving {
		l.hasIntent = true
		l.pendingDone = nil
	}
	return failpoint.Hit("move.recorded")
}

// withdrawIntents forgets the moves that the branch did not make.
func (b *batch) withdrawIntents() {
	for _, l := range append([]*landing{b.own}, b.landings...) {
		if !l.hasIntent {
			continue
		}
		l.hasIntent = false
		if err := withdrawIntent(l.Uncancelled(), l.Work); err != nil {
			l.Warn("the attempt is still recorded, and running the command again settles it: %v", err)
		}
	}
}

// withdrawIntent forgets a move that the branch did not make. The task stays done.
func withdrawIntent(c *ops.Call, w *Work) error {
	_, err := c.UpdateTask(w.Ref, "undo landing", func(_ *state.Plan, t *plan.Task) error {
		t.Progress.Move = nil
		t.Progress.Allowed = w.allowed()
		return nil
	})
	if err != nil {
		return err
	}
	w.pendingDone = nil
	return nil
}

// resume takes up the move that an interrupted landing recorded, and reports whether the branch had made it.
func (l *landing) resume() (moved bool, err error) {
	recorded := l.task.Progress.Move
	if recorded == nil {
		return false, nil
	}
	moved, err = l.Workspace().ResumeMove(l.Ctx, l.landsOn(), recorded)
	if moved && err != nil {
		return true, fmt.Errorf("%w: %w", merge.ErrUnfinished, err)
	}
	l.hasIntent = !moved
	if moved {
		l.move, l.landingID = recorded, recorded.Op
	}
	return moved, err
}

// finish does what is left once the branch has moved, also if the call was cancelled.
func (l *landing) finish() error {
	c := l.Uncancelled()
	if err := errors.Join(pinLanding(c, l.Work, l.move), failpoint.Hit("land.record")); err != nil {
		return halfLanded(c, l.Work, err)
	}
	if l.move.New == l.move.Old {
		c.Warn("%s changes nothing on %s, so no commit was made", l.task.Progress.Branch, l.landsOn())
	}
	if !l.stored {
		if err := l.recordLanded(c); err != nil {
			return err
		}
	}
	_, err := reloadForLanding(c, l.Work)
	return err
}

// recordLanded stores the task as landed and verified.
func (l *landing) recordLanded(c *ops.Call) error {
	if err := l.findIncluded(c); err != nil {
		return halfLanded(c, l.Work, err)
	}
	if l.merge != nil {
		// The state changes last, so that running merge again repeats whatever a crash left undone.
		if err := cleanUpMerged(c, l.Work, l.move); err != nil {
			return halfLanded(c, l.Work, err)
		}
	}
	return c.State.UpdatePlan(c.Ctx, l.plan.ID, func(p *state.Plan) error {
		return l.applyChange(p, "land and verify", (*landing).markLanded)
	})
}

// findIncluded looks up what the task's branch has included of the plan's target.
func (l *landing) findIncluded(c *ops.Call) (err error) {
	l.fromTarget, err = c.Workspace().IncludedFromTarget(c.Ctx, &l.plan, l.move.Source)
	return err
}

func (l *landing) markLanded(p *state.Plan, t *plan.Task) error {
	progress := &t.Progress
	progress.Move = l.move
	progress.Landed = l.move.New
	progress.Commit = l.move.Source
	progress.SetUnchanged(l.move.New == l.move.Old)
	progress.FromTarget = cmp.Or(l.fromTarget, progress.FromTarget)
	if progress.Status == plan.Verified {
		return nil
	}
	return t.Verify(l.Stamp(p))
}

// pinLanding keeps a landing's commits from being collected.
func pinLanding(c *ops.Call, w *Work, move *plan.Move) error {
	err := c.Workspace().Pin(c.Ctx, w.plan.ID, "tasks/"+w.task.ID, move.Source)
	if err != nil || move.New == move.Old {
		return err
	}
	return c.Workspace().Pin(c.Ctx, w.plan.ID, "work/"+w.task.ID, move.New)
}
