package plans

import (
	"fmt"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
)

// Shortfall is what finished tasks have left undone.
type Shortfall struct {
	// Deferred lists their deferred checklist items, and Unchanged the tasks that changed no file.
	Deferred  []Deferral `json:"deferred,omitempty"`
	Unchanged []string   `json:"unchanged,omitempty"`
}

// Deferral is a checklist item that its task was finished without.
type Deferral struct {
	TaskID string `json:"task_id"`
	ItemID string `json:"item_id"`
	Text   string `json:"text"`
	Reason string `json:"reason"`
}

// String describes the deferral on one line.
func (d Deferral) String() string {
	return d.TaskID + ": " + phrase.PlainLine(d.Text) + " (" + phrase.PlainLine(d.Reason) + ")"
}

// IsFinished reports whether a task of this status has handed in its work.
func IsFinished(status plan.Status) bool { return status == plan.Done || status == plan.Verified }

// ShortfallOf returns what the finished ones among the tasks have left undone.
func ShortfallOf(tasks []plan.Task) (s Shortfall) {
	for _, t := range tasks {
		if !IsFinished(t.Progress.Status) {
			continue
		}
		for _, item := range t.Checklist.Deferred() {
			s.Deferred = append(s.Deferred, Deferral{t.ID, item.ID, item.Text, item.Reason})
		}
		if t.Progress.Unchanged() {
			s.Unchanged = append(s.Unchanged, t.ID)
		}
	}
	return s
}

// ReadShortfall reads the records of those of the nodes that are finished.
func ReadShortfall(p *state.Plan, nodes []*plan.Node) (Shortfall, error) {
	var tasks []plan.Task
	for _, n := range nodes {
		if !IsFinished(n.Stored) {
			continue
		}
		t, err := p.Task(n.ID)
		if err != nil {
			return Shortfall{}, err
		}
		tasks = append(tasks, *t)
	}
	return ShortfallOf(tasks), nil
}

// DescribeDeferrals returns a paragraph to append to a message, or "" if nothing was deferred.
func DescribeDeferrals(deferred []Deferral) string {
	if len(deferred) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("\n\nDeferred:\n")
	for _, deferral := range deferred[:min(len(deferred), ops.MostInMessage)] {
		text.WriteString("- " + deferral.String() + "\n")
	}
	if len(deferred) > ops.MostInMessage {
		fmt.Fprintf(&text, "- and %d more\n", len(deferred)-ops.MostInMessage)
	}
	return text.String()
}
