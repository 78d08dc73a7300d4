package workspace

import (
	"context"
	"errors"

	"lodestar/internal/lists"
	"lodestar/internal/state"
	"lodestar/plan"
)

// ChangeOfPlan returns what a plan changes on its target: its branch with any edits in its worktree, or its merge.
// Tasks that have not landed are not part of it. The error is a *MissingWorkError if this clone lacks the code.
func (w *Workspace) ChangeOfPlan(ctx context.Context, p *state.Plan) (Change, error) {
	if p.Life.State == plan.Merged && p.Life.Move != nil {
		return w.changeOfMerge(ctx, &p.Life)
	}
	tasks, err := p.Tasks()
	if err != nil {
		return Change{}, err
	}
	var recorded []string
	for i := range tasks {
		if !tasks[i].Progress.Unchanged() {
			recorded = append(recorded, CodeOnPlanBranch(&tasks[i]))
		}
	}
	tip, err := w.Tip(p.Branch())
	if err != nil {
		return Change{}, err
	}
	if tip == "" && len(lists.Unique(recorded)) == 0 {
		return Change{}, nil
	}
	if tip == "" {
		return Change{}, &MissingWorkError{What: "branch " + p.Branch()}
	}
	err = w.requireCommits(recorded...)
	if missing, ok := errors.AsType[*MissingWorkError](err); ok {
		w.warn("%v, so the work of some tasks may be left out (see: lodestar sync --code)", missing)
	} else if err != nil {
		return Change{}, err
	}
	change, err := w.changeOfPlanBranch(ctx, &p.Plan, tip)
	if err != nil {
		return Change{}, err
	}
	return w.withoutLandedUpstream(ctx, change, tasks)
}

// withoutLandedUpstream takes out of a plan's change what tasks merged from the target before they landed. A landing
// is a squash, so the history of the plan's branch does not tell of that.
func (w *Workspace) withoutLandedUpstream(ctx context.Context, change Change, tasks []plan.Task) (Change, error) {
	var merged []string
	for i := range tasks {
		if progress := &tasks[i].Progress; progress.Landed != "" {
			merged = append(merged, progress.FromTarget)
		}
	}
	var newest string
	for _, commit := range lists.Unique(merged) {
		has, err := w.Git().HasCommit(ctx, commit)
		if err != nil {
			return Change{}, err
		}
		if !has {
			continue
		}
		older, err := w.IsAncestor(ctx, commit, newest)
		if err != nil {
			return Change{}, err
		}
		if !older {
			newest = commit
		}
	}
	return w.withoutUpstream(ctx, change, newest, newest)
}

func (w *Workspace) changeOfPlanBranch(ctx context.Context, p *plan.Plan, tip string) (Change, error) {
	dir, err := w.CheckoutOf(ctx, p.Branch())
	if err != nil {
		return Change{}, err
	}
	head, err := w.headIn(ctx, dir, tip, nil)
	if err != nil {
		return Change{}, err
	}
	target, err := w.Tip(p.Life.Target)
	if err != nil {
		return Change{}, err
	}
	// The target may be gone, or be behind the plan's base in this clone.
	base, err := w.forkFrom(ctx, head.history, target, p.Life.Base)
	return head.since(base), err
}

// changeOfMerge returns what the merge of a plan put on its target.
func (w *Workspace) changeOfMerge(ctx context.Context, life *plan.Life) (Change, error) {
	move := life.Move
	if move.Old != "" {
		return Change{Base: move.Old, Head: move.New}, w.requireCommits(move.Old, move.New)
	}
	// Someone else made the merge, so only the plan's branch tells what was the plan's.
	if err := w.requireCommits(move.Source, life.Base); err != nil {
		return Change{}, err
	}
	fork, err := w.SharedAncestor(ctx, life.Commit, move.Source)
	if err != nil {
		return Change{}, err
	}
	if fork == "" || fork == move.Source {
		fork = life.Base
	}
	return Change{Base: fork, Head: move.Source}, nil
}

// forkFrom returns the newest commit that history shares with any of the others. It passes over those that are empty
// or missing, and returns the empty tree if nothing is shared.
func (w *Workspace) forkFrom(ctx context.Context, history string, others ...string) (string, error) {
	var newest string
	for _, other := range lists.Unique(others) {
		fork, err := w.SharedAncestor(ctx, other, history)
		if err != nil {
			return "", err
		}
		later, err := w.IsAncestor(ctx, newest, fork)
		if err != nil {
			return "", err
		}
		if newest == "" || later {
			newest = fork
		}
	}
	if newest == "" {
		return w.Git().Line(ctx, "mktree")
	}
	return newest, nil
}
