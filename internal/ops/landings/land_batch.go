package landings

import (
	"cmp"
	"slices"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/settings"
	"lodestar/merge"
	"lodestar/plan"
)

// largestBatch keeps a steady stream of landings from putting off the first for good.
const largestBatch = 64

// batch is the landings that the holder of LockMoves makes in one move of the branch.
type batch struct {
	// own is the holder's landing. Only its errors are reported: any other that fails is left out, and lands alone.
	own *landing
	// alone is set once no other landing may join.
	alone bool
	// caughtUp is set once a refusal has been checked against the remote.
	caughtUp bool
	// blamed is set if own has failed in a batch, until it has been told.
	blamed *blame
	// notice names the tasks of the batch.
	notice *notice

	// stack has this attempt's commits, and landings their tasks, in the same order and beginning with own.
	stack    *merge.Stack
	landings []*landing
}

// landing is one task of a batch, with a call that acts as whoever asked for it.
type landing struct {
	*ops.Call
	*Work
	// queued is nil for the holder's own.
	queued *queuedLanding

	commitMessage string
	candidate     merge.Candidate
	move          *plan.Move
	fromTarget    string
	// verifyChecks is the digest of the checks by which the candidate is judged.
	verifyChecks string
	// hasIntent is set while the state has a move that the branch has not made, and stored once it has the landing.
	hasIntent, stored bool
	unblocked         []string
}

// prepare looks at the task's branch and worktree, and words the commit.
func (l *landing) prepare(doneBy string) error {
	if err := requireLandable(l.Call, l.Work); err != nil {
		return err
	}
	progress := l.task.Progress
	message, err := landingMessage(l.Call, l.Work, doneBy)
	if err != nil {
		return err
	}
	l.commitMessage = message
	if l.merge != nil && l.merge.req.Message == "" && progress.Landing() {
		interrupted, err := l.Workspace().MessageOf(l.Ctx, progress.Move.New)
		if err != nil {
			return err
		}
		l.commitMessage = cmp.Or(interrupted, message)
	}
	return l.DropSetUpEdits(&l.plan, progress.Branch)
}

func (l *landing) stacked() checks.Stacked {
	return checks.Stacked{Call: l.Call, Plan: &l.plan, Task: &l.task, Candidate: l.candidate}
}

// add makes a landing's commit on top of the stack, and admits it.
func (b *batch) add(l *landing) (err error) {
	l.verifyChecks, err = checks.Digest(l.Call, l.Ref, settings.AtVerify)
	if err != nil {
		return err
	}
	l.candidate, err = b.stack.Add(l.Ctx, l.task.Progress.Branch, l.commitMessage)
	if err != nil {
		return err
	}
	b.landings = append(b.landings, l)
	l.move = &plan.Move{Op: l.landingID, Old: l.candidate.Old, New: l.candidate.Commit, Source: l.candidate.Source}
	if err := l.requireApproved(l.Call, l.candidate.Source); err != nil {
		return err
	}
	return admitLanding(l.Call, l.Work, l.candidate)
}

// truncate keeps the first n landings. The others go on waiting.
func (b *batch) truncate(n int) {
	b.stack.Truncate(n)
	b.landings = b.landings[:n]
}

// announce posts which tasks the batch has now.
func (b *batch) announce() {
	tasks := []string{b.own.task.ID}
	for _, l := range b.landings {
		if l != b.own {
			tasks = append(tasks, l.task.ID)
		}
	}
	earlier := b.notice
	b.notice = postNotice(b.own.Call, b.own.plan.ID, StageLanding, tasks...)
	earlier.withdraw()
}

// stackOwn starts a stack on the branch's tip, with the holder's commit.
func (b *batch) stackOwn() (err error) {
	own := b.own
	b.stack, err = own.Workspace().Merger().NewStack(own.Ctx, own.task.Progress.Branch, own.landsOn())
	if err != nil {
		return err
	}
	return b.add(own)
}

