package ops

import (
	"lodestar/plan"
	"lodestar/worktree"
)

// RequireTrustedSetup refuses to make a worktree whose setup command may not run.
func (c *Call) RequireTrustedSetup() error {
	_, err := c.trustedSetup()
	return err
}

// trustedSetup returns the setup command, or "" if there is none. It refuses one that is not trusted.
func (c *Call) trustedSetup() (string, error) {
	config, err := c.Open()
	if err != nil || config.Worktree.Setup == "" {
		return "", err
	}
	if err := c.RequireTrust("worktree.setup", config.Worktree.Setup); err != nil {
		return "", err
	}
	return config.Worktree.Setup, nil
}

// EnsureWorktree gives one of Lodestar's branches a worktree that is set up, making the branch at start if need be.
func (c *Call) EnsureWorktree(branch, start string) (worktree.Created, error) {
	if err := c.RequireTrustedSetup(); err != nil {
		return worktree.Created{}, err
	}
	made, err := c.Workspace().EnsureWorktree(c.Ctx, branch, start)
	if err != nil {
		return made, err
	}
	return made, c.SetUp(made.Path, made.Outcome != worktree.OutcomeAdopted)
}

// SetUp runs the setup command in a worktree, until it has succeeded there once.
func (c *Call) SetUp(dir string, fresh bool) error {
	command, err := c.trustedSetup()
	if err != nil || command == "" {
		return err
	}
	return c.Workspace().RunSetup(c.Ctx, dir, command, fresh)
}

// DropSetUpEdits keeps what set-up changed in a plan's worktree from holding up the changes of another branch.
func (c *Call) DropSetUpEdits(p *plan.Plan, arriving string) error {
	return c.Workspace().DropSetUpEdits(c.Ctx, p, arriving)
}
