package team

import (
	"slices"
	"strings"

	"lodestar/internal/judge"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/merges"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/phrase"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/merge"
	"lodestar/plan"
)

// Finishing is how an attempt to finish a task came out. One of its parts is set.
type Finishing struct {
	Verified *tasks.TaskDoneResult
	// Merged is set besides Verified if the task was put on its target.
	Merged *merges.MergeResult
	// Problem says in a line why the work goes back to a worker, and Feedback says it in full. LeaseEnded is set if the
	// task has to be claimed again for that.
	Problem, Feedback string
	LeaseEnded        bool
	// Failed has the checks that refused the work.
	Failed []judge.Result
	// Waits says what a person has to do before the task, which is done, can be verified.
	Waits string
	// Tried, if set with Waits, is the Finished.Evidence on which the task need not be tried again.
	Tried string
	// Held says why the task is now held for a person: its worker stopped without having done it.
	Held string
}

// FinishRequest names a task whose worker has stopped. Without a lease the task is done already.
type FinishRequest struct {
	ops.HolderRequest
	// LastMessage is the end of what the worker said.
	LastMessage string
	// Note is added to the reason if the task is held.
	Note string
	// Merge puts a backlog task on its target once it is verified.
	Merge bool
}

// TeamFinish commits a worker's edits, and judges, verifies and lands them, unless the worker has not done the task.
// What a worker can put right is an outcome, and anything else an error.
var TeamFinish = teamOp(ops.Destroys, finish)

func finish(c *ops.Call, req FinishRequest) (Finishing, error) {
	ref, err := c.Locate(req.Task)
	if err != nil {
		return Finishing{}, err
	}
	res, err := finishForWorker(c, ref, req)
	if err == nil && req.Merge && res.Verified != nil {
		return mergeVerified(c, ref, res)
	}
	if err == nil {
		return res, nil
	}
	refusal := ops.Classify(err)
	switch {
	case refusal.Code == ops.ChangesRequested || onlySignOffs(c, ref, refusal):
		return Finishing{Waits: ops.DescribeRefusal(refusal)}, markDone(c, req.HolderRequest)
	case refusal.Details.Hook != "" && refusal.Details.Commit != "": // only the landing is left
		if err := markDone(c, req.HolderRequest); err != nil {
			return Finishing{}, err
		}
		return Finishing{}, refusal
	case ops.StopsRun(refusal):
		landings.RememberFinished(c, ref)
		return Finishing{}, refusal
	}
	return sendBack(c, ref, refusal)
}

// markDone records a task as done without verifying it. Without a lease it is done already.
func markDone(c *ops.Call, req ops.HolderRequest) error {
	if req.Lease == "" {
		return nil
	}
	_, err := landings.RunTaskDone(c.Named("task.done"), landings.TaskDoneRequest{HolderRequest: req})
	return err
}

func finishForWorker(c *ops.Call, ref ops.TaskRef, req FinishRequest) (Finishing, error) {
	h := &ops.Holder{Call: c, Ref: ref, AgentID: c.ActorID(), LeaseID: req.Lease}
	reason, err := landings.HoldIfUndone(h, req.LastMessage, req.Note)
	if reason != "" || err != nil {
		return Finishing{Held: reason}, err
	}
	var forReview bool
	err = c.ViewTask(ref, func(_ *state.Plan, t *plan.Task) error {
		forReview = awaitsReview(t)
		return nil
	})
	if err != nil {
		return Finishing{}, err
	}
	if forReview {
		return finishForReview(h, req)
	}
	var done tasks.TaskDoneResult
	if req.Lease != "" {
		h.Call = c.Named("task.done")
		request := landings.TaskDoneRequest{HolderRequest: req.HolderRequest, Commit: true, Verify: true}
		done, err = landings.RunTaskDone(h.Call, request)
	} else {
		h.Call = c.Named("task.verify")
		done, err = landings.VerifyTask(h.Call, landings.Work{Ref: ref})
	}
	if err != nil {
		return Finishing{}, err
	}
	if done.Status == plan.Done { // committing left no change, as when a formatting hook takes the edits back
		reason, err = landings.HoldIfUndone(h, req.LastMessage, req.Note)
		return Finishing{Held: reason}, err
	}
	return Finishing{Verified: &done}, nil
}

// onlySignOffs reports whether checks have failed, and all of them are a person's to grant. If the checks cannot be
// read it reports false, so that the refusal itself is what is acted on.
func onlySignOffs(c *ops.Call, ref ops.TaskRef, refusal *ops.Error) bool {
	verdict := judge.Verdict{Results: refusal.Details.Results}
	failures := verdict.Failures()
	configured, err := checks.At(c, ref, "")
	if err != nil {
		return false
	}
	atMerge, err := checks.At(c, ref, settings.AtMerge)
	if err != nil {
		return false
	}
	configured = append(configured, atMerge...)
	for _, failure := range failures {
		isItsSignOff := func(check settings.Check) bool { return check.Name == failure.Name && check.SignOff }
		if !slices.ContainsFunc(configured, isItsSignOff) {
			return false
		}
	}
	return len(failures) > 0
}

// workerCanFix reports whether a refusal is about the work in the task's own worktree, which is dir.
func workerCanFix(refusal *ops.Error, dir string) bool {
	if ops.HasCode(refusal, ops.DirtyWorktree, ops.GitInProgress, ops.WrongBranch) {
		return refusal.Details.Path == dir
	}
	return ops.HasCode(refusal, ops.CheckFailed, ops.ChecklistOpen, ops.MergeConflict, ops.NotAdmitted)
}

// sendBack turns a refusal into feedback, and makes the task and its worktree ready for another try.
func sendBack(c *ops.Call, ref ops.TaskRef, refusal *ops.Error) (Finishing, error) {
	var progress plan.Progress
	var target string
	err := c.ViewTask(ref, func(p *state.Plan, t *plan.Task) error {
		progress = t.Progress
		target = p.LandsOn(t)
		return nil
	})
	if err != nil {
		return Finishing{}, err
	}
	dir, err := c.Workspace().CheckoutOf(c.Ctx, progress.Branch) // without one, the next claim makes it
	if err != nil {
		return Finishing{}, err
	}
	if !workerCanFix(refusal, dir) || progress.Landing() {
		return Finishing{}, refusal
	}
	problem, _, _ := strings.Cut(refusal.Message, "\n")
	verdict := judge.Verdict{Results: refusal.Details.Results}
	res := Finishing{Problem: problem, Feedback: ops.DescribeRefusal(refusal), Failed: verdict.Failures()}
	// A sandboxed worker cannot merge, and without the others' work it cannot see what its own conflicts with.
	conflicts := ops.IsError[*merge.ConflictError](refusal.Cause)
	var merging bool
	if dir != "" && (conflicts || refusal.Code == ops.CheckFailed) {
		merging, err = bringInOthersWork(c, dir, target)
		if err != nil {
			return res, err
		}
	}
	if merging && conflicts {
		res.Problem = "it conflicts with other tasks' work in " + phrase.Few(refusal.Details.Files)
		res.Feedback = conflictFeedback(refusal.Details.Files)
	}
	if merging {
		res.Feedback += mergeFeedback(progress, target)
	}
	if progress.Done == nil {
		return res, nil
	}
	res.LeaseEnded = true
	reject := func(p *state.Plan, t *plan.Task) error {
		if err := t.Reject(res.Problem); err != nil {
			return err
		}
		return tasks.KeepReason(c, p, t, messages.Rejection)
	}
	_, err = c.Named("task.reject").UpdateTask(ref, "reject", reject)
	return res, err
}
