package ops

import (
	"lodestar/internal/phrase"
	"lodestar/plan"
)

// LandedAs says which commit a task's work became, and where that is. The backlog has no branch of its own.
func LandedAs(planID, commit string) string {
	text := "landed as " + phrase.Short(commit)
	if planID == plan.BacklogID {
		return text
	}
	return text + " on the plan's branch"
}
