package workspace

import (
	"context"

	"lodestar/plan"
)

// SquashWithHistory returns a commit with the files of squash, whose history also has what the branch of p inherited
// from the plan that was squashed. Merging it into that branch leaves only p's own work to be merged later, where
// merging squash itself would conflict wherever p has edited the other plan's lines.
func (w *Workspace) SquashWithHistory(ctx context.Context, p, merged *plan.Plan, squash string) (string, error) {
	tip, err := w.Tip(p.Branch())
	if err != nil {
		return "", err
	}
	var inherited string
	if move := merged.Life.Move; move != nil {
		inherited, err = w.SharedAncestor(ctx, move.Source, tip)
		if err != nil {
			return "", err
		}
	}
	if inherited == "" {
		inherited = p.Life.Base
	}
	known, err := w.IsAncestor(ctx, inherited, squash)
	if err != nil || known {
		return squash, err
	}
	message := WithTrailers("Join the work of "+merged.ID+" to its squash", "Lodestar-Plan: "+p.ID)
	return w.Git().Line(ctx, "commit-tree", "-m", message, "-p", squash, "-p", inherited, squash+"^{tree}")
}

// MergeCommit is MoveBranch for a commit that no branch names. The caller holds LockMoves for the plan.
func (w *Workspace) MergeCommit(ctx context.Context, planID, commit string, m Mover) error {
	m.Source = "lodestar-handover/" + planID
	if err := w.Git().Run(ctx, "update-ref", BranchRefs+m.Source, commit); err != nil {
		return err
	}
	defer func() {
		_ = w.Git().Run(context.WithoutCancel(ctx), "update-ref", "-d", BranchRefs+m.Source) // the next call overwrites it
	}()
	_, err := w.MoveBranch(ctx, m)
	return err
}
