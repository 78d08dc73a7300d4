package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/plan"
)

func TestOutcome(t *testing.T) {
	with := func(states ...plan.ItemState) plan.Task {
		var task plan.Task
		for _, state := range states {
			task.Checklist = append(task.Checklist, plan.Item{State: state})
		}
		return task
	}
	byHand := plan.Evidence{}
	idle := plan.Evidence{Supervised: true}
	worked := plan.Evidence{Supervised: true, Changed: true}
	talked := plan.Evidence{Supervised: true, AgentProgram: true}
	for name, c := range map[string]struct {
		task     plan.Task
		evidence plan.Evidence
		want     plan.Outcome
	}{
		"completed":              {with(plan.Completed), worked, plan.OutcomeChanged},
		"some deferred":          {with(plan.Completed, plan.Deferred), worked, plan.OutcomePartial},
		"all deferred":           {with(plan.Deferred, plan.Deferred), worked, plan.OutcomeDeferred},
		"deferred, no change":    {with(plan.Completed, plan.Deferred), idle, plan.OutcomeDeferred},
		"deferred by an agent":   {with(plan.Deferred), talked, plan.OutcomeDeferred},
		"all deferred by hand":   {with(plan.Deferred), byHand, plan.OutcomePartial},
		"names a commit":         {plan.Task{CommitMessage: "feat: x"}, idle, plan.OutcomeNoWork},
		"commit starts with no":  {plan.Task{CommitMessage: "No longer retry"}, idle, plan.OutcomeNoWork},
		"names artifacts":        {plan.Task{Artifacts: "- a.go"}, idle, plan.OutcomeNoWork},
		"names locks":            {plan.Task{Locks: []string{"a/**"}}, idle, plan.OutcomeNoWork},
		"names a commit by hand": {plan.Task{CommitMessage: "feat: x"}, byHand, plan.OutcomeUnchanged},
		"names no commit":        {plan.Task{CommitMessage: "N/A (read-only)"}, idle, plan.OutcomeUnchanged},
		"names no artifacts":     {plan.Task{Artifacts: "- No file changes"}, idle, plan.OutcomeUnchanged},
		"agent only talked":      {with(plan.Open), talked, plan.OutcomeQuestion},
		"agent, no checklist":    {plan.Task{CommitMessage: "feat: x"}, talked, plan.OutcomeQuestion},
		"agent's research":       {with(plan.Completed), talked, plan.OutcomeUnchanged},
		"command's research":     {with(), idle, plan.OutcomeUnchanged},
	} {
		assert.Equal(t, c.want, c.task.Outcome(c.evidence), name)
	}
}
