package plans

import (
	"slices"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/plan"
	"lodestar/plan/format"
)

// diagnose joins the faults that only the file can show with those of the graph that the plan really has.
func diagnose(doc *format.Document, tasks []plan.Task) []plan.Diagnostic {
	ofGraph := []string{plan.CodeUnknownDependency, plan.CodeUnknownParent, plan.CodeCycle}
	var all []plan.Diagnostic
	// For a plan without tasks, the file's own diagnostic says what would work.
	if len(tasks) > 0 || !slices.ContainsFunc(doc.Diagnostics, isNoTasks) {
		ofGraph = append(ofGraph, plan.CodeNoTasks)
		all = plan.Check(tasks)
	}
	for _, d := range doc.Diagnostics {
		if !slices.Contains(ofGraph, d.Code) {
			all = append(all, d)
		}
	}
	plan.SortDiagnostics(all)
	return lists.OrEmpty(all)
}

func isNoTasks(d plan.Diagnostic) bool { return d.Code == plan.CodeNoTasks }

// InvalidPlan refuses a plan for the errors among its diagnostics, or returns nil if there is none.
func InvalidPlan(subject string, all []plan.Diagnostic) error {
	errs := plan.Errors(all)
	if len(errs) == 0 {
		return nil
	}
	return refuseErrors(subject, errs[0].String(), all)
}

// refuseErrors counts the errors among the diagnostics, and quotes the first.
func refuseErrors(subject, first string, all []plan.Diagnostic) *ops.Error {
	count := phrase.Count(len(plan.Errors(all)), "error")
	return ops.Refuse(ops.InvalidPlan, "%s has %s; the first: %s", subject, count, first).
		With(ops.Details{Diagnostics: all})
}

// warnOf repeats the first diagnostics as warnings.
func warnOf(c *ops.Call, all []plan.Diagnostic) {
	const most = 10
	for _, d := range lists.UpTo(all, most) {
		c.Warn("%v", d)
	}
	if len(all) > most {
		c.Warn("%d more are in the diagnostics, which --json shows", len(all)-most)
	}
}
