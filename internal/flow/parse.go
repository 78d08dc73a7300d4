package flow

import (
	"cmp"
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
		s.Produces = strings.ToLower(s.Produces)
		if s.Produces == "" {
			s.Produces = strings.ToLower(s.Name)
		}
		if len(s.Next) == 0 {
			s.Next = (map[string]string{Pass: End})
			if i+1 < len(d.Stages) {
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
