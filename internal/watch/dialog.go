package watch

import (
	"slices"
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
)

// dialog takes the lower part of the screen, and every key. It asks for a line of text if it has submit, and for a yes
// if it has confirm. With neither it only reports.
type dialog struct {
	title line
	// about is shown above the text, one paragraph for each entry.
	about   []string
	text    string
	submit  func(text string) tea.Cmd
	confirm func() tea.Cmd
	// then is the dialog that comes back when a report is closed.
	then *dialog
}

func (m *model) dialogKey(msg tea.KeyPressMsg) tea.Cmd {
	d, key := m.dialog, msg.String()
	switch {
	case d.confirm != nil && key == "y":
		m.dialog = nil
		return d.confirm()
	case d.submit == nil || key == "esc":
		m.dialog = d.then
	case key != "enter":
		d.text = edited(d.text, msg)
	case strings.TrimSpace(d.text) != "":
		m.dialog, m.submitted = nil, d
		return d.submit(strings.TrimSpace(d.text))
	}
	return nil
}

// edited returns a line of text after a key.
func edited(text string, msg tea.KeyPressMsg) string {
	switch msg.String() {
	case "ctrl+u":
		return ""
	case "ctrl+w":
		return text[:strings.LastIndex(strings.TrimRight(text, " "), " ")+1]
	case "backspace", "ctrl+h":
		_, size := utf8.DecodeLastRuneInString(text)
		return text[:len(text)-size]
	}
	return text + msg.Text
}

// draw returns at most height rows. The end of what is typed is the last to give way.
func (d *dialog) draw(width, height int) []line {
	inner, room := max(1, width-frameWidth), max(1, height-frameHeight)
	var about, typed []line
	for _, paragraph := range d.about {
		about = append(about, wrap(inner, nil, plain, paragraph)...)
	}
	if d.submit != nil {
		typed = wrap(inner, accent.of("> "), plain, d.text+"▏")
		typed = typed[max(0, len(typed)-room):]
	}
	shown := min(len(about), room-len(typed))
	box := pane{title: d.title, rows: slices.Concat(about[:shown], typed), focused: true}
	box.corner = inView(0, shown, len(about))
	return box.draw(width, min(height, len(box.rows)+frameHeight))
}

func (d *dialog) keys() line {
	switch {
	case d.submit != nil:
		return hints("enter done", "esc cancel")
	case d.confirm != nil:
		return columns(hints("y yes"), faint.of("Any other key cancels."))
	}
	return faint.of("Any key closes this.")
}
