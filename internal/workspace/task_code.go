package workspace

import (
	"context"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/plan"
	"lodestar/worktree"
)

// TrialCommitOn returns a commit of a tree on top of parent. No ref points to it.
func (w *Workspace) TrialCommitOn(ctx context.Context, tree, parent string) (string, error) {
	return w.Git().TrialCommit(ctx, tree, parent)
}

// haveSameTree reports whether two commits of this clone have the same files. It reads them without starting git.
func (w *Workspace) haveSameTree(a, b string) (bool, error) {
	first, err := w.state.Git.ReadCommit(gitstore.Hash(a))
	if err != nil {
		return false, err
	}
	second, err := w.state.Git.ReadCommit(gitstore.Hash(b))
	if err != nil {
		return false, err
	}
	return first.Tree == second.Tree, nil
}

// FilesChangedSince lists the files that tip has changed since it forked from another commit. The list is empty if
// that commit was rewritten and is gone.
func (w *Workspace) FilesChangedSince(ctx context.Context, since, tip string) ([]string, error) {
	files, err := w.Git().Fields(ctx, "diff-tree", "-r", "-z", "--name-only", "--merge-base", since, tip)
	if gitcmd.ExitCode(err) > 0 {
		return files, nil
	}
	return files, err
}

// TreeOfWork returns the tree that a branch would have once its worktree is committed. dir is "" if it has none.
func (w *Workspace) TreeOfWork(ctx context.Context, dir, tip string) (string, error) {
	if dir == "" {
		return w.TreeOf(ctx, tip)
	}
	return worktree.Snapshot(ctx, dir)
}

// DiffersFromForkPoint reports whether a tip and its worktree hold anything besides what came from another branch.
func (w *Workspace) DiffersFromForkPoint(ctx context.Context, dir, tip, branch string) (bool, error) {
	tree, err := w.TreeOfWork(ctx, dir, tip)
	if err != nil {
		return false, err
	}
	args := []string{"merge-base", BranchRefs + branch, tip}
	if dir != "" {
		// A merge that is under way has brought in more of the other branch than the tip's history holds.
		merging, err := gitcmd.In(dir).Line(ctx, "rev-parse", "--quiet", "--verify", "MERGE_HEAD")
		if err == nil {
			args = append(args, merging)
		} else if gitcmd.ExitCode(err) != 1 {
			return false, err
		}
	}
	base, err := w.Git().Line(ctx, args...)
	if gitcmd.ExitCode(err) == 1 { // the two have no history in common
		return true, nil
	}
	if err != nil {
		return false, err
	}
	baseTree, err := w.TreeOf(ctx, base)
	return tree != baseTree, err
}

// CommitOfTask returns the newest commit of a branch that is a task's work, or "" if the task changed nothing.
func (w *Workspace) CommitOfTask(
	ctx context.Context, p *plan.Plan, t *plan.Task, start *plan.Start, tip string,
) (string, error) {
	if tip == "" {
		return "", nil
	}
	if t.Progress.Branch != "" {
		return w.commitOfOwnBranch(ctx, p.LandsOn(t), tip)
	}
	since, err := w.SharedAncestor(ctx, start.Tip, tip)
	if err != nil {
		return "", err
	}
	if since != start.Tip || since == "" {
		return w.UnlessSameTree(ctx, start.Tip, tip) // the holder rewrote the branch
	}
	commit, err := w.newestCommitOfTask(ctx, p, t, since, tip)
	if err != nil || commit != "" {
		return commit, err
	}
	// The task may have come back after it was done, with nothing more to do.
	pinned, err := w.state.Tip(WorkPin(p.ID, t.ID))
	if err != nil {
		return "", err
	}
	onBranch, err := w.IsAncestor(ctx, string(pinned), tip)
	if err != nil || !onBranch {
		return "", err
	}
	return string(pinned), nil
}

func (w *Workspace) commitOfOwnBranch(ctx context.Context, landsOn, tip string) (string, error) {
	planTip, err := w.Tip(landsOn)
	if err != nil {
		return "", err
	}
	fork, err := w.SharedAncestor(ctx, planTip, tip)
	if err != nil || fork == tip {
		return "", err
	}
	if fork == "" { // the two have no history in common
		return tip, nil
	}
	same, err := w.haveSameTree(fork, tip)
	if err != nil || same {
		return "", err
	}
	return tip, nil
}

// newestCommitOfTask returns the newest commit that a shared branch has gained from a task, or "" if the task changed
// nothing. It passes over the commits of the target, of Lodestar and of other tasks.
func (w *Workspace) newestCommitOfTask(
	ctx context.Context, p *plan.Plan, t *plan.Task, since, tip string,
) (string, error) {
	if since == tip {
		return "", nil
	}
	const noOwner = "/"
	const format = "--format=%H %(trailers:key=Lodestar-Plan,valueonly,separator=%x2C)/" +
		"%(trailers:key=Lodestar-Task,valueonly,separator=%x2C)"
	args := []string{"rev-list", "--first-parent", "--no-commit-header", format, tip, "^" + since}
	if !p.IsBacklog() && t.Progress.Start != nil {
		upstream, err := w.UpstreamOf(p)
		if err != nil {
			return "", err
		}
		for _, target := range upstream {
			args = append(args, "^"+target)
		}
	}
	log, err := w.Git().Line(ctx, append(args, "--")...)
	if err != nil {
		return "", err
	}
	others, err := w.pinnedByOtherTasks(p.ID, t.ID)
	if err != nil {
		return "", err
	}
	passedOthers := false
	for line := range strings.Lines(log) {
		commit, owner, _ := strings.Cut(strings.TrimSpace(line), " ")
		// The commits without trailers that lead up to another task's recorded one are taken for that task's too.
		if owner == noOwner && slices.Contains(others, commit) {
			passedOthers = true
		}
		if owner == p.ID+"/"+t.ID || owner == noOwner && !passedOthers {
			return w.UnlessSameTree(ctx, since, commit)
		}
	}
	return "", nil
}

// pinnedByOtherTasks returns the recorded commits of a plan's tasks, but for one task's.
func (w *Workspace) pinnedByOtherTasks(planID, task string) ([]string, error) {
	pins, err := w.state.Git.Refs(WorkPin(planID, ""))
	if err != nil {
		return nil, err
	}
	var commits []string
	for _, pin := range pins {
		if pin.Name != WorkPin(planID, task) {
			commits = append(commits, string(pin.Hash))
		}
	}
	return commits, nil
}
