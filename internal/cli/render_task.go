package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lodestar/internal/flow"
	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/phrase"
	"lodestar/internal/term"
	"lodestar/plan"
)

func statusStyle(s plan.Status) style {
	switch s {
	case plan.Ready:
		return blue
	case plan.Claimed:
		return cyan
	case plan.Done, ops.ShownHeld:
		return yellow
	case plan.Verified:
		return green
	}
	return dim
}

// note says who has a task, or why nobody can.
func note(t ops.TaskSummary) string {
	switch {
	case t.Holder != "":
		return term.Left(t.ExpiresAt, time.Now()) + ", " + t.Holder
	case t.Reason == "" && len(t.BlockedBy) > 0:
		return "waits for " + phrase.Few(t.BlockedBy)
	}
	firstLine, _, _ := strings.Cut(t.Reason, "\n")
	return firstLine
}

func taskRows(tasks []ops.TaskSummary, qualified bool) (rows [][]cell) {
	for _, t := range tasks {
		id := t.ID
		if qualified {
			id = t.Ref()
		} else if t.Parent != "" {
			id = "  " + id
		}
		rows = append(rows, []cell{
			{text: id},
			{text: string(t.Shown()), style: statusStyle(t.Shown())},
			{text: t.Title, shrinks: true},
			{text: note(t), style: dim, shrinks: true},
		})
	}
	return rows
}

func renderTaskCreate(p *printer, r *ops.TaskSummary) {
	p.line("Created %s (%s): %s", r.Ref(), r.Shown(), r.Title)
}

func renderTaskMove(p *printer, r *tasks.TaskMoveResult) {
	if r.Already {
		p.line("%s is already in %s", r.ID, r.Plan)
	} else {
		p.line("Moved %s to %s (%s): %s", r.From, r.Ref(), r.Shown(), r.Title)
	}
}

func renderTaskList(p *printer, r *tasks.TaskListResult) {
	if len(r.Tasks) == 0 {
		p.line("No tasks")
	}
	p.table("", taskRows(r.Tasks, true))
	p.more(len(r.Tasks), r.Total, r.Cursor)
}

func renderTaskNext(p *printer, r *tasks.TaskNextResult) {
	p.line("%s can be claimed", phrase.Count(r.TotalClaimable, "task"))
	p.table("  ", taskRows(r.Tasks, true))
}

func renderTaskShow(p *printer, r *tasks.TaskShowResult) {
	p.hanging(p.paint(bold, r.Ref())+"  ", 2, r.Title)
	status := string(r.Shown())
	if r.Lease != nil {
		left := term.Left(r.Lease.ExpiresAt, time.Now())
		status += fmt.Sprintf(" by %s, %s (lease %s)", r.Lease.Agent, left, r.Lease.LeaseID)
	}
	if r.Unchanged {
		status += ", and changed nothing"
	}
	p.facts("Status", status, "Reason", r.Reason, "Waits for", phrase.Few(r.BlockedBy),
		"Depends on", phrase.Few(r.DependsOn), "Needed by", phrase.Few(r.Dependents),
		"Part of", r.Parent, "Parts", phrase.Few(r.Children), "Priority", fmt.Sprint(r.Priority),
		"Labels", strings.Join(r.Labels, ", "), "Branch", r.Branch, "Done by", r.DoneBy, "Verified by", r.VerifiedBy,
		"Commit", phrase.Short(r.Commit), "Landed as", phrase.Short(r.Landed), "Used", spending(r.Usage))
	unfinished := r.Status != plan.Done && !r.Status.Closed()
	sentBack := unfinished && slices.ContainsFunc(r.History, messages.Reason.IsReview)
	if r.Flow != nil && (r.Flow.Status != flow.Finished || !sentBack) {
		renderFlowState(p, r.Flow)
	}
	guidance := r.Guidance
	if !unfinished {
		guidance.Savepoint = nil // it says how to go on
	}
	renderWork(p, r.Description, r.Checklist, guidance)
	renderReasons(p, "History", r.History)
	if r.Verdict != nil {
		heading := "Checks at " + r.Verdict.Occasion + ", on tree " + phrase.Short(r.Verdict.Tree)
		rejectedSince := func(reason messages.Reason) bool { return reason.IsReview() && reason.At.After(r.Verdict.At) }
		if slices.ContainsFunc(r.History, rejectedSince) {
			heading += ", before it was rejected"
		}
		p.heading(heading)
		renderResults(p, r.Verdict.Results)
	}
}

func renderWork(p *printer, description string, checklist []ops.Item, g ops.Guidance) {
	if s := g.Savepoint; s != nil {
		p.section("Progress saved by "+s.Agent, s.Summary)
		p.section("Next action", s.NextAction)
	}
	p.section("Earlier branches", strings.Join(g.EarlierBranches, "\n"))
	p.section("Description", description)
	if len(checklist) > 0 {
		finished := 0
		for _, item := range checklist {
			if item.State != plan.Open && item.State != plan.InProgress {
				finished++
			}
		}
		bar := p.paint(green, term.Bar(min(len(checklist), 20), finished, len(checklist)))
		p.line("\n%s  %s %d/%d", p.paint(bold, "Checklist"), bar, finished, len(checklist))
	}
	for _, item := range checklist {
		mark, text := itemMark(p, item.State), item.Text
		if item.Reason != "" {
			text += " (" + string(item.State) + ": " + item.Reason + ")"
		}
		label := "  " + mark + " " + verbatim(item.ID) + "  " + p.paint(dim, fmt.Sprintf("%-10s", item.Kind)) + "  "
		p.hanging(label, label.width(), text)
	}
	if len(g.Acceptance) > 0 {
		p.section("Acceptance criteria", "- "+strings.Join(g.Acceptance, "\n- "))
	}
	p.section("Locks", strings.Join(g.Locks, "\n"))
	p.section("Artifacts", g.Artifacts)
	p.section("References", g.References)
	p.section("Commit message", g.CommitMessage)
	p.section("Rollback", g.Rollback)
}

