package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"gopkg.in/yaml.v3"

	"lodestar/plan"
)

// Severity says what a failed check stops.
type Severity string

// The severities. Required is the default.
const (
	Blocking      Severity = "blocking"
	Required      Severity = "required"
	Advisory      Severity = "advisory"
	Informational Severity = "informational"
)

// Choices lists the values, the gravest first.
func (Severity) Choices() []string {
	return []string{string(Blocking), string(Required), string(Advisory), string(Informational)}
}

// Decisive reports whether a failure of this severity refuses the work.
func (s Severity) Decisive() bool { return s != Advisory && s != Informational }

// Moment says when a check applies.
type Moment string

// The moments.
const (
	AtDone   Moment = "done"
	AtVerify Moment = "verify"
	AtMerge  Moment = "merge"
)

// Choices lists the values.
func (Moment) Choices() []string { return []string{string(AtDone), string(AtVerify), string(AtMerge)} }

// Check is one thing that work has to pass. It is of exactly one kind: Run, Require, Forbid, Schema, WithinLocks,
// SignOff, Opinion or Diagnostics.
type Check struct {
	Name string `yaml:"name"`
	// Run is a shell command that has to succeed, or with MustFail to fail.
	Run      string `yaml:"run,omitempty"`
	MustFail bool   `yaml:"must_fail,omitempty"`
	// Require is a pattern that every changed file has to hold, and Forbid one that none may. Files narrows both.
	Require string   `yaml:"require,omitempty"`
	Forbid  string   `yaml:"forbid,omitempty"`
	Files   []string `yaml:"files,omitempty"`
	// Schema is what File, or the latest handoff of the kind Handoff, has to fit.
	Schema  Schema `yaml:"schema,omitempty"`
	File    string `yaml:"file,omitempty"`
	Handoff string `yaml:"handoff,omitempty"`

	WithinLocks bool `yaml:"within_locks,omitempty"`
	SignOff     bool `yaml:"sign_off,omitempty"`
	// Opinion is a question about the change for the agent command in judge.agent.
	Opinion string `yaml:"opinion,omitempty"`
	// Diagnostics is what the language servers may not find in a changed file. Files narrows it.
	Diagnostics Diagnostics `yaml:"diagnostics,omitempty"`

	Severity Severity      `yaml:"severity,omitempty"`
	At       []Moment      `yaml:"at,omitempty"`
	Timeout  time.Duration `yaml:"timeout,omitempty"`
}

// Level returns the check's severity.
func (c *Check) Level() Severity { return cmp.Or(c.Severity, Required) }

// Limit returns how long the check's command may run.
func (c *Check) Limit() time.Duration {
	if c.Diagnostics != "" {
		return cmp.Or(c.Timeout, 2*time.Minute) // a server does not exit when it has nothing to say
	}
	return cmp.Or(c.Timeout, 10*time.Minute)
}

// Applies reports whether the check runs at a moment. One that names none runs at all, except a sign-off, which a
// person cannot give before the work is done.
func (c *Check) Applies(at Moment) bool {
	if len(c.At) == 0 {
		return !c.SignOff || at != AtDone
	}
	return at == "" || slices.Contains(c.At, at)
}

// Validate says what is wrong with the check.
func (c *Check) Validate() error {
	given := []bool{
		c.Run != "", c.Require != "", c.Forbid != "", c.Schema != "",
		c.WithinLocks, c.SignOff, c.Opinion != "", c.Diagnostics != "",
	}
	kinds := slices.DeleteFunc(given, func(given bool) bool { return !given })
	switch {
	case c.Name == "":
		return errors.New("a check needs a name")
	case len(kinds) != 1:
		return fmt.Errorf("check %q needs exactly one of "+
			"run, require, forbid, schema, within_locks, sign_off, opinion and diagnostics", c.Name)
	case c.MustFail && c.Run == "", len(c.Files) > 0 && c.Require+c.Forbid == "" && c.Diagnostics == "":
		return fmt.Errorf("check %q: must_fail goes with run, and files with require, forbid or diagnostics", c.Name)
	case (c.Schema != "") != (c.File+c.Handoff != ""), c.File != "" && c.Handoff != "":
		return fmt.Errorf("check %q: a schema goes with either a file or a handoff", c.Name)
	}
	if i := slices.IndexFunc(c.Files, func(glob string) bool { return !plan.ValidLock(glob) }); i >= 0 {
		return fmt.Errorf("check %q: %q is not a well-formed glob", c.Name, c.Files[i])
	}
	if _, err := regexp.Compile(c.Require + c.Forbid); err != nil {
		return fmt.Errorf("check %q: %w", c.Name, err)
	}
	return nil
}

// Describe says what the check asks for.
func (c *Check) Describe() string {
	among := strings.TrimSuffix(" in "+strings.Join(c.Files, ", "), " in ")
	switch {
	case c.MustFail:
		return c.Run + " (has to fail)"
	case c.Require != "":
		return "every changed file" + among + " has to match " + c.Require
	case c.Forbid != "":
		return "no changed file" + among + " may match " + c.Forbid
	case c.Schema != "":
		return cmp.Or(c.File, "the "+c.Handoff+" handoff") + " has to fit the schema " + string(c.Schema)
	case c.Diagnostics != "":
		return "the language servers may find no " + string(c.Diagnostics) + " in a changed file" + among
	case c.WithinLocks:
		return "changes have to stay inside the allowed paths"
	case c.SignOff:
		return "a person has to sign the work off"
	}
	return cmp.Or(c.Run, "a model is asked: "+c.Opinion)
}

// Pattern compiles Require or Forbid. ^ and $ match at each line.
func (c *Check) Pattern() (*regexp.Regexp, error) {
	return regexp.Compile("(?m)" + c.Require + c.Forbid)
}

// Schema is a JSON Schema as JSON text, or the path of one in the tree being judged.
type Schema string

// Inline reports whether s is a schema and not a path.
func (s Schema) Inline() bool { return strings.HasPrefix(string(s), "{") }

// FromYAML reads a schema that is written in place, or a path.
func (s *Schema) FromYAML(n *yaml.Node) (err error) {
	*s = Schema(strings.TrimSpace(n.Value))
	if n.Kind != yaml.ScalarNode {
		var value map[string]any
		if err := n.Decode(&value); err != nil {
			return errors.New("expected a JSON Schema, or the path of one")
		}
		text, err := json.Marshal(value)
		*s = Schema(text)
		if err != nil {
			return err
		}
	}
	if s.Inline() {
		_, err = s.Resolve()
	}
	return err
}

// Resolve prepares an inline schema for validating. It loads nothing, so a reference to another document is an error.
func (s Schema) Resolve() (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(s), &schema); err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	return schema.Resolve(nil)
}
