package plans

import (
	"fmt"

	"lodestar/internal/lists"
	"lodestar/internal/phrase"
	"lodestar/plan"
)

// mostSteps bounds the steps that are listed for a person to check.
const mostSteps = 50

// Step is a task as a file gives it.
type Step struct {
	ID        string   `json:"id"`
	Title     string   `json:"title"`
	Parent    string   `json:"parent,omitempty"`
	DependsOn []string `json:"depends_on,omitempty"`
	Finished  bool     `json:"finished,omitempty"`
	// cancelled tells a task that was given up from the other finished ones.
	cancelled bool
}

// firstSteps returns the first of a file's tasks.
func (d *Document) firstSteps() []Step {
	steps := []Step{}
	for _, t := range lists.UpTo(d.Tasks, mostSteps) {
		steps = append(steps, Step{
			ID: t.ID, Title: t.Title, Parent: t.Parent, DependsOn: t.DependsOn,
			Finished: t.Progress.Status.Closed(), cancelled: t.Progress.Status == plan.Cancelled,
		})
	}
	return steps
}

// DescribeSteps returns an indented line for each of the first steps of a file that has so many in all.
func DescribeSteps(steps []Step, total int) (lines []string) {
	for _, step := range steps {
		line := "  " + step.ID + "  " + phrase.OneLine(step.Title)
		if step.Parent != "" {
			line = "  " + line
		}
		switch {
		case step.cancelled:
			line += "  (cancelled)"
		case step.Finished:
			line += "  (finished)"
		case len(step.DependsOn) > 0:
			line += "  (after " + phrase.Few(step.DependsOn) + ")"
		}
		lines = append(lines, line)
	}
	if total > len(steps) {
		lines = append(lines, fmt.Sprintf("  and %d more", total-len(steps)))
	}
	return lines
}