func itemMark(p *printer, s plan.ItemState) safe {
	switch s {
	case plan.Completed:
		return p.paint(green, "[x]")
	case plan.InProgress:
		return p.paint(cyan, "[>]")
	case plan.Deferred:
		return p.paint(yellow, "[~]")
	}
	return "[ ]"
}

func renderTaskClaim(p *printer, r *tasks.TaskClaimResult) {
	p.line("Claimed %s/%s: %s", r.Plan, r.TaskID, r.Title)
	lease := r.LeaseID + ", " + term.Left(r.ExpiresAt, time.Now())
	var variables string
	if r.Port != 0 {
		variables = strings.Join(r.Env(), " ") + " (this worktree's own number and port)"
	}
	p.facts("Lease", lease, "Worktree", r.Worktree, "Env", variables, "Branch", r.Branch, "Came back", r.Reason)
	renderReasons(p, "Questions", r.Questions)
	if r.Rejection != nil {
		renderReasons(p, "Last review", []messages.Reason{*r.Rejection})
	}
	renderWork(p, r.Description, r.Checklist, r.Guidance)
}

func renderTaskRenew(p *printer, r *ops.TaskRenewResult) {
	p.line("Renewed %s/%s (lease %s, %s)", r.Plan, r.TaskID, r.LeaseID, term.Left(r.ExpiresAt, time.Now()))
}

func renderTaskStatus(verb string) func(*printer, *tasks.TaskStatus) {
	return func(p *printer, r *tasks.TaskStatus) {
		if r.Already {
			p.line("%s/%s is already %s", r.Plan, r.TaskID, r.Status)
		} else {
			var status string
			if string(r.Status) != strings.ToLower(verb) {
				status = ", which is now " + string(r.Status)
			}
			p.line("%s %s/%s%s", verb, r.Plan, r.TaskID, status)
		}
	}
}

func renderTaskTick(p *printer, r *tasks.TaskTickResult) {
	if len(r.Changed) == 0 {
		p.line("No item of %s/%s had to change; %d still open", r.Plan, r.TaskID, r.Open)
	} else {
		items := phrase.Count(len(r.Changed), "item")
		p.line("Marked %s of %s/%s %s; %d still open", items, r.Plan, r.TaskID, r.State, r.Open)
	}
}

func renderTaskDone(p *printer, r *tasks.TaskDoneResult) {
	var at string
	switch {
	case r.Unchanged:
		at = " (changed nothing)"
	case r.Landed != "":
		at = " (" + ops.LandedAs(r.Plan, r.Landed) + ")"
	case r.Commit != "":
		at = " (at " + phrase.Short(r.Commit) + ")"
	}
	switch {
	case r.Already:
		p.line("%s/%s is already %s%s", r.Plan, r.TaskID, r.Status, at)
	case r.Status == plan.Verified:
		p.line("Verified %s/%s%s", r.Plan, r.TaskID, at)
	default:
		p.line("Finished %s/%s%s", r.Plan, r.TaskID, at)
	}
	if len(r.Committed) > 0 {
		p.line("Committed %s", phrase.Few(r.Committed))
	}
	if len(r.LeftOut) > 0 {
		p.line("Left out %s", phrase.Few(r.LeftOut))
	}
	if r.Cleanup != nil {
		renderCleanup(p, *r.Cleanup, false)
	}
	if len(r.Unblocked) > 0 {
		p.line("Unblocked %s", phrase.Few(r.Unblocked))
	}
}

func renderTaskChange(verb string) func(*printer, *tasks.TaskDoneResult) {
	return func(p *printer, r *tasks.TaskDoneResult) {
		renderTaskStatus(verb)(p, &r.TaskStatus)
		for i := range r.Others {
			renderTaskStatus(verb)(p, &r.Others[i])
		}
		if len(r.Unblocked) > 0 {
			p.line("Unblocked %s", phrase.Few(r.Unblocked))
		}
	}
}

func renderTaskAsk(p *printer, r *tasks.QuestionResult) {
	p.line("Asked. %s/%s is held until a person answers, and its edits are kept. Stop working on it.", r.Plan, r.TaskID)
}

func renderTaskAnswer(p *printer, r *tasks.QuestionResult) {
	renderTaskStatus("Answered")(p, &r.TaskStatus)
}

func renderTaskUpdate(p *printer, r *ops.TaskSummary) {
	p.line("Updated %s (%s): %s", r.Ref(), r.Shown(), r.Title)
}

func renderTaskSave(p *printer, r *tasks.TaskSaveResult) {
	p.line("Saved progress on %s/%s", r.Plan, r.TaskID)
}

func renderTaskGraph(p *printer, r *tasks.TaskGraphResult) {
	if r.Text == "" {
		renderJSON(p, r)
	} else {
		p.raw(r.Text)
	}
}
