package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"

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

// lockMovesFor keeps the task's lease alive while it waits, since the landings ahead of it may run long checks.
func lockMovesFor(c *ops.Call, w *Work) (unlock func(), err error) {
	_, stop := c.KeepAlive(w.Ref, w.task.Progress.Lease)
	unlock, err = c.Workspace().LockMoves(c.Ctx, w.plan.ID)
	_ = stop() // the fence that follows reports a lease that was lost
	return unlock, err
}

// landTask squashes a task's branch onto its plan's, and verifies the task. It finishes a landing that was interrupted.
func landTask(c *ops.Call, w *Work) (unblocked []string, err error) {
	unlock, err := lockMovesFor(c, w)
	if err != nil {
		return nil, err
	}
	defer unlock()
	var doneBy string
	err = c.ViewTask(w.Ref, func(p *state.Plan, t *plan.Task) error {
		trial := *t
		w.task = *t
		if !t.Progress.Unlanded() {
			return nil
		}
		err := readyToVerify(c, *w, p, &trial)
		if trial.Progress.Done != nil {
			doneBy = trial.Progress.Done.By
		}
		return err
	})
	if err != nil || !w.task.Progress.Unlanded() {
		return nil, err
	}
	progress := w.task.Progress
	if err := c.Workspace().FollowMoves(c.Ctx, w.plan.ID); err != nil {
		return nil, ops.Classify(err).Try(landAgain(c, w))
	}
	if w.finish == nil && progress.Move == nil {
		if err := requireLandable(c, w); err != nil {
			return nil, err
		}
	}
	if w.message == "" {
		w.message = c.Workspace().StatedMessage(c.Ctx, &w.plan, &w.task)
	}
	if err := c.DropSetUpEdits(&w.plan, progress.Branch); err != nil {
		return nil, err
	}
	runChecks := checks.GateCandidate(c, &w.plan, &w.task, progress.Lease)
	move, err := c.Workspace().MoveBranch(c.Ctx, workspace.Mover{
		Source: progress.Branch, Target: w.plan.Branch(), Pending: progress.Move,
		Check: func(candidate merge.Candidate) error {
			if err := admitLanding(c, w, candidate.Old, candidate.Source, candidate.Commit); err != nil {
				return err
			}
			return runChecks(candidate)
		},
		// Without this trailer the commit can be the very one that the task made in the same second. The task's branch
		// would then be part of the plan's, and a landing that was undone by accident could not be made again.
		Message: workspace.TaskMessage(w.plan.ID, &w.task, doneBy, w.message) + workspace.AllowedTrailers(w.allowed()) +
			"Lodestar-Branch: " + progress.Branch + "\n",
		Record: func(ctx context.Context, move *plan.Move) error {
			c.Ctx = ctx
			_, err := c.UpdateTask(w.Ref, "begin landing", func(p *state.Plan, t *plan.Task) (err error) {
				if move == nil {
					p.Describe(c.Event(t.ID, "undo landing %s", t.ID))
				} else if err = readyToVerify(c, *w, p, t); err == nil && t.Progress.Branch != progress.Branch {
					err = ops.Refuse(ops.Busy, "%s was given another branch while it was landing", t.ID)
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
		return nil, cannotLand(c, w, err)
	}
	fromTarget, err := pinLanding(c, w, move)
	if err != nil {
		return nil, halfLanded(c, w, err)
	}
	if move.New == move.Old {
		c.Warn("%s changes nothing on %s, so no commit was made", progress.Branch, w.plan.Branch())
	}
	c.Ctx = context.WithoutCancel(c.Ctx)
	return c.UpdateTask(w.Ref, "land and verify", func(p *state.Plan, t *plan.Task) error {
		if err := readyToVerify(c, *w, p, t); err != nil {
			return err
		}
		t.Progress.Move, t.Progress.Landed, t.Progress.Unchanged = move, move.New, move.New == move.Old
		t.Progress.FromTarget = cmp.Or(fromTarget, t.Progress.FromTarget)
		t.Progress.Commit = move.Source
		w.task = *t
		return t.Verify(c.Stamp(p))
	})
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

// requireLandable refuses to land a branch that lacks the task's recorded work, or whose worktree has more.
func requireLandable(c *ops.Call, w *Work) error {
	progress := w.task.Progress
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
		planTip, err := c.Workspace().Tip(w.plan.Branch())
		if err != nil {
			return err
		}
		recorded := admission.Work{Task: w.task.ID, Base: planTip, Commit: progress.Commit}
		err = c.Admit("cannot land "+w.task.ID, admission.Candidate{
			Old: tip, Tree: tip, Source: tip, Checkout: dir, Required: []admission.Work{recorded}, Allow: w.allowed(),
		})
		if err != nil {
			return err
		}
	}
	if dir == "" {
		return c.Workspace().RequireNoDetour(c.Ctx, progress.Branch)
	}
	return c.RequireSettled(dir, true)
}

// landAgain returns the command for another try.
func landAgain(c *ops.Call, w *Work) ops.Next {
	if w.finish == nil {
		return c.Command("task.verify", append([]string{w.Ref.String()}, ops.AllowFlags(w.allow)...)...)
	}
	args := append([]string{w.Ref.String(), "--verify"}, ops.AllowFlags(w.allow)...)
	if held := w.task.Progress.Lease; held != nil {
		args = append(args, "--lease", held.ID)
	}
	if w.commit {
		dir, _ := c.Workspace().CheckoutOf(c.Ctx, w.task.Progress.Branch)
		return ops.CmdIn(dir, "task.done", append(args, "--commit")...)
	}
	return c.Command("task.done", args...)
}

func halfLanded(c *ops.Call, w *Work, err error) error {
	return ops.StoppedAfter(fmt.Sprintf("%s has the work of %s, but the landing is not finished", w.plan.Branch(), w.task.ID), err).Try(landAgain(c, w))
}

func cannotLand(c *ops.Call, w *Work, err error) error {
	if _, own := errors.AsType[*ops.Error](err); own {
		return err
	} else if errors.Is(err, merge.ErrUnfinished) {
		return halfLanded(c, w, err)
	}
	if ops.MessageHook(err) != "" {
		return landingMessageRefused(c, w, err)
	}
	refusal := ops.Classify(fmt.Errorf("cannot land %s on %s: %w", w.task.ID, w.plan.Branch(), err))
	if !ops.IsError[*merge.ConflictError](err) {
		return refusal.Try(landAgain(c, w))
	}
	refusal.Message = fmt.Sprintf("cannot land %s: it conflicts with %s, and nothing was changed; ", w.task.ID, w.plan.Branch())
	dir, _ := c.Workspace().CheckoutOf(c.Ctx, w.task.Progress.Branch)
	if dir == "" {
		refusal.Message += "its worktree is gone, and claiming it again makes one in which to merge that branch"
		return refusal.Try(reclaimHints(c, w)...)
	}
	refusal.Message += "merge that branch in " + dir + ", resolve the conflicts, commit, and run this again"
	refusal.Details.Path = dir
	return refusal.Try(ops.GitCmd(dir, "merge", "--no-edit", w.plan.Branch()), landAgain(c, w))
}

// reclaimHints returns the commands that give a task its worktree back.
func reclaimHints(c *ops.Call, w *Work) []ops.Next {
	task := w.Ref.String()
	if held := w.task.Progress.Lease; held != nil {
		return []ops.Next{c.Command("task.release", task, "--lease", held.ID), c.Command("task.claim", task, "--agent", held.Agent)}
	}
	return []ops.Next{c.Command("task.reject", task, "--reason", "It conflicts with "+w.plan.Branch())}
}
