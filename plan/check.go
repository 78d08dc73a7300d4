package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Severity says whether a diagnostic stops a plan from being validated.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Diagnostic is one finding about a plan.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	// Code is a fixed word for the kind of finding. Programs should match it, and not Message.
	Code string `json:"code"`
	// Line counts from 1. It is 0 for a task that no file defines.
	Line    int    `json:"line"`
	Task    string `json:"task,omitempty"`
	Message string `json:"message"`
}

// String returns the message, after its line if it has one.
func (d Diagnostic) String() string {
	if d.Line == 0 {
		return d.Message
	}
	return fmt.Sprintf("line %d: %s", d.Line, d.Message)
}

// The codes of the errors that Check reports.
const (
	CodeNoTasks           = "no_steps"
	CodeInvalidID         = "invalid_id"
	CodeDuplicateID       = "duplicate_id"
	CodeUnknownDependency = "unknown_dependency"
	CodeUnknownParent     = "unknown_parent"
	CodeCycle             = "cycle"
)

// Errors returns the diagnostics of severity Error, in a new slice.
func Errors(all []Diagnostic) []Diagnostic {
	return slices.DeleteFunc(slices.Clone(all), func(d Diagnostic) bool { return d.Severity != Error })
}

// SortDiagnostics orders diagnostics by line, and keeps the order of those on one line.
func SortDiagnostics(all []Diagnostic) {
	slices.SortStableFunc(all, func(a, b Diagnostic) int { return cmp.Compare(a.Line, b.Line) })
}

// Check proves that the tasks can all be finished, or returns the errors that prevent it, ordered by line.
func Check(tasks []Task) []Diagnostic {
	if len(tasks) == 0 {
		return []Diagnostic{{Severity: Error, Code: CodeNoTasks, Line: 1, Message: "the plan has no steps"}}
	}
	var found []Diagnostic
	report := func(t *Task, line int, code, format string, args ...any) {
		found = append(found, Diagnostic{Error, code, cmp.Or(line, t.Line), t.ID, fmt.Sprintf(format, args...)})
	}
	byFold := make(map[string]*Task, len(tasks))
	nodes := make(NodeMap, len(tasks))
	for i := range tasks {
		t := &tasks[i]
		if err := CheckID(t.ID); err != nil {
			report(t, 0, CodeInvalidID, "%v", err)
		}
		if first, taken := byFold[strings.ToLower(t.ID)]; taken {
			report(t, 0, CodeDuplicateID, "duplicate id %q: the step at line %d is already called %q",
				t.ID, first.Line, first.ID)
			continue
		}
		byFold[strings.ToLower(t.ID)] = t
		nodes.Set(t.Node())
	}
	for i := range tasks {
		t := &tasks[i]
		for _, dep := range t.DependsOn {
			if nodes[dep] == nil {
				report(t, t.DependsLine, CodeUnknownDependency, "%s depends on %q, which is not a step", t.ID, dep)
			}
		}
		if t.Parent != "" && nodes[t.Parent] == nil {
			report(t, 0, CodeUnknownParent, "the parent of %s is %q, which is not a step", t.ID, t.Parent)
		}
	}
	for _, cycle := range (&Graph{Nodes: nodes}).Rebuild() {
		t := byFold[strings.ToLower(cycle.Path[0])]
		report(t, t.DependsLine, CodeCycle, "%v", cycle)
	}
	SortDiagnostics(found)
	return found
}
