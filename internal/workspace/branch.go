package workspace

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/lists"
	"lodestar/internal/state"
	"lodestar/internal/workspace/shortcut"
	"lodestar/plan"
)

// UpstreamOf returns the tips of the branches that work on a plan may have merged: its target, and any others given.
func (w *Workspace) UpstreamOf(p *plan.Plan, branches ...string) ([]string, error) {
	var tips []string
	for _, branch := range append(branches, p.Life.Target) {
		tip, err := w.Tip(branch)
		if err != nil {
			return nil, err
		}
		tips = append(tips, tip)
	}
	return lists.Unique(tips), nil
}

// SharedAncestor returns the last commit that a recorded commit shares with tip, or "" if this clone cannot tell.
func (w *Workspace) SharedAncestor(ctx context.Context, recorded, tip string) (string, error) {
	if recorded == "" || tip == "" {
		return "", nil
	}
	if fork, _, ok := shortcut.Fork(w.state.Git, recorded, tip); ok {
		return fork, nil
	}
	has, err := w.state.Git.Has(gitstore.Hash(recorded))
	if err != nil || !has {
		return "", err
	}
	return w.Git().MergeBase(ctx, recorded, tip)
}

// BranchRefs starts the full name of every branch.
const BranchRefs = "refs/heads/"

// Tip returns a branch's commit, or "" if there is no such branch.
func (w *Workspace) Tip(branch string) (string, error) {
	if branch == "" {
		return "", nil
	}
	tip, err := w.state.Tip(BranchRefs + branch)
	return string(tip), err
}

// DefaultTarget returns the branch that plans merge into unless they name another.
func (w *Workspace) DefaultTarget(ctx context.Context) (string, error) {
	config, err := w.state.Settings()
	if err != nil {
		return "", err
	}
	if config.Target != "" {
		return config.Target, state.CheckBranch(config.Target)
	}
	var candidates []string
	if _, cloned := w.state.Git.Config("remote.origin.url"); cloned {
		head, _ := w.Git().Line(ctx, "symbolic-ref", "-q", "refs/remotes/origin/HEAD") // many clones lack it
		candidates = append(candidates, strings.TrimPrefix(head, "refs/remotes/origin/"))
	}
	for _, branch := range append(candidates, "main", "master") {
		if tip, err := w.Tip(branch); tip != "" || err != nil {
			return branch, err
		}
	}
	head, _ := w.Git().Line(ctx, "symbolic-ref", "-q", "HEAD") // a detached HEAD names no branch
	if branch := strings.TrimPrefix(head, BranchRefs); branch != "" && plan.OfBranch(branch) == "" {
		return branch, nil
	}
	return "", ErrNoTarget
}

// Pin keeps a code commit from being collected.
func (w *Workspace) Pin(ctx context.Context, planID, name, commit string) error {
	ref := state.KeepPrefix + planID + "/" + name
	old, err := w.state.Tip(ref)
	if err != nil || string(old) == commit {
		return err
	}
	return w.state.Git.SetRef(ctx, ref, old, gitstore.Hash(commit))
}

// IsAncestor reports whether ancestor is commit, or in its history. An empty name, and an ancestor that this clone
// lacks, give false.
func (w *Workspace) IsAncestor(ctx context.Context, ancestor, commit string) (bool, error) {
	if ancestor == "" || commit == "" {
		return false, nil
	}
	isAncestor, err := w.Git().IsAncestor(ctx, ancestor, commit)
	if err == nil {
		return isAncestor, nil
	}
	has, hasErr := w.Git().HasCommit(ctx, ancestor)
	if hasErr == nil && !has {
		return false, nil
	}
	return false, err
}

// ForkPoint returns where a plan's own work begins. What a refresh brought in from the target is not part of that.
// In a clone that lacks either branch it is the plan's base.
func (w *Workspace) ForkPoint(ctx context.Context, p *plan.Plan) (string, error) {
	targetTip, err := w.Tip(p.Life.Target)
	if err != nil {
		return "", err
	}
	planTip, err := w.Tip(p.Branch())
	if err != nil {
		return "", err
	}
	fork, err := w.SharedAncestor(ctx, targetTip, planTip)
	if err != nil {
		return "", err
	}
	return cmp.Or(fork, p.Life.Base), nil
}

// TreeOf returns a commit's tree, or *MissingCommitError.
func (w *Workspace) TreeOf(ctx context.Context, commit string) (string, error) {
	tree, err := w.Git().Line(ctx, "rev-parse", "-q", "--verify", commit+"^{tree}")
	if gitcmd.ExitCode(err) == 1 {
		err = &MissingCommitError{Commit: commit}
	}
	return tree, err
}

// OverruledPrefix starts the branches that keep the work of a claim that lost to another clone's.
const OverruledPrefix = "lodestar-overruled/"

// UnlessSameTree returns tip, or "" if its files are those of an earlier commit.
func (w *Workspace) UnlessSameTree(ctx context.Context, earlier, tip string) (string, error) {
	before, err := w.TreeOf(ctx, earlier)
	if _, gone := errors.AsType[*MissingCommitError](err); earlier == "" || gone {
		return tip, nil
	}
	if err != nil {
		return "", err
	}
	after, err := w.TreeOf(ctx, tip)
	if err != nil || after == before {
		return "", err
	}
	return tip, nil
}

// WorkPin names the ref that keeps a task's recorded commit.
func WorkPin(planID, task string) string { return state.KeepPrefix + planID + "/work/" + task }

// IncludedFromTarget returns the newest commit of a plan's target that is in tip's history, or "" if that is the
// plan's base.
func (w *Workspace) IncludedFromTarget(ctx context.Context, p *plan.Plan, tip string) (string, error) {
	target, err := w.Tip(p.Life.Target)
	if err != nil || target == p.Life.Base {
		return "", err
	}
	commit, err := w.SharedAncestor(ctx, target, tip)
	if commit == p.Life.Base {
		return "", err
	}
	return commit, err
}

// TaskOfBranch returns the task that a branch was made for, or nil.
func TaskOfBranch(p *state.Plan, branch string) (*plan.Task, error) {
	id := branch[strings.LastIndexByte(branch, '/')+1:]
	if cut := strings.LastIndex(id, "--"); p.Node(id) == nil && cut > 0 {
		id = id[:cut]
	}
	if p.Node(id) == nil {
		return nil, nil
	}
	return p.Task(id)
}
