package ops

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"lodestar/internal/state"
	"lodestar/internal/term"
	"lodestar/plan"
)

// escapeSequences matches a terminal's control sequences, its control strings, and its other escapes, in that order.
var escapeSequences = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]` +
		`|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)` +
		`|\x1b[ -/]*[0-~]`)
})

// plainText removes what a terminal would obey when git log prints it: escape sequences and control characters.
func plainText(text string) string {
	return strings.TrimSpace(term.Clean(escapeSequences().ReplaceAllString(text, "")))
}

// plainLine is plainText for text that has to stay on one line.
func plainLine(text string) string { return oneLine(plainText(oneLine(text))) }

// withTrailers ends a commit message with a paragraph of trailers. Git reads only the last paragraph as trailers, so
// nothing in the text can pass for one.
func withTrailers(text string, trailers ...string) string {
	text = plainText(text)
	// Git takes a line of dashes for the start of a patch, and would look for the trailers above it.
	text = strings.ReplaceAll(text, "\n---", "\n ---")
	return text + "\n\n" + plainText(strings.Join(trailers, "\n")) + "\n"
}

func agentTrailers(ids ...string) []string {
	var trailers []string
	for _, id := range unique(ids) {
		trailers = append(trailers, "Lodestar-Agent: "+oneLine(state.Handle(id)))
	}
	return trailers
}

// taskMessage returns the message for a task's code: the override, else the step's Commit text, else its title.
func taskMessage(planID string, t *plan.Task, agent, override string) string {
	text := cmp.Or(plainText(override), plainText(t.StatedCommit()), plainLine(t.Title), t.ID)
	return withTrailers(text, append([]string{"Lodestar-Plan: " + planID, "Lodestar-Task: " + t.ID}, agentTrailers(agent)...)...)
}

// squashMessage returns the message for a plan's squash: the override, or its title, purpose and steps. The deferrals
// follow either.
func squashMessage(p *plan.Plan, purpose string, tasks []plan.Task, override string) string {
	var agents []string
	for _, t := range tasks {
		if t.Progress.Done != nil {
			agents = append(agents, t.Progress.Done.By)
		}
	}
	text := cmp.Or(plainText(override), plainText(describeSteps(p, purpose, tasks)))
	text += describeDeferrals(shortfallOf(tasks).Deferred)
	return withTrailers(text, append([]string{"Lodestar-Plan: " + p.ID}, agentTrailers(agents...)...)...)
}

// mostInMessage bounds each list in a squash's message.
const mostInMessage = 500

func describeSteps(p *plan.Plan, purpose string, tasks []plan.Task) string {
	var text strings.Builder
	text.WriteString(cmp.Or(plainLine(p.Title), p.ID) + "\n\n")
	if purpose != "" {
		text.WriteString(purpose + "\n\n")
	}
	var unchanged []string
	for i, t := range tasks {
		line := "- " + t.ID + ": " + plainLine(t.Title)
		if t.Parent != "" {
			line = "  " + line
		}
		if t.Progress.Status == plan.Cancelled {
			line += " (cancelled)"
		} else if t.Progress.Unchanged {
			unchanged = append(unchanged, t.ID)
		}
		if i < mostInMessage {
			text.WriteString(line + "\n")
		}
	}
	if len(tasks) > mostInMessage {
		fmt.Fprintf(&text, "- and %d more\n", len(tasks)-mostInMessage)
	}
	if len(unchanged) > 0 {
		text.WriteString("\nChanged nothing: " + strings.Join(upTo(unchanged, mostInMessage), ", ") + "\n")
	}
	return text.String()
}

// describeDeferrals returns a paragraph to append to a message, or "" if nothing was deferred.
func describeDeferrals(deferred []Deferral) string {
	if len(deferred) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("\n\nDeferred:\n")
	for _, deferral := range deferred[:min(len(deferred), mostInMessage)] {
		text.WriteString("- " + deferral.String() + "\n")
	}
	if len(deferred) > mostInMessage {
		fmt.Fprintf(&text, "- and %d more\n", len(deferred)-mostInMessage)
	}
	return text.String()
}

// messageOf returns a commit's message, or "" if this clone lacks it.
func (c *call) messageOf(commit string) string {
	message, _ := c.git().Line(c.ctx, "rev-list", "-1", "--no-commit-header", "--format=%B", commit, "--")
	return strings.TrimSpace(message)
}

// statedMessage returns the text that task done --commit last used on a task's own branch, or "".
func (c *call) statedMessage(p *plan.Plan, t *plan.Task) string {
	trailers := "Lodestar-Plan: " + p.ID + "\nLodestar-Task: " + t.ID + "\n"
	// A failure here shows again in the landing itself.
	log, _ := c.git().Line(c.ctx, "rev-list", "--first-parent", "--no-merges", "--no-commit-header", "--format=%B%x00",
		branchRefs+t.Progress.Branch, "^"+branchRefs+p.Branch(), "--")
	for message := range strings.SplitSeq(log, "\x00") {
		if end := strings.LastIndex(message, "\n\n"+trailers); end >= 0 {
			return strings.TrimSpace(message[:end])
		}
	}
	return ""
}
