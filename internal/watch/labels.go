package watch

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/term"
	"lodestar/plan"
)

func stateLabel(s plan.State) line {
	mark, t := "○", faint
	switch s {
	case plan.Draft:
		mark, t = "◌", plain
	case plan.Validated:
		t = blue
	case plan.Implementing:
		mark, t = "●", cyan
	case plan.Paused:
		mark, t = "‖", yellow
	case plan.Merging:
		mark, t = "»", yellow
	case plan.Complete:
		mark, t = "●", green
	case plan.Merged:
		mark, t = "✓", green
	case plan.Abandoned:
		mark = "×"
	}
	return t.of(mark + " " + string(s))
}

func statusLook(s plan.Status) (mark string, t tone) {
	switch s {
	case ops.ShownHeld:
		return "!", red
	case plan.Ready:
		return "○", blue
	case plan.Claimed:
		return "●", cyan
	case plan.Done:
		return "◐", yellow
	case plan.Verified:
		return "✓", green
	case plan.Cancelled:
		return "×", faint
	}
	return "·", faint
}

func statusLabel(s plan.Status) line {
	mark, t := statusLook(s)
	return t.of(mark + " " + string(s))
}

func itemBox(s plan.ItemState) line {
	switch s {
	case plan.Completed:
		return green.of("[x]")
	case plan.InProgress:
		return cyan.of("[>]")
	case plan.Deferred:
		return yellow.of("[~]")
	}
	return plain.of("[ ]")
}

// bar is drawn with lines, since blocks would run into those of the next row.
func bar(width, part, whole int) line {
	filled := strings.Count(term.Bar(max(0, width), part, whole), "█")
	return join(green.of(strings.Repeat("━", filled)), faint.of(strings.Repeat("┄", max(0, width-filled))))
}

func fraction(part, whole int) line { return plain.of(fmt.Sprintf("%d/%d", part, whole)) }

func closed(c ops.Counts) int { return c.Total - c.Unfinished() }

// statusCounts lists how many tasks have each status.
func statusCounts(c ops.Counts) line {
	var parts []line
	for _, s := range ops.ShownStatuses() {
		if _, t := statusLook(s); ops.ShownCount(c, s) > 0 {
			parts = append(parts, t.of(fmt.Sprintf("%d %s", ops.ShownCount(c, s), s)))
		}
	}
	return dotted(parts...)
}

func timeLeft(until time.Time) line {
	switch {
	case until.IsZero():
		return nil
	case time.Until(until) < 2*time.Minute:
		return yellow.of(term.Left(until, time.Now()))
	}
	return faint.of(term.Left(until, time.Now()))
}

// ago counts no seconds, so that an idle screen need not be drawn again.
func ago(t time.Time) line {
	switch {
	case t.IsZero():
		return nil
	case time.Since(t) < time.Minute:
		return faint.of("just now")
	}
	return faint.of(term.Span(time.Since(t)) + " ago")
}

func clock(t time.Time) line { return faint.of(t.Local().Format("Jan 2 15:04")) }

func author(name string) line { return cyan.of(cmp.Or(name, "a person")) }

func cost(u ops.Spending) string {
	if u.CostUSD == 0 {
		return ""
	}
	return fmt.Sprintf("$%.2f", u.CostUSD)
}

// name draws a subject in at most this width. The plan gives way first, since the task tells rows apart.
func name(s subject, width int) line {
	if s.task == "" {
		return plain.of(s.plan).cut(width)
	}
	task := plain.of(s.task)
	if room := width - task.width() - 1; room >= min(3, len(s.plan)) {
		return join(faint.of(s.plan).cut(room), faint.of("/"), task)
	}
	return task.cut(width)
}

func stageLabel(stage string) line {
	if stage == "" {
		return nil
	}
	return blue.of("[" + stage + "]")
}
