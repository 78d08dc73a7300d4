package workspace

import (
	"cmp"
	"context"

	"lodestar/plan"
)

// Change is the work of a task or a plan, as two sides for git to compare. Both are empty if no work has begun.
type Change struct {
	// Base and Head name commits. A side that no commit holds, such as uncommitted work, names a tree.
	Base, Head string
	// Uncommitted says that Head has edits that are only in a worktree.
	Uncommitted bool
}

// ChangeOfTask returns the whole work of a task.
func (w *Workspace) ChangeOfTask(ctx context.Context, p *plan.Plan, t *plan.Task) (Change, error) {
	progress := &t.Progress
	if progress.Landed != "" && progress.Move != nil {
		return Change{Base: progress.Move.Old, Head: progress.Move.New}, nil
	}
	if progress.Start == nil {
		return Change{}, nil
	}
	tip, err := w.Tip(progress.Start.Branch)
	if err != nil {
		return Change{}, err
	}
	if progress.Branch == "" {
		return Change{Base: progress.Start.Tip, Head: cmp.Or(progress.Commit, tip)}, nil
	}
	base, err := w.Git().MergeBase(ctx, BranchRefs+p.LandsOn(t), tip)
	return Change{Base: base, Head: tip}, err
}

// ChangeOfPlan returns the whole work of a plan.
func (w *Workspace) ChangeOfPlan(ctx context.Context, p *plan.Plan) (Change, error) {
	if move := p.Life.Move; move != nil {
		return Change{Base: move.Old, Head: move.New}, nil
	}
	tip, err := w.Tip(p.Branch())
	if err != nil || tip == "" {
		return Change{}, err
	}
	return Change{Base: w.ForkPoint(ctx, p), Head: tip}, nil
}
