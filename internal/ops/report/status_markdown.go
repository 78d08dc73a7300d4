package report

import (
	"fmt"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/term"
	"lodestar/plan"
)

// markdownText keeps a user's text from being read as Markdown or HTML, or from mentioning anyone.
func markdownText(text string) string {
	var b strings.Builder
	for _, r := range term.Line(text) {
		if strings.ContainsRune("\\`*_[]<>|~&!#$@:", r) {
			fmt.Fprintf(&b, "&#%d;", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func markdownTable(b *strings.Builder, title string, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(b, "\n### %s\n\n| %s |\n|%s\n", title, strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, row := range rows {
		for _, text := range row {
			b.WriteString("| " + markdownText(text) + " ")
		}
		b.WriteString("|\n")
	}
}

// markdown lays the status out as a CI job's summary.
func (r *StatusResult) markdown() string {
	var b strings.Builder
	b.WriteString("## Lodestar\n\n")
	if !r.Initialized {
		return b.String() + "This clone has no state: fetch `refs/lodestar/*`, or run `lodestar sync --pull`.\n"
	}
	closed := r.Counts.Total - r.Counts.Unfinished()
	fmt.Fprintf(&b, "%s, %d merged or abandoned. ", phrase.Count(r.OpenPlans, "open plan"), r.PastPlans)
	fmt.Fprintf(&b, "%d of %s closed.\n", closed, phrase.Count(r.Counts.Total, "task"))
	if r.Remote != nil {
		b.WriteString(markdownText(r.Remote.Describe(r.Now)) + "\n")
	}
	var plans, claims, landings, waiting [][]string
	for _, p := range r.Plans {
		n := p.Counts
		progress := fmt.Sprintf("%d/%d", n.Total-n.Unfinished(), n.Total)
		blocked := ops.ShownCount(n, plan.Blocked)
		plans = append(plans, []string{
			p.ID, p.Title, string(p.State), progress,
			fmt.Sprint(n.Ready), fmt.Sprint(n.Claimed), fmt.Sprint(blocked), fmt.Sprint(n.Held),
		})
	}
	for _, c := range r.Claims {
		claims = append(claims, []string{c.Ref(), c.Title, c.Agent})
	}
	for _, t := range r.Landings {
		landings = append(landings, []string{t.Ref(), t.Title, string(t.Stage)})
	}
	for _, t := range r.Held {
		waiting = append(waiting, []string{t.Ref(), t.Title, t.Reason})
	}
	for _, t := range r.Unverified {
		waiting = append(waiting, []string{t.Ref(), t.Title, "to be verified"})
	}
	markdownTable(&b, "Plans", []string{"Plan", "Title", "State", "Closed", "Ready", "Claimed", "Blocked", "Held"}, plans)
	markdownTable(&b, "Claimed", []string{"Task", "Title", "Agent"}, claims)
	markdownTable(&b, "Landing queue", []string{"Task", "Title", "Stage"}, landings)
	markdownTable(&b, "Waiting for a person", []string{"Task", "Title", "Why"}, waiting)
	return b.String()
}
