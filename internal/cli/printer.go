package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	xterm "golang.org/x/term"

	"lodestar/internal/term"
)

// printer writes text for people. It cleans every string that it is given, so that stored text cannot steer a terminal.
type printer struct {
	w *bufio.Writer
	// redraws is true on a terminal whose cursor can be moved.
	colour, redraws bool
	// columns is the terminal's width, or 0 where lines may be of any length.
	columns int
}

func newPrinter(w io.Writer) *printer {
	p := &printer{w: bufio.NewWriter(w)}
	if file, ok := w.(*os.File); ok && isTerminal(w) {
		p.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		p.columns, _, _ = xterm.GetSize(int(file.Fd()))
		p.redraws = p.columns > 0 && os.Getenv("TERM") != "dumb"
	}
	return p
}

func (p *printer) flush() error { return p.w.Flush() }

// safe is text that is ready for the terminal.
type safe string

// verbatim keeps spaces that matter, as in a command.
func verbatim(text string) safe { return safe(term.Clean(text)) }

// style is the parameter of an SGR sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	blue   style = "34"
	cyan   style = "36"
)

func (p *printer) paint(s style, text string) safe {
	if text = term.Clean(text); !p.colour || s == plain || text == "" {
		return safe(text)
	}
	return safe("\x1b[" + string(s) + "m" + text + "\x1b[0m")
}

// line prints one line. Strings among the arguments are cleaned and folded onto that line.
func (p *printer) line(format string, args ...any) {
	for i, arg := range args {
		if _, ready := arg.(safe); !ready && reflect.ValueOf(arg).Kind() == reflect.String {
			args[i] = strings.NewReplacer("\n", " ", "\t", " ").Replace(term.Clean(reflect.ValueOf(arg).String()))
		}
	}
	_, _ = fmt.Fprintf(p.w, format+"\n", args...) // flush reports the error
}

// text prints text of several lines, each behind the prefix.
func (p *printer) text(prefix, text string) {
	for line := range strings.Lines(strings.TrimRight(term.Clean(text), "\n")) {
		p.line("%s", safe(strings.TrimRight(prefix+line, " \n")))
		if strings.TrimSpace(prefix) != "" {
			prefix = "  "
		}
	}
}

// raw prints a body byte for byte into a pipe or a file, and cleaned on a terminal.
func (p *printer) raw(body string) {
	if p.columns > 0 {
		p.text("", body)
		return
	}
	_, _ = p.w.WriteString(body)
}

func (p *printer) heading(text string) { p.line("\n%s", p.paint(bold, text)) }

// section prints a heading with its text, if there is any.
func (p *printer) section(heading, text string) {
	if text != "" {
		p.heading(heading)
		p.text("  ", text)
	}
}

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
		for i, c := range row {
			if text := c.text; widths[i] > 0 {
				if p.columns > 0 {
					text = term.Truncate(text, widths[i])
				}
				line.WriteString(string(p.paint(c.style, text)) + strings.Repeat(" ", max(0, widths[i]-term.Width(text))+2))
			}
		}
		p.line("%s", safe(indent+strings.TrimRight(line.String(), " ")))
	}
}

// fit narrows the widest shrinking column until the row fits. In a pipe nothing is cut, and padding is bounded.
func (p *printer) fit(widths []int, row []cell, total int) {
	const narrowest, widestPadded = 12, 60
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

// more says how to get the next page of a list.
func (p *printer) more(shown, total int, cursor string) {
	if cursor != "" {
		p.line("%s", p.paint(dim, fmt.Sprintf("%d of %d shown: pass --limit 0 for all, or --cursor %s", shown, total, cursor)))
	}
}
