package ops

import (
	"cmp"
	"fmt"
	"slices"

	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/worktree"
)

// TaskDoneRequest finishes a task.
type TaskDoneRequest struct {
	HolderRequest
	Commit  bool   `json:"commit,omitempty" jsonschema:"first commit every change in the task's worktree"`
	Message string `json:"message,omitempty" cli:"text" jsonschema:"the commit's message, instead of the step's own"`
	Verify  bool   `json:"verify,omitempty" jsonschema:"also verify the task"`
}

// TaskDoneResult reports finishing or verifying a task.
type TaskDoneResult struct {
	TaskStatus
	// Unblocked lists the tasks that can now be claimed.
	Unblocked []string `json:"unblocked"`
	Commit    string   `json:"commit,omitempty"`
	// Landed is the commit that put the task's own branch on the plan's.
	Landed  string   `json:"landed,omitempty"`
	Cleanup *Cleanup `json:"cleanup,omitempty"`
}

// TaskDone finishes a task.
var TaskDone = Op[TaskDoneRequest, TaskDoneResult]{Info{
	Name: "task.done", Effect: Writes, Summary: "Finish a task",
	Explain: `Needs the lease and a finished checklist. It ends the lease and records the code commit.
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
	finish  func(*state.Plan, *plan.Task) error
	message string
}

func runTaskDone(c *call, req TaskDoneRequest) (res TaskDoneResult, err error) {
	h, err := c.asHolder(req.HolderRequest)
	if err != nil {
		return res, err
	}
	w, repeated := work{ref: h.ref, message: req.Message}, false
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
	switch {
	case err != nil:
		return res, err
	case repeated && req.Verify:
		return c.verify(w)
	case repeated:
		return c.finished(h.ref, nil, true)
	}
	commit, err := h.settleCode(w, req)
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
		return t.Finish(plan.Stamp{By: t.Progress.Lease.Agent, At: p.Now()}, commit)
	}
	if req.Verify {
		return c.verify(w)
	}
	unblocked, err := c.updateTask(h.ref, "done", w.finish)
	if err != nil {
		return res, err
	}
	return c.finished(h.ref, unblocked, false)
}

func (h *holder) canFinish(p *state.Plan, t *plan.Task) error {
	if err := h.fence(p, t); err != nil {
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

// settleCode commits the task's work if asked, says what looks wrong about it, and returns the commit to record.
func (h *holder) settleCode(w work, req TaskDoneRequest) (string, error) {
	if w.plan.IsBacklog() {
		return h.settleBacklogCode(w, req)
	}
	start := cmp.Or(w.task.Progress.Start, &plan.Start{Branch: cmp.Or(w.task.Progress.Branch, w.plan.Branch())})
	dir, err := h.checkoutOf(start.Branch)
	if err != nil {
		return "", err
	}
	if req.Commit {
		if here := h.currentBranch(); here == w.plan.Life.Target {
			return "", h.onTarget(w, here, dir)
		}
		if dir == "" {
			return "", refuse(NotFound, "branch %s has no worktree here to commit in", start.Branch).try(h.cmd("plan.start", w.plan.ID))
		}
		if err := h.commitWork(w, dir, req.Message); err != nil {
			return "", err
		}
	}
	tip, err := h.tip(start.Branch)
	if err != nil {
		return "", err
	}
	if tip == "" && w.task.Progress.Branch != "" {
		return "", refuse(CodeMissing, "this clone lacks %s, the branch of %s", start.Branch, w.task.ID)
	}
	if dir != "" && !req.Commit {
		if err := h.noteUncommitted(w, dir, tip != start.Tip); err != nil {
			return "", err
		}
	}
	h.noteStrayCommits(w, start, tip, dir)
	if len(w.sharers) == 0 && tip != start.Tip {
		err = h.noteOutsideLocks(w, start, tip)
	}
	return tip, err
}

func (h *holder) settleBacklogCode(w work, req TaskDoneRequest) (string, error) {
	branch := h.currentBranch()
	if owner := h.currentPlan(); owner != "" {
		err := h.state.ViewPlan(owner, func(p *state.Plan) error {
			w.sharers = append(w.sharers, sharers(p, &plan.Task{}, &plan.Start{Branch: branch})...)
			return nil
		})
		if err != nil {
			return "", err
		}
	}
	if req.Commit {
		target, err := h.defaultTarget()
		if err != nil {
			return "", err
		}
		if branch == "" || branch == target {
			return "", h.onTarget(w, cmp.Or(branch, "a detached HEAD"), "")
		}
		if err := h.commitWork(w, h.state.Git.WorkTree(), req.Message); err != nil {
			return "", err
		}
	}
	tip, err := h.tip(branch)
	if start := w.task.Progress.Start; err == nil && start != nil && start.Branch == branch {
		err = h.noteOutsideLocks(w, start, tip)
	}
	return tip, err
}

func (h *holder) onTarget(w work, branch, dir string) error {
	refusal := refuse(WrongBranch, "--commit does not commit on %s, which changes only by a merge: ", branch)
	if dir == "" {
		refusal.Message += "work on another branch, or commit with git"
		return refusal
	}
	refusal.Message += "the task's work belongs in " + dir
	return refusal.with(Details{Path: dir}).try(h.nextForHolder(h.ref, &w.task, dir, len(w.sharers) > 0))
}

func (h *holder) commitWork(w work, dir, override string) error {
	// Committing everything would put another agent's half-done edits under this task's name.
	if len(w.sharers) > 0 {
		return refuse(SharedWorktree, "--commit would also commit the work on %s, which shares %s: commit this task's files with git and leave --commit out, or claim with --worktree",
			Few(w.sharers), dir).with(Details{Tasks: w.sharers, Path: dir})
	}
	if _, _, err := worktree.Commit(h.ctx, dir, taskMessage(w.plan.ID, &w.task, w.task.Progress.Lease.Agent, override)); err != nil {
		return fmt.Errorf("commit %s: %w", w.task.ID, err)
	}
	return nil
}

// noteUncommitted refuses to leave work out of a landing. In the plan's worktree it only warns, since a later commit
// there still reaches the merge.
func (h *holder) noteUncommitted(w work, dir string, hasCommits bool) error {
	if w.task.Progress.Branch != "" {
		err := h.requireCommitted(dir, hasCommits)
		if hasCode(err, DirtyWorktree) {
			return Classify(err).try(h.nextForHolder(h.ref, &w.task, dir, false))
		}
		return err
	}
	changes, err := worktree.Changes(h.ctx, dir)
	if len(changes) > 0 && len(w.sharers) > 0 {
		h.warn("%s has uncommitted changes; commit any that belong to %s, or they will pass for another task's: %s", dir, w.task.ID, Few(changes))
	} else if len(changes) > 0 {
		h.warn("%s has uncommitted changes, which are not part of the recorded commit: %s", dir, Few(changes))
	}
	return err
}

// noteStrayCommits warns when the work seems to have been committed on the target instead of on its branch.
func (h *holder) noteStrayCommits(w work, start *plan.Start, tip, dir string) {
	target := w.plan.Life.Target
	now, _ := h.tip(target) // without the target there is nothing to compare
	if start.Target == "" || now == "" || now == start.Target || tip != start.Tip && h.currentBranch() != target {
		return
	}
	h.warn("%s has gained commits since %s was claimed; the task's work belongs on %s, and if those commits are that work, bring them over: %s",
		target, w.task.ID, start.Branch, gitCmd(cmp.Or(dir, "."), "cherry-pick", Short(start.Target)+".."+Short(now)).Cmd)
}

// noteOutsideLocks warns of changed files that the task's locks do not cover.
func (h *holder) noteOutsideLocks(w work, start *plan.Start, tip string) error {
	if len(w.task.Locks) == 0 || tip == "" {
		return nil
	}
	files, err := h.changedFiles(w, start, tip)
	var outside []string
	for _, file := range files {
		if !plan.Covers(w.task.Locks, file) {
			outside = append(outside, file)
		}
	}
	if len(outside) > 0 {
		h.warn("%s changed files outside its locks: %s", w.task.ID, Few(outside))
	}
	return err
}

// changedFiles lists what the holder changed: on the task's own branch, or since the claim.
func (h *holder) changedFiles(w work, start *plan.Start, tip string) (files []string, err error) {
	since := start.Tip
	if w.task.Progress.Branch != "" {
		since = branchRefs + w.plan.Branch()
	}
	if w.plan.IsBacklog() && len(w.sharers) == 0 {
		if files, err = worktree.Changes(h.ctx, h.state.Git.WorkTree()); err != nil {
			return nil, err
		}
	}
	if since == "" || since == tip {
		return files, nil
	}
	committed, err := h.git().Fields(h.ctx, "diff-tree", "-r", "-z", "--name-only", "--merge-base", since, tip)
	if gitcmd.ExitCode(err) > 0 { // the commit of the claim was rewritten and is gone
		err = nil
	}
	return unique(append(committed, files...)), err
}

// finished describes a task that is done or verified, and says what comes next.
func (c *call) finished(ref taskRef, unblocked []string, already bool) (res TaskDoneResult, err error) {
	err = c.viewTask(ref, func(p *state.Plan, t *plan.Task) error {
		res = TaskDoneResult{
			TaskStatus: TaskStatus{t.ID, p.ID, p.Status(p.Node(t.ID)), already},
			Unblocked:  list(unblocked), Commit: t.Progress.Commit, Landed: t.Progress.Landed,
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
