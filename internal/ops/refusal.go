package ops

import (
	"strings"

	"lodestar/internal/judge"
	"lodestar/plan"
)

// StopsRun reports whether a refusal is no worker's to mend and would meet other tasks too: a hook has refused a
// commit's message, or the plan's branch has lost the work of verified tasks.
func StopsRun(err error) bool {
	details := Classify(err).Details
	return details.Hook != "" || len(details.Tasks) > 0 && !HasCode(err, SharedWorktree, InvalidPlan)
}

// DescribeRefusal gives a refusal with all that a worker needs to act on it.
func DescribeRefusal(refusal *Error) string {
	lines := append([]string{refusal.Message}, refusal.Details.Files...)
	for _, d := range plan.Errors(refusal.Details.Diagnostics) {
		lines = append(lines, d.String())
	}
	for _, item := range refusal.Details.Items {
		lines = append(lines, item.ID+": "+item.Text)
	}
	for _, result := range refusal.Details.Results {
		if result.Status == judge.Failed {
			lines = append(lines, result.Name+": "+result.Output)
		}
	}
	for _, next := range refusal.Hints {
		if HasCode(refusal, NotAdmitted, MergeConflict) && strings.HasPrefix(next.Intent, "git.") {
			lines = append(lines, "To mend it: "+next.Cmd)
		}
	}
	return strings.Join(lines, "\n")
}
