package flow

import (
	"fmt"
	"strings"

	"lodestar/internal/prompt/brief"
)

// Facts are what a prompt's template can name.
type Facts struct{ ID, Title, Plan, Worktree string }

// Fill replaces {{id}}, {{title}}, {{plan}} and {{worktree}}. What it puts in is not looked at again.
func Fill(template string, f Facts) (string, error) {
	values := map[string]string{"id": f.ID, "title": f.Title, "plan": f.Plan, "worktree": f.Worktree}
	var b strings.Builder
	for {
		before, rest, found := strings.Cut(template, "{{")
		b.WriteString(before)
		if !found {
			return b.String(), nil
		}
		name, after, closed := strings.Cut(rest, "}}")
		value, known := values[strings.TrimSpace(name)]
		if !closed || !known {
			return "", fmt.Errorf("its prompt has {{%.20s}}, and can name only id, title, plan and worktree", name)
		}
		b.WriteString(value)
		template = after
	}
}

// AnswerForm says what the stage's answer has to look like. how says how an answer without a schema gives its verdict.
func (s *Stage) AnswerForm(how string) string {
	form := "Answer in plain text or Markdown."
	if s.Schema != "" {
		form = "Answer with one JSON or YAML document that fits this schema:\n" + string(s.Schema)
		how = `as the answer's field "verdict"`
	}
	if _, plain := s.Next[Pass]; !plain || len(s.Next) > 1 {
		form += "\nGive a verdict " + how + ": " + strings.Join(s.Verdicts(), ", ") + "."
	}
	return form
}

// Attempt is an answer that was refused.
type Attempt struct {
	Answer string
	Errors []string
}

// Feedback returns what a retry is told, which grows with each failure: the errors, then the earlier attempts too, and
// then, from the third failure or on the last try, the advice to split the task.
func Feedback(failed []Attempt, attempts int) []brief.Section {
	const longestQuote, mostQuoted = 4000, 3
	if len(failed) == 0 {
		return nil
	}
	last := failed[len(failed)-1]
	sections := []brief.Section{{Heading: "Why the last answer was turned back", Body: brief.List(last.Errors)}}
	if len(failed) == 1 {
		return sections
	}
	var earlier strings.Builder
	for i := max(0, len(failed)-mostQuoted); i < len(failed); i++ {
		answer := strings.ToValidUTF8(failed[i].Answer[:min(len(failed[i].Answer), longestQuote)], "")
		fmt.Fprintf(&earlier, "Attempt %d:\n%s\n", i+1, strings.TrimRight(answer, "\n"))
		if i < len(failed)-1 {
			earlier.WriteString("It failed with:\n" + brief.List(failed[i].Errors) + "\n")
		}
	}
	sections = append(sections, brief.Section{Heading: "Earlier attempts", Body: earlier.String()})
	if len(failed) >= 3 || len(failed) >= attempts-1 {
		const advice = "The task may be too large. Consider a split into smaller tasks, " +
			"with lodestar task create --parent, instead of trying the same approach again."
		sections = append(sections, brief.Section{Heading: "Advice", Body: advice})
	}
	return sections
}
