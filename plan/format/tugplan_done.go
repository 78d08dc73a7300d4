package format

import (
	"strings"

	"lodestar/plan"
)

// markDone finishes the steps without anchors that the file shows as done, unless a step inside them is unfinished.
func (r *tugplanReader) markDone() {
	holdsWork := map[string]bool{}
	for i := len(r.Tasks) - 1; i >= 0; i-- {
		t := &r.Tasks[i]
		if !t.Anchored && !holdsWork[t.ID] && saysDone(t) {
			t.Progress.Status = plan.Verified
		} else if t.Parent != "" {
			holdsWork[t.Parent] = true
		}
	}
}

// saysDone reports whether a step has a done mark in its title, or a status line near its start that says so.
func saysDone(t *plan.Task) bool {
	if hasDoneMark(t.Title) {
		return true
	}
	lines := strings.SplitN(t.Description, "\n", linesOfFields+1)
	for _, text := range lines[:min(len(lines), linesOfFields)] {
		if strings.HasPrefix(text, "```") {
			break
		}
		if name, _ := parseLabel(strings.TrimLeft(text, "-> ")); name.name == "status" {
			return stateNamed(name.value) == plan.Completed
		}
	}
	return false
}
