package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd/gitconfig"
	"lodestar/plan"
	"lodestar/worktree"
)

// WorktreeRoot returns the directory for Lodestar's worktrees: git's lodestar.worktreeRoot, or one beside the
// repository.
func (w *Workspace) WorktreeRoot() string {
	home, common := w.MainDir(), w.state.Git.CommonDir()
	if home == "" {
		home = strings.TrimSuffix(strings.TrimSuffix(common, ".git"), string(filepath.Separator))
	}
	if root, ok := w.configuredWorktreeRoot(home); ok {
		return root
	}
	// Beside a submodule is still inside its superproject, which would show the worktrees as untracked.
	if super, _, inside := strings.Cut(common, filepath.FromSlash("/.git/modules/")); inside {
		return super + "." + filepath.Base(home) + ".worktrees"
	}
	return home + ".worktrees"
}

// DefaultPath returns where the worktree of one of Lodestar's branches goes.
func (w *Workspace) DefaultPath(branch string) string {
	if rest, ok := strings.CutPrefix(branch, plan.TaskBranchPrefix); ok {
		return filepath.Join(w.WorktreeRoot(), filepath.FromSlash(strings.Replace(rest, "/", ".tasks/", 1)))
	}
	return filepath.Join(w.WorktreeRoot(), plan.OfBranch(branch))
}

// CheckoutOf returns the worktree that has a branch, or "" if there is none or it was deleted. One that was moved is
// repaired, and one that cannot be reached is an error. The usual places are tried without starting git.
func (w *Workspace) CheckoutOf(ctx context.Context, branch string) (string, error) {
	if here := w.state.Git.WorkTree(); w.CurrentBranch() == branch {
		if worktree.IsRegistered(here) {
			return here, nil
		}
		_, err := w.Checkouts(ctx)
		return here, err
	}
	if tip, err := w.Tip(branch); tip == "" {
		return "", err
	}
	if dir, head := w.UsualCheckout(branch); head == BranchRefs+branch && worktree.IsRegistered(dir) {
		return dir, nil
	}
	all, err := w.Checkouts(ctx)
	if err != nil {
		return "", err
	}
	var unreachable error
	for _, found := range all {
		if found.Branch != branch {
			continue
		}
		if !found.Missing {
			return found.Path, nil
		}
		if found.Unreachable != nil {
			unreachable = found.Unreachable
		}
	}
	if unreachable != nil && w.options.Tolerant {
		w.warn("%v", unreachable)
		return "", nil
	}
	return "", unreachable
}

// ListedCheckout is a worktree, with the reason why it cannot be taken for deleted although it is missing.
type ListedCheckout struct {
	worktree.Info
	Unreachable error
}

// Checkouts lists the worktrees, after repairing those of Lodestar's branches that were moved.
func (w *Workspace) Checkouts(ctx context.Context) ([]ListedCheckout, error) {
	infos, err := w.Worktrees().List(ctx)
	if err != nil {
		return nil, err
	}
	all := make([]ListedCheckout, len(infos))
	for i, info := range infos {
		all[i].Info = info
		if !info.Missing || plan.OfBranch(info.Branch) == "" {
			continue
		}
		all[i].Info, err = w.Worktrees().Repair(ctx, info, w.state.Git.WorkTree(), w.DefaultPath(info.Branch))
		if _, ok := errors.AsType[*worktree.UnreachableError](err); ok {
			all[i].Unreachable = err
			continue
		}
		if err != nil {
			return nil, err
		}
		if !all[i].Missing {
			w.warn("the repository or the worktree of %s was moved; reconnected it at %s", info.Branch, all[i].Path)
		}
	}
	return all, nil
}

// UsualCheckout returns the worktree at a branch's default path, if there is one, and the ref that it has checked out.
func (w *Workspace) UsualCheckout(branch string) (dir, head string) {
	path := w.DefaultPath(branch)
	if _, err := os.Lstat(filepath.Join(path, ".git")); err != nil {
		return "", ""
	}
	usual, err := gitstore.Open(path)
	if err != nil {
		return "", ""
	}
	defer func() { _ = usual.Close() }() // only read
	if usual.CommonDir() != w.state.Git.CommonDir() {
		return "", ""
	}
	head, _ = usual.Head()
	return usual.WorkTree(), head
}

// Snapshot returns the tree that committing the work in a worktree would give.
func (w *Workspace) Snapshot(ctx context.Context, dir string) (string, error) {
	return worktree.Snapshot(ctx, dir)
}

// configuredWorktreeRoot returns where git's lodestar.worktreeRoot puts the worktrees of the repository at home. A
// directory that is set for all repositories gets one inside it for each, or their plans' ids would collide.
func (w *Workspace) configuredWorktreeRoot(home string) (string, bool) {
	const key = "lodestar.worktreeRoot"
	git := w.state.Git
	root, ok := git.ConfigPath(key)
	if !ok {
		return "", false
	}
	if !filepath.IsAbs(root) {
		return filepath.Join(home, root), true
	}
	own, _ := gitconfig.Own(git.CommonDir(), git.GitDir()) // it has just been read
	if _, isOwn := own.Get(key); isOwn {
		return root, true
	}
	return filepath.Join(root, filepath.Base(home)), true
}
