// Package settings defines the project settings, which every clone shares.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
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

// Via says how a merge reaches its target.
type Via string

// The values of merge.via.
const (
	ViaLocal Via = "local"
	ViaPush  Via = "push"
	ViaPR    Via = "pr"
)

// Choices lists the values.
func (Via) Choices() []string { return []string{string(ViaLocal), string(ViaPush), string(ViaPR)} }

// Merge holds the settings of merges.
type Merge struct {
	Via Via `yaml:"via,omitempty"`
}

// Settings holds what was set. Effective fills in the rest.
type Settings struct {
	// Target is the branch that plans merge into; empty means the repository's default branch.
	Target    string    `yaml:"target,omitempty"`
	UnblockOn UnblockOn `yaml:"unblock_on,omitempty"`
	Lease     Lease     `yaml:"lease,omitempty"`
	Sync      Sync      `yaml:"sync,omitempty"`
	Merge     Merge     `yaml:"merge,omitempty"`
	Worktree  Worktree  `yaml:"worktree,omitempty"`
	Checks    []Check   `yaml:"checks,omitempty"`
	// ChecksFor holds the checks of single plans and tasks, by "plan" or "plan/task".
	ChecksFor map[string][]Check `yaml:"checks_for,omitempty"`
	Judge     Judge              `yaml:"judge,omitempty"`
	Flow      Flow               `yaml:"flow,omitempty"`
	Worker    Worker             `yaml:"worker,omitempty"`
	Context   Context            `yaml:"context,omitempty"`
	// LanguageServers serve the search for context, and checks of diagnostics.
	LanguageServers []LanguageServer `yaml:"language_servers,omitempty"`
}

// Judge holds the settings of the judge.
type Judge struct {
	// Agent is a shell command that reads a question on its standard input, and prints a model's answer.
	Agent string `yaml:"agent,omitempty"`
}

// Flow holds the settings of flows.
type Flow struct {
	// Attempts is how many answers a stage turns back before its task is held for a person.
	Attempts int `yaml:"attempts,omitempty"`
}

// Validate says what is wrong with the settings as a whole.
func (s *Settings) Validate() error {
	if s.Flow.Attempts < 0 {
		return errors.New("flow.attempts is negative")
	}
	if s.Context.Budget < 0 || s.Context.Brief != nil && *s.Context.Brief < 0 {
		return errors.New("context.budget and context.brief cannot be negative")
	}
	for _, scope := range append([]string{""}, slices.Sorted(maps.Keys(s.ChecksFor))...) {
		checks := s.Checks
		if scope != "" {
			checks = s.ChecksFor[scope]
		}
		for i, check := range checks {
			if slices.ContainsFunc(checks[:i], func(other Check) bool { return other.Name == check.Name }) {
				return fmt.Errorf("two checks are called %q", check.Name)
			}
		}
	}
	return s.Worker.Validate()
}

// ChecksAt returns the checks of a task, or of a plan if the task is empty, at a moment or at any. A plan's check
// replaces the project's of the same name, and a task's replaces both. A task's check joins the plan's merge only if
// it names that moment.
func (s *Settings) ChecksAt(planID, task string, at Moment) []Check {
	var checks []Check
	for _, scope := range [][]Check{s.Checks, s.ChecksFor[planID], s.ChecksFor[planID+"/"+task]} {
		for _, check := range scope {
			checks = slices.DeleteFunc(checks, func(wider Check) bool { return wider.Name == check.Name })
			checks = append(checks, check)
		}
	}
	for _, scope := range slices.Sorted(maps.Keys(s.ChecksFor)) {
		for _, check := range s.ChecksFor[scope] {
			if id, ok := strings.CutPrefix(scope, planID+"/"); ok && task == "" && slices.Contains(check.At, AtMerge) {
				check.Name = id + "/" + check.Name
				checks = append(checks, check)
			}
		}
	}
	return slices.DeleteFunc(checks, func(check Check) bool {
		return !check.Applies(at) || task != "" && !check.Applies(AtDone) && !check.Applies(AtVerify) && at == ""
	})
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
	// Teardown is a shell command that runs before a worktree is removed or used again.
	Teardown string `yaml:"teardown,omitempty"`
	// Reuse lets ignored files stay when a checkout is used again.
	Reuse bool `yaml:"reuse,omitempty"`
}

// Effective returns s with a default for everything that was not set.
func (s Settings) Effective() Settings {
	s.UnblockOn = cmp.Or(s.UnblockOn, OnVerified)
	s.Lease.TTL = cmp.Or(s.Lease.TTL, 15*time.Minute)
	s.Lease.Skew = cmp.Or(s.Lease.Skew, new(2*time.Minute))
	s.Flow.Attempts = cmp.Or(s.Flow.Attempts, 3)
	s.Context.Budget = cmp.Or(s.Context.Budget, 8000)
	s.Context.Brief = cmp.Or(s.Context.Brief, new(4000))
	s.Sync.Mode = cmp.Or(s.Sync.Mode, Local)
	s.Merge.Via = cmp.Or(s.Merge.Via, ViaLocal)
	return s
}

// Command is a shell command that the settings hold.
type Command struct {
	// Source says where it stands.
	Source, Run string
}

// Commands lists every command in the settings.
func (s *Settings) Commands() (commands []Command) {
	commands = []Command{
		{"worktree.setup", s.Worktree.Setup}, {"worktree.teardown", s.Worktree.Teardown}, {"judge.agent", s.Judge.Agent},
	}
	commands = append(commands, s.Worker.Commands()...)
	for _, server := range s.LanguageServers {
		commands = append(commands, server.Command())
	}
	for _, check := range s.Checks {
		commands = append(commands, Command{"check " + check.Name, check.Run})
	}
	for _, scope := range slices.Sorted(maps.Keys(s.ChecksFor)) {
		for _, check := range s.ChecksFor[scope] {
			commands = append(commands, Command{"check " + check.Name + " of " + scope, check.Run})
		}
	}
	return slices.DeleteFunc(commands, func(c Command) bool { return c.Run == "" })
}
