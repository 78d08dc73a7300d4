package team

import (
	"slices"
	"strings"

	"lodestar/internal/judge"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/phrase"
	"lodestar/internal/prompt/brief"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/merge"
	"lodestar/plan"
	"lodestar/worktree"
)

// Finishing is how an attempt to finish a task came out. One of its parts is set.
type Finishing struct {
	Verified *tasks.TaskDoneResult
	// Problem says in a line why the work goes back to a worker, and Feedback says it in full. LeaseEnded is set if the
	// task has to be claimed again for that.
	Problem, Feedback string
	LeaseEnded        bool
	// Waits says what a person has to do before the task, which is done, can be verified.
	Waits string
	// Held says why the task is now held for a person: its worker stopped without having done it.
	Held string
}

// TeamFinishRequest names a task whose worker has stopped. Without a lease the task is done already.
type TeamFinishRequest struct {
	ops.HolderRequest
	// LastMessage is the end of what the worker said.
	LastMessage string
}

// TeamFinish commits a worker's edits, and judges, verifies and lands them, unless the worker has not done the task.
// What a worker can put right is an outcome, and anything else an error.
var TeamFinish = teamOp(ops.Destroys, func(c *ops.Call, req TeamFinishRequest) (Finishing, error) {
	ref, err := c.Locate(req.Task)
	if err != nil {
		return Finishing{}, err
	}
	if err := c.CatchUp(); err != nil {
		return Finishing{}, err
	}
	h := &ops.Holder{Call: c, Ref: ref, AgentID: c.ActorID(), LeaseID: req.Lease}
	res, err := finishForWorker(h, req)
	if err == nil {
		return res, nil
	}
	refusal := ops.Classify(err)
	markDone := func() (err error) {
		if req.Lease != "" {
			_, err = tasks.RunTaskDone(c, tasks.TaskDoneRequest{HolderRequest: req.HolderRequest})
		}
		return err
	}
	switch {
	case refusal.Code == ops.ChangesRequested || onlySignOffs(c, ref, refusal):
		return Finishing{Waits: ops.DescribeRefusal(refusal)}, markDone()
	case refusal.Details.Hook != "" && refusal.Details.Commit != "": // only the landing is left
		if err := markDone(); err != nil {
			return Finishing{}, err
		}
		return Finishing{}, refusal
	case ops.StopsRun(refusal):
		tasks.RememberFinished(c, ref)
		return Finishing{}, refusal
	}
	return sendBack(c, ref, refusal)
})

func finishForWorker(h *ops.Holder, req TeamFinishRequest) (Finishing, error) {
	reason, err := tasks.HoldIfUndone(h, req.LastMessage)
	if reason != "" || err != nil {
		return Finishing{Held: reason}, err
	}
	var done tasks.TaskDoneResult
	if req.Lease != "" {
		h.OpName = "task.done"
		done, err = tasks.RunTaskDone(h.Call, tasks.TaskDoneRequest{HolderRequest: req.HolderRequest, Commit: true, Verify: true})
	} else {
		h.OpName = "task.verify"
		done, err = tasks.VerifyTask(h.Call, tasks.Work{Ref: h.Ref})
	}
	if err != nil {
		return Finishing{}, err
	}
	if done.Status == plan.Done { // committing left no change, as when a formatting hook takes the edits back
		reason, err = tasks.HoldIfUndone(h, req.LastMessage)
		return Finishing{Held: reason}, err
	}
	return Finishing{Verified: &done}, nil
}

func onlySignOffs(c *ops.Call, ref ops.TaskRef, refusal *ops.Error) bool {
	failures := (&judge.Verdict{Results: refusal.Details.Results}).Failures()
	checks, err := checks.ChecksAt(c, ref, "")
	return err == nil && len(failures) > 0 && !slices.ContainsFunc(failures, func(r judge.Result) bool {
		return !slices.ContainsFunc(checks, func(check settings.Check) bool { return check.Name == r.Name && check.SignOff })
	})
}

// sendBack turns a refusal into feedback, and makes the task and its worktree ready for another try.
func sendBack(c *ops.Call, ref ops.TaskRef, refusal *ops.Error) (res Finishing, err error) {
	var progress plan.Progress
	var target string
	if err := c.ViewTask(ref, func(p *state.Plan, t *plan.Task) error { progress, target = t.Progress, p.Branch(); return nil }); err != nil {
		return res, err
	}
	dir, _ := c.Workspace().CheckoutOf(c.Ctx, progress.Branch) // without one, the next claim makes it
	inOwnWorktree := refusal.Details.Path == dir && ops.HasCode(refusal, ops.DirtyWorktree, ops.GitInProgress, ops.WrongBranch)
	if !inOwnWorktree && !ops.HasCode(refusal, ops.CheckFailed, ops.ChecklistOpen, ops.MergeConflict, ops.NotAdmitted) || progress.Landing() {
		return res, refusal
	}
	res.Problem, _, _ = strings.Cut(refusal.Message, "\n")
	res.Feedback = ops.DescribeRefusal(refusal)
	// A sandboxed worker cannot merge, and without the others' work it cannot see what its own clashes with.
	clashes := ops.IsError[*merge.ConflictError](refusal.Cause)
	var merging bool
	if dir != "" && (clashes || refusal.Code == ops.CheckFailed) {
		merging, err = worktree.BeginMerge(c.Ctx, dir, workspace.BranchRefs+target)
		if err != nil {
			return res, err
		}
	}
	if merging && clashes {
		res.Problem = "it conflicts with other tasks' work in " + phrase.Few(refusal.Details.Files)
		res.Feedback = "The work conflicts with what other tasks have landed. " +
			"Resolve the conflicts in these files, keeping what both sides meant:\n" + brief.List(refusal.Details.Files)
	}
	if merging {
		res.Feedback += "\nThe plan's branch has been merged into the worktree. Leave that merge uncommitted."
	}
	res.LeaseEnded = progress.Status == plan.Done
	if res.LeaseEnded {
		c.OpName = "task.reject"
		_, err = c.UpdateTask(ref, "reject", func(_ *state.Plan, t *plan.Task) error { return t.Reject(res.Problem) })
	}
	return res, err
}

// TeamShortfall says what all of a plan's finished tasks have left undone.
var TeamShortfall = teamOp(ops.Reads, func(c *ops.Call, req ops.PlanRequest) (res plans.Shortfall, err error) {
	err = c.State.ViewPlan(req.Plan, func(p *state.Plan) error {
		res, err = plans.ReadShortfall(p, p.Nodes())
		return err
	})
	return res, err
})
