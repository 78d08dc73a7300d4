package flow_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/flow"
)

func TestAnErrorIsTheSameWhateverItsTimings(t *testing.T) {
	d, err := flow.Parse(flow.Builtin("tdflow"))
	require.NoError(t, err)
	h := flow.History{d.At("spec", flow.Started, "")}
	fail := func(text string) flow.Status {
		step := d.At("spec", flow.Refused, "spec")
		step.Errors = []string{text}
		d.Limit(h, &step, 10)
		h = append(h, step)
		return step.Status
	}
	assert.Equal(t, flow.Running, fail("FAIL sum 0.004s"))
	assert.Equal(t, flow.Running, fail("FAIL other 0.004s"))
	assert.Equal(t, flow.Running, fail("FAIL sum 0.31s"))
	assert.Equal(t, flow.Held, fail("FAIL sum 12.5s"))

	h = append(h, d.At("spec", flow.Resumed, "spec"))
	assert.Equal(t, flow.Running, fail("FAIL sum 0.004s"))
	assert.Len(t, h.Failures(), 5, "the prompt still has the failures from before the hold")
}

func TestTheLastTryIsAdvisedToSplit(t *testing.T) {
	failed := []flow.Attempt{{Answer: "one", Errors: []string{"a"}}, {Answer: "two", Errors: []string{"b"}}}
	assert.Len(t, flow.Feedback(failed, 4), 2)
	assert.Contains(t, flow.Feedback(failed, 3)[2].Body, "split")
}
