package landings

import (
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/internal/workspace/admission"
	"lodestar/plan"
)

// reloadForLanding reads the task again under the lock, refuses unless it may be verified, and returns who did it.
func reloadForLanding(c *ops.Call, w *Work) (doneBy string, err error) {
	err = c.ViewTask(w.Ref, func(p *state.Plan, t *plan.Task) error {
		w.load(p, t)
		if !t.Progress.Unlanded() {
			return requireNotReplaced(w, p, t)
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

// requireNotReplaced refuses a holder whose task has landed with the work of a later one.
func requireNotReplaced(w *Work, p *state.Plan, t *plan.Task) error {
	if w.pendingDone == nil || w.pendingDone.isStored(t) {
		return nil
	}
	return w.pendingDone.holder.Fence(p, t)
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
func landingMessage(c *ops.Call, w *Work, doneBy string) (string, error) {
	if w.message == "" {
		stated, err := c.Workspace().StatedMessage(c.Ctx, &w.plan, &w.task)
		if err != nil {
			return "", err
		}
		w.message = stated
	}
	text := w.message
	if w.merge != nil {
		text = workspace.TaskText(&w.task, text) + w.merge.deferrals
	}
	message := workspace.TaskMessage(w.plan.ID, &w.task, doneBy, text) + workspace.AllowedTrailers(w.allowed())
	// Without this trailer the commit can be the very one that the task made in the same second. The task's branch
	// would then be part of the plan's, and a landing that was undone by accident could not be made again.
	return message + branchTrailer(w) + "\n", nil
}

func branchTrailer(w *Work) string { return "Lodestar-Branch: " + w.task.Progress.Branch }
