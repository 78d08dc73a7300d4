package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"lodestar/internal/ops"
)

func success[Res any](data *Res) ops.Reply[Res] {
	return ops.Reply[Res]{OK: true, Data: data, Next: []ops.Next{}, Warnings: []string{}}
}

// show prints a reply and sets the exit status. Results go to standard output; warnings, hints and errors go to
// standard error, unless all is one JSON document.
func show[Res any](a *app, reply ops.Reply[Res], render func(*printer, *Res)) {
	if reply.Error != nil {
		a.exit = reply.Error.Code.Exit()
	}
	if a.json {
		a.printJSON(reply)
		return
	}
	if reply.OK {
		out := newPrinter(a.out)
		render(out, reply.Data)
		a.checkWrite(out.flush())
	}
	notes := newPrinter(a.err)
	label := "next:"
	for _, warning := range reply.Warnings {
		notes.line("%s %s", notes.paint(yellow, "warning:"), warning)
	}
	if reply.Error != nil {
		label = "hint:"
		renderError(notes, reply.Error)
	}
	for _, next := range reply.Next {
		notes.line("%s %s", notes.paint(dim, label), verbatim(next.Cmd))
	}
	_ = notes.flush() // there is nowhere left to report to
}

func (a *app) printJSON(v any) {
	enc := json.NewEncoder(a.out)
	enc.SetEscapeHTML(false)
	a.checkWrite(enc.Encode(v))
}

func (a *app) checkWrite(err error) {
	if err != nil {
		_, _ = fmt.Fprintln(a.err, "error: write the result:", err)
		a.exit = 1
	}
}

func renderError(p *printer, e *ops.Error) {
	const most = 20
	p.text(string(p.paint(red, "error:"))+" ", e.Message)
	var lines []string
	for _, d := range e.Details.Diagnostics {
		if !strings.Contains(e.Message, d.Message) {
			lines = append(lines, fmt.Sprintf("%s: %v", d.Severity, d))
		}
	}
	for _, item := range e.Details.Items {
		lines = append(lines, item.ID+"  "+item.Text)
	}
	lines = append(lines, e.Details.Files...)
	for _, line := range lines[:min(len(lines), most)] {
		p.line("  %s", line)
	}
	if len(lines) > most {
		p.line("  and %d more", len(lines)-most)
	}
	p.text("  ", strings.Join(append(e.Details.Errors, e.Details.Output), "\n"))
	if len(e.Details.Errors) == 0 {
		renderResults(p, e.Details.Results)
	}
}
