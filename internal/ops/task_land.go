package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"lodestar/internal/failpoint"
	"lodestar/internal/state"
	"lodestar/internal/workspace/admission"
	"lodestar/merge"
	"lodestar/plan"
)

// lockMovesFor keeps the task's lease alive while it waits, since the landings ahead of it may run long checks.
func (c *call) lockMovesFor(w *work) (unlock func(), err error) {
	_, stop := c.keepAlive(w.ref, w.task.Progress.Lease)
	unlock, err = c.lockMoves(w.plan.ID)
	_ = stop() // the fence that follows reports a lease that was lost
	return unlock, err
}

// land squashes a task's branch onto its plan's, and verifies the task. It finishes a landing that was interrupted.
func (c *call) land(w *work) (unblocked []string, err error) {
	unlock, err := c.lockMovesFor(w)
	if err != nil {
		return nil, err
	}
	defer unlock()
	var doneBy string
	err = c.viewTask(w.ref, func(p *state.Plan, t *plan.Task) error {
		trial := *t
		if w.task = *t; !t.Progress.Unlanded() {
			return nil
		}
		err := c.readyToVerify(*w, p, &trial)
		if trial.Progress.Done != nil {
			doneBy = trial.Progress.Done.By
		}
		return err
	})
	if err != nil || !w.task.Progress.Unlanded() {
		return nil, err
	}
	progress := w.task.Progress
	if err := c.followMoves(w.plan.ID); err != nil {
		return nil, Classify(err).try(c.landAgain(w))
	}
	if w.finish == nil && progress.Move == nil {
		if err := c.requireLandable(w); err != nil {
			return nil, err
		}
	}
	if w.message == "" {
		w.message = c.statedMessage(&w.plan, &w.task)
	}
	if err := c.dropSetUpEdits(&w.plan, progress.Branch); err != nil {
		return nil, err
	}
	runChecks := c.gateCandidate(&w.plan, &w.task, progress.Lease)
	move, err := c.move(mover{
		source: progress.Branch, target: w.plan.Branch(), pending: progress.Move,
		check: func(candidate merge.Candidate) error {
			if err := c.admitLanding(w, candidate.Old, candidate.Source, candidate.Commit); err != nil {
				return err
			}
			return runChecks(candidate)
		},
		// Without this trailer the commit can be the very one that the task made in the same second. The task's branch
		// would then be part of the plan's, and a landing that was undone by accident could not be made again.
		message: taskMessage(w.plan.ID, &w.task, doneBy, w.message) + allowedTrailers(w.allowed()) +
			"Lodestar-Branch: " + progress.Branch + "\n",
		record: func(move *plan.Move) error {
			_, err := c.updateTask(w.ref, "begin landing", func(p *state.Plan, t *plan.Task) (err error) {
				if move == nil {
					p.Describe(c.event(t.ID, "undo landing %s", t.ID))
				} else if err = c.readyToVerify(*w, p, t); err == nil && t.Progress.Branch != progress.Branch {
					err = refuse(Busy, "%s was given another branch while it was landing", t.ID)
				}
				t.Progress.Move, t.Progress.Allowed = move, w.allowed()
				return err
			})
			if err == nil {
				w.finish = nil
			}
			return err
		},
	})
	if err != nil {
		return nil, c.cannotLand(w, err)
	}
	fromTarget, err := c.pinLanding(w, move)
	if err != nil {
		return nil, c.halfLanded(w, err)
	}
	if move.New == move.Old {
		c.warn("%s changes nothing on %s, so no commit was made", progress.Branch, w.plan.Branch())
	}
	c.ctx = context.WithoutCancel(c.ctx)
	return c.updateTask(w.ref, "land and verify", func(p *state.Plan, t *plan.Task) error {
		if err := c.readyToVerify(*w, p, t); err != nil {
			return err
		}
		t.Progress.Move, t.Progress.Landed, t.Progress.Unchanged = move, move.New, move.New == move.Old
		t.Progress.FromTarget = cmp.Or(fromTarget, t.Progress.FromTarget)
		t.Progress.Commit = move.Source
		w.task = *t
		return t.Verify(c.stamp(p))
	})
}

