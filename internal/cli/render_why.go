package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"lodestar/internal/ops/history"
	"lodestar/internal/phrase"
)

func renderWhy(p *printer, r *history.WhyResult) {
	if r.Path != "" {
		p.line("%s  %s", p.paint(bold, folded(fmt.Sprintf("%s:%d", r.Path, r.Line))), strings.TrimSpace(r.Text))
	}
	var rows [][]cell
	add := func(label, name, about string) {
		if name != "" {
			rows = append(rows, []cell{{text: label, style: dim}, {text: name, style: cyan}, {text: about, shrinks: true}})
		}
	}
	add("Task", r.Task, r.Title)
	add("Plan", r.Plan, r.PlanTitle)
	add("Agent", r.Agent, "")
	if r.VerifiedBy != "" {
		add("Status", string(r.Status), "by "+r.VerifiedBy)
	} else {
		add("Status", string(r.Status), "")
	}
	if c := r.Commit; c != nil {
		add("Commit", phrase.Short(c.ID), c.Subject+" ("+c.Author+")")
	}
	if c := r.Origin; c != nil {
		add("Written in", phrase.Short(c.ID), c.Subject)
	}
	p.table("", rows)
	for _, note := range r.Notes {
		p.hanging("", 0, note)
	}
	if len(r.Candidates) > 0 {
		p.heading("Tasks in the commit")
	}
	for _, candidate := range r.Candidates {
		p.line("  %s  %s", p.paint(cyan, folded(candidate.Task)), candidate.Title)
		p.text("    ", strings.Join(candidate.Subjects, "\n"))
	}
	p.section("Description", r.Description)
	renderWhyDiscussion(p, &r.TaskStory)
	if r.Verdict != nil {
		p.heading("Checks at " + r.Verdict.Occasion + ", on tree " + phrase.Short(r.Verdict.Tree))
		renderResults(p, r.Verdict.Results)
	}
}

// renderWhyDiscussion prints posts, handoffs and reasons together, in the order of time.
func renderWhyDiscussion(p *printer, story *history.TaskStory) {
	type entry struct {
		at             time.Time
		by, kind, text string
	}
	var entries []entry
	for _, post := range story.Thread {
		entries = append(entries, entry{post.CreatedAt, post.From, "post", post.Text})
	}
	for _, h := range story.Handoffs {
		kind := strings.TrimSuffix(h.Kind+": "+string(h.Verdict), ": ")
		entries = append(entries, entry{h.CreatedAt, h.From, kind, h.Body})
	}
	for _, reason := range story.Reasons {
		lines := []string{reason.Text}
		for _, comment := range reason.Comments {
			lines = append(lines, fmt.Sprintf("%s:%d: %s", comment.Path, comment.Line, comment.Text))
		}
		entries = append(entries, entry{reason.At, reason.By, string(reason.Kind), strings.Join(lines, "\n")})
	}
	if len(entries) > 0 {
		p.heading("Discussion")
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.at.Compare(b.at) })
	for _, e := range entries {
		p.line("  %s  %s  %s", p.paint(cyan, folded(cmp.Or(e.by, "a person"))), e.kind, p.paint(dim, clock(e.at)))
		p.text("    ", e.text)
	}
}

// renderMergeSubjects lists the commits that a merge without a squash would make.
func renderMergeSubjects(p *printer, subjects []string) {
	if len(subjects) > 0 {
		p.line("It would make %s", phrase.Count(len(subjects), "commit"))
		p.text("  ", strings.Join(subjects, "\n"))
	}
}
