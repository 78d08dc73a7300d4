package agents

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
)

// briefReasons quotes why a task was held, rejected or reopened, newest first. The last review is always quoted whole,
// and the others as far as there is room.
func briefReasons(c *ops.Call, p *state.Plan, t *plan.Task) (string, error) {
	const longestOther, roomForOthers = 2000, 8000
	reasons, err := messages.Reasons(c, p, t.ID)
	if err != nil {
		return "", err
	}
	slices.Reverse(reasons)
	lastReview := slices.IndexFunc(reasons, messages.Reason.IsReview)
	var quoted []string
	room, shortened := roomForOthers, false
	for i, reason := range reasons {
		if i == 0 && reason.Text == t.Progress.Reason {
			reason.Text = "(the reason is above)"
		}
		text := quoteReason(reason)
		if i != lastReview {
			if room <= 0 {
				shortened = true
				continue
			}
			if len(text) > longestOther {
				text, shortened = strings.ToValidUTF8(text[:longestOther], "")+"…", true
			}
			room -= len(text)
		}
		quoted = append(quoted, text)
	}
	if shortened {
		show := c.Command("task.show", ops.TaskRef{Plan: p.ID, Task: t.ID}.String())
		quoted = append(quoted, "(cut; all of it: "+show.Cmd+")")
	}
	return strings.Join(quoted, "\n\n"), nil
}

func quoteReason(reason messages.Reason) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s, %s: %s\n", reason.Heading(), reason.At.Format(time.RFC3339), strings.TrimSpace(reason.Text))
	for _, comment := range reason.Comments {
		fmt.Fprintf(&b, "\n%s:%d: %s\n", phrase.OneLine(comment.Path), comment.Line, comment.Text)
		for line := range strings.Lines(comment.Code) {
			b.WriteString("    " + line)
		}
	}
	return strings.TrimRight(b.String(), "\n")
}
