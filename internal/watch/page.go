package watch

import (
	"fmt"
	"slices"

	"lodestar/internal/ops/report"
	"lodestar/plan"
)

// page is the screen with all that is known of a task or a plan. A wide terminal shows its top beside the lists too.
type page struct {
	subject subject
	// from is the screen that it was opened from.
	from screen
	top  int
	// body is kept between frames, since wrapping a long thread costs more than drawing a screen.
	body *body
	// starts has the rows at which sections began in the last frame, and visible how many rows that had.
	starts  []int
	visible int
}

// section scrolls to the next or the previous heading.
func (p *page) section(by int) {
	stops := append([]int{0}, p.starts...)
	at, exact := slices.BinarySearch(stops, p.top)
	if by > 0 && !exact {
		at--
	}
	p.top = stops[(at+by+len(stops))%len(stops)]
}

func (m *model) drawPage(s subject, width, height int) []line {
	inner, p, alone := width-frameWidth, &m.page, m.screen == pageScreen
	// While another subject is read the last one stays beside the list, which is calmer than a blank in between.
	if !alone && s.plan != "" && m.details.busy && m.details.has.plan != "" {
		s = m.details.has.subject
	}
	switch {
	case s.plan == "":
		return pane{rows: []line{faint.of("The selected plan or task shows here.")}}.draw(width, height)
	case m.details.has.subject != s:
		return pane{title: name(s, inner), rows: []line{faint.of("Reading…")}}.draw(width, height)
	}
	const widestText = 120
	d, text := &m.details.value, min(inner, widestText)
	if p.body == nil || p.body.width != text {
		p.body = newBody(d, text)
	}
	head, box := m.head(s, d, text), pane{title: strong.of(s.String()), focused: alone}
	if list := m.planData(s.plan); !alone && s.task == "" && list != nil {
		head = append(head, list.unfinished(inner, height*2/3)...)
	}
	length, visible, top := len(head)+len(p.body.rows), max(1, height-frameHeight), 0
	if alone {
		p.starts, p.visible = p.starts[:0], visible
		for _, start := range p.body.starts {
			p.starts = append(p.starts, len(head)+start)
		}
		last := max(0, length-visible)
		p.starts = slices.DeleteFunc(p.starts, func(start int) bool { return start >= last })
		p.starts = append(p.starts, last)
		p.top = max(0, min(p.top, last))
		top = p.top
		box.title = p.body.contents
	}
	end := min(length, top+visible)
	headRows := head[min(top, len(head)):min(end, len(head))]
	bodyRows := p.body.rows[max(0, top-len(head)):max(0, end-len(head))]
	box.rows = slices.Concat(headRows, bodyRows)
	box.corner = inView(top, end, length)
	return box.draw(width, height)
}

// head is the part of a page that changes with the time, or with more than the subject itself.
func (m *model) head(s subject, d *report.TaskDetails, width int) []line {
	rows, list := wrap(width, nil, strong, d.Title), m.planData(s.plan)
	switch {
	case s.task != "":
		status := []line{statusLabel(d.Shown())}
		if d.Lease != nil {
			status = append(status, author(d.Lease.Agent), timeLeft(d.Lease.ExpiresAt))
		}
		if list != nil && list.critical[s.task] {
			status = append(status, join(accent.of("◆"), faint.of(" on the critical path")))
		}
		rows = append(rows, columns(status...))
	case list != nil:
		rows = append(rows, list.progress(width), statusCounts(list.Counts))
		rows = append(rows, fact(width, "Merges into", list.Target)...)
	}
	for _, row := range m.overview.value.agentRows {
		if (subject{row.claim.Plan, row.claim.TaskID}) == s {
			rows = append(rows, fact(width, "Doing", row.agent.Doing)...)
		}
	}
	for _, n := range m.overview.value.Needs {
		if (subject{n.Plan, n.TaskID}) == s {
			rows = append(rows, wrap(width, join(yellow.of("Needs you").fit(labelWidth), faint.of("$ ")), blue, n.Cmd)...)
			if n.Reason != d.Reason {
				rows = append(rows, fact(width, "Reason", n.Reason)...)
			}
		}
	}
	return rows
}

// unfinished lists the first tasks that are left to do, those that are being worked on first.
func (p *planData) unfinished(width, most int) (rows []line) {
	for _, claimed := range []bool{true, false} {
		for i := 0; i < len(p.Tasks) && len(rows) < most; i++ {
			if t := &p.Tasks[i]; !t.Status.Closed() && (t.Status == plan.Claimed) == claimed {
				rows = append(rows, p.row(t, width))
			}
		}
	}
	if rows == nil {
		return nil
	}
	if hidden := p.Counts.Unfinished() - len(rows); hidden > 0 {
		rows = append(rows, faint.of(fmt.Sprintf("and %d more", hidden)))
	}
	return append([]line{nil, heading(width, "Left to do", nil)}, rows...)
}
