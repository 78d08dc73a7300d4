package watch

import (
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/phrase"
	"lodestar/plan"
)

// taskList is the screen with a plan's tasks.
type taskList struct {
	plan string
	cursor
	filter
	typing bool
	// shown has the tasks that pass the filter.
	shown []*report.TaskCard
}

// filter lets every task pass if it is zero.
type filter struct {
	text     string
	status   plan.Status
	critical bool
}

func (l *taskList) id(i int) string { return l.shown[i].ID }

func (l *taskList) refilter(p *planData) {
	if p == nil {
		return
	}
	words := strings.Fields(strings.ToLower(l.text))
	l.shown = l.shown[:0]
	for i := range p.Tasks {
		t := &p.Tasks[i]
		lacks := func(word string) bool { return !strings.Contains(p.words[i], word) }
		statusMatches := l.status == "" || t.Shown() == l.status
		pathMatches := !l.critical || p.critical[t.ID]
		if statusMatches && pathMatches && !slices.ContainsFunc(words, lacks) {
			l.shown = append(l.shown, t)
		}
	}
	// A plan opens where its work stands.
	first := slices.IndexFunc(l.shown, func(t *report.TaskCard) bool { return !t.Status.Closed() })
	if l.key == "" && first >= 0 {
		const above = 3
		l.at, l.top = first, first-above
	}
	l.follow(len(l.shown), l.id)
}

// statuses returns those to filter by: none, and each that some task has.
func (l *taskList) statuses(c ops.Counts) []plan.Status {
	unused := func(s plan.Status) bool { return ops.ShownCount(c, s) == 0 && s != l.status }
	return append([]plan.Status{""}, slices.DeleteFunc(ops.ShownStatuses(), unused)...)
}

func (l *taskList) cycleStatus(p *planData, by int) {
	if p != nil {
		all := l.statuses(p.Counts)
		l.status = all[(slices.Index(all, l.status)+by+len(all))%len(all)]
	}
}

func (l *taskList) selected() subject {
	if l.at >= len(l.shown) {
		return subject{plan: l.plan}
	}
	return subject{l.plan, l.id(l.at)}
}

func (l *taskList) draw(p *planData, width, height int) []line {
	if p == nil {
		return pane{rows: []line{faint.of("Reading…")}}.draw(width, height)
	}
	const summaryHeight, leastForSummary = 4, 14
	var rows []line
	inner := width - frameWidth
	if height >= leastForSummary {
		summary := pane{title: strong.of(p.Title), rows: []line{p.progress(inner), l.tabs(p.Counts, inner)}}
		rows, height = summary.draw(width, summaryHeight), height-summaryHeight
	}
	list := pane{title: dotted(accent.of("Tasks"), l.describe()), focused: true}
	entry := func(i int) []line { return []line{p.row(l.shown[i], inner-markWidth)} }
	list.rows, list.corner = l.list(inner, height-frameHeight, 1, true, entry)
	switch {
	case len(p.Tasks) == 0:
		list.rows = []line{faint.of("The plan has no task.")}
	case len(l.shown) == 0:
		list.rows = []line{faint.of("No task passes the filter. Esc clears it.")}
	}
	return append(rows, list.draw(width, height)...)
}

// describe names the filter.
func (l *taskList) describe() line {
	if l.filter == (filter{}) {
		return nil
	}
	parts := []line{plain.of(string(l.status))}
	if l.critical {
		parts = append(parts, plain.of("critical path"))
	}
	if l.text != "" {
		parts = append(parts, plain.of(`"`+l.text+`"`))
	}
	return dotted(append(parts, faint.of(fmt.Sprintf("%d found", len(l.shown))))...)
}

