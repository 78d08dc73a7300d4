package tasks_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/report"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/opstest"
	"lodestar/plan"
)

var stepOne = ops.TaskRequest{Task: "p/step-1"}

func question(text string, options ...string) tasks.TaskAskRequest {
	return tasks.TaskAskRequest{HolderRequest: ops.HolderRequest{TaskRequest: stepOne}, Text: text, Options: options}
}

func answer(text string) tasks.TaskAnswerRequest {
	return tasks.TaskAnswerRequest{TaskRequest: stepOne, Text: text}
}

func TestEveryQuestionAndAnswerReachesLaterBriefs(t *testing.T) {
	t.Parallel()
	person := opstest.New(t, "ada", "bob")
	person.StartPlan("p", "# Plan\n### Step 1: One\n")
	ada, bob := person.As("ada"), person.As("bob")
	claim := tasks.TaskClaimRequest{Task: stepOne.Task}
	opstest.Do(ada, &tasks.TaskClaim, claim)
	opstest.Refused(bob, ops.NotHolder, &tasks.TaskAsk, question("Mine?"))
	opstest.Refused(ada, ops.InvalidInput, &tasks.TaskAsk, question(" "))
	opstest.Refused(ada, ops.InvalidInput, &tasks.TaskAsk, question("Which?", ""))
	opstest.Refused(ada, ops.TooLarge, &tasks.TaskAsk, question(strings.Repeat("x", 9000)))
	opstest.Refused(person, ops.WrongStatus, &tasks.TaskAnswer, answer("Too early"))

	asked := opstest.Do(ada, &tasks.TaskAsk, question("Which database?", "SQLite", "Postgres"))
	status := opstest.Do(person, &report.Status, report.StatusRequest{})
	assert.Empty(t, status.Claims)
	require.Len(t, status.Needs, 1)
	assert.Equal(t, "Which database? (1) SQLite (2) Postgres", status.Needs[0].Reason)
	assert.Contains(t, status.Needs[0].Cmd, "task answer p/step-1 --text")

	answered := opstest.Do(person, &tasks.TaskAnswer, answer("SQLite"))
	assert.Equal(t, asked.QuestionID, answered.QuestionID)
	assert.Equal(t, plan.Ready, answered.Status)
	opstest.Refused(person, ops.WrongStatus, &tasks.TaskAnswer, answer("Postgres"))

	opstest.Do(bob, &tasks.TaskClaim, claim)
	opstest.Do(bob, &tasks.TaskAsk, question("Which port?"))
	opstest.Do(person, &tasks.TaskAnswer, answer("None"))
	brief := opstest.Do(ada, &agents.AgentBrief, agents.AgentBriefRequest{Task: stepOne.Task})
	assert.Contains(t, brief.Brief, "Question: Which database?\n(1) SQLite\n(2) Postgres\n\nAnswer: SQLite\n\n"+
		"Question: Which port?\n\nAnswer: None\n")
	assert.Empty(t, brief.Standing)
}

func TestAHoldForAnotherReasonIsNoQuestion(t *testing.T) {
	t.Parallel()
	person := opstest.New(t, "ada")
	person.StartPlan("p", "# Plan\n### Step 1: One\n")
	opstest.Do(person.As("ada"), &tasks.TaskClaim, tasks.TaskClaimRequest{Task: stepOne.Task})
	opstest.Do(person.As("ada"), &tasks.TaskAsk, question("Which database?"))
	opstest.Do(person, &tasks.TaskUpdate, tasks.TaskUpdateRequest{TaskRequest: stepOne, Hold: new("not this year")})
	opstest.Refused(person, ops.WrongStatus, &tasks.TaskAnswer, answer("SQLite"))
	assert.Contains(t, opstest.Do(person, &report.Status, report.StatusRequest{}).Needs[0].Cmd, "task reopen")
}

func TestARunsWorkerAsksAndCannotAnswer(t *testing.T) {
	t.Parallel()
	person := opstest.New(t)
	person.StartPlan("p", "# Plan\n### Step 1: One\n")
	opstest.Do(person, &agents.AgentJoin, agents.AgentJoinRequest{Name: "w", Meta: []string{ops.WorkerKey + "=host"}})
	worker := person.As("w")
	opstest.Do(worker, &tasks.TaskClaim, tasks.TaskClaimRequest{Task: stepOne.Task})
	brief := opstest.Do(worker, &agents.AgentBrief, agents.AgentBriefRequest{Task: stepOne.Task})
	assert.Contains(t, brief.Standing, "lodestar task ask p/step-1")
	assert.Contains(t, brief.Standing, "lodestar agent brief --task p/step-1")
	assert.Contains(t, brief.Brief, brief.Standing)
	assert.NotRegexp(t, "task (claim|done|release)|agent join", brief.Brief)

	opstest.Do(worker, &tasks.TaskAsk, question("Which database?"))
	opstest.Refused(worker, ops.NotAdmitted, &tasks.TaskAnswer, answer("Mine"))
	subject := messages.HandoffSubject{Task: stepOne.Task, Kind: "Answer"}
	opstest.Refused(worker, ops.NotAdmitted, &messages.HandoffPut, messages.HandoffPutRequest{HandoffSubject: subject, Body: "Mine"})
}
