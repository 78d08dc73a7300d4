package cli

import (
	"fmt"
	"strings"

	"lodestar/internal/ops/review"
	"lodestar/internal/phrase"
)

func renderReview(p *printer, r *review.Result) {
	if r.Total == 0 {
		p.line("Nothing waits for a person.")
	}
	for i, item := range r.Items {
		if i > 0 {
			p.line("")
		}
		renderReviewItem(p, &item)
		if item.Diff != nil && item.Diff.Patch != "" {
			p.line("")
			p.text("", item.Diff.Patch)
			if item.Diff.Truncated {
				p.line("%s", p.paint(dim, "The patch was cut here."))
			}
		}
		p.heading("Commands")
		for _, next := range item.Commands {
			p.line("  %s", verbatim(next.Cmd))
		}
	}
	p.more(len(r.Items), r.Total, r.Cursor)
}

// renderReviewItem prints all of an item but its patch and its commands.
func renderReviewItem(p *printer, item *review.Item) {
	p.line("%s  %s", p.paint(bold, item.Subject()), item.Title)
	if item.QuestionID == "" {
		p.text("  ", item.Reason)
	}
	p.section("Goal", item.Description)
	p.section("Acceptance", strings.Join(item.Acceptance, "\n"))
	question := item.Question
	for i, option := range item.Options {
		question += fmt.Sprintf("\n(%d) %s", i+1, option)
	}
	p.section("Question", question)
	if back := item.SentBack; back != nil {
		said := back.Text
		for _, comment := range back.Comments {
			said += fmt.Sprintf("\n%s:%d: %s", comment.Path, comment.Line, comment.Text)
		}
		p.section(strings.TrimSuffix("Sent back by "+back.By, " by "), said)
	}
	p.section(strings.TrimSuffix("Summary by "+item.DoneBy, " by "), item.Summary)
	if item.Verdict != nil {
		p.heading("Checks")
		renderResults(p, item.Verdict.Results)
	}
	renderShortfall(p, item.Shortfall)
	if item.Diff == nil {
		return
	}
	heading := phrase.Count(len(item.Diff.Files), "file") + " changed"
	if item.SinceReview {
		heading += " since the last review"
	}
	p.heading(heading)
	for _, file := range item.Diff.Files {
		p.line("  %s", file.Path)
	}
}

func renderApprove(p *printer, r *review.ApproveResult) {
	if len(r.SignedOff) > 0 {
		p.line("Signed off %s", strings.Join(r.SignedOff, ", "))
	}
	renderTaskDone(p, &r.TaskDoneResult)
}
