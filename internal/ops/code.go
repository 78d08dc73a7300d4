package ops

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/state"
	"lodestar/merge"
	"lodestar/plan"
	"lodestar/worktree"
)

const branchRefs = "refs/heads/"

// tip returns a branch's commit, or "" if there is no such branch.
func (c *call) tip(branch string) (string, error) {
	if branch == "" {
		return "", nil
	}
	tip, err := c.state.Tip(branchRefs + branch)
	return string(tip), err
}

// git runs git on the repository as a whole. It works also after the caller's own worktree has been removed.
func (c *call) git() gitcmd.Git { return gitcmd.At(c.state.Git.CommonDir()) }

// mainDir returns the main checkout, or "" if the repository is bare or git keeps no record of it.
func (c *call) mainDir() string {
	git := c.state.Git
	if git.GitDir() == git.CommonDir() && git.WorkTree() != "" {
		return git.WorkTree()
	}
	if dir, ok := git.Config("core.worktree"); ok && !filepath.IsAbs(dir) {
		return filepath.Join(git.CommonDir(), dir)
	} else if ok {
		return dir
	}
	if bare, _ := git.Config("core.bare"); filepath.Base(git.CommonDir()) == ".git" && bare != "true" {
		return filepath.Dir(git.CommonDir())
	}
	return ""
}

func (c *call) worktrees() worktree.Repo {
	return worktree.Repo{
		GitDir: c.state.Git.CommonDir(), MainDir: c.mainDir(),
		Lock: func(ctx context.Context) (func(), error) { return c.state.Git.Lock(ctx, "worktrees") },
	}
}

func (c *call) merger() merge.Repo { return merge.Repo(c.worktrees()) }

// worktreeRoot returns the directory for Lodestar's worktrees: git's lodestar.worktreeRoot, or one beside the repository.
func (c *call) worktreeRoot() string {
	home, common := c.mainDir(), c.state.Git.CommonDir()
	if home == "" {
		home = strings.TrimSuffix(strings.TrimSuffix(common, ".git"), string(filepath.Separator))
	}
	if root, ok := c.configuredWorktreeRoot(home); ok {
		return root
	}
	// Beside a submodule is still inside its superproject, which would show the worktrees as untracked.
	if super, _, inside := strings.Cut(common, filepath.FromSlash("/.git/modules/")); inside {
		return super + "." + filepath.Base(home) + ".worktrees"
	}
	return home + ".worktrees"
}

// defaultPath returns where the worktree of one of Lodestar's branches goes.
func (c *call) defaultPath(branch string) string {
	if rest, ok := strings.CutPrefix(branch, plan.TaskBranchPrefix); ok {
		return filepath.Join(c.worktreeRoot(), filepath.FromSlash(strings.Replace(rest, "/", ".tasks/", 1)))
	}
	return filepath.Join(c.worktreeRoot(), plan.OfBranch(branch))
}

// checkoutOf returns the worktree that has a branch, or "" if there is none or it was deleted. One that was moved is
// repaired, and one that cannot be reached is an error. The usual places are tried without starting git.
func (c *call) checkoutOf(branch string) (string, error) {
	if here := c.state.Git.WorkTree(); c.currentBranch() == branch {
		if worktree.IsRegistered(here) {
			return here, nil
		}
		_, err := c.checkouts()
		return here, err
	}
	if tip, err := c.tip(branch); tip == "" {
		return "", err
	}
	if dir, head := c.usualCheckout(branch); head == branchRefs+branch && worktree.IsRegistered(dir) {
		return dir, nil
	}
	all, err := c.checkouts()
	if err != nil {
		return "", err
	}
	var unreachable error
	for _, found := range all {
		if found.Branch == branch && !found.Missing {
			return found.Path, nil
		} else if found.Branch == branch && found.unreachable != nil {
			unreachable = found.unreachable
		}
	}
	if unreachable != nil && slices.Contains(reportingOps, c.op) {
		c.warn("%v", unreachable)
		return "", nil
	}
	return "", unreachable
}

// reportingOps only say where a worktree is, and have to work while one is out of reach.
var reportingOps = []string{"doctor", "plan.show", "agent.brief"}

// listedCheckout is a worktree, with the reason why it cannot be taken for deleted although it is missing.
type listedCheckout struct {
	worktree.Info
	unreachable error
}

// checkouts lists the worktrees, after repairing those of Lodestar's branches that were moved.
func (c *call) checkouts() ([]listedCheckout, error) {
	infos, err := c.worktrees().List(c.ctx)
	if err != nil {
		return nil, err
	}
	all := make([]listedCheckout, len(infos))
	for i, info := range infos {
		all[i].Info = info
		if !info.Missing || plan.OfBranch(info.Branch) == "" {
			continue
		}
		all[i].Info, err = c.worktrees().Repair(c.ctx, info, c.state.Git.WorkTree(), c.defaultPath(info.Branch))
		if is[*worktree.UnreachableError](err) {
			all[i].unreachable = err
			continue
		}
		if err != nil {
			return nil, err
		}
		if !all[i].Missing {
			c.warn("the repository or the worktree of %s was moved; reconnected it at %s", info.Branch, all[i].Path)
		}
	}
	return all, nil
}

// usualCheckout returns the worktree at a branch's default path, if there is one, and the ref that it has checked out.
func (c *call) usualCheckout(branch string) (dir, head string) {
	path := c.defaultPath(branch)
	if _, err := os.Lstat(filepath.Join(path, ".git")); err != nil {
		return "", ""
	}
	usual, err := gitstore.Open(path)
	if err != nil {
		return "", ""
	}
	defer func() { _ = usual.Close() }() // only read
	if usual.CommonDir() != c.state.Git.CommonDir() {
		return "", ""
	}
	head, _ = usual.Head()
	return usual.WorkTree(), head
}

// defaultTarget returns the branch that plans merge into unless they name another.
func (c *call) defaultTarget() (string, error) {
	config, err := c.open()
	if err != nil {
		return "", err
	}
	if config.Target != "" {
		return config.Target, state.CheckBranch(config.Target)
	}
	var candidates []string
	if _, cloned := c.state.Git.Config("remote.origin.url"); cloned {
		head, _ := c.git().Line(c.ctx, "symbolic-ref", "-q", "refs/remotes/origin/HEAD") // many clones lack it
		candidates = append(candidates, strings.TrimPrefix(head, "refs/remotes/origin/"))
	}
	for _, branch := range append(candidates, "main", "master") {
		if tip, err := c.tip(branch); tip != "" || err != nil {
			return branch, err
		}
	}
	head, _ := c.git().Line(c.ctx, "symbolic-ref", "-q", "HEAD") // a detached HEAD names no branch
	if branch := strings.TrimPrefix(head, branchRefs); branch != "" && plan.OfBranch(branch) == "" {
		return branch, nil
	}
	return "", refuse(BaseMissing, "cannot tell which branch to merge into: name it with plan validate --target, or with the setting target")
}

// pin keeps a code commit from being collected.
func (c *call) pin(planID, name, commit string) error {
	ref := state.KeepPrefix + planID + "/" + name
	old, err := c.state.Tip(ref)
	if err != nil || string(old) == commit {
		return err
	}
	return c.state.Git.SetRef(c.ctx, ref, old, gitstore.Hash(commit))
}

// holds reports whether commit is in the history of tip. In doubt it is not.
func (c *call) holds(tip, commit string) bool {
	return tip != "" && commit != "" && (tip == commit || c.git().Run(c.ctx, "merge-base", "--is-ancestor", commit, tip) == nil)
}
