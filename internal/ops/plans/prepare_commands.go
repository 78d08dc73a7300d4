package plans

import (
	"fmt"
	"os"
	"strings"

	"lodestar/internal/judge"
	"lodestar/internal/ops"
	"lodestar/internal/settings"
)

// ProposedCommand suits the checkout's toolchain.
type ProposedCommand struct {
	// Purpose says what it would be stored as.
	Purpose string `json:"purpose"`
	Run     string `json:"run"`
}

// proposal holds commands for the settings that the project has left empty.
type proposal struct {
	checks []settings.Check
	setup  string
}

func propose(c *ops.Call, config *settings.Settings) (p proposal) {
	top := c.State.Git.WorkTree()
	if top == "" {
		return p
	}
	if len(config.Checks)+len(config.ChecksFor) == 0 {
		p.checks = judge.Suggest(os.DirFS(top))
	}
	if config.Worktree.Setup == "" {
		p.setup = judge.SuggestSetup(os.DirFS(top))
	}
	return p
}

func (p proposal) commands() (all []ProposedCommand) {
	for _, check := range p.checks {
		all = append(all, ProposedCommand{fmt.Sprintf("check %s (%s)", check.Name, check.Level()), check.Run})
	}
	if p.setup != "" {
		all = append(all, ProposedCommand{"set-up of each worktree", p.setup})
	}
	return all
}

// adopt stores the commands, and trusts them in this clone. What was set in the meantime stays.
func (p proposal) adopt(c *ops.Call) error {
	for _, command := range p.commands() {
		if err := c.TrustList().Add(command.Run); err != nil {
			return err
		}
	}
	event := c.Named("config.set").Event("", "adopt the proposed commands")
	return c.State.UpdateSettings(c.Ctx, event, func(s *settings.Settings) error {
		if len(s.Checks) == 0 {
			s.Checks = p.checks
		}
		if s.Worktree.Setup == "" {
			s.Worktree.Setup = p.setup
		}
		return nil
	})
}

func (p proposal) warnNotAdopted(c *ops.Call) {
	var described []string
	for _, command := range p.commands() {
		described = append(described, fmt.Sprintf("%q as %s", command.Run, command.Purpose))
	}
	c.Warn("proposed for this toolchain, and not used without --yes on the command line: %s",
		strings.Join(described, ", "))
}
