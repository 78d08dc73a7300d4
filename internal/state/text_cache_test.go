package state

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/plan"
)

func TestTheCachedTextOfTasksOutlastsAChangeOfThePlan(t *testing.T) {
	f := newFixture(t)
	f.create(t, "p", readyTask("a"), readyTask("b"))
	require.NoError(t, f.cacheTexts(t.Context()))
	require.NoError(t, f.UpdatePlan(t.Context(), "p", func(p *Plan) error {
		p.Life.State = plan.Paused
		return nil
	}))

	tip, err := f.Tip(PlanPrefix + "p")
	require.NoError(t, err)
	_, scans, err := f.divide(PlanRef{ID: "p", Tip: tip}, f.cachedTexts()["p"])
	require.NoError(t, err)
	var readAgain []string
	for _, scan := range scans {
		if scan.reader != nil {
			readAgain = append(readAgain, scan.path)
		}
	}
	assert.Greater(t, len(scans), 1)
	assert.Equal(t, []string{documentFile}, readAgain)
}
