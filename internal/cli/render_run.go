package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/runner"
	"lodestar/internal/term"
)

// runView prints a run's events as lines. On a terminal it keeps the progress and the workers' activity below them.
type runView struct {
	*printer
	counts *ops.Counts
	spent  ops.Spending
	// workers has the tasks that are being worked on.
	workers map[string]runner.Event
	// drawn is the number of lines that the live part takes up.
	drawn int
}

func newRunView(p *printer) *runView { return &runView{printer: p, workers: map[string]runner.Event{}} }

func (v *runView) show(e runner.Event) {
	if v.drawn > 0 {
		_, _ = fmt.Fprintf(v.w, "\r\x1b[%dA\x1b[J", v.drawn) // up, and erase what is below
		v.drawn = 0
	}
	v.note(e)
	if v.redraws && len(v.workers) > 0 {
		v.drawLive()
	}
	_ = v.flush() // the work goes on without an audience
}

func (v *runView) note(e runner.Event) {
	who, colour := strings.TrimSuffix(cmp.Or(e.TaskID, e.Plan)+":"+e.Stage, ":"), plain
	switch e.Kind {
	case runner.Begun:
		v.counts, v.spent = e.Counts, e.Usage
	case runner.Progress:
		v.counts, v.spent = e.Counts, e.Usage
		return
	case runner.Doing:
		e.At = cmp.Or(v.workers[e.TaskID].At, e.At)
		v.workers[e.TaskID] = e
		return
	case runner.Ended:
		clear(v.workers)
		v.summary(e)
		return
	case runner.Exited:
		delete(v.workers, e.TaskID)
		if e.Usage == (ops.Spending{}) {
			return
		}
		e.Text, colour = "used "+spending(e.Usage), dim
	case runner.Output:
		for line := range strings.Lines(e.Text) {
			v.line("%s %s", v.paint(dim, "["+who+"]"), verbatim(strings.TrimRight(line, "\n")))
		}
		return
	case runner.Started:
		v.workers[e.TaskID], colour = e, cyan
	case runner.Landed, runner.Merged:
		delete(v.workers, e.TaskID)
		colour = green
	case runner.Held, runner.Released, runner.Waiting:
		delete(v.workers, e.TaskID)
		colour = yellow
	case runner.Retry, runner.Limited, runner.Warning:
		colour = yellow
	}
	v.text(string(v.paint(colour, who+":"))+" ", e.Text)
	if len(e.Needs) > 0 && e.Needs[0].Commit != "" {
		v.line("  To see the work first: %s", ops.CmdIn("", "review", e.Plan).Cmd)
	}
}

func (v *runView) drawLive() {
	const mostShown = 12
	v.line("")
	v.drawn = 1
	if v.counts != nil {
		progress := strings.TrimSpace(v.bar(*v.counts) + " " + share(*v.counts) + "  " + spending(v.spent))
		v.line("%s", term.Truncate(progress, v.columns-1))
		v.drawn++
	}
	tasks := slices.Sorted(maps.Keys(v.workers))
	for _, task := range tasks[:min(len(tasks), mostShown)] {
		w := v.workers[task]
		line := fmt.Sprintf("%s  since %s  %s", cmp.Or(task, w.Plan), w.At.Local().Format(time.TimeOnly), w.Text)
		v.line("%s", term.Truncate(term.Clean(line), v.columns-1))
		v.drawn++
	}
}

func (v *runView) summary(e runner.Event) {
	if e.Report != "" {
		v.line("")
		v.text("", e.Report)
		v.line("")
	}
	v.line("%s", v.paint(bold, strings.TrimSuffix(e.Text+"; "+spending(e.Usage), "; ")))
	renderShortfall(v.printer, e.Shortfall)
	if len(e.Needs) > 0 {
		v.heading("Needs a person")
	}
	renderNeeds(v.printer, e.Needs)
}

// spending describes what was spent, or returns "".
func spending(u ops.Spending) string {
	var parts []string
	if tokens := u.InputTokens + u.OutputTokens; tokens > 0 {
		parts = append(parts, phrase.Count(int(tokens), "token"))
	}
	if u.CostUSD > 0 {
		parts = append(parts, fmt.Sprintf("$%.2f", u.CostUSD))
	}
	return strings.Join(parts, ", ")
}
