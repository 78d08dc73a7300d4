package messages_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/ops/messages"
	"lodestar/internal/testutil/opstest"
)

// Allocations stand for work, since no load on the machine changes them.
func TestALogReadsEachHandoffOnce(t *testing.T) {
	person := opstest.New(t)
	person.AddPlan("p", "# Plan\n### Step 1: A\n")
	costAfter := func(more int) float64 {
		put := messages.HandoffPutRequest{Body: "Hello"}
		put.Task, put.Kind = "p/step-1", "note"
		for range more {
			opstest.Do(person, &messages.HandoffPut, put)
		}
		var all messages.LogRequest
		all.Limit = new(0)
		return testing.AllocsPerRun(1, func() { opstest.Do(person, &messages.Log, all) })
	}
	few, many := costAfter(8), costAfter(32)
	assert.Less(t, many, 7.5*few)
}
