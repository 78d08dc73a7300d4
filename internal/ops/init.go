package ops

import (
	"errors"

	"lodestar/internal/settings"
	"lodestar/internal/state"
)

// InitResult reports setting up a repository.
type InitResult struct {
	// Created is false if the repository was set up before.
	Created bool   `json:"created"`
	GitDir  string `json:"git_dir"`
}

// Init sets Lodestar up in a repository.
var Init = Op[struct{}, InitResult]{Info{
	Name: "init", Effect: Writes, Summary: "Set Lodestar up in this repository",
	Explain: `Creates refs/lodestar/config. No file, branch or hook is touched, and every worktree shares the state.
Running it again changes nothing.`,
}, runInit}

func runInit(c *call, _ struct{}) (res InitResult, err error) {
	if _, err = c.open(); errors.Is(err, state.ErrNotInitialized) {
		err = c.state.UpdateSettings(c.ctx, c.event("", "init"), func(*settings.Settings) error { return nil })
	}
	if err != nil {
		return res, err
	}
	c.suggest(c.cmd("agent.join"), c.cmd("plan.add", "--explain"), c.cmd("status"))
	return InitResult{Created: c.state.Wrote, GitDir: c.state.Git.CommonDir()}, nil
}
