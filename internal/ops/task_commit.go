package ops

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/worktree"
)

// Commitment says what task done --commit took, and what it did not.
type Commitment struct {
	Committed []string `json:"committed,omitzero"`
	LeftOut   []string `json:"left_out,omitzero"`
}

// commitWork commits the task's work in the worktree at dir.
func (h *holder) commitWork(w *work, start *plan.Start, dir string) error {
	// Committing everything would put another agent's half-done edits under this task's name.
	if len(w.sharers) > 0 {
		return refuse(SharedWorktree, "--commit would also commit the work on %s, which shares %s: "+
			"commit this task's files with git and leave --commit out, or claim with --worktree",
			Few(w.sharers), dir).with(Details{Tasks: w.sharers, Path: dir})
	}
	var earlier leftovers
	if w.inPlansWorktree() {
		// Landings move the branch under this worktree.
		unlock, err := h.lockMovesFor(w)
		if err != nil {
			return err
		}
		defer unlock()
		if err := h.followMoves(w.plan.ID); err != nil {
			return err
		}
		earlier, err = h.leftoversFor(w, dir)
		if err != nil {
			return err
		}
	}
	committed, err := worktree.CommitWork(h.ctx, dir, worktree.Work{
		Message: taskMessage(w.plan.ID, &w.task, w.task.Progress.Lease.Agent, w.message) + allowedTrailers(w.allow),
		Allow:   w.allowed(),
		Others:  earlier.toLeave(),
		Check: func(tree string) error {
			tip, err := h.tip(start.Branch)
			if err != nil || tip == "" {
				return err
			}
			return h.admitWork(w, start, dir, tip, tree)
		},
	})
	if nested, ok := errors.AsType[*worktree.NestedError](err); ok {
		return refuse(NotAdmitted, "cannot finish %s: %v", w.task.ID, nested).
			with(Details{Files: slices.Concat(nested.Repositories, nested.Submodules), Path: dir})
	}
	if messageHook(err) != "" {
		return h.taskMessageRefused(*w, dir, err)
	}
	if err != nil {
		return fmt.Errorf("commit %s: %w", w.task.ID, err)
	}
	w.commitment = Commitment{Committed: list(committed.Paths), LeftOut: []string{}}
	for _, left := range committed.LeftOut {
		w.commitment.LeftOut = append(w.commitment.LeftOut, left.Path)
	}
	h.warnOfLeftOut(committed.LeftOut)
	if w.inPlansWorktree() {
		h.settleLeftovers(w, dir, earlier, committed)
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
func (c *call) warnOfLeftOut(all []worktree.LeftOut) {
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
			c.warn("left out %s: %s", Few(paths), e.text)
		}
	}
}

// commitToRecord pins and returns the task's own commit. For a task that changed nothing it returns the tip.
func (c *call) commitToRecord(w *work, start *plan.Start, tip string) (string, error) {
	commit, err := c.ownCommit(w, start, tip)
	if err != nil {
		return "", err
	}
	w.unchanged = commit == ""
	if w.unchanged {
		return tip, nil
	}
	return commit, c.pin(w.plan.ID, "work/"+w.task.ID, commit)
}

// ownCommit returns the newest commit of a branch that is the task's work, or "" if the task changed nothing.
func (c *call) ownCommit(w *work, start *plan.Start, tip string) (string, error) {
	if tip == "" {
		return "", nil
	}
	if w.task.Progress.Branch != "" {
		return c.ownBranchCommit(w, tip)
	}
	since, err := c.sharedAncestor(start.Tip, tip)
	if err != nil {
		return "", err
	}
	if since != start.Tip || since == "" {
		return c.unlessSameTree(start.Tip, tip) // the holder rewrote the branch
	}
	commit, err := c.newestOwn(w, since, tip)
	if err != nil || commit != "" {
		return commit, err
	}
	// The task may have come back after it was done, with nothing more to do.
	pinned, err := c.state.Tip(workPin(w.plan.ID, w.task.ID))
	if err != nil || !c.holds(tip, string(pinned)) {
		return "", err
	}
	return string(pinned), nil
}

func (c *call) ownBranchCommit(w *work, tip string) (string, error) {
	planTip, err := c.tip(w.plan.Branch())
	if err != nil {
		return "", err
	}
	fork, err := c.sharedAncestor(planTip, tip)
	if err != nil || fork == tip {
		return "", err
	}
	return c.unlessSameTree(fork, tip)
}

// unlessSameTree returns tip, or "" if its files are those of an earlier commit.
func (c *call) unlessSameTree(earlier, tip string) (string, error) {
	before, err := c.treeOf(earlier)
	if earlier == "" || hasCode(err, CodeMissing) {
		return tip, nil
	}
	if err != nil {
		return "", err
	}
	after, err := c.treeOf(tip)
	if err != nil || after == before {
		return "", err
	}
	return tip, nil
}

// newestOwn looks through the commits that a shared branch has gained since a claim, and passes over those of the
// target, of Lodestar and of other tasks.
func (c *call) newestOwn(w *work, since, tip string) (string, error) {
	if since == tip {
		return "", nil
	}
	const format = "--format=%H %(trailers:key=Lodestar-Plan,valueonly,separator=%x2C)/" +
		"%(trailers:key=Lodestar-Task,valueonly,separator=%x2C)"
	args := []string{"rev-list", "--first-parent", "--no-commit-header", format, tip, "^" + since}
	if start := w.task.Progress.Start; !w.plan.IsBacklog() && start != nil {
		upstream, err := c.upstreamOf(&w.plan)
		if err != nil {
			return "", err
		}
		for _, target := range upstream {
			args = append(args, "^"+target)
		}
	}
	log, err := c.git().Line(c.ctx, append(args, "--")...)
	if err != nil {
		return "", err
	}
	pins, err := c.state.Git.Refs(workPin(w.plan.ID, ""))
	if err != nil {
		return "", err
	}
	var others []string
	for _, pin := range pins {
		if pin.Name != workPin(w.plan.ID, w.task.ID) {
			others = append(others, string(pin.Hash))
		}
	}
	passedOthers := false
	for line := range strings.Lines(log) {
		commit, owner, _ := strings.Cut(strings.TrimSpace(line), " ")
		// The commits without trailers that lead up to another task's recorded one are taken for that task's too.
		passedOthers = passedOthers || owner == "/" && slices.Contains(others, commit)
		if owner == w.ref.String() || owner == "/" && !passedOthers {
			return c.unlessSameTree(since, commit)
		}
	}
	return "", nil
}

// workPin names the ref that keeps a task's recorded commit.
func workPin(planID, task string) string { return state.KeepPrefix + planID + "/work/" + task }

// fromTarget returns the newest commit of a plan's target that is in tip's history, or "" if that is the plan's base.
func (c *call) fromTarget(p *plan.Plan, tip string) (string, error) {
	target, err := c.tip(p.Life.Target)
	if err != nil || target == p.Life.Base {
		return "", err
	}
	commit, err := c.sharedAncestor(target, tip)
	if commit == p.Life.Base {
		return "", err
	}
	return commit, err
}
