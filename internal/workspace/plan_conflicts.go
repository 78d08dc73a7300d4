package workspace

import (
	"cmp"
	"context"

	"lodestar/plan"
)

// ConflictsWithTarget returns the files in which a plan's branch conflicts with its target, as this clone has them. It
// writes nothing.
func (w *Workspace) ConflictsWithTarget(ctx context.Context, p *plan.Plan) ([]string, error) {
	tip, err := w.Tip(p.Branch())
	if err != nil {
		return nil, err
	}
	target, err := w.Tip(p.Life.Target)
	if err != nil {
		return nil, err
	}
	fork, err := w.SharedAncestor(ctx, target, tip)
	if err != nil || fork == "" || fork == target {
		return nil, err
	}
	// A checkout's attributes name the merge drivers.
	dir, err := w.CheckoutOf(ctx, p.Branch())
	if err != nil {
		return nil, err
	}
	scratch, remove, err := w.Scratch()
	if err != nil {
		return nil, err
	}
	defer remove()
	_, conflicts, _, err := scratch.gitIn(cmp.Or(dir, w.LastingDir())).MergeTree(ctx, target, tip)
	return conflicts, err
}
