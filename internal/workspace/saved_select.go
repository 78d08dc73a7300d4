package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"lodestar/internal/gitcmd"
	"lodestar/internal/lists"
	"lodestar/worktree"
)

// findCheckout returns what is known of a branch's worktree, or the zero value. Unlike CheckoutOf it repairs nothing,
// and so takes no lock.
func (w *Workspace) findCheckout(ctx context.Context, branch string) (worktree.Info, error) {
	info, found, err := w.Worktrees().Find(ctx, branch)
	if err != nil || !found || info.Missing {
		return worktree.Info{}, err
	}
	return info, nil
}

// workOn returns a branch's tip, with the tree that committing its worktree would give. dir is "" if it has none.
func (w *Workspace) workOn(ctx context.Context, branch, dir string) (work SavedWork, err error) {
	work.Head, err = w.Tip(branch)
	if err != nil || work.Head == "" {
		return work, err
	}
	work.editsUnknown = dir == ""
	work.Tree, err = w.TreeOfWork(ctx, dir, work.Head)
	return work, err
}

// workToSend returns what may leave this machine of the work on a branch that lands on another.
func (w *Workspace) workToSend(ctx context.Context, branch, landsOn string) (SavedWork, error) {
	checkout, err := w.findCheckout(ctx, branch)
	if err != nil {
		return SavedWork{}, err
	}
	editsIn := checkout.Path
	if checkout.Operation != "" {
		editsIn = "" // half a merge or rebase would pass for the task's own edits elsewhere
	}
	work, err := w.workOn(ctx, branch, editsIn)
	if err != nil || work.Head == "" || checkout.Path == "" {
		return work, err
	}
	provided, err := w.providedInCommits(ctx, checkout.Path, work.Head, landsOn)
	if err != nil || len(provided) == 0 {
		return work, err
	}
	// The commits hold what must stay here, so the rest of their changes goes as edits.
	work.Head, err = w.Git().MergeBase(ctx, BranchRefs+landsOn, work.Head)
	if err != nil || work.Head == "" {
		return SavedWork{}, err
	}
	err = withDraftIndex(ctx, gitcmd.In(checkout.Path), work.Tree, func(git gitcmd.Git) (err error) {
		err = git.WithFields(provided).Run(ctx, "--literal-pathspecs", "reset", "--quiet", "--no-refresh", work.Head,
			"--pathspec-from-file=-", "--pathspec-file-nul")
		if err != nil {
			return err
		}
		work.Tree, err = git.Line(ctx, "write-tree")
		return err
	})
	return work, err
}

// providedInCommits lists the files that .worktreeinclude or set-up gave a worktree, and that the commits of tip have
// taken in although another branch lacks them.
func (w *Workspace) providedInCommits(ctx context.Context, dir, tip, other string) ([]string, error) {
	provided, err := worktree.ProvidedIn(dir)
	if err != nil {
		return nil, err
	}
	commits, err := w.Git().Line(ctx, "rev-list", tip, "^"+BranchRefs+other, "--")
	if err != nil || commits == "" {
		return nil, err
	}
	paths, err := w.Git().WithInput(commits+"\n").Fields(ctx,
		"diff-tree", "--stdin", "-r", "-c", "-z", "--root", "--name-only", "--no-commit-id", "--no-renames")
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(lists.Unique(paths), func(name string) bool {
		if !provided.Edited(name) {
			return !provided.Has(name)
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		return err == nil && !provided.Wrote(name, content) // the holder has made it part of the work
	}), nil
}

// withDraftIndex gives fn a git whose index is a throwaway one that holds a tree.
func withDraftIndex(ctx context.Context, git gitcmd.Git, tree string, fn func(gitcmd.Git) error) error {
	temp, err := os.MkdirTemp("", "lodestar-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	git = git.WithEnv("GIT_INDEX_FILE=" + filepath.Join(temp, "index")).WithConfig("core.splitIndex=false")
	if err := git.Run(ctx, "read-tree", tree); err != nil {
		return err
	}
	return fn(git)
}
