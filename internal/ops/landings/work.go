package landings

import (
	"slices"
	"time"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/worktree"
)

// Work is a task on its way to done or verified, with what the command was asked for and what it has found so far.
type Work struct {
	Ref ops.TaskRef
	// Approved, if set, is the only commit that may be verified.
	Approved string
	// plan and task are as they were last read.
	plan plan.Plan
	task plan.Task
	// sharers are the other tasks being worked on in the same worktree.
	sharers []string

	// commit, verify, message and allow are the command's flags.
	commit, verify bool
	message        string
	allow          worktree.Paths

	// wholeCommit is the commit that has just taken all the work in the task's own worktree, if there is one.
	wholeCommit string

	// merge is set when the command is merge, the only one that lands a backlog task.
	merge *taskMerge

	// landingID tells this call's landing from any other of the task, whichever process makes it.
	landingID string
	// checking is posted until the task reaches the queue of landings, and tookToQueue is how long that was.
	checking    *notice
	tookToQueue time.Duration

	// commitment is what --commit did.
	commitment tasks.CommitReport
	// pendingDone is set from when the work has passed its checks until the task is stored as done. With --verify,
	// that happens in the commit that verifies the task or begins its landing.
	pendingDone *completion
}

// load keeps a copy of the plan and the task.
func (w *Work) load(p *state.Plan, t *plan.Task) {
	w.plan = p.For(t)
	w.task = *t
}

// allowed returns the paths that were allowed for the task, now or earlier.
func (w *Work) allowed() worktree.Paths {
	return lists.Unique(slices.Concat(w.task.Progress.Allowed, w.allow))
}

func (w *Work) hasOwnBranch() bool { return w.task.Progress.Branch != "" }

// landsOn returns the branch that the task's own is squashed onto.
func (w *Work) landsOn() string { return w.plan.LandsOn(&w.task) }

// landsWhenVerified reports whether verifying the task has a branch to land. A backlog task's waits for merge.
func (w *Work) landsWhenVerified() bool { return w.task.Progress.Unlanded() && !w.plan.IsBacklog() }

// inAnyCheckout reports whether this is a backlog task that is worked on wherever its holder is.
func (w *Work) inAnyCheckout() bool { return w.plan.IsBacklog() && !w.hasOwnBranch() }

func (w *Work) inPlansWorktree() bool { return !w.plan.IsBacklog() && !w.hasOwnBranch() }

// landedByThisCall reports whether the task's landing is the one that this call asked for.
func (w *Work) landedByThisCall() bool {
	move := w.task.Progress.Move
	return move != nil && move.Op == w.landingID
}

// lockMovesFor keeps the task's lease alive while it waits, since the landings ahead of it may run long checks.
func lockMovesFor(c *ops.Call, w *Work) (unlock func(), err error) {
	_, stop := c.KeepAlive(w.Ref, w.task.Progress.Lease)
	unlock, err = c.Workspace().LockMoves(c.Ctx, w.plan.ID)
	_ = stop() // the fence that follows reports a lease that was lost
	return unlock, err
}
