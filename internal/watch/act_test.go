package watch

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/ops/merges"
	"lodestar/plan"
)

func TestAnOpenPullRequestIsNotCalledMerged(t *testing.T) {
	shop := subject{plan: "shop"}
	did := &merges.MergeResult{State: plan.Complete, Target: "main", PRURL: "https://example.com/pull/1"}
	assert.Equal(t, "Proposed shop for main: https://example.com/pull/1", mergeNotice(shop, did))
	did.State = plan.Merged
	assert.Equal(t, "Merged shop into main", mergeNotice(shop, did))
}
