package tasks

import (
	"cmp"
	"context"

	"lodestar/internal/failpoint"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/internal/workspace/admission"
	"lodestar/merge"
	"lodestar/plan"
)

// landTask squashes a task's branch onto its plan's, or onto its target for merge, and verifies the task. It finishes
// a landing that was interrupted. Its steps follow in order.
func landTask(c *ops.Call, w *Work) (unblocked []string, err error) {
	unlock, err := lockMovesFor(c, w)
	if err != nil {
		return nil, err
	}
	defer unlock()
	doneBy, err := reloadForLanding(c, w)
	if err != nil {
		return nil, err
	}
	if !w.task.Progress.Unlanded() { // another process landed it while this one waited for the lock
		return nil, nil
	}
	if err := c.Workspace().FollowMoves(c.Ctx, w.plan.ID); err != nil {
		return nil, ops.Classify(err).Try(landAgain(c, w))
	}
	if err := requireLandable(c, w); err != nil {
		return nil, err
	}
	message := landingMessage(c, w, doneBy)
	if w.merge != nil && w.merge.req.Message == "" && w.task.Progress.Landing() {
		message = cmp.Or(c.Workspace().MessageOf(c.Ctx, w.task.Progress.Move.New), message)
	}
	if err := c.DropSetUpEdits(&w.plan, w.task.Progress.Branch); err != nil {
		return nil, err
	}
	move, err := squashOntoPlan(c, w, message)
	if err != nil {
		return nil, cannotLand(c, w, err)
	}
	fromTarget, err := pinLanding(c, w, move)
	if err != nil {
		return nil, halfLanded(c, w, err)
	}
	if w.merge != nil {
		// The state changes last, so that running merge again repeats whatever a crash left undone.
		if err := cleanUpMerged(c.Uncancelled(), w, move); err != nil {
			return nil, halfLanded(c, w, err)
		}
	}
	return recordLanded(c.Uncancelled(), w, move, fromTarget)
}

// reloadForLanding reads the task again under the lock, refuses unless it may be verified, and returns who did it.
func reloadForLanding(c *ops.Call, w *Work) (doneBy string, err error) {
	err = c.ViewTask(w.Ref, func(p *state.Plan, t *plan.Task) error {
		w.load(p, t)
		if !t.Progress.Unlanded() {
			return nil
		}
		trial := *t
		if err := prepareToVerify(c, w, p, &trial); err != nil {
			return err
		}
		if trial.Progress.Done != nil {
			doneBy = trial.Progress.Done.By
		}
		return nil
	})
	return doneBy, err
}

// requireLandable refuses to land a branch that lacks the task's recorded work, or whose worktree has more.
func requireLandable(c *ops.Call, w *Work) error {
	progress := w.task.Progress
	if w.pendingDone != nil || progress.Move != nil { // this call, or the one that began the landing, has looked
		return nil
	}
	tip, err := c.Workspace().Tip(progress.Branch)
	if err != nil {
		return err
	}
	if tip == "" {
		return ops.Refuse(ops.CodeMissing, "this clone's branch %s lacks %s, the work of %s: fetch that branch",
			progress.Branch, phrase.Short(progress.Commit), w.task.ID)
	}
	dir, err := c.Workspace().CheckoutOf(c.Ctx, progress.Branch)
	if err != nil {
		return err
	}
	if progress.WorkCommit() != "" && progress.Commit != tip {
		planTip, err := c.Workspace().Tip(w.landsOn())
		if err != nil {
			return err
		}
		recorded := admission.Work{Task: w.task.ID, Base: planTip, Commit: progress.Commit}
		err = c.Admit(w.cannot(), admission.Candidate{
			Old: tip, Tree: tip, Source: tip, Checkout: dir, Required: []admission.Work{recorded}, Allow: w.allowed(),
		})
		if err != nil {
			return err
		}
	}
	if dir == "" {
		return c.Workspace().RequireNotSwitched(c.Ctx, progress.Branch)
	}
	return c.RequireCommitted(dir, true)
}

