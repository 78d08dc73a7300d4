package team

import (
	"fmt"

	"lodestar/internal/agentcmd"
	"lodestar/internal/ops"
	"lodestar/internal/settings"
)

// permit works out what the team's workers may do. It does so once, so that no worker widens it for the next.
func (t *Team) permit(c *ops.Call, worker settings.Worker, strict bool) error {
	if strict {
		t.Permissions = agentcmd.Permissions{Strict: true}
		return nil
	}
	for _, command := range worker.Commands() {
		if err := c.RequireTrust(command.Source, command.Run); err != nil {
			return err
		}
	}
	files, err := c.Workspace().TrackedFiles(c.Ctx, c.Env.Dir)
	if err != nil {
		return fmt.Errorf("find the project's toolchains: %w", err)
	}
	t.Permissions = agentcmd.Project{Files: files, Checks: t.Checks, Allow: worker.Allow}.Permissions()
	return nil
}

// Allowed lists the commands that the team's workers may run with any further arguments, where their host has rules.
func (t Team) Allowed() []string { return t.Permissions.Allowed(t.Checks) }
