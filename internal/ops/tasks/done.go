package tasks

import (
	"slices"

	"lodestar/internal/failpoint"
	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/phrase"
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

// TaskDoneResult reports finishing or verifying a task.
type TaskDoneResult struct {
	TaskStatus
	// Unblocked lists the tasks that can now be claimed.
	Unblocked []string `json:"unblocked"`
	Commit    string   `json:"commit,omitempty"`
	// Landed is the commit that put the task's own branch on the plan's.
	Landed string `json:"landed,omitempty"`
	// Unchanged is true if the task changed no file.
	Unchanged bool `json:"unchanged,omitempty"`
	Commitment
	Cleanup *ops.Cleanup `json:"cleanup,omitempty"`
}

// TaskDone finishes a task.
var TaskDone = ops.Op[TaskDoneRequest, TaskDoneResult]{Info: ops.Info{
	Name: "task.done", Effect: ops.Destroys, Summary: "Finish a task",
	Explain: `Needs the lease, a finished checklist and passing checks. It ends the lease and records the code commit.
--commit commits the worktree with the step's Commit text; run it in the task's worktree. It is safe to run again.
Dependents start once the task is verified, by "task verify" or --verify.`,
}, Func: RunTaskDone}

// Work is a task on its way to done or verified, as it stood when the call began.
type Work struct {
	Ref  ops.TaskRef
	plan plan.Plan
	task plan.Task
	// sharers are the other tasks being worked on in the same worktree.
	sharers []string
	// finish, if set, marks the task done in the same commit that verifies it or begins its landing.
	finish func(*state.Plan, *plan.Task) error
	// commit, verify, message and allow are what the command was asked for.
	commit, verify bool
	message        string
	allow          worktree.Paths
	// commitment is what --commit did, and the rest is for the task's progress.
	unchanged  bool
	commitment Commitment
	fromTarget string
}

// allowed returns the paths that were allowed for the task, now or earlier.
func (w *Work) allowed() worktree.Paths {
	return lists.Unique(slices.Concat(w.task.Progress.Allowed, w.allow))
}

func (w *Work) inPlansWorktree() bool { return !w.plan.IsBacklog() && w.task.Progress.Branch == "" }

func RunTaskDone(c *ops.Call, req TaskDoneRequest) (res TaskDoneResult, err error) {
	h, err := c.AsHolder(req.HolderRequest)
	if err != nil {
		return res, err
	}
	w, repeated := Work{Ref: h.Ref, commit: req.Commit, verify: req.Verify, message: req.Message}, false
	w.allow, err = c.AllowedPaths(req.AllowRequest)
	if err != nil {
		return res, err
	}
	err = c.ViewTask(h.Ref, func(p *state.Plan, t *plan.Task) error {
		w.plan, w.task = p.Plan, *t
		repeated = t.Progress.Done != nil && t.Progress.GaveUp(h.AgentID, h.LeaseID)
		if repeated {
			return nil
		}
		where := t.Progress.Start
		if p.IsBacklog() {
			where = &plan.Start{Branch: c.Workspace().CurrentBranch()}
		}
		w.sharers = Sharers(p, t, where)
		return canFinish(h, p, t)
	})
	if repeated && req.Commit {
		noteLeftUncommitted(c, w)
	}
	switch {
	case err != nil:
		return res, err
	case repeated && req.Verify:
		return VerifyTask(c, w)
	case repeated:
		return finished(c, h.Ref, nil, true)
	}
	commit, err := settleCode(h, &w)
	if err == nil {
		err = gateDone(c, &w)
	}
	if ops.HasCode(err, ops.CheckFailed) && len(ops.Classify(err).Details.Results) > 0 {
		err = ops.Classify(err).Try(c.Command("check", w.Ref.String(), "--at", "done"))
	}
	if err == nil {
		err = failpoint.Hit("done.record")
	}
	if err != nil {
		return res, err
	}
	w.finish = func(p *state.Plan, t *plan.Task) error {
		if err := canFinish(h, p, t); err != nil {
			return err
		}
		t.Progress.Unchanged, t.Progress.FromTarget, t.Progress.Allowed = w.unchanged, w.fromTarget, w.allowed()
		return t.Finish(plan.Stamp{By: t.Progress.Lease.Agent, At: p.Now()}, commit)
	}
	if req.Verify {
		return VerifyTask(c, w)
	}
	unblocked, err := c.UpdateTask(h.Ref, "done", w.finish)
	if err != nil {
		return res, err
	}
	res, err = finished(c, h.Ref, unblocked, false)
	res.Commitment = w.commitment
	return res, err
}

func canFinish(h *ops.Holder, p *state.Plan, t *plan.Task) error {
	if err := h.Fence(p, t); err != nil {
		return err
	}
	if err := requireNoFlow(h.Call, p, t); err != nil {
		return err
	}
	if open := slices.DeleteFunc(slices.Clone(p.Node(t.ID).Children), func(id string) bool { return p.Graph.Met(p.Node(id)) }); len(open) > 0 {
		return ops.Refuse(ops.WrongStatus, "cannot finish %s before its children (%s): release it, and it waits for them", t.ID, phrase.Few(open)).
			With(ops.Details{BlockedBy: open}).Try(h.Command("task.release", h.Ref.String(), "--lease", t.Progress.Lease.ID))
	}
	err := t.CanFinish()
	if ops.IsError[*plan.OpenItemsError](err) {
		open := t.Checklist.Unfinished()
		return ops.Refuse(ops.ChecklistOpen, "cannot finish %s, which has %s: tick each, or defer it with a reason", t.ID, phrase.Count(len(open), "open checklist item")).
			With(ops.Details{Items: ops.ItemsOf(open)}).Try(nextForHolder(h.Call, h.Ref, t, "", false))
	}
	return err
}

// finished describes a task that is done or verified, and says what comes next.
func finished(c *ops.Call, ref ops.TaskRef, unblocked []string, already bool) (res TaskDoneResult, err error) {
	err = c.ViewTask(ref, func(p *state.Plan, t *plan.Task) error {
		res = TaskDoneResult{
			TaskStatus: TaskStatus{t.ID, p.ID, p.Status(p.Node(t.ID)), already},
			Unblocked:  lists.OrEmpty(unblocked), Commit: t.Progress.WorkCommit(), Landed: t.Progress.LandingCommit(),
			Unchanged: t.Progress.Unchanged,
		}
		if t.Progress.Status == plan.Done {
			c.Suggest(c.Command("task.verify", ref.String()))
		} else {
			c.Suggest(plans.NextForPlan(c, ops.SummarizePlan(p))...)
		}
		return nil
	})
	return res, err
}