// tabs counts the tasks by status, with brackets around the status that is shown.
func (l *taskList) tabs(c ops.Counts, width int) line {
	var tabs []line
	all := l.statuses(c)
	for _, s := range all {
		text, t := fmt.Sprintf("all %d", c.Total), plain
		if s != "" {
			_, t = statusLook(s)
			text = fmt.Sprintf("%s %d", s, ops.ShownCount(c, s))
		}
		if s == l.status {
			tabs = append(tabs, accent.of("["+text+"]"))
		} else {
			tabs = append(tabs, t.of(" "+text+" "))
		}
	}
	if join(tabs...).width() > width { // with every status in use, the gaps are what gives way first
		for i := range tabs {
			tabs[i][0].text = strings.TrimSpace(tabs[i][0].text) + " "
		}
	}
	for chosen := slices.Index(all, l.status); chosen > 0 && join(tabs[:chosen+1]...).width() >= width; chosen-- {
		tabs = tabs[1:]
	}
	return join(tabs...)
}

func (p *planData) progress(width int) line {
	var path line
	if len(p.CriticalPath) > 0 {
		path = join(accent.of("◆"), faint.of(" critical path: "+phrase.Count(len(p.CriticalPath), "task")))
	}
	finished, total := closed(p.Counts), p.Counts.Total
	done := join(bar(min(40, width/4), finished, total), gap(1), fraction(finished, total))
	return spread(width, columns(stateLabel(p.State), done, faint.of(cost(p.Usage))), path)
}

func indent(t report.TaskCard) string {
	if t.Parent == "" {
		return ""
	}
	return "  "
}

func (p *planData) row(t *report.TaskCard, width int) line {
	const statusWidth, leastNote, mostNote, gaps = len("x cancelled"), 22, 44, 7
	mark, title := gap(1), plain
	if p.critical[t.ID] {
		mark = accent.of("◆")
	}
	if t.Status.Closed() {
		title = faint
	}
	idWidth := min(p.idWidth, width/4)
	rest := width - statusWidth - gaps - idWidth
	titleWidth := min(p.titleWidth, rest-min(max(leastNote, rest*2/5), mostNote, rest/2))
	text := title.of(indent(*t) + t.Title)
	if note := p.note(t, rest-titleWidth); note != nil {
		if t.Holder != "" { // a stage would be of no use cut short, so the title makes room
			titleWidth = min(titleWidth, max(rest/4, rest-note.width()))
		}
		text = columns(text.fit(titleWidth), note)
	}
	return join(statusLabel(t.Shown()).fit(statusWidth), gap(1), mark, gap(1), columns(title.of(t.ID).fit(idWidth), text))
}

// note says who has a task and how far it is, or why nobody can have it.
func (p *planData) note(t *report.TaskCard, width int) line {
	stage := stageLabel(t.Stage)
	switch {
	case t.Holder != "":
		const leftWidth, leastForBar = len("15m left"), 30
		var items line
		if t.Items > 0 {
			items = fraction(t.Ticked, t.Items)
			if width >= leastForBar {
				items = join(bar(6, t.Ticked, t.Items), gap(1), items)
			}
		}
		holder := cyan.of(t.Holder).fit(min(p.holderWidth, max(4, width-leftWidth-items.width()-2)))
		return spaced(gap(1), holder, timeLeft(t.ExpiresAt).right(leftWidth), items, stage)
	case t.Reason != "":
		return spaced(gap(1), stage, yellow.of(t.Reason))
	case len(t.BlockedBy) > 0:
		return spaced(gap(1), stage, p.waitsFor(t.BlockedBy, width))
	}
	return stage
}

// waitsFor names as many tasks as fit whole, with their titles, and counts the rest. The first title may be cut short.
func (p *planData) waitsFor(ids []string, width int) line {
	const most = 8
	var names []string
	for _, id := range lists.UpTo(ids, most) {
		names = append(names, id+": "+p.titles[id])
	}
	for n := len(names); ; n-- {
		var rest line
		if n < len(ids) {
			rest = faint.of(fmt.Sprintf(" +%d", len(ids)-n))
		}
		named, room := faint.of("waits for "+strings.Join(names[:n], ", ")), width-rest.width()
		if n == 1 || named.width() <= room {
			return join(named.cut(room), rest)
		}
	}
}
