package plans

import (
	"cmp"
	"fmt"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// squashMessage returns the message for a plan's squash: the override, or its title, purpose and steps. The deferrals
// follow either.
func squashMessage(p *plan.Plan, purpose string, tasks []plan.Task, override string) string {
	var agents []string
	for _, t := range tasks {
		if t.Progress.Done != nil {
			agents = append(agents, t.Progress.Done.By)
		}
	}
	text := cmp.Or(phrase.PlainText(override), phrase.PlainText(ops.DescribeSteps(p, purpose, tasks)))
	text += describeDeferrals(shortfallOf(tasks).Deferred)
	trailers := append([]string{"Lodestar-Plan: " + p.ID}, workspace.AgentTrailers(agents...)...)
	return workspace.WithTrailers(text, trailers...)
}

// describeDeferrals returns a paragraph to append to a message, or "" if nothing was deferred.
func describeDeferrals(deferred []Deferral) string {
	if len(deferred) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("\n\nDeferred:\n")
	for _, deferral := range deferred[:min(len(deferred), ops.MostInMessage)] {
		text.WriteString("- " + deferral.String() + "\n")
	}
	if len(deferred) > ops.MostInMessage {
		fmt.Fprintf(&text, "- and %d more\n", len(deferred)-ops.MostInMessage)
	}
	return text.String()
}
