// Package judge decides whether work passes its checks.
package judge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/secret"
	"lodestar/internal/settings"
)

// Work is what is being judged. Its methods are called only by the checks that need them.
type Work interface {
	// Subject names the task or the plan as a command line does.
	Subject() string
	// Tree is the id of the tree that is judged.
	Tree() string
	// Dir returns a checkout of the tree, and Env the variables for a command that runs there.
	Dir() (string, error)
	Env() []string
	// CheckoutEnv returns further variables that belong to the checkout. A pass is reused whatever they were.
	CheckoutEnv(dir string) ([]string, error)
	// Changed lists the paths that the work added, changed or deleted, and Diff gives that as a patch.
	Changed() ([]string, error)
	Diff() (string, error)
	// Read returns files of the tree by path, leaving out those that it lacks.
	Read(paths ...string) (map[string][]byte, error)
	// Handoff returns the latest body of a kind of handoff.
	Handoff(kind string) (body string, found bool, err error)
	// Locks returns the paths that the work was meant to change, and Goal what it was meant to do.
	Locks() []string
	Goal() string
	// Granted returns what was said when a check was signed off, or its failure overridden, for this work.
	Granted(check string) (reason string, ok bool)
	// MayHaveLeftovers reports whether the checkout can hold ignored files of other work.
	MayHaveLeftovers() bool
	// Passed reports whether a result with this key has passed before.
	Passed(key string) bool
}

// Status is how a check came out.
type Status string

// The statuses.
const (
	Passed     Status = "passed"
	Failed     Status = "failed"
	Overridden Status = "overridden"
	// Skipped marks a check that was not run, because an earlier failure had decided the verdict.
	Skipped Status = "skipped"
)

// Result is one check's outcome.
type Result struct {
	Name     string            `json:"name" yaml:"name"`
	Severity settings.Severity `json:"severity" yaml:"severity"`
	Status   Status            `json:"status" yaml:"status"`
	// Reused is true if the check had passed on the same tree before.
	Reused bool `json:"reused,omitempty" yaml:"reused,omitempty"`
	// Output is the end of what the check had to say, and Reason why a failure was overridden.
	Output string `json:"output,omitempty" yaml:"output,omitempty"`
	Reason string `json:"reason,omitempty" yaml:"reason,omitempty"`
	// Key identifies the check together with all that it looked at. It is set if a pass may be reused.
	Key string `json:"-" yaml:"-"`
}

// Verdict is the outcome of all checks on one tree.
type Verdict struct {
	Passed bool   `json:"passed" yaml:"passed"`
	Tree   string `json:"tree" yaml:"tree"`
	// Checks is a hash of the checks' definitions.
	Checks  string   `json:"checks" yaml:"checks"`
	Results []Result `json:"results" yaml:"results"`
}

// Failures returns the results that refuse the work.
func (v *Verdict) Failures() []Result {
	harmless := func(r Result) bool { return r.Status != Failed || !r.Severity.Decisive() }
	return slices.DeleteFunc(slices.Clone(v.Results), harmless)
}

// Judge runs checks.
type Judge struct {
	// Agent is the command that gives a model's opinion.
	Agent string
	// Servers give diagnostics.
	Servers []settings.LanguageServer
}

// Commands returns the shell commands that judging would run. The caller has to trust them first.
func (j Judge) Commands(checks []settings.Check) (commands []settings.Command) {
	for _, check := range checks {
		switch {
		case check.Run != "":
			commands = append(commands, settings.Command{Source: "check " + check.Name, Run: check.Run})
		case check.Opinion != "" && j.Agent != "":
			commands = append(commands, settings.Command{Source: "judge.agent", Run: j.Agent})
		case check.Diagnostics != "":
			for _, server := range j.Servers {
				commands = append(commands, server.Command())
			}
		}
	}
	return commands
}

