package workspace

import (
	"context"
	"slices"

	"lodestar/internal/state"
	"lodestar/plan"
)

// CancelledWork is a run of commits that a cancelled task made on its plan's branch, and that nobody has reverted.
type CancelledWork struct {
	Task string
	// Base is the commit before the first of them, and Head is the last.
	Base, Head string
	Paths      []string
}

// CancelledWorkOf returns what a task has left on its plan's branch, newest first, if the task is cancelled. Only a
// task in the plan's worktree commits there before it is accepted. Work that was once verified does not count.
func (w *Workspace) CancelledWorkOf(ctx context.Context, p *state.Plan, t *plan.Task) ([]CancelledWork, error) {
	if t.Progress.Status != plan.Cancelled || t.Progress.Start == nil || p.IsBacklog() {
		return nil, nil
	}
	tip, err := w.Tip(p.Branch())
	if err != nil || tip == "" {
		return nil, err
	}
	runs, err := w.unacceptedCommits(ctx, p, t, tip)
	if err != nil {
		return nil, err
	}
	var left []CancelledWork
	for _, run := range runs {
		paths, err := w.unrevertedPaths(ctx, run, tip)
		if err != nil {
			return nil, err
		}
		if len(paths) > 0 {
			left = append(left, CancelledWork{Task: t.ID, Base: run.Base, Head: run.Head, Paths: paths})
		}
	}
	return left, nil
}

// unacceptedCommits returns the runs of commits that a task made on the plan's branch after it was last verified.
func (w *Workspace) unacceptedCommits(ctx context.Context, p *state.Plan, t *plan.Task, tip string) ([]Change, error) {
	work, err := w.workOf(p, t)
	if err != nil {
		return nil, err
	}
	var origin string
	for _, round := range work.rounds {
		if round.Status == plan.Verified {
			break
		}
		if round.Branch == "" {
			origin = round.Start.Tip
		}
	}
	if origin == "" {
		return nil, nil
	}
	targetTip, err := w.Tip(p.Life.Target)
	if err != nil {
		return nil, err
	}
	commits, err := w.firstParents(ctx, tip, origin, p.Life.Base, targetTip)
	if err != nil {
		return nil, err
	}
	claims, err := work.claimsOn(commits)
	if err != nil {
		return nil, err
	}
	// A claim that never finished has no end, so it would take in every later commit that was made by hand.
	claims = slices.DeleteFunc(claims, func(claim claimSpan) bool { return claim.own && claim.newest < 0 })
	return runsOf(commits, func(i int) bool {
		commit := commits[i]
		return !commit.merge && (commit.owner == work.owner() || commit.owner == madeByHand && isOwn(claims, i))
	}), nil
}

// unrevertedPaths returns the paths of a change that is in the history of tip, or none if it has been reverted.
func (w *Workspace) unrevertedPaths(ctx context.Context, change Change, tip string) ([]string, error) {
	changes, err := w.Git().Diff(ctx, change.Base, change.Head)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	has, decided, err := w.findChange(ctx, change.Base, change.Head, change.Head, tip)
	if err != nil || decided && !has {
		return nil, err
	}
	var paths []string
	for _, changed := range changes {
		paths = append(paths, changed.Path)
	}
	return paths, nil
}
