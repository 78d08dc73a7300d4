package watch

import (
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/flow"
	"lodestar/internal/judge"
	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/report"
	"lodestar/internal/phrase"
	"lodestar/plan"
)

const labelWidth = 13

// body is the details of a task or a plan, wrapped to a width.
type body struct {
	width int
	rows  []line
	// starts has the row of each heading, and contents counts what is in the main sections.
	starts   []int
	contents line
}

func fact(width int, label, text string) []line {
	return wrap(width, faint.of(label).fit(labelWidth), plain, text)
}

func heading(width int, title string, note line) line {
	l := spaced(gap(1), strong.of(title), note)
	return join(l, faint.of(" "+strings.Repeat("─", max(0, width-l.width()-1))))
}

func newBody(d *report.TaskDetails, width int) *body {
	b := &body{width: width}
	if d.ID != "" {
		b.facts(d)
		b.checklist(d.Checklist)
		if s := d.Savepoint; s != nil {
			b.section("Savepoint", dotted(author(s.Agent), clock(s.SavedAt)))
			b.text(nil, plain, s.Summary)
			b.text(faint.of("Next: "), plain, s.NextAction)
		}
		b.prose("Description", d.Description)
		b.list("Acceptance", d.Acceptance)
		b.guidance(d.Guidance)
		b.thread(d.Thread)
	}
	b.handoffs(d.Handoffs)
	b.verdicts(d.Verdicts)
	b.transitions(d.Transitions)
	return b
}

func (b *body) add(rows ...line) { b.rows = append(b.rows, rows...) }

func (b *body) text(prefix line, t tone, text string) { b.add(wrap(b.width, prefix, t, text)...) }

// quote sets off what somebody wrote, so that it cannot pass for a part of the page.
func (b *body) quote(text string) {
	for _, row := range wrap(b.width-2, nil, plain, text) {
		b.add(join(faint.of("▏ "), row))
	}
}

func (b *body) section(title string, note line) {
	b.starts = append(b.starts, len(b.rows)+1)
	b.add(nil, heading(b.width, title, note))
}

// counted enters a section in the contents, and starts it unless it is empty.
func (b *body) counted(title string, n int) {
	count, t := faint.of(fmt.Sprint(n)), faint
	if n > 0 {
		t = strong
		b.section(title, count)
	}
	b.contents = dotted(b.contents, join(t.of(title+" "), count))
}

func (b *body) prose(title, text string) {
	if text != "" {
		b.section(title, nil)
		b.text(nil, plain, text)
	}
}

func (b *body) list(title string, entries []string) {
	if len(entries) > 0 {
		b.section(title, nil)
	}
	for _, entry := range entries {
		b.text(faint.of("• "), plain, entry)
	}
}

func (b *body) facts(d *report.TaskDetails) {
	var stage string
	if f := d.Flow; f != nil {
		stage = fmt.Sprintf("%s at %s, %s", f.Flow, f.Stage, f.Status)
	}
	for _, f := range [][2]string{
		{"Reason", d.Reason},
		{"Waits for", titled(d.Blockers)},
		{"Depends on", titled(d.Dependencies)},
		{"Needed by", phrase.Few(d.Dependents)},
		{"Part of", d.Parent},
		{"Parts", phrase.Few(d.Children)},
		{"Labels", strings.Join(d.Labels, ", ")},
		{"Flow", stage},
		{"Branch", d.Branch},
		{"Done by", d.DoneBy},
		{"Verified by", d.VerifiedBy},
		{"Commit", phrase.Short(d.Commit)},
		{"Landed as", phrase.Short(d.Landed)},
		{"Locks", strings.Join(d.Locks, " ")},
		{"Cost", cost(d.Usage)},
	} {
		b.add(fact(b.width, f[0], f[1])...)
	}
}

// titled lists some tasks with their titles, one on each line.
func titled(links []report.TaskLink) string {
	const most = 10
	var lines []string
	for _, link := range lists.UpTo(links, most) {
		lines = append(lines, link.ID+": "+tidy(link.Title))
	}
	if len(links) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(links)-most))
	}
	return strings.Join(lines, "\n")
}

