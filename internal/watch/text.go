package watch

import (
	"image/color"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"lodestar/internal/term"
)

// tone is how a piece of text is set off. It never says more than the text does.
type tone int

const (
	plain tone = iota
	faint
	strong
	accent
	red
	green
	yellow
	blue
	cyan
	tones
)

// theme keeps to the terminal's own palette, which its owner has chosen to be readable.
type theme struct {
	colour bool
	styles [tones]lipgloss.Style
	// highlight is behind the selection, if the terminal has told its background.
	highlight color.Color
}

func newTheme(colour bool) *theme {
	t := &theme{colour: colour}
	if colour {
		t.styles[faint], t.styles[strong] = lipgloss.NewStyle().Faint(true), lipgloss.NewStyle().Bold(true)
		t.styles[accent] = t.styles[strong].Foreground(lipgloss.Magenta)
		colours := map[tone]color.Color{
			red: lipgloss.Red, green: lipgloss.Green, yellow: lipgloss.Yellow, blue: lipgloss.Blue, cyan: lipgloss.Cyan,
		}
		for tone, c := range colours {
			t.styles[tone] = lipgloss.NewStyle().Foreground(c)
		}
	}
	return t
}

// adaptTo adjusts the colours to a background. Most palettes' blue is too dark for a dark one, and their yellow too
// pale for a light one.
func (t *theme) adaptTo(background color.Color, dark bool) {
	switch {
	case !t.colour || background == nil:
	case dark:
		t.highlight, t.styles[blue] = lipgloss.ANSIColor(237), t.styles[blue].Foreground(lipgloss.BrightBlue)
	default:
		t.highlight = lipgloss.ANSIColor(254)
		for tone, c := range map[tone]lipgloss.ANSIColor{green: 28, yellow: 130, cyan: 30} {
			t.styles[tone] = t.styles[tone].Foreground(c)
		}
	}
}

func (t *theme) render(out *strings.Builder, l line) {
	for _, s := range l {
		switch {
		case s.selected && t.highlight != nil:
			out.WriteString(t.styles[s.tone].Background(t.highlight).Render(s.text))
		case s.tone == plain || !t.colour:
			out.WriteString(s.text)
		default:
			out.WriteString(t.styles[s.tone].Render(s.text))
		}
	}
}

type span struct {
	text     string
	tone     tone
	selected bool
}

// line is one row of the screen. All text enters a line through of, so none of it can steer the terminal.
type line []span

func (t tone) of(text string) line { return line{{text: tidy(text), tone: t}} }

// tidy cleans text for one row. It also takes composed emoji apart, since terminals disagree on how wide they are.
func tidy(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t', r == 0x2028, r == 0x2029:
			return ' '
		case r == 0x200d, r == 0xfe0f, r == 0xad, 0x1f3fb <= r && r <= 0x1f3ff:
			return -1
		}
		return r
	}, term.Clean(text))
}

func gap(columns int) line { return line{{text: strings.Repeat(" ", max(0, columns))}} }

func join(parts ...line) line { return slices.Concat(parts...) }

// spaced joins the parts that are not empty.
func spaced(separator line, parts ...line) (l line) {
	for _, part := range parts {
		if part.width() == 0 {
			continue
		}
		if l != nil {
			l = append(l, separator...)
		}
		l = append(l, part...)
	}
	return l
}

func columns(parts ...line) line { return spaced(gap(2), parts...) }

func dotted(parts ...line) line { return spaced(faint.of(" · "), parts...) }

func (l line) width() (total int) {
	for _, s := range l {
		total += term.Width(s.text)
	}
	return total
}

// cut shortens a line to at most this width, and marks the cut.
func (l line) cut(width int) (kept line) {
	if l.width() <= width {
		return l
	}
	for _, s := range l {
		if width <= 0 {
			break
		}
		if term.Width(s.text) >= width {
			s.text = term.Truncate(s.text+" ", width)
			return append(kept, s)
		}
		kept = append(kept, s)
		width -= term.Width(s.text)
	}
	return kept
}

// fit cuts or pads a line to exactly this width, and right does so from the other side.
func (l line) fit(width int) line {
	l = l.cut(width)
	return join(l, gap(width-l.width()))
}

func (l line) right(width int) line { return join(gap(width-l.width()), l.cut(width)) }

// spread puts left and right at the two ends of a row. Where they do not fit, left gives way.
func spread(width int, left, right line) line {
	if right.width() == 0 || right.width() > width*2/3 {
		return left.fit(width)
	}
	return join(left.fit(width-right.width()-2), gap(2), right)
}

// wrap breaks text into rows behind a prefix, which only the first row shows.
func wrap(width int, prefix line, t tone, text string) (rows []line) {
	for paragraph := range strings.Lines(strings.TrimRight(text, "\n")) {
		for _, row := range term.Wrap(tidy(strings.ReplaceAll(paragraph, "\t", "    ")), width-prefix.width()) {
			rows = append(rows, join(prefix, t.of(row)))
			prefix = gap(prefix.width())
		}
	}
	return rows
}
