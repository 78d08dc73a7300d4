// Package settings defines the project settings, which every clone shares.
package settings

import (
	"cmp"
	"time"
)

// UnblockOn says which status of a dependency lets its dependents start.
type UnblockOn string

// The values of unblock_on.
const (
	OnVerified UnblockOn = "verified"
	OnDone     UnblockOn = "done"
)

// Choices lists the values.
func (UnblockOn) Choices() []string { return []string{string(OnVerified), string(OnDone)} }

// Mode says who decides between clones.
type Mode string

// The values of sync.mode.
const (
	Local  Mode = "local"
	Shared Mode = "shared"
)

// Choices lists the values.
func (Mode) Choices() []string { return []string{string(Local), string(Shared)} }

// Settings holds what was set. Effective fills in the rest.
type Settings struct {
	// Target is the branch that plans merge into; empty means the repository's default branch.
	Target    string    `yaml:"target,omitempty"`
	UnblockOn UnblockOn `yaml:"unblock_on,omitempty"`
	Lease     Lease     `yaml:"lease,omitempty"`
	Sync      Sync      `yaml:"sync,omitempty"`
	Worktree  Worktree  `yaml:"worktree,omitempty"`
	Checks    []Check   `yaml:"checks,omitempty"`
}

// Lease holds the settings of leases.
type Lease struct {
	TTL time.Duration `yaml:"ttl,omitempty"`
	// Skew is how long another clone's lease is respected after it has run out, since clocks differ.
	Skew *time.Duration `yaml:"skew,omitempty"`
}

// Sync holds the settings of sharing state with a remote.
type Sync struct {
	Mode Mode `yaml:"mode,omitempty"`
	// Branches carries state on branches, for hosts that refuse other refs.
	Branches bool `yaml:"branches,omitempty"`
}

// Worktree holds the settings of new worktrees.
type Worktree struct {
	// Setup is a shell command that runs in each new worktree.
	Setup string `yaml:"setup,omitempty"`
}

// Effective returns s with a default for everything that was not set.
func (s Settings) Effective() Settings {
	s.UnblockOn = cmp.Or(s.UnblockOn, OnVerified)
	s.Lease.TTL = cmp.Or(s.Lease.TTL, 15*time.Minute)
	s.Lease.Skew = cmp.Or(s.Lease.Skew, new(2*time.Minute))
	s.Sync.Mode = cmp.Or(s.Sync.Mode, Local)
	return s
}

// Command is a shell command that the settings hold.
type Command struct {
	// Source says where it stands.
	Source, Run string
}

// Commands lists every command in the settings.
func (s *Settings) Commands() (commands []Command) {
	if s.Worktree.Setup != "" {
		commands = append(commands, Command{"worktree.setup", s.Worktree.Setup})
	}
	for _, check := range s.Checks {
		if check.Run != "" {
			commands = append(commands, Command{"check " + check.Name, check.Run})
		}
	}
	return commands
}
