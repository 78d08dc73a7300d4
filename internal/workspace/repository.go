package workspace

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/internal/state"
	"lodestar/merge"
	"lodestar/plan"
	"lodestar/worktree"
)

// Git runs git on the repository as a whole. It works also after the caller's own worktree has been removed.
func (w *Workspace) Git() gitcmd.Git {
	return gitcmd.At(w.state.Git.CommonDir()).WithEnv(w.objectsEnv()...)
}

// MainDir returns the main checkout, or "" if the repository is bare or git keeps no record of it.
func (w *Workspace) MainDir() string {
	git := w.state.Git
	if git.GitDir() == git.CommonDir() && git.WorkTree() != "" {
		return git.WorkTree()
	}
	if dir, ok := git.Config("core.worktree"); ok {
		if filepath.IsAbs(dir) {
			return dir
		}
		return filepath.Join(git.CommonDir(), dir)
	}
	if bare, _ := git.Config("core.bare"); filepath.Base(git.CommonDir()) == ".git" && bare != "true" {
		return filepath.Dir(git.CommonDir())
	}
	return ""
}

// LastingDir returns a directory of the repository that no removal of a worktree takes away: the main checkout, or else
// the git directory.
func (w *Workspace) LastingDir() string { return cmp.Or(w.MainDir(), w.state.Git.CommonDir()) }

// Worktrees returns the repository for package worktree.
func (w *Workspace) Worktrees() worktree.Repo {
	return worktree.Repo{
		GitDir: w.state.Git.CommonDir(), MainDir: w.MainDir(),
		Lock: func(ctx context.Context) (func(), error) { return w.state.Git.Lock(ctx, "worktrees") },
	}
}

// Merger returns the repository for package merge.
func (w *Workspace) Merger() merge.Repo { return merge.Repo(w.Worktrees()) }

// CurrentBranch returns the branch checked out where the caller is, or "".
func (w *Workspace) CurrentBranch() string {
	if w.options.Elsewhere || w.state.Git.WorkTree() == "" {
		return ""
	}
	head, _ := w.state.Git.Head() // an unreadable HEAD is on no branch
	return strings.TrimPrefix(head, BranchRefs)
}

// CurrentPlan returns the plan whose worktree the caller is in, or "".
func (w *Workspace) CurrentPlan() string {
	id := plan.OfBranch(w.CurrentBranch())
	if plan.CheckID(id) != nil {
		return ""
	}
	if tip, _ := w.state.Tip(state.PlanPrefix + id); tip == "" {
		return ""
	}
	return id
}

// IncludeFrom returns the checkout whose .worktreeinclude applies.
func (w *Workspace) IncludeFrom() string { return cmp.Or(w.MainDir(), w.state.Git.WorkTree()) }