func (b *body) guidance(g ops.Guidance) {
	rows := slices.Concat(fact(b.width, "Artifacts", g.Artifacts), fact(b.width, "References", g.References),
		fact(b.width, "Commit as", g.CommitMessage), fact(b.width, "Rollback", g.Rollback))
	if len(rows) > 0 {
		b.section("Guidance", nil)
		b.add(rows...)
	}
}

func (b *body) checklist(items []ops.Item) {
	if len(items) == 0 {
		return
	}
	ticked := 0
	for _, item := range items {
		if item.State == plan.Completed || item.State == plan.Deferred {
			ticked++
		}
	}
	b.contents = join(strong.of("Checklist "), fraction(ticked, len(items)))
	b.section("Checklist", join(bar(12, ticked, len(items)), gap(1), fraction(ticked, len(items))))
	idWidth := widest(items, func(item ops.Item) line { return plain.of(item.ID) })
	for _, item := range items {
		prefix, t := join(itemBox(item.State), gap(1), faint.of(item.ID).fit(min(idWidth, b.width/4)), gap(2)), plain
		switch item.State {
		case plan.Completed:
			t = faint
		case plan.InProgress:
			t = strong
		}
		b.text(prefix, t, item.Text)
		if item.Reason != "" {
			b.text(gap(prefix.width()), yellow, string(item.State)+": "+item.Reason)
		}
	}
}

func (b *body) thread(messages []messages.Message) {
	b.counted("Thread", len(messages))
	for _, m := range messages {
		var reply line
		if m.ReplyTo != "" {
			reply = faint.of("in reply")
		}
		b.add(dotted(author(m.From), clock(m.CreatedAt), reply))
		b.quote(m.Text)
	}
}

func (b *body) handoffs(handoffs []messages.HandoffWithBody) {
	b.counted("Handoffs", len(handoffs))
	for _, h := range handoffs {
		t := yellow
		switch h.Verdict {
		case messages.Approve:
			t = green
		case messages.Reject:
			t = red
		}
		revision := faint.of(fmt.Sprintf("revision %d", h.Revision))
		b.add(dotted(strong.of(h.Kind), revision, t.of(string(h.Verdict)), author(h.From), clock(h.CreatedAt)))
		b.quote(h.Body)
	}
}

func (b *body) verdicts(verdicts []checks.Judgement) {
	b.counted("Verdicts", len(verdicts))
	for _, v := range verdicts {
		outcome := red.of("× failed")
		if v.Passed {
			outcome = green.of("✓ passed")
		}
		b.add(dotted(outcome, plain.of("at "+v.Occasion), faint.of("tree "+phrase.Short(v.Tree)), clock(v.At)))
		for _, r := range v.Results {
			t := yellow
			switch r.Status {
			case judge.Passed:
				t = green
			case judge.Failed:
				t = red
			}
			status := t.of(string(r.Status)).fit(len(judge.Overridden))
			b.add(join(gap(2), columns(status, plain.of(r.Name), faint.of(string(r.Severity)))))
			b.quote(r.Reason)
			if r.Status != judge.Passed {
				b.quote(r.Output)
			}
		}
	}
}

func (b *body) transitions(steps []flow.Step) {
	if len(steps) > 0 {
		b.counted("Flow", len(steps))
	}
	for _, s := range steps {
		move := plain.of(s.Stage)
		if s.From != "" && s.From != s.Stage {
			move = plain.of(s.From + " → " + s.Stage)
		}
		details := dotted(move, plain.of(s.Verdict), faint.of(string(s.Status)))
		b.add(columns(clock(s.At), blue.of(string(s.Move)).fit(len(flow.Accepted)), details))
		for _, text := range slices.Concat([]string{s.Reason}, s.Errors, s.Notes) {
			b.quote(text)
		}
	}
}
