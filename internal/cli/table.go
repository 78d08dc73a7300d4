package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"lodestar/internal/term"
)

// cell is one cell of a table. A cell that shrinks is cut where its row would not fit the terminal.
type cell struct {
	text    string
	style   style
	shrinks bool
}

// table prints rows in aligned columns, leaving out columns that are empty throughout.
func (p *printer) table(indent string, rows [][]cell) {
	if len(rows) == 0 {
		return
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i].text = strings.ReplaceAll(strings.ReplaceAll(term.Clean(row[i].text), "\n", " "), "\t", " ")
			widths[i] = max(widths[i], term.Width(row[i].text))
		}
	}
	p.fit(widths, rows[0], len(indent))
	for _, row := range rows {
		var line strings.Builder
		room := p.columns - len(indent)
		for i, c := range row {
			if text := c.text; widths[i] > 0 {
				if p.columns > 0 {
					width := widths[i]
					if !slices.ContainsFunc(row[i+1:], func(c cell) bool { return c.text != "" }) {
						width = max(width, room) // nothing follows, so the rest of the row is free
					}
					text, room = term.Truncate(text, width), room-widths[i]-2
				}
				line.WriteString(string(p.paint(c.style, text)) + strings.Repeat(" ", max(0, widths[i]-term.Width(text))+2))
			}
		}
		p.line("%s", safe(indent+strings.TrimRight(line.String(), " ")))
	}
}

// fit narrows the widest shrinking column until the row fits. In a pipe nothing is cut, and padding is bounded.
func (p *printer) fit(widths []int, row []cell, total int) {
	const narrowest, widestPadded = 8, 60
	for i, width := range widths {
		if p.columns == 0 && row[i].shrinks {
			widths[i] = min(width, widestPadded)
		}
		if width > 0 {
			total += width + 2
		}
	}
	for total -= 2; p.columns > 0 && total > p.columns; total-- {
		widest := -1
		for i, width := range widths {
			if row[i].shrinks && width > narrowest && (widest < 0 || width > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			return
		}
		widths[widest]--
	}
}

// facts prints pairs of a name and a value, leaving out those without a value.
func (p *printer) facts(pairs ...string) {
	width := 0
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			width = max(width, len(pairs[i])+len(":  "))
		}
	}
	for i := 0; i < len(pairs); i += 2 {
		name := p.paint(dim, pairs[i]+":") + safe(strings.Repeat(" ", max(0, width-len(pairs[i])-1)))
		// A path stays whole, so that it can be copied.
		if value := pairs[i+1]; strings.Contains(value, " ") && !filepath.IsAbs(value) {
			p.hanging(name, width, value)
		} else if value != "" {
			p.line("%s%s", name, value)
		}
	}
}
