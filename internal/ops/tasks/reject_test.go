package tasks_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/opstest"
)

func TestReasonsAreKeptAndTheBriefHasTheNewest(t *testing.T) {
	t.Parallel()
	person := opstest.New(t, "ada", "bob")
	person.StartPlan("p", "# Plan\n### Step 1: One\n")
	const holds = 12
	for i := range holds {
		hold := tasks.TaskUpdateRequest{TaskRequest: stepOne, Hold: new(fmt.Sprint("hold ", i, strings.Repeat(".", 3000)))}
		opstest.Do(person.As("ada"), &tasks.TaskUpdate, hold)
		opstest.Do(person.As("ada"), &tasks.TaskUpdate, hold)
	}
	opstest.Do(person.As("bob"), &tasks.TaskReopen, tasks.TaskReasonRequest{TaskRequest: stepOne, Reason: "go on"})

	history := opstest.Do(person, &tasks.TaskShow, stepOne).History
	require.Len(t, history, holds+1)
	assert.Equal(t, "Held by ada", history[0].Heading())
	assert.Equal(t, "Reopened by bob", history[holds].Heading())
	brief := opstest.Do(person, &agents.AgentBrief, agents.AgentBriefRequest{Task: stepOne.Task, Budget: new(0)}).Brief
	assert.Contains(t, brief, "hold 11.")
	assert.NotContains(t, brief, "hold 0.")
	assert.Contains(t, brief, "task show p/step-1")
	assert.Less(t, len(brief), 12000)
	subject := messages.HandoffSubject{Task: stepOne.Task}
	opstest.Refused(person, ops.NotFound, &messages.HandoffGet, messages.HandoffGetRequest{HandoffSubject: subject})
}

func TestAnAnswerMayNameAnOptionByItsNumber(t *testing.T) {
	t.Parallel()
	person := opstest.New(t, "ada", "bob")
	person.StartPlan("p", "# Plan\n### Step 1: One\n")
	for given, kept := range map[string]string{"1": "(1) SQLite", "2": "(2) 3", "3": "3", "8080": "8080"} {
		opstest.Do(person.As("ada"), &tasks.TaskClaim, tasks.TaskClaimRequest{Task: stepOne.Task})
		opstest.Do(person.As("ada"), &tasks.TaskAsk, question("Which?", "SQLite", "3", "None"))
		opstest.Do(person, &tasks.TaskAnswer, answer(given))
		history := opstest.Do(person, &tasks.TaskShow, stepOne).History
		assert.Equal(t, kept, history[len(history)-1].Text)
	}
}

func TestTheLogOfATaskPagesAndHasItsCancellationWithItsParent(t *testing.T) {
	t.Parallel()
	person := opstest.New(t, "ada", "bob")
	person.StartPlan("p", "# Plan\n### Step 1: One\n#### Step 1.1: Part\n### Step 2: Two\n")
	child := opstest.Do(person, &tasks.TaskShow, stepOne).Children[0]
	start := opstest.Do(person, &messages.Log, messages.LogRequest{Plan: "p"}).Cursor
	hold := func(agent, task, reason string) {
		request := tasks.TaskUpdateRequest{TaskRequest: ops.TaskRequest{Task: task}, Hold: &reason}
		opstest.Do(person.As(agent), &tasks.TaskUpdate, request)
	}
	hold("ada", child, "first")
	hold("bob", "step-2", "other")
	opstest.Do(person.As("bob"), &tasks.TaskCancel, tasks.TaskReasonRequest{TaskRequest: stepOne, Reason: "dropped"})
	hold("ada", "step-2", "last")

	request := messages.LogRequest{Task: child, Feed: messages.Feed{Since: start, Limit: new(1)}}
	for _, reason := range []string{"first", "dropped"} {
		page := opstest.Do(person, &messages.Log, request)
		require.Len(t, page.Events, 1)
		assert.Equal(t, reason, page.Events[0].Reason.Text)
		assert.Equal(t, reason == "first", page.More)
		request.Since = page.Cursor
	}
	latest := opstest.Do(person, &messages.Log, messages.LogRequest{By: "bob", Feed: messages.Feed{Limit: new(1)}})
	require.Len(t, latest.Events, 1)
	assert.Equal(t, "dropped", latest.Events[0].Reason.Text)
	opstest.Refused(person, ops.NotFound, &messages.Log, messages.LogRequest{Task: "p/step-9"})
}