// stackWaitingAndJudge adds the landings that wait, and keeps as many as pass the checks.
func (b *batch) stackWaitingAndJudge() error {
	own := b.own
	if !b.alone {
		_, stop := own.KeepAlive(own.Ref, own.task.Progress.Lease)
		b.stackWaiting()
		together := len(b.landings) > 1
		var err error
		if together {
			err = b.judgeTogether()
		}
		_ = stop() // the fence that follows reports a lease that was lost
		if together {
			return err
		}
	}
	return checks.CandidateCheck(own.Call, &own.plan, &own.task, own.task.Progress.Lease)(own.candidate)
}

// stackWaiting adds the landings that wait, in the order of their arrival, and those that are about to arrive.
func (b *batch) stackWaiting() {
	seen := map[string]bool{}
	gathering := b.beginGathering()
	for {
		expected := b.expectsMore(gathering)
		waiting := waitingLandings(b.own.Call, b.own.plan.ID, seen)
		if len(waiting) == 0 && !expected {
			return
		}
		if len(waiting) == 0 {
			time.Sleep(answerPoll)
		}
		for _, queued := range waiting {
			if len(b.landings) == largestBatch || b.own.Ctx.Err() != nil {
				return
			}
			b.stackQueued(queued)
		}
	}
}

// stackQueued adds a landing that waits, or leaves it out.
func (b *batch) stackQueued(queued *queuedLanding) {
	sameTask := func(l *landing) bool { return l.Ref.Task == queued.Task }
	if queued.Identity != gitIdentity() || slices.ContainsFunc(b.landings, sameTask) {
		return
	}
	l := queued.landingFor(b.own.Call, b.own.plan.ID)
	size := len(b.landings)
	if err := b.addQueued(l); err != nil {
		b.truncate(size)
		if b.own.Ctx.Err() == nil {
			l.leaveOut()
		}
	}
}

// addQueued takes a landing that waits through the steps that the holder's own has passed, and its own checks.
func (b *batch) addQueued(l *landing) error {
	if err := l.queued.identify(l.Call); err != nil {
		return err
	}
	doneBy, err := reloadForLanding(l.Call, l.Work)
	if err != nil {
		return err
	}
	if progress := l.task.Progress; !progress.Unlanded() || progress.Landing() { // what is left of it is for its caller
		return nil
	}
	if err := l.prepare(doneBy); err != nil {
		return err
	}
	if err := b.add(l); err != nil {
		return err
	}
	return l.stacked().RequireOwnChecks()
}

// judgeTogether cuts the batch before the first landing that fails, and leaves that one out.
func (b *batch) judgeTogether() error {
	b.announce()
	if err := b.stack.RequireRoom(b.own.Ctx); err != nil {
		return err
	}
	if err := b.own.stacked().RequireOwnChecks(); err != nil {
		return err
	}
	stacked := make([]checks.Stacked, len(b.landings))
	for i, l := range b.landings {
		stacked[i] = l.stacked()
	}
	passing, failure, err := checks.CountPassing(stacked)
	if err != nil {
		return err
	}
	if passing == 0 {
		b.alone = true
		b.blamed = b.own.blameFor(failure)
		return errLandAgain
	}
	if passing < len(b.landings) {
		culprit := b.landings[passing]
		culprit.answer(landingAnswer{Alone: true, Blame: culprit.blameFor(failure)})
		b.truncate(passing)
		b.announce()
	}
	return nil
}

// requireStillWanted drops the attempt if a command whose landing is in it was interrupted while the checks ran.
func (b *batch) requireStillWanted() error {
	for _, l := range b.landings[1:] {
		if !l.queued.isLive() {
			return errLandAgain
		}
	}
	return nil
}

// leaveOut tells a landing that waits to land alone.
func (l *landing) leaveOut() { l.answer(landingAnswer{Alone: true}) }

func (l *landing) answer(answer landingAnswer) {
	answer.Warnings = l.Warnings
	l.queued.answer(answer)
}
