package ops

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"lodestar/internal/brief"
	"lodestar/internal/gitcmd"
	"lodestar/internal/judge"
	"lodestar/internal/settings"
	"lodestar/internal/state"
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
}

// TeamFinish commits a worker's edits, and judges, verifies and lands them. Without a lease the task is done already.
// What a worker can put right is an outcome, and anything else an error.
var TeamFinish = teamOp(Destroys, func(c *call, req HolderRequest) (res Finishing, err error) {
	ref, err := c.locate(req.Task)
	if err = cmp.Or(err, c.catchUp()); err != nil {
		return res, err
	}
	var done TaskDoneResult
	if c.op = "task.done"; req.Lease != "" {
		done, err = runTaskDone(c, TaskDoneRequest{HolderRequest: req, Commit: true, Verify: true})
	} else {
		c.op = "task.verify"
		done, err = c.verify(work{ref: ref})
	}
	if err == nil {
		return Finishing{Verified: &done}, nil
	}
	refusal := Classify(err)
	if refusal.Code == ChangesRequested || c.onlySignOffs(ref, refusal) {
		if err = nil; req.Lease != "" {
			_, err = runTaskDone(c, TaskDoneRequest{HolderRequest: req})
		}
		return Finishing{Waits: describeRefusal(refusal)}, err
	}
	return c.sendBack(ref, refusal)
})

func (c *call) onlySignOffs(ref taskRef, refusal *Error) bool {
	failures := (&judge.Verdict{Results: refusal.Details.Results}).Failures()
	checks := c.checksAt(ref, "")
	return len(failures) > 0 && !slices.ContainsFunc(failures, func(r judge.Result) bool {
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
	if !inOwnWorktree && !hasCode(refusal, CheckFailed, ChecklistOpen, MergeConflict) || progress.Landing() {
		return res, refusal
	}
	res.Problem, _, _ = strings.Cut(refusal.Message, "\n")
	res.Feedback = describeRefusal(refusal)
	// A sandboxed worker cannot merge, and without the others' work it cannot see what its own clashes with.
	if hasCode(refusal, MergeConflict, CheckFailed) && dir != "" && c.beginMerge(dir, target) {
		if refusal.Code == MergeConflict {
			res.Problem = "it conflicts with other tasks' work in " + Few(refusal.Details.Files)
			res.Feedback = "The work conflicts with what other tasks have landed. Resolve the conflicts in these files, keeping what both sides meant:\n" +
				brief.List(refusal.Details.Files)
		}
		res.Feedback += "\nThe plan's branch has been merged into the worktree. Leave that merge uncommitted."
	}
	if res.LeaseEnded = progress.Status == plan.Done; res.LeaseEnded {
		c.op = "task.reject"
		_, err = c.updateTask(ref, "reject", func(_ *state.Plan, t *plan.Task) error { return t.Reject(res.Problem) })
	}
	return res, err
}

// beginMerge merges a branch into a clean worktree without committing, and reports whether a merge is now under way.
func (c *call) beginMerge(dir, branch string) bool {
	git := gitcmd.In(dir)
	if changes, err := worktree.Changes(c.ctx, dir); err == nil && len(changes) == 0 {
		_ = git.Run(c.ctx, "merge", "--quiet", "--no-ff", "--no-commit", "--no-autostash", "--no-overwrite-ignore", branchRefs+branch) // conflicts are expected
	}
	return git.Run(c.ctx, "rev-parse", "--quiet", "--verify", "MERGE_HEAD") == nil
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
	return strings.Join(lines, "\n")
}

// TeamSaveRequest says why a task's worker stopped before it had finished.
type TeamSaveRequest struct {
	HolderRequest
	Why string
}

// supervisorsNote starts the part of a savepoint that is the supervisor's.
const supervisorsNote = "The last worker stopped early: "

// TeamSave leaves a savepoint for a worker whose processes have all ended. What the worker saved itself is kept.
var TeamSave = teamOp(Writes, func(c *call, req TeamSaveRequest) (res TaskSaveResult, err error) {
	ref, err := c.locate(req.Task)
	if err != nil {
		return res, err
	}
	var branch string
	earlier := plan.Savepoint{NextAction: "Look at the worktree's changes and the checklist, and go on from there."}
	err = c.viewTask(ref, func(_ *state.Plan, t *plan.Task) error {
		branch, earlier = t.Progress.Branch, *cmp.Or(t.Savepoint, &earlier)
		return t.Progress.Fence("", req.Lease)
	})
	if err != nil {
		return res, refuse(LeaseLost, "the lease on %s has ended", ref.task)
	}
	own, _, _ := strings.Cut(earlier.Summary, supervisorsNote)
	summary := strings.TrimSpace(strings.TrimSpace(own) + "\n" + supervisorsNote + req.Why + ".")
	if dir, _ := c.checkoutOf(branch); dir != "" {
		c.clearIndexLock(dir)
		if changes, _ := worktree.Changes(c.ctx, dir); len(changes) > 0 {
			summary += " Its edits are kept in the worktree: " + strings.ToValidUTF8(Few(changes), "?")
		}
	}
	c.op = "task.save"
	return runTaskSave(c, TaskSaveRequest{req.HolderRequest, summary, earlier.NextAction})
})

// clearIndexLock removes the lock that a git killed with a worker leaves, which would fail every later commit. Git
// renames that file into place last, so the index is whole without it.
func (c *call) clearIndexLock(dir string) {
	if lock, err := gitcmd.In(dir).Line(c.ctx, "rev-parse", "--path-format=absolute", "--git-path", "index.lock"); err == nil {
		_ = os.Remove(lock) // usually there is none
	}
}
