// Package flow holds the rules of flows: state machines in which roles hand work on through gates. It is pure.
package flow

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lodestar/internal/settings"
	"lodestar/internal/strictyaml"
	"lodestar/internal/textfile"
	"lodestar/plan"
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

// Parse reads a definition. A fault in it is a *textfile.Error.
func Parse(data []byte) (*Definition, error) {
	d := &Definition{For: OnTask}
	if err := strictyaml.Merge(data, d); err != nil {
		return nil, err
	}
	if d.Name == "" || len(d.Stages) == 0 {
		return nil, &textfile.Error{Line: max(d.line, 1), Message: "a flow needs a name, and at least one stage"}
	}
	if err := plan.CheckID(d.Name); err != nil {
		return nil, &textfile.Error{Line: d.line, Message: fmt.Sprintf("the flow's name: %v", err)}
	}
	for i := range d.Stages {
		s := &d.Stages[i]
		if s.Produces = strings.ToLower(s.Produces); s.Produces == "" {
			s.Produces = strings.ToLower(s.Name)
		}
		if len(s.Next) == 0 {
			if s.Next = (map[string]string{Pass: End}); i+1 < len(d.Stages) {
				s.Next[Pass] = d.Stages[i+1].Name
			}
		}
	}
	// Each pass covers all stages before the next begins, so that a mistyped name is blamed, not the path that it cuts.
	for _, check := range []func(*Stage) error{d.check, d.checkNext, d.checkPaths} {
		for i := range d.Stages {
			s := &d.Stages[i]
			if err := check(s); err != nil {
				return nil, &textfile.Error{Line: s.line, Message: fmt.Sprintf("stage %q: %v", s.Name, err)}
			}
		}
	}
	return d, nil
}

func (d *Definition) check(s *Stage) error {
	if s.Name == "" || s.Role == "" || strings.TrimSpace(s.Prompt) == "" {
		return errors.New("it needs a name, a role and a prompt")
	}
	if err := cmp.Or(plan.CheckID(s.Name), plan.CheckID(s.Role)); err != nil {
		return fmt.Errorf("its name and its role are ids: %w", err)
	}
	switch {
	case s.Name == End:
		return errors.New("that name is kept for the end of the flow")
	case d.Stage(s.Name) != s:
		return errors.New("an earlier stage has that name")
	case s.Schema != "" && !s.Schema.Inline():
		return errors.New("its schema has to be written in place")
	case s.Changes && s.Schema == "":
		return errors.New("changes needs a schema, for an answer that lists files")
	case s.Action != "" && (s.Action == Finish) != (d.For == OnTask):
		return fmt.Errorf("action %s is not for a flow on a %s", s.Action, d.For)
	}
	for _, kind := range append([]string{s.Produces}, s.Reads...) {
		if err := plan.CheckID(kind); err != nil {
			return fmt.Errorf("a kind of handoff: %w", err)
		}
	}
	for i, check := range s.Checks {
		if slices.ContainsFunc(s.Checks[:i], func(other settings.Check) bool { return other.Name == check.Name }) {
			return fmt.Errorf("two checks are named %q", check.Name)
		}
	}
	_, err := Fill(s.Prompt, Facts{})
	return err
}

func (d *Definition) checkNext(s *Stage) error {
	for _, verdict := range s.Verdicts() {
		if plan.CheckID(verdict) != nil || verdict != strings.ToLower(verdict) {
			return fmt.Errorf("next: the verdict %q must be a lower-case word", verdict)
		}
		if next := s.Next[verdict]; next != End && d.Stage(next) == nil {
			return fmt.Errorf("next: there is no stage %q", next)
		}
	}
	return nil
}

func (d *Definition) checkPaths(s *Stage) error {
	if !d.reaches(d.Stages[0].Name, s.Name) {
		return errors.New("no transition leads to it")
	}
	if !d.reaches(s.Name, End) {
		return errors.New("no transitions lead from it to the end")
	}
	// A gate with no files to compare with would pass everything.
	for _, name := range []string{s.Keeps, s.Expects} {
		switch earlier := d.Stage(name); {
		case name == "":
		case earlier == nil:
			return fmt.Errorf("there is no stage %q", name)
		case earlier == s || !d.reaches(name, s.Name):
			return fmt.Errorf("stage %q does not come before it", name)
		case earlier.Schema == "":
			return fmt.Errorf("stage %q needs a schema, for an answer that lists files", name)
		}
	}
	return nil
}

func (d *Definition) reaches(from, to string) bool {
	seen := map[string]bool{}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == to {
			return true
		}
		if s := d.Stage(queue[0]); s != nil && !seen[s.Name] {
			seen[s.Name], queue = true, slices.AppendSeq(queue, maps.Values(s.Next))
		}
	}
	return false
}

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

//go:embed builtin/*.yaml
var builtin embed.FS

// Builtin returns the file of a built-in flow, or nil.
func Builtin(name string) []byte {
	data, _ := builtin.ReadFile("builtin/" + name + ".yaml")
	return data
}

// Builtins lists the built-in flows.
func Builtins() (names []string) {
	entries, _ := builtin.ReadDir("builtin")
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".yaml"))
	}
	return names
}
