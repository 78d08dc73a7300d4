package report_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/report"
	"lodestar/internal/testutil/opstest"
)

func TestRewindingReadsEachPostOnce(t *testing.T) {
	t.Parallel()
	const posts = 6
	person := opstest.New(t)
	person.AddPlan("p", "# Plan\n### Step 1: A\n")
	for range posts {
		opstest.Do(person, &messages.MsgSend, messages.MsgSendRequest{To: "task:p/step-1", Text: "Hello"})
	}
	observer, err := report.Observe(t.Context(), person.Env)
	require.NoError(t, err)
	defer observer.Close()
	timeline, err := observer.Timeline(t.Context(), "p")
	require.NoError(t, err)

	rewinder := observer.Rewind("p")
	var read, dropped []string
	for _, event := range slices.Backward(timeline.Events) {
		tasks, err := rewinder.Tasks(t.Context(), []string{"step-1"}, event.Commit)
		require.NoError(t, err)
		for _, post := range tasks["step-1"].Thread {
			read = append(read, post.MessageID)
		}
		dropped = append(dropped, tasks["step-1"].Dropped...)
	}
	assert.Len(t, read, posts)
	assert.ElementsMatch(t, read, dropped)
}
