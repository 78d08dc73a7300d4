package ops

import (
	"slices"

	"lodestar/internal/failpoint"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/worktree"
)

// TaskDoneRequest finishes a task.
type TaskDoneRequest struct {
	HolderRequest
	Commit  bool   `json:"commit,omitempty" jsonschema:"first commit the work in the task's worktree"`
	Message string `json:"message,omitempty" cli:"text" jsonschema:"the commit's message, instead of the task's Commit text or title"`
	Verify  bool   `json:"verify,omitempty" jsonschema:"also verify the task"`
	AllowRequest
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
	Cleanup *Cleanup `json:"cleanup,omitempty"`
}

// TaskDone finishes a task.
var TaskDone = Op[TaskDoneRequest, TaskDoneResult]{Info{
	Name: "task.done", Effect: Destroys, Summary: "Finish a task",
	Explain: `Needs the lease, a finished checklist and passing checks. It ends the lease and records the code commit.
--commit commits the worktree with the step's Commit text; run it in the task's worktree. It is safe to run again.
Dependents start once the task is verified, by "task verify" or --verify.`,
}, runTaskDone}

// work is a task on its way to done or verified, as it stood when the call began.
type work struct {
	ref  taskRef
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
func (w *work) allowed() worktree.Paths {
	return unique(slices.Concat(w.task.Progress.Allowed, w.allow))
}

func (w *work) inPlansWorktree() bool { return !w.plan.IsBacklog() && w.task.Progress.Branch == "" }

func runTaskDone(c *call, req TaskDoneRequest) (res TaskDoneResult, err error) {
	h, err := c.asHolder(req.HolderRequest)
	if err != nil {
		return res, err
	}
	w, repeated := work{ref: h.ref, commit: req.Commit, verify: req.Verify, message: req.Message}, false
	w.allow, err = c.allowedPaths(req.AllowRequest)
	if err != nil {
		return res, err
	}
	err = c.viewTask(h.ref, func(p *state.Plan, t *plan.Task) error {
		w.plan, w.task = p.Plan, *t
		if repeated = t.Progress.Done != nil && t.Progress.GaveUp(h.agent, h.lease); repeated {
			return nil
		}
		where := t.Progress.Start
		if p.IsBacklog() {
			where = &plan.Start{Branch: c.currentBranch()}
		}
		w.sharers = sharers(p, t, where)
		return h.canFinish(p, t)
	})
	if repeated && req.Commit {
		c.noteLeftUncommitted(w)
	}
	switch {
	case err != nil:
		return res, err
	case repeated && req.Verify:
		return c.verify(w)
	case repeated:
		return c.finished(h.ref, nil, true)
	}
	commit, err := h.settleCode(&w)
	if err == nil {
		err = c.gateDone(&w)
	}
	if hasCode(err, CheckFailed) && len(Classify(err).Details.Results) > 0 {
		err = Classify(err).try(c.cmd("check", w.ref.String(), "--at", "done"))
	}
	if err == nil {
		err = failpoint.Hit("done.record")
	}
	if err != nil {
		return res, err
	}
	w.finish = func(p *state.Plan, t *plan.Task) error {
		if err := h.canFinish(p, t); err != nil {
			return err
		}
		t.Progress.Unchanged, t.Progress.FromTarget, t.Progress.Allowed = w.unchanged, w.fromTarget, w.allowed()
		return t.Finish(plan.Stamp{By: t.Progress.Lease.Agent, At: p.Now()}, commit)
	}
	if req.Verify {
		return c.verify(w)
	}
	unblocked, err := c.updateTask(h.ref, "done", w.finish)
	if err != nil {
		return res, err
	}
	res, err = c.finished(h.ref, unblocked, false)
	res.Commitment = w.commitment
	return res, err
}

func (h *holder) canFinish(p *state.Plan, t *plan.Task) error {
	if err := h.fence(p, t); err != nil {
		return err
	}
	if err := h.requireNoFlow(p, t); err != nil {
		return err
	}
	if open := slices.DeleteFunc(slices.Clone(p.Node(t.ID).Children), func(id string) bool { return p.Graph.Met(p.Node(id)) }); len(open) > 0 {
		return refuse(WrongStatus, "cannot finish %s before its children (%s): release it, and it waits for them", t.ID, Few(open)).
			with(Details{BlockedBy: open}).try(h.cmd("task.release", h.ref.String(), "--lease", t.Progress.Lease.ID))
	}
	err := t.CanFinish()
	if is[*plan.OpenItemsError](err) {
		open := t.Checklist.Unfinished()
		return refuse(ChecklistOpen, "cannot finish %s, which has %s: tick each, or defer it with a reason", t.ID, Count(len(open), "open checklist item")).
			with(Details{Items: items(open)}).try(h.nextForHolder(h.ref, t, "", false))
	}
	return err
}

// finished describes a task that is done or verified, and says what comes next.
func (c *call) finished(ref taskRef, unblocked []string, already bool) (res TaskDoneResult, err error) {
	err = c.viewTask(ref, func(p *state.Plan, t *plan.Task) error {
		res = TaskDoneResult{
			TaskStatus: TaskStatus{t.ID, p.ID, p.Status(p.Node(t.ID)), already},
			Unblocked:  list(unblocked), Commit: t.Progress.WorkCommit(), Landed: t.Progress.LandingCommit(),
			Unchanged: t.Progress.Unchanged,
		}
		if t.Progress.Status == plan.Done {
			c.suggest(c.cmd("task.verify", ref.String()))
		} else {
			c.suggest(c.nextForPlan(planSummary(p))...)
		}
		return nil
	})
	return res, err
}
