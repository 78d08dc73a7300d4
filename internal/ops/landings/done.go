package landings

import (
	"errors"

	"lodestar/internal/failpoint"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/phrase"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/worktree"
)

// TaskDoneRequest finishes a task.
type TaskDoneRequest struct {
	ops.HolderRequest
	Commit  bool   `json:"commit,omitempty" jsonschema:"first commit the work in the task's worktree"`
	Message string `json:"message,omitempty" cli:"text" jsonschema:"the commit's message, instead of the task's Commit text or title"`
	Verify  bool   `json:"verify,omitempty" jsonschema:"also verify the task"`
	ops.AllowRequest
}

// TaskDone finishes a task.
var TaskDone = ops.Op[TaskDoneRequest, tasks.TaskDoneResult]{Info: ops.Info{
	Name: "task.done", Effect: ops.Destroys, Summary: "Finish a task",
	Explain: `Needs the lease, a finished checklist and passing checks. It ends the lease and records the code commit.
--commit commits the worktree with the step's Commit text; run it in the task's worktree. It is safe to run again.
Dependents start once the task is verified, by "task verify" or --verify.`,
}, Func: catchUpAndFinish}

func catchUpAndFinish(c *ops.Call, req TaskDoneRequest) (tasks.TaskDoneResult, error) {
	if err := catchUpUnlessOwnWork(c, req.Task); err != nil {
		return tasks.TaskDoneResult{}, err
	}
	return RunTaskDone(c, req)
}

// RunTaskDone finishes a task. Its steps follow in order.
func RunTaskDone(c *ops.Call, req TaskDoneRequest) (res tasks.TaskDoneResult, err error) {
	h, err := c.AsHolder(req.HolderRequest)
	if err != nil {
		return res, err
	}
	w, repeated, err := loadWork(h, req)
	if err != nil {
		return res, err
	}
	if repeated {
		return repeatDone(c, w)
	}
	if w.verify && w.landsWhenVerified() {
		w.checking = postNotice(c, w.plan.ID, StageChecking, w.task.ID)
		defer w.checking.withdraw()
	}
	code, err := prepareCode(h, w)
	if err != nil {
		return res, suggestCheck(c, w, err)
	}
	for {
		done := &completion{holder: h, code: code, allowed: w.allowed()}
		done.checks, err = checks.Digest(c, w.Ref, settings.AtDone)
		if err != nil {
			return res, err
		}
		res, err = judgeAndFinish(c, w, done)
		if !errors.Is(err, errChecksChanged) {
			return res, err
		}
	}
}

// errChecksChanged keeps a task from being marked done by checks that no longer hold.
var errChecksChanged = errors.New("the checks were changed while they ran")

// judgeAndFinish runs the checks on work that is committed, and stores the task as done, or as verified too.
func judgeAndFinish(c *ops.Call, w *Work, done *completion) (res tasks.TaskDoneResult, err error) {
	if err := runDoneChecks(c, w); err != nil {
		return res, suggestCheck(c, w, err)
	}
	if err := leaveRejectedUnverified(c, w, done.code); err != nil {
		return res, err
	}
	if err := failpoint.Hit("done.record"); err != nil {
		return res, err
	}
	w.pendingDone = done
	if w.verify {
		return VerifyTask(c, *w)
	}
	unblocked, err := c.UpdateTask(w.Ref, "done", w.pendingDone.markDone)
	if err != nil {
		return res, err
	}
	return w.result(c, unblocked, false)
}

// loadWork reads the task, and refuses if it cannot be finished. repeated says that this holder has done so already.
func loadWork(h *ops.Holder, req TaskDoneRequest) (w *Work, repeated bool, err error) {
	allow, err := h.AllowedPaths(req.AllowRequest)
	if err != nil {
		return nil, false, err
	}
	w = &Work{Ref: h.Ref, commit: req.Commit, verify: req.Verify, message: req.Message, allow: allow}
	err = h.ViewTask(h.Ref, func(p *state.Plan, t *plan.Task) error {
		w.load(p, t)
		repeated = t.Progress.Done != nil && t.Progress.GaveUp(h.AgentID, h.LeaseID)
		if repeated {
			return nil
		}
		where := t.Progress.Start
		if w.inAnyCheckout() {
			where = &plan.Start{Branch: h.Workspace().CurrentBranch()}
		}
		w.sharers = tasks.Sharers(p, t, where)
		return canFinish(h, p, t)
	})
	return w, repeated, err
}

