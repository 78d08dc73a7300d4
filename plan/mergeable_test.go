package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/plan"
)

func TestWhenAPlanMayBeMerged(t *testing.T) {
	for _, test := range []struct {
		state      plan.State
		unfinished int
		want       error
	}{
		{plan.Implementing, 0, nil},
		{plan.Merging, 1, nil},
		{plan.Implementing, 2, &plan.UnfinishedError{Plan: "p", Tasks: 2}},
		{plan.Validated, 1, &plan.UnfinishedError{Plan: "p", Tasks: 1}},
		{plan.Paused, 0, &plan.StateError{Plan: "p", State: plan.Paused}},
		{plan.Draft, 1, &plan.StateError{Plan: "p", State: plan.Draft}},
		{plan.Merged, 0, &plan.StateError{Plan: "p", State: plan.Merged}},
		{plan.Abandoned, 1, &plan.StateError{Plan: "p", State: plan.Abandoned}},
	} {
		p := plan.Plan{ID: "p", Life: plan.Life{State: test.state}}
		assert.Equal(t, test.want, p.CanMerge(test.unfinished), "%s with %d left", test.state, test.unfinished)
	}
	backlog := plan.Backlog()
	assert.Equal(t, &plan.StateError{Plan: plan.BacklogID}, backlog.CanMerge(0))
}
