package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/ops/merges"
	"lodestar/internal/ops/plans"
	"lodestar/internal/phrase"
	"lodestar/internal/term"
	"lodestar/plan"
	"lodestar/worktree"
)

func renderPlanCreate(p *printer, r *ops.PlanSummary) {
	p.line("Created draft plan %s: %s", r.ID, r.Title)
}

func renderRevision(p *printer, r *plans.Revision) {
	renderDifference(p, r)
	if r.Tasks > 0 {
		renderReading(p, &r.Understood)
	}
}

func renderDifference(p *printer, r *plans.Revision) {
	switch {
	case r.Created:
		p.line("Added draft plan %s with %s: %s", r.PlanID, phrase.Count(r.Tasks, "task"), r.Title)
		return
	case r.Totals == plans.RevisionTotals{}:
		p.line("The tasks of %s are already up to date", r.PlanID)
		renderMatches(p, r)
		return
	}
	verb := "Updated"
	if r.DryRun {
		verb = "Would update"
	}
	counts := fmt.Sprintf("%d added, %d changed, %d removed", r.Totals.Added, r.Totals.Changed, r.Totals.Removed)
	if r.Totals.Renumbered > 0 {
		counts += fmt.Sprintf(", %d renumbered", r.Totals.Renumbered)
	}
	p.line("%s %s: %s", verb, r.PlanID, counts)
	renderMatches(p, r)
	const most = 20
	var lines []string
	for _, id := range r.Removed {
		lines = append(lines, "- "+id)
	}
	for _, change := range r.Changed {
		lines = append(lines, "~ "+change.ID+": "+strings.Join(change.Fields, ", "))
	}
	for _, id := range r.Added {
		lines = append(lines, "+ "+id)
	}
	p.text("  ", strings.Join(lines[:min(len(lines), most)], "\n"))
	if len(lines) > most {
		p.line("  and %d more", r.Totals.Added+r.Totals.Changed+r.Totals.Removed-most)
	}
}

// renderMatches shows the tasks that took another id, and in a dry run all that were reported.
func renderMatches(p *printer, r *plans.Revision) {
	var rows [][]cell
	for _, match := range r.Matched {
		if r.DryRun || match.ID != match.Was {
			rows = append(rows, []cell{
				{text: match.Was + " -> " + match.ID},
				{text: string(match.Status), style: statusStyle(match.Status)},
				{text: match.Title, shrinks: true},
				{text: "by " + string(match.By), style: dim},
			})
		}
	}
	p.table("  ", rows)
}

func renderPlanLint(p *printer, r *plans.PlanLintResult) {
	p.line("No errors in this %s file: %s, %s, %s", r.Format, phrase.Count(r.Tasks, "task"),
		phrase.Count(r.Dependencies, "dependency link"), phrase.Count(r.ChecklistItems, "checklist item"))
	for _, line := range plans.DescribeSteps(r.Steps, r.Tasks) {
		p.text("", line)
	}
	renderReading(p, &r.Understood)
}

func renderPlanValidate(p *printer, r *plans.PlanValidateResult) {
	p.line("Validated %s against %s at %s", r.PlanID, r.Target, phrase.Short(r.Base))
	if r.After != "" {
		p.line("It starts after %s, from the tip of %s that has its work", r.After, r.Target)
	}
	if r.Commit != "" {
		p.line("Committed its file on %s (%s)", r.Target, phrase.Short(r.Commit))
	}
}

func renderPlanStart(p *printer, r *plans.PlanStartResult) {
	switch r.Outcome {
	case worktree.OutcomeAdopted:
		p.line("Plan %s is %s on %s, and already has a worktree", r.PlanID, r.State, r.Branch)
	case worktree.OutcomeRecreated:
		p.line("Recreated the worktree of %s on %s", r.PlanID, r.Branch)
	default:
		p.line("Started %s on %s from %s", r.PlanID, r.Branch, phrase.Short(r.Base))
	}
	p.line("Worktree: %s", r.Worktree)
}

func renderPlanShow(p *printer, r *plans.PlanShowResult) {
	p.hanging(p.paint(bold, r.ID)+"  ", 2, r.Title)
	stage := p.paint(stateStyle(r.State), string(r.State))
	progress := stage + "  " + p.paint(green, p.bar(r.Counts)) + " " + safe(share(r.Counts))
	counts := describeCounts(r.Counts)
	if p.columns > 0 && progress.width()+2+len(counts) > p.columns {
		p.line("%s", progress) // wrapping would part a number from its status
		progress = ""
	}
	p.hanging(progress+"  ", 2, counts)
	target := r.Target
	if r.Base != "" && r.After == "" {
		target += " from " + phrase.Short(r.Base)
	}
	p.facts("File", r.File, "Target", target, "Branch", r.Branch, "Worktree", r.Worktree,
		"After", r.After, "Waiting", r.Waiting,
		"Pull request", r.PRURL, "Checks there", r.CIStatus,
		"Merged as", phrase.Short(r.Commit), "Worked", worked(r.Effort), "Used", spending(r.Usage))
	if len(r.Tasks) > 0 {
		p.line("")
	}
	p.table("  ", shownTaskRows(r.Tasks))
	p.more(len(r.Tasks), r.Counts.Total, r.Cursor)
	renderShortfall(p, r.Shortfall)
}

