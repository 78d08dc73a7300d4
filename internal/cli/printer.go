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

// folded cleans text and puts it on one line. Unlike term.Line it keeps runs of spaces.
func folded(text string) string {
	return strings.NewReplacer("\n", " ", "\t", " ").Replace(term.Clean(text))
}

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
	text = term.Clean(text)
	if !p.colour || s == plain || text == "" {
		return safe(text)
	}
	return safe("\x1b[" + string(s) + "m" + text + "\x1b[0m")
}

// line prints one line. Strings among the arguments are cleaned and folded onto that line.
func (p *printer) line(format string, args ...any) {
	for i, arg := range args {
		if _, ready := arg.(safe); !ready && reflect.ValueOf(arg).Kind() == reflect.String {
			args[i] = folded(reflect.ValueOf(arg).String())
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

// hanging prints text behind a label. On a terminal it is wrapped, with the further lines indented.
func (p *printer) hanging(label safe, indent int, text string) {
	text = folded(text)
	if room := p.columns - label.width(); room >= narrowestText && term.Width(text) > room {
		first := term.Wrap(text, room)[0]
		p.line("%s%s", label, safe(first))
		for _, line := range term.Wrap(strings.TrimSpace(text[len(first):]), p.columns-indent) {
			p.line("%s", safe(strings.Repeat(" ", indent)+line))
		}
		return
	}
	p.line("%s", safe(strings.TrimRight(string(label)+text, " ")))
}

// narrowestText is the least room in which wrapping helps.
const narrowestText = 12

// width returns how many columns the text takes, without its colour codes.
func (s safe) width() (columns int) {
	for i, part := range strings.Split(string(s), "\x1b[") {
		if i > 0 {
			_, part, _ = strings.Cut(part, "m")
		}
		columns += term.Width(part)
	}
	return columns
}

func (p *printer) heading(text string) { p.line("\n%s", p.paint(bold, text)) }

// section prints a heading with its text, if there is any.
func (p *printer) section(heading, text string) {
	if text != "" {
		p.heading(heading)
	}
	if p.columns == 0 {
		p.text("  ", text)
		return
	}
	for line := range strings.Lines(strings.TrimRight(term.Clean(text), "\n")) {
		rest := strings.TrimLeft(line, " \t")
		margin := "  " + strings.ReplaceAll(line[:len(line)-len(rest)], "\t", "    ")
		p.hanging(safe(margin), len(margin)+len(rest)-len(strings.TrimPrefix(rest, "- ")), rest)
	}
}

// more says how to get the next page of a list.
func (p *printer) more(shown, total int, cursor string) {
	if cursor != "" {
		note := fmt.Sprintf("%d of %d shown: pass --limit 0 for all, or --cursor %s", shown, total, cursor)
		p.line("%s", p.paint(dim, note))
	}
}
