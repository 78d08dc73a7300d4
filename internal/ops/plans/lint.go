package plans

import (
	"cmp"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/plan"
	"lodestar/plan/format"
)

// PlanLintResult says what a file holds.
type PlanLintResult struct {
	Format         format.Name       `json:"format"`
	Title          string            `json:"title"`
	Tasks          int               `json:"tasks"`
	Dependencies   int               `json:"dependencies"`
	ChecklistItems int               `json:"checklist_items"`
	Understood     format.Reading    `json:"understood"`
	Diagnostics    []plan.Diagnostic `json:"diagnostics"`
	// Steps are the first of the tasks.
	Steps []Step `json:"steps"`
}

// PlanLint checks a file without storing it.
var PlanLint = ops.Op[PlanFile, PlanLintResult]{Info: ops.Info{
	Name: "plan.lint", Effect: ops.Reads, Summary: "Check a plan's file without storing it",
	Explain: `Lists the tasks with their order, and reports errors and warnings with their lines. It needs no repository.
With an error it exits 2, and the diagnostics are in error.details.`,
}, Func: runPlanLint}

func runPlanLint(c *ops.Call, req PlanFile) (res PlanLintResult, err error) {
	d, err := ReadDocument(c, req)
	if err != nil {
		return res, err
	}
	if err := InvalidPlan(cmp.Or(req.File, "the plan"), d.Diagnostics); err != nil {
		return res, err
	}
	res = PlanLintResult{
		Format: d.Format, Title: d.Title, Tasks: len(d.Tasks), Understood: d.Reading,
		Diagnostics: lists.OrEmpty(d.Diagnostics), Steps: d.firstSteps(),
	}
	for _, t := range d.Tasks {
		res.Dependencies += len(t.DependsOn)
		res.ChecklistItems += len(t.Checklist)
	}
	warnOf(c, d.Diagnostics)
	return res, nil
}