// shownTaskRows adds each task's time, attempts and cost to its row.
func shownTaskRows(tasks []plans.ShownTask) (rows [][]cell) {
	for _, t := range tasks {
		row := taskRows([]ops.TaskSummary{t.TaskSummary}, false)[0]
		rows = append(rows, append(row, cell{text: worked(t.Effort)}, cell{text: spending(t.Usage)}))
	}
	return rows
}

func worked(e ops.Effort) string {
	if e.Attempts == 0 {
		return ""
	}
	return term.Span(time.Duration(e.Seconds)*time.Second) + ", " + phrase.Count(e.Attempts, "attempt")
}

func renderShortfall(p *printer, s plans.Shortfall) {
	var deferred []string
	for _, deferral := range s.Deferred {
		deferred = append(deferred, deferral.String())
	}
	p.section("Deferred", strings.Join(deferred, "\n"))
	p.section("Changed nothing", strings.Join(s.Unchanged, ", "))
}

func renderPlanList(p *printer, r *plans.PlanListResult) {
	p.table("", p.planRows(r.Plans))
	p.more(len(r.Plans), r.Total, r.Cursor)
}

func (p *printer) planRows(plans []ops.PlanSummary) (rows [][]cell) {
	for _, s := range plans {
		rows = append(rows, []cell{
			{text: s.ID, style: bold},
			{text: string(s.State), style: stateStyle(s.State)},
			{text: p.bar(s.Counts), style: green},
			{text: share(s.Counts)},
			{text: s.Title, shrinks: true},
		})
	}
	return rows
}

func stateStyle(s plan.State) style {
	switch s {
	case plan.Implementing:
		return cyan
	case plan.Complete, plan.Merged:
		return green
	case plan.Paused, plan.Merging:
		return yellow
	}
	return dim
}

// bar draws the share of tasks that are closed, at a length that suits the terminal.
func (p *printer) bar(c ops.Counts) string {
	return term.Bar(min(max(10, p.columns/8), 24), c.Total-c.Unfinished(), c.Total)
}

func share(c ops.Counts) string { return fmt.Sprintf("%d/%d", c.Total-c.Unfinished(), c.Total) }

func describeCounts(c ops.Counts) string {
	var parts []string
	for _, status := range ops.ShownStatuses() {
		if n := ops.ShownCount(c, status); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, status))
		}
	}
	return strings.Join(parts, ", ")
}

func renderMerge(p *printer, r *merges.MergeResult) {
	name := r.PlanID
	if r.TaskID != "" {
		name += "/" + r.TaskID
	}
	switch {
	case r.DryRun:
		p.line("Merging %s into %s would change %s", name, r.Target, phrase.Count(len(r.Files), "file"))
		var rows [][]cell
		for _, f := range r.Files {
			row := []cell{
				{text: f.Path, shrinks: true},
				{text: fmt.Sprintf("+%d", f.Added), style: green},
				{text: fmt.Sprintf("-%d", f.Deleted), style: red},
			}
			if f.Binary {
				row[1].text, row[2].text = "binary", ""
			}
			rows = append(rows, row)
		}
		p.table("  ", rows)
		renderMergeSubjects(p, r.Subjects)
	case r.State != plan.Merged && r.PRURL != "":
		p.line("Proposed %s for %s: %s (checks: %s)", r.PlanID, r.Target, r.PRURL, r.CIStatus)
		if len(r.NewTasks) > 0 {
			p.line("Made %s of its comments and failed checks: %s",
				phrase.Count(len(r.NewTasks), "task"), phrase.Few(r.NewTasks))
		}
	case r.State != plan.Merged && r.OpenURL != "":
		p.line("Pushed %s; open its pull request at %s", r.Pushed, r.OpenURL)
	case r.State != plan.Merged && r.Pushed != "":
		p.line("Pushed %s; propose it for %s in a pull request", r.Pushed, r.Target)
	case r.State != plan.Merged && r.TaskID != "":
		p.line("%s is not merged, and %s is unchanged", name, r.Target)
	case r.State != plan.Merged:
		p.line("Plan %s is %s, and %s is unchanged", r.PlanID, r.State, r.Target)
	case r.Empty:
		p.line("Closed %s as merged, with no commit on %s", name, r.Target)
	default:
		p.line("Merged %s into %s (%s)", name, cmp.Or(r.PushedTo, r.Target), phrase.Short(r.Commit))
	}
	for _, cleanup := range r.Cleanup {
		renderCleanup(p, cleanup, r.DryRun)
	}
	if len(r.RemovedFromRemote) > 0 {
		p.line("Removed %s from the remote", phrase.Few(r.RemovedFromRemote))
	}
	renderShortfall(p, r.Shortfall)
}

func renderCleanup(p *printer, c ops.Cleanup, dryRun bool) {
	what := fmt.Sprintf("branch %s (was %s)", c.Branch, phrase.Short(c.Tip))
	if c.Tip == "" {
		what = "what was left of " + cmp.Or(c.Worktree, c.Branch)
	} else if c.Worktree != "" {
		what += " and " + c.Worktree
	}
	switch {
	case dryRun && c.Why() != "":
		p.line("Would keep %s: %s", c.Branch, c.Why())
	case c.Outcome != worktree.OutcomeRemoved:
	case dryRun:
		p.line("Would remove %s", what)
	default:
		p.line("Removed %s", what)
	}
}

func renderPlanState(p *printer, r *plans.PlanStateResult) {
	if r.Already {
		p.line("Plan %s is already %s", r.ID, r.State)
	} else {
		p.line("Plan %s is now %s", r.ID, r.State)
	}
}
