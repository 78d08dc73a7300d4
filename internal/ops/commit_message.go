package ops

import (
	"cmp"
	"fmt"
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/phrase"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// MostInMessage bounds each list in a squash's message.
const MostInMessage = 500

// DescribeSteps returns the text of a squash's message: the plan's title and purpose, and a list of its tasks.
// Below each task stand the subjects of its commits.
func DescribeSteps(p *plan.Plan, purpose string, tasks []plan.Task, commits map[string][]workspace.Commit) string {
	var text strings.Builder
	text.WriteString(cmp.Or(phrase.PlainLine(p.Title), p.ID) + "\n\n")
	if purpose != "" {
		text.WriteString(purpose + "\n\n")
	}
	var unchanged []string
	for i, t := range tasks {
		line := "- " + t.ID + ": " + phrase.PlainLine(t.Title)
		if t.Parent != "" {
			line = "  " + line
		}
		if t.Progress.Status == plan.Cancelled {
			line += " (cancelled)"
		} else if t.Progress.Unchanged() {
			unchanged = append(unchanged, t.ID)
		}
		if i < MostInMessage {
			text.WriteString(line + "\n")
			for _, subject := range OtherSubjects(t.Title, commits[t.ID]) {
				text.WriteString(subjectMark + subject + "\n")
			}
		}
	}
	if len(tasks) > MostInMessage {
		fmt.Fprintf(&text, "- and %d more\n", len(tasks)-MostInMessage)
	}
	if len(unchanged) > 0 {
		text.WriteString("\nChanged nothing: " + strings.Join(lists.UpTo(unchanged, MostInMessage), ", ") + "\n")
	}
	return text.String()
}
