package workspace

import (
	"context"

	"lodestar/internal/gitcmd"
	"lodestar/internal/gitcmd/indexlock"
	"lodestar/worktree"
)

// RequireCommitter fails with worktree.ErrNoIdentity if git does not know in whose name to commit.
func (w *Workspace) RequireCommitter(ctx context.Context) error {
	err := w.Git().Run(ctx, "var", "GIT_COMMITTER_IDENT")
	if gitcmd.ExitCode(err) > 0 {
		return worktree.ErrNoIdentity
	}
	return err
}

// RecoverAfterKill lists the uncommitted changes in a branch's worktree, and removes the index.lock of a git that was
// killed there, which would fail every later commit. The changes are returned even if the lock stays.
func (w *Workspace) RecoverAfterKill(ctx context.Context, branch string) ([]string, error) {
	dir, err := w.CheckoutOf(ctx, branch)
	if err != nil || dir == "" {
		return nil, err
	}
	changes, err := worktree.Changes(ctx, dir)
	if err != nil {
		return nil, err
	}
	gitDir, err := gitcmd.In(dir).Line(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return changes, err
	}
	return changes, indexlock.Clear(ctx, gitDir)
}

// TrackedFiles lists the files of the whole checkout that holds dir.
func (w *Workspace) TrackedFiles(ctx context.Context, dir string) ([]string, error) {
	return gitcmd.In(dir).Fields(ctx, "ls-files", "-z", "--", ":/")
}
