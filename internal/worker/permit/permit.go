// Package permit decides whether the built-in worker may use a tool.
package permit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Verdict is what a rule says.
type Verdict int

// The verdicts.
const (
	Allow Verdict = iota + 1
	Ask
	Deny
)

// Kind says how patterns are matched against a subject.
type Kind int

// The kinds.
const (
	// Arguments is a call's arguments as JSON, in which a star matches anything.
	Arguments Kind = iota
	// Path is a file's path from the worktree, matched as a glob.
	Path
	// Command is a line for the shell, each of whose commands is matched by itself.
	Command
)

// Request is a call that wants to run.
type Request struct {
	Tool    string
	Kind    Kind
	Subject string
	// Alias is the path as it was given, if symbolic links lead from there to the subject.
	Alias string
	// Default applies where no rule does.
	Default Verdict
}

// Rule is a verdict on the calls that match TOOL or TOOL(PATTERN).
type Rule struct {
	Verdict       Verdict
	Tool, Pattern string
}

// Parse reads a rule.
func Parse(verdict Verdict, text string) (Rule, error) {
	tool, rest, bracket := strings.Cut(strings.TrimSpace(text), "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	r := Rule{verdict, strings.TrimSpace(tool), strings.TrimSpace(pattern)}
	badTool := r.Tool == "" || strings.ContainsAny(r.Tool, " )") || !doublestar.ValidatePattern(r.Tool)
	badPattern := bracket && (!closed || r.Pattern == "")
	if badTool || badPattern {
		return r, fmt.Errorf("rule %q is not TOOL or TOOL(PATTERN), such as shell(go test *)", text)
	}
	return r, nil
}

func (r Rule) String() string {
	if r.Pattern == "" {
		return r.Tool
	}
	return r.Tool + "(" + r.Pattern + ")"
}

// Covers reports whether the rule is about a tool.
func (r Rule) Covers(tool string) bool { return doublestar.MatchUnvalidated(r.Tool, tool) }

// Check refuses a pattern that could match no subject of this kind.
func (r Rule) Check(kind Kind) error {
	if kind == Path && (!doublestar.ValidatePattern(r.Pattern) || strings.HasPrefix(r.Pattern, "/")) {
		return fmt.Errorf("rule %q does not hold a glob from the top of the worktree, such as docs/**", r)
	}
	return nil
}

// Rules is a policy. Their order does not matter: of those that match, the strictest counts.
type Rules []Rule

// Decide returns the verdict on a request, and for a refusal the rule that gave it.
func (rules Rules) Decide(req Request) (Verdict, Rule) {
	rules = slices.DeleteFunc(slices.Clone(rules), func(r Rule) bool { return !r.Covers(req.Tool) })
	// Any spelling is enough to refuse. To allow, each part has to match, and there has to be one.
	spellings := []string{req.Subject}
	parts := [][]string{{req.Subject}}
	unsure := false
	if req.Alias != "" {
		spellings = append(spellings, req.Alias)
	}
	if req.Kind == Command {
		line := readLine(req.Subject)
		spellings, parts, unsure = line.spellings, line.parts, line.unsure
	}
	for _, verdict := range []Verdict{Deny, Ask} {
		if rule, found := rules.find(verdict, req.Kind, spellings); found {
			return verdict, rule
		}
	}
	if unsure && slices.ContainsFunc(rules, func(r Rule) bool { return r.Verdict == Deny }) {
		return Ask, Rule{} // it may hide what a rule refuses
	}
	allowsWhole := slices.ContainsFunc(rules, func(r Rule) bool { return r.allowsWhole(req) })
	if allowsWhole || rules.allowEach(req.Kind, parts) {
		return Allow, Rule{}
	}
	return cmp.Or(req.Default, Ask), Rule{}
}

// find returns the first rule with this verdict that matches any of the subjects.
func (rules Rules) find(verdict Verdict, kind Kind, subjects []string) (Rule, bool) {
	for _, r := range rules {
		matches := func(subject string) bool { return r.matches(kind, subject) }
		if r.Verdict == verdict && (r.Pattern == "" || slices.ContainsFunc(subjects, matches)) {
			return r, true
		}
	}
	return Rule{}, false
}

// allowEach reports whether there are parts, and each is allowed in one of its spellings.
func (rules Rules) allowEach(kind Kind, parts [][]string) bool {
	for _, spellings := range parts {
		if _, allowed := rules.find(Allow, kind, spellings); !allowed {
			return false
		}
	}
	return len(parts) > 0
}

// allowsWhole reports whether the rule allows a request whatever its parts are.
func (r Rule) allowsWhole(req Request) bool {
	if r.Verdict != Allow {
		return false
	}
	if r.Pattern == "" {
		return true
	}
	exact := r.Pattern == req.Subject && !strings.Contains(r.Pattern, "*")
	return req.Kind == Command && (r.Pattern == "*" || exact)
}

func (r Rule) matches(kind Kind, subject string) bool {
	if kind != Path {
		// "go test *" is also "go test" alone, but not "go tester".
		command, anyArguments := strings.CutSuffix(r.Pattern, " *")
		return wildcard(r.Pattern, subject) || anyArguments && wildcard(command, subject)
	}
	pattern := strings.TrimSuffix(strings.TrimPrefix(r.Pattern, "./"), "/")
	if r.Verdict != Allow {
		// On some systems another case is the same file.
		pattern, subject = strings.ToLower(pattern), strings.ToLower(subject)
	}
	if doublestar.MatchUnvalidated(pattern, subject) {
		return true
	}
	// A directory stands for all that is in it.
	return !strings.HasSuffix(pattern, "*") && doublestar.MatchUnvalidated(pattern+"/**", subject)
}

// wildcard matches text against a pattern in which a star stands for anything.
func wildcard(pattern, text string) bool {
	pieces := strings.Split(pattern, "*")
	text, ok := strings.CutPrefix(text, pieces[0])
	if len(pieces) == 1 {
		return ok && text == ""
	}
	for i := 1; ok && i < len(pieces)-1; i++ {
		_, text, ok = strings.Cut(text, pieces[i])
	}
	return ok && strings.HasSuffix(text, pieces[len(pieces)-1])
}
