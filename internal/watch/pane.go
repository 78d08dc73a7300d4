package watch

import (
	"fmt"
	"strings"
)

// frameWidth and frameHeight are what a pane's border and padding take. markWidth is for the selection's mark.
const frameWidth, frameHeight, markWidth = 4, 2, 2

// pane is a box with a title.
type pane struct {
	title, corner line
	rows          []line
	focused       bool
}

func (p pane) draw(width, height int) []line {
	if height <= frameHeight || width < 2*frameWidth {
		return fill(p.rows, width, height)
	}
	border := faint
	if p.focused {
		border = plain
	}
	rule := func(n int) line { return border.of(strings.Repeat("─", max(0, n))) }
	label := func(l line) line {
		if l.width() == 0 {
			return nil
		}
		return join(gap(1), l.cut(width-frameWidth-2), gap(1))
	}
	title, corner, side := label(p.title), label(p.corner), border.of("│")
	rows := []line{join(border.of("╭─"), title, rule(width-3-title.width()), border.of("╮"))}
	for _, row := range fill(p.rows, width-frameWidth, height-frameHeight) {
		rows = append(rows, join(side, gap(1), row, gap(1), side))
	}
	return append(rows, join(border.of("╰"), rule(width-3-corner.width()), corner, border.of("─╯")))
}

// fill cuts or pads rows to a rectangle.
func fill(rows []line, width, height int) []line {
	filled := make([]line, max(0, height))
	for i := range filled {
		if i < len(rows) {
			filled[i] = rows[i]
		}
		filled[i] = filled[i].fit(width)
	}
	return filled
}

// share divides total evenly, but gives nobody more than it wants.
func share(total int, wants ...int) []int {
	got := make([]int, len(wants))
	for before := -1; total > 0 && total != before; {
		before = total
		for i, want := range wants {
			if total > 0 && got[i] < want {
				got[i]++
				total--
			}
		}
	}
	return got
}

// cursor is the selection in a list. It holds on to its entry's key while the list changes around it.
type cursor struct {
	at, top, length int
	key             string
	// visible is how many entries the list showed last.
	visible int
}

// follow finds the selected entry in a new list. If it is gone, the entry that took its place is selected.
func (c *cursor) follow(length int, key func(int) string) {
	c.length = length
	for i := 0; i < length && c.key != ""; i++ {
		if key(i) == c.key {
			c.at, c.top = i, c.top+i-c.at
			break
		}
	}
	c.move(0, key)
}

func (c *cursor) move(by int, key func(int) string) {
	c.at = max(0, min(c.at+by, c.length-1))
	if c.length > 0 {
		c.key = key(c.at)
	}
}

// list draws only the entries that are in view, each of this many rows, and says which they are.
func (c *cursor) list(width, height, each int, focused bool, entry func(i int) []line) (rows []line, position line) {
	c.visible = max(1, height/each)
	c.top = max(0, min(max(c.top, c.at-c.visible+1), c.at, c.length-c.visible))
	end := min(c.length, c.top+c.visible)
	for i := c.top; i < end; i++ {
		selected := focused && i == c.at
		for n, row := range fill(entry(i), width-markWidth, each) {
			if selected && n == 0 {
				row = join(accent.of("▸ "), row)
			} else {
				row = join(gap(markWidth), row)
			}
			for s := range row {
				row[s].selected = selected
			}
			rows = append(rows, row)
		}
	}
	return rows, inView(c.top, end, c.length)
}

// inView says which part of a list is in view, unless all is.
func inView(top, end, length int) line {
	if end-top >= length {
		return nil
	}
	return faint.of(fmt.Sprintf("%d–%d of %d", top+1, end, length))
}
