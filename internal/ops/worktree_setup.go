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

// RequireTrustedSetup refuses to make a worktree whose setup command may not run.
func (c *Call) RequireTrustedSetup() error {
	config, err := c.Open()
	if err != nil || config.Worktree.Setup == "" {
		return err
	}
	return c.RequireTrust("worktree.setup", config.Worktree.Setup)
}

// EnsureWorktree gives one of Lodestar's branches a worktree, making the branch at start if need be.
func (c *Call) EnsureWorktree(branch, start string) (made worktree.Created, err error) {
	if err := c.RequireTrustedSetup(); err != nil {
		return made, err
	}
	made, err = c.Workspace().Worktrees().Ensure(c.Ctx, worktree.Spec{Branch: branch, Start: start, Path: c.Workspace().DefaultPath(branch), IncludeFrom: c.Workspace().IncludeFrom()})
	if err != nil {
		return made, fmt.Errorf("make a worktree for %s: %w", branch, err)
	}
	if made.Warning != "" {
		c.Warn("%s", made.Warning)
	}
	return made, c.SetUp(made.Path, made.Outcome != worktree.OutcomeAdopted)
}

// SetUp runs the setup command in a worktree, until it has succeeded there once. Work can go on without it, so a
// failure is a warning.
func (c *Call) SetUp(dir string, fresh bool) error {
	config, err := c.Open()
	if err != nil || config.Worktree.Setup == "" {
		return err
	}
	if err := c.RequireTrustedSetup(); err != nil {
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
	err = worktree.Provide(c.Ctx, dir, func() (err error) {
		result, err = shell.Run(c.Ctx, shell.Command{Line: config.Worktree.Setup, Dir: dir, Env: []string{"LODESTAR_MAIN=" + c.Workspace().IncludeFrom()}})
		return err
	})
	if err != nil {
		return fmt.Errorf("run worktree.setup: %w", err)
	}
	if !result.OK() {
		c.Warn("worktree.setup failed in %s with exit status %d: %s", dir, result.Exit, shell.LastLines(result.Output, 5))
		return nil
	}
	return cmp.Or(gitfile.MkdirAll(filepath.Dir(marker), 0o777), gitfile.WriteFile(marker, nil, 0o666))
}

// DropSetUpEdits keeps what set-up changed in a plan's worktree from holding up the changes of another branch.
func (c *Call) DropSetUpEdits(p *plan.Plan, arriving string) error {
	dir, err := c.Workspace().CheckoutOf(c.Ctx, p.Branch())
	if err != nil || dir == "" {
		return err
	}
	tip, err := c.Workspace().Tip(arriving)
	if err != nil || tip == "" {
		return err
	}
	return worktree.DropSetUpEdits(c.Ctx, dir, tip)
}