// pinLanding keeps a landing's commits from being collected, and returns what it included of the plan's target.
func (c *call) pinLanding(w *work, move *plan.Move) (fromTarget string, err error) {
	if err := c.pin(w.plan.ID, "tasks/"+w.task.ID, move.Source); err != nil {
		return "", err
	}
	if move.New != move.Old {
		if err := c.pin(w.plan.ID, "work/"+w.task.ID, move.New); err != nil {
			return "", err
		}
	}
	if err := failpoint.Hit("land.record"); err != nil {
		return "", err
	}
	return c.fromTarget(&w.plan, move.Source)
}

// requireLandable refuses to land a branch that lacks the task's recorded work, or whose worktree has more.
func (c *call) requireLandable(w *work) error {
	progress := w.task.Progress
	tip, err := c.tip(progress.Branch)
	if err != nil {
		return err
	}
	if tip == "" {
		return refuse(CodeMissing, "this clone's branch %s lacks %s, the work of %s: fetch that branch",
			progress.Branch, Short(progress.Commit), w.task.ID)
	}
	dir, err := c.checkoutOf(progress.Branch)
	if err != nil {
		return err
	}
	if progress.WorkCommit() != "" && progress.Commit != tip {
		planTip, err := c.tip(w.plan.Branch())
		if err != nil {
			return err
		}
		recorded := admission.Work{Task: w.task.ID, Base: planTip, Commit: progress.Commit}
		err = c.admit("cannot land "+w.task.ID, admission.Candidate{
			Old: tip, Tree: tip, Source: tip, Checkout: dir, Required: []admission.Work{recorded}, Allow: w.allowed(),
		})
		if err != nil {
			return err
		}
	}
	if dir == "" {
		return c.requireNoDetour(progress.Branch)
	}
	return c.requireSettled(dir, true)
}

// landAgain returns the command for another try.
func (c *call) landAgain(w *work) Next {
	if w.finish == nil {
		return c.cmd("task.verify", append([]string{w.ref.String()}, allowFlags(w.allow)...)...)
	}
	args := append([]string{w.ref.String(), "--verify"}, allowFlags(w.allow)...)
	if held := w.task.Progress.Lease; held != nil {
		args = append(args, "--lease", held.ID)
	}
	if w.commit {
		dir, _ := c.checkoutOf(w.task.Progress.Branch)
		return cmdIn(dir, "task.done", append(args, "--commit")...)
	}
	return c.cmd("task.done", args...)
}

func (c *call) halfLanded(w *work, err error) error {
	return stoppedAfter(fmt.Sprintf("%s has the work of %s, but the landing is not finished", w.plan.Branch(), w.task.ID), err).try(c.landAgain(w))
}

func (c *call) cannotLand(w *work, err error) error {
	if _, own := errors.AsType[*Error](err); own {
		return err
	} else if errors.Is(err, merge.ErrUnfinished) {
		return c.halfLanded(w, err)
	}
	if messageHook(err) != "" {
		return c.landingMessageRefused(w, err)
	}
	refusal := Classify(fmt.Errorf("cannot land %s on %s: %w", w.task.ID, w.plan.Branch(), err))
	if !is[*merge.ConflictError](err) {
		return refusal.try(c.landAgain(w))
	}
	refusal.Message = fmt.Sprintf("cannot land %s: it conflicts with %s, and nothing was changed; ", w.task.ID, w.plan.Branch())
	dir, _ := c.checkoutOf(w.task.Progress.Branch)
	if dir == "" {
		refusal.Message += "its worktree is gone, and claiming it again makes one in which to merge that branch"
		return refusal.try(c.reclaimHints(w)...)
	}
	refusal.Message += "merge that branch in " + dir + ", resolve the conflicts, commit, and run this again"
	refusal.Details.Path = dir
	return refusal.try(gitCmd(dir, "merge", "--no-edit", w.plan.Branch()), c.landAgain(w))
}

// reclaimHints returns the commands that give a task its worktree back.
func (c *call) reclaimHints(w *work) []Next {
	task := w.ref.String()
	if held := w.task.Progress.Lease; held != nil {
		return []Next{c.cmd("task.release", task, "--lease", held.ID), c.cmd("task.claim", task, "--agent", held.Agent)}
	}
	return []Next{c.cmd("task.reject", task, "--reason", "It conflicts with "+w.plan.Branch())}
}
