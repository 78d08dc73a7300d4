package board_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/plan"
)

func (r repo) observe() *report.Observer {
	o, err := report.Observe(r.t.Context(), ops.Env{Dir: r.dir})
	require.NoError(r.t, err)
	r.t.Cleanup(o.Close)
	return o
}

func outcomes(t *testing.T, o *report.Observer) (all []string) {
	timeline, err := o.Timeline(t.Context(), "greeter")
	require.NoError(t, err)
	for _, tenure := range timeline.Leases {
		assert.False(t, tenure.To.Before(tenure.From))
		all = append(all, tenure.Agent+" "+tenure.Task+" "+tenure.Outcome)
	}
	return all
}

func TestTimelineReadsOn(t *testing.T) {
	r := halfDone(t)
	o := r.observe()
	assert.Equal(t, []string{"ada step-1 done", "ada step-2 done", "bob step-4 holding"}, outcomes(t, o))
	r.do("task", "renew", "step-4", "--agent", "bob")
	r.do("task", "release", "step-4", "--agent", "bob")
	r.do("task", "claim", "step-4", "--agent", "ada")
	want := []string{"ada step-1 done", "ada step-2 done", "bob step-4 released", "ada step-4 holding"}
	assert.Equal(t, want, outcomes(t, o))
	assert.Equal(t, want, outcomes(t, r.observe()))

	r.do("plan", "abandon", "greeter")
	overview, err := o.Overview(t.Context())
	require.NoError(t, err)
	require.Len(t, overview.Plans, 1)
	assert.Equal(t, plan.Abandoned, overview.Plans[0].State)
	assert.Equal(t, 1, overview.PastPlans)
	assert.Empty(t, overview.Claims)
	assert.NotContains(t, outcomes(t, o), "ada step-4 holding")
}

func TestALeaseThatRunsOutIsAChange(t *testing.T) {
	r := halfDone(t)
	o := r.observe()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	changes, err := o.Changes(ctx)
	require.NoError(t, err)
	r.do("task", "claim", "step-3", "--ttl", time.Second.String(), "--agent", "ada")
	for range changes {
		view, err := o.Plan(ctx, "greeter", "")
		require.NoError(t, err)
		if view.Tasks[2].Status == plan.Ready {
			break
		}
	}
	require.NoError(t, ctx.Err())
	assert.Contains(t, outcomes(t, o), "ada step-3 expired")
}
