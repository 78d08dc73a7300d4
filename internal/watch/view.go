package watch

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"lodestar/internal/ops"
	"lodestar/plan"
)

// wide reports whether the selection's page fits beside the lists.
func (m *model) wide() bool { return m.width >= 150 }

func (m *model) View() tea.View {
	const leastForBars = 5
	var rows []line
	if m.height < leastForBars {
		rows = m.drawWithDialog(m.height)
	} else {
		rows = slices.Concat([]line{m.header()}, m.drawWithDialog(m.height-2), []line{m.footer()})
	}
	var out strings.Builder
	for i, row := range rows {
		if i > 0 {
			out.WriteByte('\n')
		}
		m.theme.render(&out, row.cut(m.width))
	}
	view := tea.NewView(out.String())
	view.AltScreen = true
	return view
}

// drawWithDialog gives a dialog the rows that it needs, and the screen the rest.
func (m *model) drawWithDialog(height int) []line {
	if m.dialog == nil {
		return m.drawScreen(height)
	}
	below := m.dialog.draw(m.width, height)
	if len(below) == height {
		return below
	}
	return append(m.drawScreen(height-len(below)), below...)
}

func (m *model) drawScreen(height int) []line {
	switch {
	case m.helping:
		return help().draw(m.width, height)
	case m.overview.has == 0:
		return pane{rows: []line{faint.of("Reading…")}}.draw(m.width, height)
	case m.screen == diffScreen:
		return m.drawDiff(height)
	case m.screen == pageScreen:
		return m.drawPage(m.page.subject, m.width, height)
	}
	width := m.width
	if m.wide() {
		width = m.width * 11 / 20
	}
	var rows []line
	if m.screen == overviewScreen {
		rows = m.home.draw(&m.overview.value, width, height)
	} else {
		rows = m.tasks.draw(m.planData(m.tasks.plan), width, height)
	}
	if m.wide() {
		for i, row := range m.drawPage(m.selected(), m.width-width, len(rows)) {
			rows[i] = join(rows[i], row)
		}
	}
	return rows
}

func (m *model) header() line {
	o := &m.overview.value
	trail := []line{accent.of("✦ Lodestar"), plain.of(o.Repository).cut(m.width / 6)}
	if m.screen != overviewScreen {
		trail = append(trail, strong.of(m.selected().plan).cut(m.width/4))
	}
	if m.screen == pageScreen || m.screen == diffScreen {
		trail = append(trail, strong.of(m.selected().task))
	}
	return join(gap(1), spread(m.width-2, spaced(faint.of(" › "), trail...), o.headerCounts()))
}

func (m *model) footer() line {
	warnings, always := m.overview.value.Warnings, hints("? help", "q quit")
	var left line
	switch err := m.failure(); {
	case m.dialog != nil:
		left, always = m.dialog.keys(), nil
	case m.tasks.typing:
		left, always = join(accent.of("/"), plain.of(m.tasks.text+"▏")), hints("enter keep", "esc clear")
	case m.notice != "":
		left, always = plain.of(m.notice), nil
	case m.acting != "":
		left = plain.of(m.acting + "…")
	case m.helping:
		left = faint.of("Any key closes the help.")
	case err != nil:
		left = join(red.of("error: "), plain.of(err.Error()))
	case m.screen == overviewScreen && len(warnings) > 0:
		left = join(yellow.of(fmt.Sprintf("warning 1 of %d: ", len(warnings))), plain.of(warnings[0]))
	default:
		keys := [...][]string{
			{"↑↓ move", "enter open", "d diff", "tab pane", "p plan notes", "y copy command"},
			{"enter open", "esc back", "/ find", "d diff", "tab status", "c critical", "p plan notes"},
			{"↑↓ scroll", "tab section", "esc back", "d diff", "t tasks", "p plan notes"},
			{"c comment", "s send back", "a approve", "esc back", "tab file"},
		}[m.screen]
		for len(keys) > 0 && hints(keys...).width() > m.width-always.width()-4 {
			keys = keys[:len(keys)-1]
		}
		left = hints(keys...)
	}
	return join(gap(1), spread(m.width-2, left, always))
}

// hints draws keys, each followed by a space and what it does.
func hints(keys ...string) (l line) {
	for _, hint := range keys {
		key, does, _ := strings.Cut(hint, " ")
		l = columns(l, join(strong.of(key), faint.of(" "+does)))
	}
	return l
}

func help() pane {
	p := pane{title: accent.of("Help"), focused: true}
	for _, k := range [][2]string{
		{"↑ ↓  k j", "move or scroll"},
		{"PgUp PgDn  b space", "by a page; Home End or g G: to the top or the end"},
		{"enter  →  l", "open the plan, or the task of an agent or a need"},
		{"esc  ←  h", "clear the filter, or go back"},
		{"tab  shift+tab", "next pane, status filter, section or file"},
		{"/", "find tasks by id, title, holder, label or reason"},
		{"c", "show only the critical path"},
		{"t", "show the selection among its plan's tasks"},
		{"p", "the plan's own handoffs, verdicts and flow"},
		{"y", "copy the command for what needs you"},
		{"d", "show the diff; there c comments on a line"},
		{"a  s", "approve the task, or send it back with the comments"},
		{"r", "answer the task's question"},
		{"H  R", "hold the task, or release it from its hold or holder"},
		{"m", "merge the plan or the backlog task, after asking"},
		{"q  ctrl+c", "quit"},
	} {
		p.rows = append(p.rows, columns(strong.of(k[0]).fit(18), plain.of(k[1])))
	}
	explain := func(mark line, text string) line { return join(mark, plain.of(" "+text)) }
	p.rows = append(p.rows,
		columns(explain(itemBox(plan.Open), "open"), explain(itemBox(plan.InProgress), "in progress"),
			explain(itemBox(plan.Completed), "completed"), explain(itemBox(plan.Deferred), "deferred")),
		explain(accent.of("◆"), "on the critical path: the longest chain of unfinished tasks"),
		explain(statusLabel(ops.ShownHeld), "is blocked until a person decides"),
		explain(stageLabel("stage"), "is where the flow of a task or a plan stands"))
	return p
}
