package format

import (
	"fmt"
	"slices"

	"lodestar/plan"
)

// Order says where a plan's dependencies came from.
type Order string

// The orders.
const (
	// FileOrder means that tasks follow each other, unless they state dependencies or are marked parallel.
	FileOrder Order = "file"
	// StatedOrder means that tasks wait only for what they state.
	StatedOrder Order = "stated"
	// NoOrder means that no task waits for another.
	NoOrder Order = "none"
)

// Reading says how a file was understood.
type Reading struct {
	// Unit is what became a task, such as "phase" or "item".
	Unit string `json:"unit"`
	// OtherUnits are the other values that Options.Unit may have for this file.
	OtherUnits []string `json:"other_units"`
	Order      Order    `json:"order"`
	// Done counts the tasks that the file shows as finished.
	Done int `json:"done"`
	// Context holds the headings of the first hundred sections whose text went to no task.
	Context []string `json:"context"`
}

const (
	codeLostTask    = "lost_task"
	codeIgnoredUnit = "ignored_unit"
)

const smallestPlan = `; the smallest plan that works is one line, such as "- [ ] Add a login page" or ` +
	`"## Step 1: Add a login page"`

// fixedUnit names the tasks of a format that has no choice of units.
func (d *draft) fixedUnit() string {
	if d.Format == Tugplan {
		return "step"
	}
	return "task"
}

// explain completes the Reading of a finished draft, and tells the writer of Markdown without tasks what would work.
func (d *draft) explain() {
	const mostSections = 100
	r := &d.Reading
	if r.Unit == "" {
		r.Unit = d.fixedUnit()
	}
	r.OtherUnits, r.Context, r.Order = append([]string{}, r.OtherUnits...), []string{}, NoOrder
	for i := range d.Tasks {
		t := &d.Tasks[i]
		if len(d.implied[i]) > 0 {
			r.Order = FileOrder
		} else if len(t.DependsOn) > 0 && r.Order == NoOrder {
			r.Order = StatedOrder
		}
		if t.Progress.Status == plan.Verified || t.Progress.Status == plan.Done {
			r.Done++
		}
	}
	for _, s := range d.Sections {
		if s.Heading != "" && s.Body != "" && len(r.Context) < mostSections {
			r.Context = append(r.Context, s.Heading)
		}
	}
	empty := slices.IndexFunc(d.Diagnostics, func(found plan.Diagnostic) bool { return found.Code == plan.CodeNoTasks })
	if empty >= 0 && (d.Format == Tugplan || d.Format == Outline) {
		d.Diagnostics[empty].Message += smallestPlan
		if len(r.Context) > 2 {
			d.Diagnostics[empty].Message += "; to make a task of each heading, use --unit heading"
		}
	}
}

// reportLost makes an error of a heading that names a task and became none.
func (d *draft) reportLost(l *line, remedy string) {
	d.Diagnostics = append(d.Diagnostics, plan.Diagnostic{
		Severity: plan.Error, Code: codeLostTask, Line: l.number,
		Message: fmt.Sprintf("%.80q would be left out of the plan: %s", l.text, remedy),
	})
}
