package watch

import (
	"math"
	"slices"

	tea "charm.land/bubbletea/v2"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
)

func (m *model) handleKey(msg tea.KeyPressMsg) tea.Cmd {
	key := msg.String()
	switch key {
	case "ctrl+c":
		return tea.Quit
	case "ctrl+z":
		return tea.Suspend
	case "ctrl+l":
		return tea.ClearScreen
	}
	if m.dialog != nil {
		return m.dialogKey(msg)
	}
	if m.tasks.typing {
		if taken := m.edit(msg); taken {
			return nil
		}
	}
	switch {
	case key == "q":
		return m.quit()
	case m.helping || key == "?":
		m.helping = !m.helping
	case key == "y":
		return m.copyCommand()
	default:
		if cmd, taken := m.actOnKey(key); taken {
			return cmd
		}
		m.navigate(key)
	}
	return nil
}

// quit asks first if something would be lost.
func (m *model) quit() tea.Cmd {
	var lost string
	switch unsent := m.unsentComments(); {
	case m.acting != "":
		lost = m.acting + " would be interrupted."
	case unsent > 0:
		lost = "This drops " + phrase.Count(unsent, "unsent comment") + "."
	default:
		return tea.Quit
	}
	m.dialog = &dialog{title: accent.of("Quit?"), about: []string{lost}, confirm: func() tea.Cmd { return tea.Quit }}
	return nil
}

// edit takes a key for the text filter, and reports whether it was one. The arrows still move the selection.
func (m *model) edit(msg tea.KeyPressMsg) bool {
	text := m.tasks.text
	switch msg.String() {
	case "up", "down", "pgup", "pgdown":
		return false
	case "enter":
		m.tasks.typing = false
	case "esc":
		text, m.tasks.typing = "", false
	default:
		text = edited(text, msg)
	}
	m.setText(text)
	return true
}

func (m *model) setText(text string) {
	m.tasks.text = text
	m.refilter()
}

func (m *model) refilter() {
	m.tasks.refilter(m.planData(m.tasks.plan))
}

func (m *model) navigate(key string) {
	const farthest = math.MaxInt32 / 2
	visible := m.pageLength()
	switch key {
	case "up", "k":
		m.move(-1)
	case "down", "j":
		m.move(1)
	case "pgup", "ctrl+u", "b":
		m.move(-max(1, visible))
	case "pgdown", "ctrl+d", "space":
		m.move(max(1, visible))
	case "home", "g":
		m.move(-farthest)
	case "end", "G":
		m.move(farthest)
	case "tab":
		m.cycle(1)
	case "shift+tab":
		m.cycle(-1)
	case "enter", "right", "l":
		m.open()
	case "esc", "left", "h", "backspace":
		m.back()
	case "p":
		if s := m.selected(); s.plan != "" {
			m.openPage(subject{plan: s.plan})
		}
	case "t":
		if s := m.selected(); s.plan != "" {
			m.openPlan(s.plan)
			m.tasks.filter, m.tasks.key = filter{}, s.task
			m.setText("")
		}
	case "/":
		if m.screen == tasksScreen {
			m.tasks.typing = true
			m.refilter()
		}
	case "c":
		if m.screen == diffScreen && m.acting == "" {
			m.commentOnLine()
		}
		if m.screen == tasksScreen {
			m.tasks.typing = false
			m.tasks.critical = !m.tasks.critical
			m.refilter()
		}
	}
}

// pageLength returns how far a page key moves on the present screen.
func (m *model) pageLength() int {
	switch m.screen {
	case overviewScreen:
		return m.home.cursors[m.home.focus].visible
	case tasksScreen:
		return m.tasks.visible
	case diffScreen:
		return m.diff.visible
	}
	return m.page.visible - 1
}

func (m *model) move(by int) {
	switch m.screen {
	case overviewScreen:
		m.home.move(&m.overview.value, by)
	case tasksScreen:
		m.tasks.move(by, m.tasks.id)
	case pageScreen:
		m.page.top = max(0, m.page.top+by) // drawing knows where the page ends
	case diffScreen:
		m.diff.move(by, func(int) string { return "" })
	}
}

// cycle goes to the next pane, status or section.
func (m *model) cycle(by int) {
	switch m.screen {
	case overviewScreen:
		m.home.focus = (m.home.focus + by + panes) % panes
	case tasksScreen:
		m.tasks.cycleStatus(m.planData(m.tasks.plan), by)
		m.refilter()
	case pageScreen:
		m.page.section(by)
	case diffScreen:
		m.diff.nextFile(by)
	}
}

func (m *model) selected() subject {
	switch m.screen {
	case overviewScreen:
		return m.home.selected(&m.overview.value)
	case tasksScreen:
		return m.tasks.selected()
	case diffScreen:
		return m.diff.subject
	}
	return m.page.subject
}

func (m *model) open() {
	switch s := m.selected(); {
	case m.screen == diffScreen:
	case s.task != "":
		m.openPage(s)
	case m.screen != overviewScreen:
	case s.plan != "":
		m.openPlan(s.plan)
	case m.home.focus == agentsPane && len(m.overview.value.agentRows) > 0:
		m.notice = "This agent holds no task."
	}
}

// openPlan lists a plan's tasks. The plan that was listed last keeps its selection.
func (m *model) openPlan(id string) {
	m.screen = tasksScreen
	if m.tasks.plan != id {
		m.tasks = taskList{plan: id}
	}
	m.tasks.refilter(m.planData(id))
}

func (m *model) openPage(s subject) {
	if m.screen == pageScreen && m.page.subject == s {
		return
	}
	from := m.screen
	if from == diffScreen {
		from = m.diff.from
	}
	if from == pageScreen {
		from = m.page.from
	}
	m.openPlan(s.plan)
	m.screen, m.page = pageScreen, page{subject: s, from: from}
}

func (m *model) back() {
	switch {
	case m.screen == diffScreen:
		m.screen = m.diff.from
	case m.screen == pageScreen:
		m.screen = m.page.from
	case m.screen == tasksScreen && m.tasks.filter != filter{}:
		m.tasks.filter = filter{}
		m.setText("")
	default:
		m.screen = overviewScreen
	}
}

// copyCommand offers the terminal the command for the selected need.
func (m *model) copyCommand() tea.Cmd {
	needs, s := m.overview.value.Needs, m.selected()
	at := slices.IndexFunc(needs, func(n ops.Need) bool { return subject{n.Plan, n.TaskID} == s })
	if at < 0 {
		m.notice = "Nothing here is waiting, so there is no command to copy."
		return nil
	}
	if m.screen == overviewScreen && m.home.focus == needsPane {
		at = m.home.cursors[needsPane].at
	}
	m.notice = "Sent to the clipboard: " + needs[at].Cmd
	return tea.SetClipboard(tidy(needs[at].Cmd))
}
