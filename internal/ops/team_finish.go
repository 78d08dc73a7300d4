package ops

import (
	"slices"
	"strings"

	"lodestar/internal/judge"
	"lodestar/internal/prompt/brief"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/merge"
	"lodestar/plan"
	"lodestar/worktree"
)

// Finishing is how an attempt to finish a task came out. One of its parts is set.
type Finishing struct {
	Verified *TaskDoneResult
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
	HolderRequest
	// LastWords is the end of what the worker said.
	LastWords string
}

// TeamFinish commits a worker's edits, and judges, verifies and lands them, unless the worker has not done the task.
// What a worker can put right is an outcome, and anything else an error.
var TeamFinish = teamOp(Destroys, func(c *call, req TeamFinishRequest) (Finishing, error) {
	ref, err := c.locate(req.Task)
	if err != nil {
		return Finishing{}, err
	}
	if err := c.catchUp(); err != nil {
		return Finishing{}, err
	}
	h := &holder{call: c, ref: ref, agent: c.actorID(), lease: req.Lease}
	res, err := h.finishForWorker(req)
	if err == nil {
		return res, nil
	}
	refusal := Classify(err)
	markDone := func() (err error) {
		if req.Lease != "" {
			_, err = runTaskDone(c, TaskDoneRequest{HolderRequest: req.HolderRequest})
		}
		return err
	}
	switch {
	case refusal.Code == ChangesRequested || c.onlySignOffs(ref, refusal):
		return Finishing{Waits: describeRefusal(refusal)}, markDone()
	case refusal.Details.Hook != "" && refusal.Details.Commit != "": // only the landing is left
		if err := markDone(); err != nil {
			return Finishing{}, err
		}
		return Finishing{}, refusal
	case StopsRun(refusal):
		c.rememberFinished(ref)
		return Finishing{}, refusal
	}
	return c.sendBack(ref, refusal)
})

func (h *holder) finishForWorker(req TeamFinishRequest) (Finishing, error) {
	reason, err := h.holdIfUndone(req.LastWords)
	if reason != "" || err != nil {
		return Finishing{Held: reason}, err
	}
	var done TaskDoneResult
	if req.Lease != "" {
		h.op = "task.done"
		done, err = runTaskDone(h.call, TaskDoneRequest{HolderRequest: req.HolderRequest, Commit: true, Verify: true})
	} else {
		h.op = "task.verify"
		done, err = h.verify(work{ref: h.ref})
	}
	if err != nil {
		return Finishing{}, err
	}
	if done.Status == plan.Done { // committing left no change, as when a formatting hook takes the edits back
		reason, err = h.holdIfUndone(req.LastWords)
		return Finishing{Held: reason}, err
	}
	return Finishing{Verified: &done}, nil
}

// StopsRun reports whether a refusal is no worker's to mend and would meet other tasks too: a hook has refused a
// commit's message, or the plan's branch has lost the work of verified tasks.
func StopsRun(err error) bool {
	details := Classify(err).Details
	return details.Hook != "" || len(details.Tasks) > 0 && !hasCode(err, SharedWorktree, InvalidPlan)
}

func (c *call) onlySignOffs(ref taskRef, refusal *Error) bool {
	failures := (&judge.Verdict{Results: refusal.Details.Results}).Failures()
	checks, err := c.checksAt(ref, "")
	return err == nil && len(failures) > 0 && !slices.ContainsFunc(failures, func(r judge.Result) bool {
		return !slices.ContainsFunc(checks, func(check settings.Check) bool { return check.Name == r.Name && check.SignOff })
	})
}

// sendBack turns a refusal into feedback, and makes the task and its worktree ready for another try.
func (c *call) sendBack(ref taskRef, refusal *Error) (res Finishing, err error) {
	var progress plan.Progress
	var target string
	if err := c.viewTask(ref, func(p *state.Plan, t *plan.Task) error { progress, target = t.Progress, p.Branch(); return nil }); err != nil {
		return res, err
	}
	dir, _ := c.checkoutOf(progress.Branch) // without one, the next claim makes it
	inOwnWorktree := refusal.Details.Path == dir && hasCode(refusal, DirtyWorktree, GitInProgress, WrongBranch)
	if !inOwnWorktree && !hasCode(refusal, CheckFailed, ChecklistOpen, MergeConflict, NotAdmitted) || progress.Landing() {
		return res, refusal
	}
	res.Problem, _, _ = strings.Cut(refusal.Message, "\n")
	res.Feedback = describeRefusal(refusal)
	// A sandboxed worker cannot merge, and without the others' work it cannot see what its own clashes with.
	clashes := is[*merge.ConflictError](refusal.cause)
	var merging bool
	if dir != "" && (clashes || refusal.Code == CheckFailed) {
		if merging, err = worktree.BeginMerge(c.ctx, dir, branchRefs+target); err != nil {
			return res, err
		}
	}
	if merging && clashes {
		res.Problem = "it conflicts with other tasks' work in " + Few(refusal.Details.Files)
		res.Feedback = "The work conflicts with what other tasks have landed. " +
			"Resolve the conflicts in these files, keeping what both sides meant:\n" + brief.List(refusal.Details.Files)
	}
	if merging {
		res.Feedback += "\nThe plan's branch has been merged into the worktree. Leave that merge uncommitted."
	}
	res.LeaseEnded = progress.Status == plan.Done
	if res.LeaseEnded {
		c.op = "task.reject"
		_, err = c.updateTask(ref, "reject", func(_ *state.Plan, t *plan.Task) error { return t.Reject(res.Problem) })
	}
	return res, err
}

// describeRefusal gives a refusal with all that a worker needs to act on it.
func describeRefusal(refusal *Error) string {
	lines := append([]string{refusal.Message}, refusal.Details.Files...)
	for _, d := range plan.Errors(refusal.Details.Diagnostics) {
		lines = append(lines, d.String())
	}
	for _, item := range refusal.Details.Items {
		lines = append(lines, item.ID+": "+item.Text)
	}
	for _, result := range refusal.Details.Results {
		if result.Status == judge.Failed {
			lines = append(lines, result.Name+": "+result.Output)
		}
	}
	for _, next := range refusal.next {
		if hasCode(refusal, NotAdmitted, MergeConflict) && strings.HasPrefix(next.Intent, "git.") {
			lines = append(lines, "To mend it: "+next.Cmd)
		}
	}
	return strings.Join(lines, "\n")
}