// canFinish refuses unless the holder may mark t done.
func canFinish(h *ops.Holder, p *state.Plan, t *plan.Task) error {
	if err := h.Fence(p, t); err != nil {
		return err
	}
	if err := tasks.RequireNoFlow(h.Call, p, t); err != nil {
		return err
	}
	err := p.Graph.CanFinish(t)
	if open, ok := errors.AsType[*plan.OpenChildrenError](err); ok {
		const message = "cannot finish %s before its children (%s): release it, and it waits for them"
		release := h.Command("task.release", h.Ref.String(), "--lease", t.Progress.Lease.ID)
		return ops.Refuse(ops.WrongStatus, message, t.ID, phrase.Few(open.Children)).
			With(ops.Details{BlockedBy: open.Children}).Try(release)
	}
	if open, ok := errors.AsType[*plan.OpenItemsError](err); ok {
		const message = "cannot finish %s, which has %s: tick each, or defer it with a reason"
		return ops.Refuse(ops.ChecklistOpen, message, t.ID, phrase.Count(len(open.Items), "open checklist item")).
			With(ops.Details{Items: ops.ItemsOf(open.Items)}).Try(tasks.NextForHolder(h.Call, h.Ref, t, "", false))
	}
	return err
}

// repeatDone answers a holder who has finished the task already. Only verifying it may be left to do.
func repeatDone(c *ops.Call, w *Work) (tasks.TaskDoneResult, error) {
	if w.commit {
		warnNothingCommitted(c, w)
	}
	if w.verify {
		return VerifyTask(c, *w)
	}
	return w.result(c, nil, true)
}

// prepareCode commits the task's work if asked, admits it, and warns of what looks wrong about it.
func prepareCode(h *ops.Holder, w *Work) (recordedCode, error) {
	if w.inAnyCheckout() {
		return prepareBacklogCode(h, w)
	}
	return preparePlanCode(h, w)
}

// runDoneChecks runs the checks for a task that its holder says is done.
func runDoneChecks(c *ops.Call, w *Work) error {
	whole := w.wholeCommit
	w.wholeCommit = "" // checks may write files, so a second round has to look
	target := func() (*checks.Target, error) { return checks.InPlaceAfter(c, &w.plan, &w.task, whole) }
	return checks.RequirePassing(c, w.Ref, settings.AtDone, w.task.Progress.Lease, target)
}

// suggestCheck adds the command that runs the checks again to an error that reports their results.
func suggestCheck(c *ops.Call, w *Work, err error) error {
	refusal := ops.Classify(err)
	if refusal.Code != ops.CheckFailed || len(refusal.Details.Results) == 0 {
		return err
	}
	return refusal.Try(c.Command("check", w.Ref.String(), "--at", "done"))
}

// completion is what marking a task done stores.
type completion struct {
	holder  *ops.Holder
	code    recordedCode
	allowed worktree.Paths
	// checks is the digest of the checks that the work has passed.
	checks string
}

// isStored reports whether t is done by this holder already, as it is once another process has begun its landing.
func (d *completion) isStored(t *plan.Task) bool {
	return t.Progress.Done != nil && t.Progress.GaveUp(d.holder.AgentID, d.holder.LeaseID)
}

// markDone asks again whether t may be finished, since the lease may have been lost while the checks ran.
func (d *completion) markDone(p *state.Plan, t *plan.Task) error {
	if err := canFinish(d.holder, p, t); err != nil {
		return err
	}
	now, err := checks.Digest(d.holder.Call, d.holder.Ref, settings.AtDone)
	if err != nil {
		return err
	}
	if now != d.checks {
		return errChecksChanged
	}
	t.Progress.FromTarget = d.code.fromTarget
	t.Progress.Allowed = d.allowed
	if err := t.Finish(plan.Stamp{By: t.Progress.Lease.Agent, At: p.Now()}, d.code.commit); err != nil {
		return err
	}
	t.Progress.SetUnchanged(d.code.unchanged)
	return nil
}

// result describes the task as it is now stored, with what --commit did.
func (w *Work) result(c *ops.Call, unblocked []string, already bool) (tasks.TaskDoneResult, error) {
	res, err := tasks.DescribeStatus(c, w.Ref, unblocked, already)
	res.CommitReport = w.commitment
	return res, err
}
