// Package flow holds the rules of flows: state machines in which roles hand work on through gates. It is pure.
package flow

import (
	"maps"
	"slices"

	"lodestar/internal/settings"
)

// End is the target of a transition that finishes the flow, and Pass the verdict of an answer that gives none.
const (
	End  = "end"
	Pass = "pass"
)

// Subject says what a flow runs on.
type Subject string

// The subjects. A task is the default.
const (
	OnTask Subject = "task"
	OnPlan Subject = "plan"
)

// Choices lists the values.
func (Subject) Choices() []string { return []string{string(OnTask), string(OnPlan)} }

// Tests says what a stage expects of the project's command checks.
type Tests string

// The expectations.
const (
	TestsPass Tests = "pass"
	TestsFail Tests = "fail"
)

// Choices lists the values.
func (Tests) Choices() []string { return []string{string(TestsPass), string(TestsFail)} }

// Action is what Lodestar does with an answer that has passed its gates.
type Action string

// The actions.
const (
	// Draft makes the answer the plan's document, and Validate validates the plan on approval.
	Draft    Action = "draft"
	Validate Action = "validate"
	// Finish commits the task's work with the answer's message, and marks it done.
	Finish Action = "finish"
	// Audit needs a complete plan, and Integrate also a merge that would succeed. If the answer sends work back,
	// both reopen the tasks that it lists instead.
	Audit     Action = "audit"
	Integrate Action = "integrate"
)

// Choices lists the values.
func (Action) Choices() []string {
	return []string{string(Draft), string(Validate), string(Finish), string(Audit), string(Integrate)}
}

// Definition is a flow. It starts at its first stage.
type Definition struct {
	Name   string  `yaml:"name"`
	About  string  `yaml:"about"`
	For    Subject `yaml:"for"`
	Stages []Stage `yaml:"stages"`

	line int
}

// SetLine implements strictyaml's way of telling a struct where it stands.
func (d *Definition) SetLine(line int) { d.line = line }

// Stage is one role's turn.
type Stage struct {
	Name string `yaml:"name"`
	Role string `yaml:"role"`
	// Person marks a stage that a person answers.
	Person bool   `yaml:"person"`
	Prompt string `yaml:"prompt"`
	// Reads names the kinds of handoff that the prompt quotes, and Produces the kind that the answer becomes.
	Reads    []string        `yaml:"reads"`
	Produces string          `yaml:"produces"`
	Schema   settings.Schema `yaml:"schema"`

	Checks []settings.Check `yaml:"checks"`
	Tests  Tests            `yaml:"tests"`
	// Changes requires the answer's files to be among those that the work changed.
	Changes bool `yaml:"changes"`
	// Keeps names an earlier stage whose files may not have changed since it passed.
	Keeps string `yaml:"keeps"`
	// Expects names an earlier stage whose files the work should keep to. Drift is reported, not refused.
	Expects string `yaml:"expects"`

	Action Action `yaml:"action"`
	// Next maps a verdict to a stage. Without it, the flow goes on to the stage below.
	Next map[string]string `yaml:"next"`

	line int
}

// SetLine implements strictyaml's way of telling a struct where it stands.
func (s *Stage) SetLine(line int) { s.line = line }

// Stage returns the stage of this name, or nil.
func (d *Definition) Stage(name string) *Stage {
	if i := d.index(name); i >= 0 {
		return &d.Stages[i]
	}
	return nil
}

func (d *Definition) index(name string) int {
	return slices.IndexFunc(d.Stages, func(s Stage) bool { return s.Name == name })
}

// Verdicts lists the verdicts that the stage accepts.
func (s *Stage) Verdicts() []string { return slices.Sorted(maps.Keys(s.Next)) }

// SendsBack reports whether a verdict returns work to whoever did it.
func SendsBack(verdict string) bool { return verdict == "revise" || verdict == "reject" }

// Reviews reports whether the stage judges others' work: its role is reviewer, or it can send work back.
func (s *Stage) Reviews() bool {
	return s.Role == "reviewer" || slices.ContainsFunc(s.Verdicts(), SendsBack)
}

// Commands lists the shell commands in the definition.
func (d *Definition) Commands() (commands []settings.Command) {
	for _, s := range d.Stages {
		for _, check := range s.Checks {
			if check.Run != "" {
				commands = append(commands, settings.Command{Source: "flow " + d.Name + ", check " + check.Name, Run: check.Run})
			}
		}
	}
	return commands
}
