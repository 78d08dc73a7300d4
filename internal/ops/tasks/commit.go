package tasks

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/workspace"
	"lodestar/plan"
	"lodestar/worktree"
)

// Commitment says what task done --commit took, and what it did not.
type Commitment struct {
	Committed []string `json:"committed,omitzero"`
	LeftOut   []string `json:"left_out,omitzero"`
}

// commitWork commits the task's work in the worktree at dir.
func commitWork(h *ops.Holder, w *Work, start *plan.Start, dir string) error {
	// Committing everything would put another agent's half-done edits under this task's name.
	if len(w.sharers) > 0 {
		return ops.Refuse(ops.SharedWorktree, "--commit would also commit the work on %s, which shares %s: "+
			"commit this task's files with git and leave --commit out, or claim with --worktree",
			phrase.Few(w.sharers), dir).With(ops.Details{Tasks: w.sharers, Path: dir})
	}
	var earlier leftovers
	if w.inPlansWorktree() {
		// Landings move the branch under this worktree.
		unlock, err := lockMovesFor(h.Call, w)
		if err != nil {
			return err
		}
		defer unlock()
		if err := h.Workspace().FollowMoves(h.Ctx, w.plan.ID); err != nil {
			return err
		}
		earlier, err = leftoversFor(h.Call, w, dir)
		if err != nil {
			return err
		}
	}
	committed, err := worktree.CommitWork(h.Ctx, dir, worktree.Work{
		Message: workspace.TaskMessage(w.plan.ID, &w.task, w.task.Progress.Lease.Agent, w.message) + workspace.AllowedTrailers(w.allow),
		Allow:   w.allowed(),
		Others:  earlier.toLeave(),
		Check: func(tree string) error {
			tip, err := h.Workspace().Tip(start.Branch)
			if err != nil || tip == "" {
				return err
			}
			return admitWork(h.Call, w, start, dir, tip, tree)
		},
	})
	if nested, ok := errors.AsType[*worktree.NestedError](err); ok {
		return ops.Refuse(ops.NotAdmitted, "cannot finish %s: %v", w.task.ID, nested).
			With(ops.Details{Files: slices.Concat(nested.Repositories, nested.Submodules), Path: dir})
	}
	if ops.MessageHook(err) != "" {
		return taskMessageRefused(h.Call, *w, dir, err)
	}
	if err != nil {
		return fmt.Errorf("commit %s: %w", w.task.ID, err)
	}
	w.commitment = Commitment{Committed: lists.OrEmpty(committed.Paths), LeftOut: []string{}}
	for _, left := range committed.LeftOut {
		w.commitment.LeftOut = append(w.commitment.LeftOut, left.Path)
	}
	warnOfLeftOut(h.Call, committed.LeftOut)
	if w.inPlansWorktree() {
		settleLeftovers(h.Call, w, dir, earlier, committed)
	}
	return nil
}

func leftOutFor(reason worktree.Reason, all []worktree.LeftOut) []string {
	var paths []string
	for _, left := range all {
		if left.Reason == reason {
			paths = append(paths, left.Path)
		}
	}
	return paths
}

// warnOfLeftOut explains what was left out although git add --all would have taken it, or would seem to have.
func warnOfLeftOut(c *ops.Call, all []worktree.LeftOut) {
	explanations := []struct {
		reason worktree.Reason
		text   string
	}{
		{worktree.ReasonProvided, "it came from .worktreeinclude or worktree.setup (--allow PATH takes it)"},
		{worktree.ReasonSubmodule, "the submodule's checkout is behind the branch, or has files of its own"},
		{worktree.ReasonHidden, "git was told not to look at it, or it lies in a submodule that is not initialised"},
	}
	for _, e := range explanations {
		if paths := leftOutFor(e.reason, all); len(paths) > 0 {
			c.Warn("left out %s: %s", phrase.Few(paths), e.text)
		}
	}
}

// commitToRecord pins and returns the task's own commit. For a task that changed nothing it returns the tip.
func commitToRecord(c *ops.Call, w *Work, start *plan.Start, tip string) (string, error) {
	commit, err := ownCommit(c, w, start, tip)
	if err != nil {
		return "", err
	}
	w.unchanged = commit == ""
	if w.unchanged {
		return tip, nil
	}
	return commit, c.Workspace().Pin(c.Ctx, w.plan.ID, "work/"+w.task.ID, commit)
}

// ownCommit returns the newest commit of a branch that is the task's work, or "" if the task changed nothing.
func ownCommit(c *ops.Call, w *Work, start *plan.Start, tip string) (string, error) {
	if tip == "" {
		return "", nil
	}
	if w.task.Progress.Branch != "" {
		return ownBranchCommit(c, w, tip)
	}
	since, err := c.Workspace().SharedAncestor(c.Ctx, start.Tip, tip)
	if err != nil {
		return "", err
	}
	if since != start.Tip || since == "" {
		return c.Workspace().UnlessSameTree(c.Ctx, start.Tip, tip) // the holder rewrote the branch
	}
	commit, err := newestOwn(c, w, since, tip)
	if err != nil || commit != "" {
		return commit, err
	}
	// The task may have come back after it was done, with nothing more to do.
	pinned, err := c.State.Tip(workspace.WorkPin(w.plan.ID, w.task.ID))
	if err != nil || !c.Workspace().Contains(c.Ctx, tip, string(pinned)) {
		return "", err
	}
	return string(pinned), nil
}

func ownBranchCommit(c *ops.Call, w *Work, tip string) (string, error) {
	planTip, err := c.Workspace().Tip(w.plan.Branch())
	if err != nil {
		return "", err
	}
	fork, err := c.Workspace().SharedAncestor(c.Ctx, planTip, tip)
	if err != nil || fork == tip {
		return "", err
	}
	return c.Workspace().UnlessSameTree(c.Ctx, fork, tip)
}

// newestOwn looks through the commits that a shared branch has gained since a claim, and passes over those of the
// target, of Lodestar and of other tasks.
func newestOwn(c *ops.Call, w *Work, since, tip string) (string, error) {
	if since == tip {
		return "", nil
	}
	const format = "--format=%H %(trailers:key=Lodestar-Plan,valueonly,separator=%x2C)/" +
		"%(trailers:key=Lodestar-Task,valueonly,separator=%x2C)"
	args := []string{"rev-list", "--first-parent", "--no-commit-header", format, tip, "^" + since}
	if start := w.task.Progress.Start; !w.plan.IsBacklog() && start != nil {
		upstream, err := c.Workspace().UpstreamOf(&w.plan)
		if err != nil {
			return "", err
		}
		for _, target := range upstream {
			args = append(args, "^"+target)
		}
	}
	log, err := c.Workspace().Git().Line(c.Ctx, append(args, "--")...)
	if err != nil {
		return "", err
	}
	pins, err := c.State.Git.Refs(workspace.WorkPin(w.plan.ID, ""))
	if err != nil {
		return "", err
	}
	var others []string
	for _, pin := range pins {
		if pin.Name != workspace.WorkPin(w.plan.ID, w.task.ID) {
			others = append(others, string(pin.Hash))
		}
	}
	passedOthers := false
	for line := range strings.Lines(log) {
		commit, owner, _ := strings.Cut(strings.TrimSpace(line), " ")
		// The commits without trailers that lead up to another task's recorded one are taken for that task's too.
		passedOthers = passedOthers || owner == "/" && slices.Contains(others, commit)
		if owner == w.Ref.String() || owner == "/" && !passedOthers {
			return c.Workspace().UnlessSameTree(c.Ctx, since, commit)
		}
	}
	return "", nil
}