// landingMessage returns the message of the landing's commit. Without --message it uses, and keeps in w, the one that
// was stated for the task's own commit.
func landingMessage(c *ops.Call, w *Work, doneBy string) string {
	if w.message == "" {
		w.message = c.Workspace().StatedMessage(c.Ctx, &w.plan, &w.task)
	}
	text := w.message
	if w.merge != nil {
		text = workspace.TaskText(&w.task, text) + w.merge.deferrals
	}
	message := workspace.TaskMessage(w.plan.ID, &w.task, doneBy, text) + workspace.AllowedTrailers(w.allowed())
	// Without this trailer the commit can be the very one that the task made in the same second. The task's branch
	// would then be part of the plan's, and a landing that was undone by accident could not be made again.
	return message + branchTrailer(w) + "\n"
}

func branchTrailer(w *Work) string { return "Lodestar-Branch: " + w.task.Progress.Branch }

// squashOntoPlan makes the commit, admits and checks it, records the intent, and moves the plan's branch.
func squashOntoPlan(c *ops.Call, w *Work, message string) (*plan.Move, error) {
	progress := w.task.Progress
	runChecks := checks.CandidateCheck(c, &w.plan, &w.task, progress.Lease)
	return c.Workspace().MoveBranch(c.Ctx, workspace.Mover{
		Source: progress.Branch, Target: w.landsOn(), Pending: progress.Move, Message: message,
		Check: func(candidate merge.Candidate) error {
			if err := w.requireApproved(c, candidate.Source); err != nil {
				return err
			}
			if err := admitLanding(c, w, candidate); err != nil {
				return err
			}
			return runChecks(candidate)
		},
		Record: func(_ context.Context, move *plan.Move) error {
			if move == nil {
				return withdrawIntent(c.Uncancelled(), w)
			}
			return recordIntent(c, w, move)
		},
	})
}

// recordIntent stores the move before the branch makes it. The same commit marks the task done, if that is pending.
func recordIntent(c *ops.Call, w *Work, move *plan.Move) error {
	_, err := c.UpdateTask(w.Ref, "begin landing", func(p *state.Plan, t *plan.Task) error {
		if err := prepareToVerify(c, w, p, t); err != nil {
			return err
		}
		if t.Progress.Branch != w.task.Progress.Branch {
			return ops.Refuse(ops.Busy, "%s was given another branch while it was landing", t.ID)
		}
		t.Progress.Move = move
		t.Progress.Allowed = w.allowed()
		return nil
	})
	if err != nil {
		return err
	}
	w.pendingDone = nil
	return nil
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

// pinLanding keeps a landing's commits from being collected, and returns what it included of the plan's target.
func pinLanding(c *ops.Call, w *Work, move *plan.Move) (fromTarget string, err error) {
	if err := c.Workspace().Pin(c.Ctx, w.plan.ID, "tasks/"+w.task.ID, move.Source); err != nil {
		return "", err
	}
	if move.New != move.Old {
		if err := c.Workspace().Pin(c.Ctx, w.plan.ID, "work/"+w.task.ID, move.New); err != nil {
			return "", err
		}
	}
	if err := failpoint.Hit("land.record"); err != nil {
		return "", err
	}
	return c.Workspace().IncludedFromTarget(c.Ctx, &w.plan, move.Source)
}

// recordLanded stores the task as landed and verified.
func recordLanded(c *ops.Call, w *Work, move *plan.Move, fromTarget string) (unblocked []string, err error) {
	unchanged := move.New == move.Old
	if unchanged {
		c.Warn("%s changes nothing on %s, so no commit was made", w.task.Progress.Branch, w.landsOn())
	}
	return c.UpdateTask(w.Ref, "land and verify", func(p *state.Plan, t *plan.Task) error {
		if err := prepareToVerify(c, w, p, t); err != nil {
			return err
		}
		progress := &t.Progress
		progress.Move = move
		progress.Landed = move.New
		progress.Commit = move.Source
		progress.Unchanged = unchanged
		progress.FromTarget = cmp.Or(fromTarget, progress.FromTarget)
		w.task = *t
		if progress.Status == plan.Verified {
			return nil
		}
		return t.Verify(c.Stamp(p))
	})
}
