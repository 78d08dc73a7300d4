package landings

import (
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/state"
	"lodestar/merge"
	"lodestar/plan"
)

// refuseUnreviewed keeps a supervisor and its workers from verifying a task that a person has to review.
func refuseUnreviewed(c *ops.Call, t *plan.Task) error {
	if !t.Progress.Review || !c.ActsUnderRun() {
		return nil
	}
	return ops.Refuse(ops.Held, "%s waits for a person's review, and nothing more is to be done for it", t.ID)
}

// leaveForReview only marks a task done if a worker asks to have it verified too and a person has to review it. It
// reports whether it did so.
func leaveForReview(c *ops.Call, w *Work) (left bool, err error) {
	if w.pendingDone == nil || !w.task.Progress.Review || !c.ActsUnderRun() {
		return false, nil
	}
	_, err = c.UpdateTask(w.Ref, "done", w.pendingDone.markDone)
	return true, err
}

// TryLanding refuses a task that is done as verifying it now would, apart from what a person gives. It lands nothing.
func TryLanding(c *ops.Call, ref ops.TaskRef) error {
	w := &Work{Ref: ref}
	err := c.ViewTask(ref, func(p *state.Plan, t *plan.Task) error {
		w.load(p, t)
		return nil
	})
	progress := w.task.Progress
	if err != nil || progress.Status != plan.Done || progress.Landing() {
		return err
	}
	if !progress.Unlanded() {
		return checks.RequireFitForReview(c, &w.plan, &w.task, nil)
	}
	if err := requireLandable(c, w); err != nil {
		return err
	}
	candidate, err := c.Workspace().Merger().Prepare(c.Ctx, progress.Branch, w.landsOn())
	if err != nil {
		return cannotLand(c, w, err)
	}
	uncommitted := merge.Candidate{Old: candidate.Old, Source: candidate.Source, Commit: candidate.Tree}
	if err := admitLanding(c, w, uncommitted); err != nil {
		return err
	}
	return checks.RequireFitForReview(c, &w.plan, &w.task, &candidate)
}

// leaveRejectedUnverified keeps a holder from verifying the very code that a reviewer sent back. The task still
// becomes done, since the holder may have answered the review in words.
func leaveRejectedUnverified(c *ops.Call, w *Work, code recordedCode) error {
	if code.unchanged || code.commit == "" {
		return nil
	}
	var rejected string
	err := c.State.ViewPlan(w.Ref.Plan, func(p *state.Plan) (err error) {
		rejected, err = tasks.RejectedTree(c, p, w.Ref.Task)
		return err
	})
	if rejected == "" || err != nil {
		return err
	}
	tree, err := c.Workspace().TreeOf(c.Ctx, code.commit)
	if tree != rejected || err != nil {
		return err
	}
	w.verify = false
	c.Warn("nothing has changed since %s was rejected, so it waits for another review", w.Ref.Task)
	return nil
}
