package landings

import (
	"errors"

	"lodestar/internal/failpoint"
	"lodestar/internal/ops"
	"lodestar/internal/randid"
	"lodestar/merge"
)

// mostLandingAttempts bounds starting again. Each lost race means that somebody else's work has landed.
const mostLandingAttempts = 256

// errLandAgain ends an attempt whose commits are of no more use, though the task may yet land.
var errLandAgain = errors.New("the landing has to be made again")

// landTask squashes a task's branch onto its plan's, or onto its target for merge, and verifies the task. The landings
// that wait meanwhile go with it, or it with one of them. already says that it was another call that landed the task.
func landTask(c *ops.Call, w *Work) (unblocked []string, already bool, err error) {
	w.landingID = randid.New(12)
	turn, err := waitForTurn(c, w)
	if err != nil {
		return nil, false, err
	}
	defer turn.end()
	if turn.Landed {
		_, err := reloadForLanding(c, w)
		return turn.Unblocked, false, err
	}
	own := &landing{Call: c, Work: w}
	b := &batch{own: own, alone: turn.Alone || w.plan.IsBacklog(), blamed: turn.Blame}
	removeStaleNotices(c, w.plan.ID)
	defer func() { b.notice.withdraw() }()
	for range mostLandingAttempts {
		err = b.attempt()
		if !b.shouldTryAgain(err) {
			return own.unblocked, !w.landedByThisCall(), err
		}
	}
	return nil, false, ops.Refuse(ops.Busy, "%s: %s keeps moving", w.cannot(), w.landsOn()).Try(landAgain(c, w))
}

// attempt lands the batch on the branch's present tip, or finishes a landing that was interrupted. The caller holds
// LockMoves. Its steps follow in order.
func (b *batch) attempt() error {
	c, w := b.own.Call, b.own.Work
	b.landings = nil
	b.announce()
	doneBy, err := reloadForLanding(c, w)
	if err != nil {
		return err
	}
	if !w.task.Progress.Unlanded() { // another process or clone was first
		return nil
	}
	if err := c.Workspace().FollowMoves(c.Ctx, w.plan.ID); err != nil {
		return ops.Classify(err).Try(landAgain(c, w))
	}
	if err := b.own.prepare(doneBy); err != nil {
		return err
	}
	resumed, err := b.own.resume()
	if err != nil {
		return cannotLand(c, w, err)
	}
	if resumed {
		return b.own.finish()
	}
	if err := b.stackAndMove(); err != nil {
		return b.giveUp(err)
	}
	return b.finish()
}

// stackAndMove makes the commits, judges them, and moves the branch to the last one that passed.
func (b *batch) stackAndMove() error {
	if err := b.refuseIfBlamed(); err != nil {
		return err
	}
	if err := b.stackOwn(); err != nil {
		return err
	}
	if err := b.stackWaitingAndJudge(); err != nil {
		return err
	}
	if err := failpoint.Hit("merge.checked"); err != nil {
		return err
	}
	if err := b.requireStillWanted(); err != nil {
		return err
	}
	if b.movesByDecision() {
		return b.decide()
	}
	if err := b.recordIntents(); err != nil {
		return err
	}
	return b.stack.Land(b.own.Ctx)
}

// giveUp withdraws what a failed attempt has recorded, unless the branch may have moved, and says what follows.
func (b *batch) giveUp(err error) error {
	c, w := b.own.Call, b.own.Work
	if errors.Is(err, merge.ErrUnfinished) {
		return halfLanded(c, w, err)
	}
	b.withdrawIntents()
	switch {
	case c.Ctx.Err() != nil, ops.HasCode(err, ops.RemoteUnavailable):
		return cannotLand(c, w, err)
	case errors.Is(err, errLandAgain), lostRace(err):
		return errLandAgain
	case len(b.landings) > 1: // the fault may be another task's, and only a landing by itself can tell
		b.alone = true
		return errLandAgain
	}
	return cannotLand(c, w, err)
}

// finish completes each landing of a batch whose branch has moved, and tells those that wait. One that cannot be
// completed is left to its own process, which finds it interrupted.
func (b *batch) finish() error {
	ownErr := b.own.finish()
	for _, l := range b.landings[1:] {
		if l.finish() == nil {
			l.answer(landingAnswer{Landed: true, Unblocked: l.unblocked})
		}
	}
	return ownErr
}

func (b *batch) shouldTryAgain(err error) bool {
	return errors.Is(err, errLandAgain) || err != nil && b.restedOnOldNews(err)
}
