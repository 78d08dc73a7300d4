package ops

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/shell"
	"lodestar/plan"
	"lodestar/worktree"
)

// requireTrustedSetup refuses to make a worktree whose setup command may not run.
func (c *call) requireTrustedSetup() error {
	config, err := c.open()
	if err != nil || config.Worktree.Setup == "" {
		return err
	}
	return c.requireTrust("worktree.setup", config.Worktree.Setup)
}

// ensureWorktree gives one of Lodestar's branches a worktree, making the branch at start if need be.
func (c *call) ensureWorktree(branch, start string) (made worktree.Created, err error) {
	if err := c.requireTrustedSetup(); err != nil {
		return made, err
	}
	made, err = c.worktrees().Ensure(c.ctx, worktree.Spec{Branch: branch, Start: start, Path: c.defaultPath(branch), IncludeFrom: c.includeFrom()})
	if err != nil {
		return made, fmt.Errorf("make a worktree for %s: %w", branch, err)
	}
	if made.Warning != "" {
		c.warn("%s", made.Warning)
	}
	return made, c.setUp(made.Path, made.Outcome != worktree.OutcomeAdopted)
}

// includeFrom returns the checkout whose .worktreeinclude applies.
func (c *call) includeFrom() string { return cmp.Or(c.mainDir(), c.state.Git.WorkTree()) }

// setUp runs the setup command in a worktree, until it has succeeded there once. Work can go on without it, so a
// failure is a warning.
func (c *call) setUp(dir string, fresh bool) error {
	config, err := c.open()
	if err != nil || config.Worktree.Setup == "" {
		return err
	}
	if err := c.requireTrustedSetup(); err != nil {
		return err
	}
	git, err := gitstore.Open(dir)
	if err != nil {
		return err
	}
	marker := filepath.Join(git.GitDir(), "lodestar", "set-up")
	if _, err := os.Stat(marker); git.Close() == nil && err == nil && !fresh {
		return nil
	}
	_ = os.Remove(marker)
	var result shell.Result
	err = worktree.Provide(c.ctx, dir, func() (err error) {
		result, err = shell.Run(c.ctx, shell.Command{Line: config.Worktree.Setup, Dir: dir, Env: []string{"LODESTAR_MAIN=" + c.includeFrom()}})
		return err
	})
	if err != nil {
		return fmt.Errorf("run worktree.setup: %w", err)
	}
	if !result.OK() {
		c.warn("worktree.setup failed in %s with exit status %d: %s", dir, result.Exit, shell.LastLines(result.Output, 5))
		return nil
	}
	return cmp.Or(gitfile.MkdirAll(filepath.Dir(marker), 0o777), gitfile.WriteFile(marker, nil, 0o666))
}

// dropSetUpEdits keeps what set-up changed in a plan's worktree from holding up the changes of another branch.
func (c *call) dropSetUpEdits(p *plan.Plan, arriving string) error {
	dir, err := c.checkoutOf(p.Branch())
	if err != nil || dir == "" {
		return err
	}
	tip, err := c.tip(arriving)
	if err != nil || tip == "" {
		return err
	}
	return worktree.DropSetUpEdits(c.ctx, dir, tip)
}
