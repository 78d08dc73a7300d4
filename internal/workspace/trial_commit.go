package workspace

import (
	"context"

	"lodestar/merge"
)

// CommitForChecks makes a commit of a merge's tree, so that checks can run in a scratch checkout. No ref names it.
func (w *Workspace) CommitForChecks(ctx context.Context, candidate merge.Candidate) (string, error) {
	return w.Git().TrialCommit(ctx, candidate.Tree, candidate.Old)
}
