package command

import (
	"fmt"
	"io"
	"os"
	"strings"

	"lodestar/internal/term"
	"lodestar/internal/worker/event"
)

// printer shows events to a person: the work on one stream, and the answer on another.
type printer struct {
	out, progress *os.File
	// midLine is true while the model's words have left a line open, and resumable once it has said anything.
	midLine, resumable bool
	said               string
	total              event.Usage
}

func (p *printer) print(e event.Event) {
	const widest = 160
	switch e.Type {
	case event.Started:
		p.line("%s; the transcript is in %s", e.Text, e.Session)
		if e.URL != "" {
			p.line("Events are at %s", e.URL)
		}
	case event.TextDelta, event.ToolUpdate:
		if text := term.Clean(e.Text); text != "" {
			_, _ = io.WriteString(p.progress, text)
			p.midLine = !strings.HasSuffix(text, "\n")
		}
	case event.TextFinal:
		p.said = e.Text
	case event.ToolStart:
		p.resumable = true
		p.line("> %s %s", term.Line(e.Tool), term.Truncate(term.Line(e.Subject), widest))
	case event.ToolResult:
		if first, _, _ := strings.Cut(e.Text, "\n"); e.IsError {
			p.line("  failed: %s", term.Truncate(term.Line(first), widest))
		}
	case event.PermissionAsked:
		p.line("The model %s", e.Text)
	case event.Retry, event.Warning:
		p.line("warning: %s", e.Text)
	case event.Spent:
		p.total.InputTokens += e.Usage.InputTokens
		p.total.OutputTokens += e.Usage.OutputTokens
		p.total.CostUSD += e.Usage.CostUSD
	case event.Ended:
		p.end(e)
	}
}

func (p *printer) end(e event.Event) {
	if p.total.CostUSD > 0 {
		p.line("Used %d input and %d output tokens, for $%.4f", p.total.InputTokens, p.total.OutputTokens, p.total.CostUSD)
	} else if p.total != (event.Usage{}) {
		p.line("Used %d input and %d output tokens", p.total.InputTokens, p.total.OutputTokens)
	}
	switch {
	case e.Outcome != event.Finished:
		p.line("error: %s", e.Text)
		if p.resumable && e.Outcome != event.ContextFull {
			p.line("hint: to go on where this stopped, give the same flags and no prompt to: lodestar worker --resume")
		}
	case !isTerminal(p.out):
		_, _ = fmt.Fprintln(p.out, e.Text)
	case !isTerminal(p.progress) || e.Text != p.said:
		// Otherwise the terminal has just shown it.
		_, _ = fmt.Fprintln(p.out, term.Clean(e.Text))
	}
}

func (p *printer) line(format string, args ...any) {
	if p.midLine {
		format = "\n" + format
		p.midLine = false
	}
	_, _ = fmt.Fprintln(p.progress, term.Clean(fmt.Sprintf(format, args...)))
}