// Run judges the work. Blocking checks go first, and the first that fails ends the run. Every other check is run, so
// that the feedback is complete. Opinions go last and are asked only of work that has passed the rest: they can
// refuse it, never rescue it.
func (j Judge) Run(ctx context.Context, checks []settings.Check, work Work) (Verdict, error) {
	v := Verdict{Passed: true, Tree: work.Tree(), Results: []Result{}}
	checks = slices.Clone(checks)
	slices.SortStableFunc(checks, func(a, b settings.Check) int { return cmp.Compare(runOrder(a), runOrder(b)) })
	var definitions []string
	blocked := false
	factsPassed := true // No check has failed, besides opinions.
	for _, check := range checks {
		definitions = append(definitions, j.definition(check), string(check.Level()))
		r := Result{Name: check.Name, Severity: check.Level(), Status: Skipped}
		if !blocked && (factsPassed || check.Opinion == "") {
			if err := j.runCheck(ctx, check, work, &r); err != nil {
				return v, fmt.Errorf("check %s: %w", check.Name, err)
			}
		}
		if r.Status == Failed && r.Severity == settings.Advisory {
			if reason, ok := work.Granted(check.Name); ok {
				r.Status, r.Reason = Overridden, reason
			}
		}
		if r.Status == Failed && r.Severity.Decisive() {
			v.Passed = false
			blocked = r.Severity == settings.Blocking
			factsPassed = factsPassed && check.Opinion != ""
		}
		v.Results = append(v.Results, r)
	}
	v.Checks = digest(definitions...)
	return v, nil
}

// runOrder puts opinions after the other checks, and among each the blocking ones first.
func runOrder(check settings.Check) int {
	n := 0
	if check.Opinion != "" {
		n += 2
	}
	if check.Severity != settings.Blocking {
		n++
	}
	return n
}

// definition spells out what a check does, whenever it runs and however much it weighs.
func (j Judge) definition(check settings.Check) string {
	check.At, check.Severity = nil, ""
	if check.Opinion == "" {
		j.Agent = ""
	}
	if check.Diagnostics == "" {
		j.Servers = nil
	}
	return fmt.Sprintf("%#v %q %q", check, j.Agent, j.Servers)
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// runCheck runs one check, or reuses its earlier pass, and fills in r.
func (j Judge) runCheck(ctx context.Context, check settings.Check, work Work, r *Result) (err error) {
	// Stored settings may come from a later release, or from a hand.
	if err := check.Validate(); err != nil {
		r.Status, r.Output = Failed, err.Error()
		return nil //nolint:nilerr // a check that makes no sense has failed
	}
	var question string
	if check.Opinion != "" {
		question, err = opinionPrompt(check, work)
		if err != nil {
			return err
		}
	}
	if check.Run != "" || check.Opinion != "" {
		// A command that names these variables can come out differently for another task or base on the same tree.
		named := slices.DeleteFunc(slices.Clone(work.Env()), func(pair string) bool {
			name, _, _ := strings.Cut(pair, "=")
			return !strings.Contains(check.Run, name)
		})
		if work.MayHaveLeftovers() {
			named = append(named, "leftovers") // such a pass must never stand in for one in a clean checkout
		}
		r.Key = digest(append(named, work.Tree(), j.definition(check), question)...)
		if work.Passed(r.Key) {
			r.Status, r.Reused = Passed, true
			return nil
		}
	}
	var f finding
	switch {
	case check.Run != "":
		f, err = runCommand(ctx, check, work)
	case check.Opinion != "":
		f, err = j.askOpinion(ctx, check, work, question)
	case check.Schema != "":
		f, err = fitSchema(check, work)
	case check.Diagnostics != "":
		f, err = j.diagnose(ctx, check, work)
	case check.WithinLocks:
		f, err = stayWithinLocks(work)
	case check.SignOff:
		f.output, f.ok = work.Granted(check.Name)
		if !f.ok {
			f.output = "a person has to sign this work off: lodestar check " +
				work.Subject() + " --sign-off " + check.Name
		}
	default:
		f, err = matchPattern(check, work)
	}
	// A schema or a language server may quote a credential too.
	r.Status, r.Output = Failed, secret.Mask(f.output)
	if f.ok {
		r.Status = Passed
	}
	return err
}
