package landings

import (
	"errors"

	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/phrase"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TaskVerifyRequest names a task to accept.
type TaskVerifyRequest struct {
	ops.TaskRequest
	ops.AllowRequest
}

// TaskVerify accepts a task's work.
var TaskVerify = ops.Op[TaskVerifyRequest, tasks.TaskDoneResult]{Info: ops.Info{
	Name: "task.verify", Effect: ops.Destroys,
	Summary: "Accept a task that is done, and put its work on the plan's branch",
	Explain: `Check the work against the task's acceptance criteria first. Verifying lets its dependents start.
A task with its own branch is landed: its work is added to the plan's branch as one commit, and its worktree is removed. A backlog task's branch waits for "merge".
On merge_conflict nothing has changed: merge the plan's branch in the task's worktree, commit, and run it again.`,
}, Func: runTaskVerify}

func runTaskVerify(c *ops.Call, req TaskVerifyRequest) (res tasks.TaskDoneResult, err error) {
	if err := catchUpUnlessOwnWork(c, req.Task); err != nil {
		return res, err
	}
	var w Work
	w.allow, err = c.AllowedPaths(req.AllowRequest)
	if err != nil {
		return res, err
	}
	w.Ref, err = c.LocateAs(req.Task)
	if err != nil {
		return res, err
	}
	return VerifyTask(c, w)
}

// VerifyTask accepts a task, landing its branch if it has one. Its steps follow in order.
func VerifyTask(c *ops.Call, work Work) (res tasks.TaskDoneResult, err error) {
	w := &work
	left, err := leaveToSupervisor(c, w)
	if err != nil {
		return res, err
	}
	if !left {
		left, err = leaveForReview(c, w)
		if err != nil {
			return res, err
		}
	}
	if left {
		return w.result(c, nil, false)
	}
	if err := runVerifyChecks(c, w); err != nil {
		return res, err
	}
	unblocked, already, err := verifyUnlessUnlanded(c, w)
	if err != nil {
		return res, err
	}
	if w.landsWhenVerified() {
		unblocked, already, err = landTask(c, w)
		if err != nil {
			return res, err
		}
	}
	if w.inAnyCheckout() && !already && !w.commit {
		if err := warnOfBacklogEdits(c, &w.task); err != nil {
			c.Warn("cannot tell whether %s left uncommitted changes: %v", w.task.ID, err)
		}
	}
	cleanup := removeLandedBranch(c, w)
	res, err = w.result(c, unblocked, already)
	res.Cleanup = cleanup
	return res, err
}

// runVerifyChecks runs the checks for a task that has no branch to land. A landing runs them on its own commit.
func runVerifyChecks(c *ops.Call, w *Work) error {
	selected, err := checks.At(c, w.Ref, settings.AtVerify)
	if err != nil || len(selected) == 0 {
		return err
	}
	var done *plan.Task
	err = c.ViewTask(w.Ref, func(p *state.Plan, t *plan.Task) error {
		w.load(p, t)
		if w.landsWhenVerified() || p.Node(t.ID).Status() == plan.Verified {
			return nil
		}
		done = new(*t)
		return prepareToVerify(c, w, p, done)
	})
	if err != nil || done == nil {
		return err
	}
	target := func() (*checks.Target, error) { return checks.FinishedWork(c, &w.plan, done) }
	return checks.RequirePassing(c, w.Ref, settings.AtVerify, w.task.Progress.Lease, target)
}

// verifyUnlessUnlanded stores the task as verified, unless it is so already or has a branch to land first.
func verifyUnlessUnlanded(c *ops.Call, w *Work) (unblocked []string, already bool, err error) {
	unblocked, err = c.UpdateTask(w.Ref, "verify", func(p *state.Plan, t *plan.Task) error {
		w.load(p, t)
		already = w.pendingDone == nil && p.Node(t.ID).Status() == plan.Verified
		if already || w.landsWhenVerified() {
			return nil
		}
		if err := prepareToVerify(c, w, p, t); err != nil {
			return err
		}
		if w.pendingDone != nil {
			p.Describe(c.Event(t.ID, "done and verify %s", t.ID))
		}
		return t.Verify(c.Stamp(p))
	})
	return unblocked, already, err
}

// prepareToVerify marks t done if that is pending, and refuses unless t may then be verified.
func prepareToVerify(c *ops.Call, w *Work, p *state.Plan, t *plan.Task) error {
	if w.pendingDone != nil && t.Progress.Move == nil && !w.pendingDone.isStored(t) {
		if err := w.pendingDone.markDone(p, t); err != nil {
			return err
		}
	}
	verifiedEarlier := t.Progress.AwaitsMerge() && t.Progress.Status == plan.Verified
	if err := p.CanVerify(t, p.Node(t.ID)); err != nil && !verifiedEarlier {
		return cannotVerify(c, w, p.Status(p.Node(t.ID)), err)
	}
	if t.Progress.Landing() { // it had its approval when it began
		return nil
	}
	if err := refuseUnreviewed(c, t); err != nil {
		return err
	}
	if w.Approved != "" {
		commit, err := tasks.FinishedCommit(c, t)
		if err != nil {
			return err
		}
		if err := w.requireApproved(c, commit); err != nil {
			return err
		}
	}
	return messages.RequireApproval(c, p, t.ID)
}

// cannotVerify words a refusal of plan.Plan.CanVerify.
func cannotVerify(c *ops.Call, w *Work, status plan.Status, err error) error {
	details := ops.Details{Status: status}
	show := c.Command("task.show", w.Ref.String())
	if parent, ok := errors.AsType[*plan.ClosesWithChildrenError](err); ok {
		const message = "cannot verify %s: it closes by itself when %s are verified"
		return ops.Refuse(ops.WrongStatus, message, parent.Task, phrase.Few(parent.Children)).With(details).Try(show)
	}
	if wrong, ok := errors.AsType[*plan.StatusError](err); ok {
		const message = "cannot verify %s: it is %s, and only a task that is done can be verified"
		return ops.Refuse(ops.WrongStatus, message, wrong.Task, status).With(details).Try(show)
	}
	return err
}

// removeLandedBranch removes the branch and the worktree of a task that has landed, also if the call was cancelled.
func removeLandedBranch(c *ops.Call, w *Work) *ops.Cleanup {
	progress := w.task.Progress
	if progress.Branch == "" || progress.Move == nil || w.plan.IsBacklog() {
		return nil
	}
	c = c.Uncancelled()
	// In shared mode a landing is pinned after it is stored, so a kill may have come in between.
	if tip, _ := c.Workspace().Tip(progress.Branch); tip == progress.Move.Source && c.State.Shared() {
		if err := pinLanding(c, w, progress.Move); err != nil {
			c.Warn("%s is kept, since its commits could not be pinned: %v", progress.Branch, err)
			return nil
		}
	}
	return new(c.CleanUp(progress.Branch, progress.Move.Source))
}

// requireApproved refuses a commit other than the one that a person has approved, if they named one.
func (w *Work) requireApproved(c *ops.Call, commit string) error {
	if w.Approved == "" || w.Approved == commit {
		return nil
	}
	return tasks.RefuseChangedWork(c, w.Ref, w.Approved, commit)
}
