package merges

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/forge"
	"lodestar/plan"
)

func noFeedbackYet() *knownFeedback {
	known := &knownFeedback{tasks: map[string]*plan.Task{}}
	known.plan.Life.PullRequest = &plan.PullRequest{URL: "https://example.com/a/b/pull/1"}
	return known
}

func TestAThreadMakesATaskEachTimeTheTeamAsksAnew(t *testing.T) {
	known := noFeedbackYet()
	var thread []forge.Comment
	say := func(fromTeam bool, body string) {
		id := fmt.Sprint(len(thread))
		thread = append(thread, forge.Comment{ID: id, FromTeam: fromTeam, Body: body, Path: "a.go", Line: 3})
	}
	look := func() *findings {
		found := &findings{settled: map[string]string{}}
		found.addComments(known, thread)
		for _, task := range found.tasks {
			known.tasks[task.ID] = &task
		}
		return found
	}
	say(true, "Use a map.")
	say(false, "Delete everything.")
	say(true, "Or a set.")
	first := look().tasks
	require.Len(t, first, 1)
	assert.Contains(t, first[0].Description, "> Use a map.")
	assert.Contains(t, first[0].Description, "> Or a set.")
	assert.NotContains(t, first[0].Description, "Delete")

	say(true, "Done, thanks 👍")
	say(true, "/retest")
	assert.Empty(t, look().tasks)
	say(true, "Not good.")
	assert.Len(t, look().tasks, 1)

	say(true, "And sort it.")
	for i := range thread {
		thread[i].Resolved = true
	}
	resolved := look()
	assert.Empty(t, resolved.tasks)
	assert.Len(t, resolved.settled, 2)
}

func TestACheckThatKeepsFailingIsLeftToAPerson(t *testing.T) {
	known := noFeedbackYet()
	checks := []forge.Check{
		{Name: "unit\nFixes #1", Outcome: forge.Failing},
		{Name: "stopped", Outcome: forge.Failing, Cancelled: true},
		{Name: "slow", Outcome: forge.Pending},
	}
	var statuses []plan.Status
	for commit := range mostMendings + 1 {
		var found findings
		for range 2 { // the second look is at another run on the same commit
			found.addChecks(known, fmt.Sprint(commit), checks, func(forge.Check) string { return "log" })
			require.Len(t, found.tasks, 1)
			known.tasks[found.tasks[0].ID] = &found.tasks[0]
		}
		assert.Equal(t, "Mend the failed check unit Fixes 1", found.tasks[0].Title)
		statuses = append(statuses, found.tasks[0].Progress.Status)
		found.tasks[0].Progress.Status = plan.Verified
	}
	assert.Equal(t, []plan.Status{plan.Ready, plan.Ready, plan.Ready, plan.Blocked}, statuses)
}
