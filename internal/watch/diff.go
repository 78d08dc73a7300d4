package watch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"lodestar/internal/ops/review"
	"lodestar/internal/phrase"
	"lodestar/internal/term"
)

// diffView is the screen with the change of a task or a plan. It is read once, so that no line moves under a comment.
type diffView struct {
	subject subject
	// from is the screen that it was opened from.
	from    screen
	summary line
	lines   []patchLine
	// rows has the lines and their comments, wrapped to width. The cursor is among them.
	rows  []diffRow
	width int
	cursor
}

// diffRow is a row of the screen, and the index of the patch's line that it belongs to.
type diffRow struct {
	line line
	of   int
}

// draft names the version of a task's work that was last shown, and has the comments on it that have not been sent.
type draft struct {
	head     string
	comments []comment
}

type comment struct {
	place
	text string
}

func (m *model) openDiff(s subject) tea.Cmd {
	const mostBytes = 2 << 20
	req := review.DiffRequest{Of: s.String(), MaxBytes: mostBytes}
	return act(m, "Reading the change of "+s.String(), &review.Diff, req, func(d *review.DiffResult) string {
		if d.Patch == "" {
			return s.String() + " has changed no file."
		}
		return m.showDiff(s, d)
	})
}

// showDiff goes to a change, and returns any notice about it.
func (m *model) showDiff(s subject, d *review.DiffResult) (notice string) {
	from := m.screen
	if from == diffScreen {
		from = m.diff.from
	}
	m.screen, m.diff = diffScreen, diffView{subject: s, from: from, lines: readPatch(d.Patch)}
	m.diff.summary = faint.of(phrase.Count(len(d.Files)+d.MoreFiles, "file"))
	if d.Uncommitted {
		m.diff.summary = dotted(m.diff.summary, yellow.of("with uncommitted edits"))
	}
	if d.Truncated {
		m.diff.summary = dotted(m.diff.summary, red.of("cut short"))
		m.diff.lines = append(m.diff.lines, patchLine{text: "The rest is in: lodestar diff " + s.String(), tone: red})
	}
	if old := m.drafts[s]; old.head != d.Head {
		m.drafts[s] = draft{head: d.Head}
		if len(old.comments) > 0 {
			notice = "The work has changed, so the comments on it were dropped."
		}
	}
	m.layOutDiff()
	return notice
}

// endReview forgets the comments on a task, and leaves its change.
func (m *model) endReview(s subject) {
	delete(m.drafts, s)
	if m.screen == diffScreen && m.diff.subject == s {
		m.screen = m.diff.from
	}
}

func (m *model) unsentComments() (n int) {
	for _, d := range m.drafts {
		n += len(d.comments)
	}
	return n
}

// commentOnLine asks for a comment on the selected line. A line has one, which is edited, or removed with a dash.
func (m *model) commentOnLine() {
	s, at := m.diff.subject, m.diff.lines[m.diff.selectedLine()].place
	switch {
	case s.task == "":
		m.notice = "Comments go to a task: open the change of one."
		return
	case at.number == 0:
		m.notice = "Select a line that has a number."
		return
	}
	d := m.drafts[s]
	isHere := func(c comment) bool { return c.place == at }
	m.dialog = &dialog{title: accent.of(fmt.Sprintf("Comment on %s:%d", at.path, at.number))}
	if i := slices.IndexFunc(d.comments, isHere); i >= 0 {
		m.dialog.about, m.dialog.text = []string{"A dash alone removes the comment."}, d.comments[i].text
	}
	m.dialog.submit = func(text string) tea.Cmd {
		d.comments = slices.DeleteFunc(d.comments, isHere)
		if text != "-" {
			d.comments = append(d.comments, comment{at, text})
		}
		m.drafts[s], m.submitted = d, nil
		m.layOutDiff()
		return nil
	}
}

func (v *diffView) selectedLine() int {
	if v.at >= len(v.rows) {
		return 0
	}
	return v.rows[v.at].of
}

// layOutDiff wraps the lines to the screen, and keeps the selection on its line.
func (m *model) layOutDiff() {
	const numberWidth = 5
	v := &m.diff
	selected, width := v.selectedLine(), max(1, m.width-frameWidth-markWidth)
	v.rows, v.width = nil, m.width
	for i, l := range v.lines {
		if i == selected {
			v.at = len(v.rows)
		}
		margin := gap(numberWidth + 1)
		if l.number > 0 {
			margin = join(faint.of(strconv.Itoa(l.number)).right(numberWidth), gap(1))
		}
		rows := breakCode(width, margin, l.tone, l.text)
		for _, c := range m.drafts[v.subject].comments {
			if c.place == l.place {
				rows = append(rows, wrap(width, join(gap(numberWidth+1), yellow.of("» ")), yellow, c.text)...)
			}
		}
		for _, row := range rows {
			v.rows = append(v.rows, diffRow{row, i})
		}
	}
	v.length = len(v.rows)
}

// breakCode breaks a line of code into rows behind a margin. Unlike wrap, it keeps every space.
func breakCode(width int, margin line, t tone, code string) (rows []line) {
	room, used := max(2, width-margin.width()), 0
	var row strings.Builder
	for _, letter := range tidy(strings.ReplaceAll(code, "\t", "    ")) {
		columns := term.Width(string(letter))
		if used+columns > room {
			rows = append(rows, join(margin, t.of(row.String())))
			margin, used = gap(margin.width()), 0
			row.Reset()
		}
		row.WriteRune(letter)
		used += columns
	}
	return append(rows, join(margin, t.of(row.String())))
}

// nextFile goes to the start of the next or the previous file.
func (v *diffView) nextFile(by int) {
	for at := v.at + by; 0 <= at && at < len(v.rows); at += by {
		of := v.rows[at].of
		if v.lines[of].startsFile && (at == 0 || v.rows[at-1].of != of) {
			v.at, v.top = at, at
			return
		}
	}
}

func (m *model) drawDiff(height int) []line {
	v := &m.diff
	if v.width != m.width {
		m.layOutDiff()
	}
	box := pane{title: dotted(accent.of("Change"), v.summary), focused: true}
	if n := len(m.drafts[v.subject].comments); n > 0 {
		box.title = dotted(box.title, yellow.of(phrase.Count(n, "unsent comment")))
	}
	entry := func(i int) []line { return []line{v.rows[i].line} }
	box.rows, box.corner = v.list(m.width-frameWidth, height-frameHeight, 1, true, entry)
	return box.draw(m.width, height)
}
