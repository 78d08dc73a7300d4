package workspace

import (
	"cmp"
	"context"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/internal/phrase"
	"lodestar/worktree"
)

// RequireCommitted refuses to leave work behind in a worktree. Untracked files beside committed work are only
// reported, since they are as often scratch as source; the worktree is then kept.
func (w *Workspace) RequireCommitted(ctx context.Context, dir string, hasCommits bool) error {
	changes, err := worktree.Changes(ctx, dir)
	if err != nil || len(changes) == 0 {
		return err
	}
	edits, err := gitcmd.In(dir).Output(ctx, "--no-optional-locks", "status", "--porcelain", "-uno")
	if err != nil {
		return err
	}
	if hasCommits && len(edits) == 0 {
		w.warn("untracked files in %s are left out: %s", dir, phrase.Few(changes))
		return nil
	}
	return &UncommittedError{Dir: dir, Files: changes}
}

// RequireNotSwitched refuses if a branch's worktree was switched away from it and holds work that the branch lacks.
func (w *Workspace) RequireNotSwitched(ctx context.Context, branch string) error {
	dir, head := w.UsualCheckout(branch)
	// Work that a sync set aside is not this branch's.
	if dir == "" || head == BranchRefs+branch || strings.HasPrefix(head, BranchRefs+OverruledPrefix) {
		return nil
	}
	commit, err := gitcmd.In(dir).Line(ctx, "rev-list", "-1", "HEAD", "^"+BranchRefs+branch, "--")
	if err != nil {
		return err
	}
	if changes, err := worktree.Changes(ctx, dir); err != nil || commit == "" && len(changes) == 0 {
		return err
	}
	switchedTo := cmp.Or(strings.TrimPrefix(head, BranchRefs), "a detached HEAD")
	return &SwitchedError{Dir: dir, Branch: branch, Head: switchedTo, Commit: commit}
}
