package checks_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/testutil/opstest"
)

func TestAGrantNamesOneCheckThatExists(t *testing.T) {
	t.Parallel()
	person := opstest.New(t)
	assert.True(t, opstest.Do(person, &checks.Check, checks.CheckRequest{}).Passed)
	opstest.Refused(person, ops.Usage, &checks.Check, checks.CheckRequest{SignOff: "a", Override: "b"})
	unknown := opstest.Try(person, &checks.Check, checks.CheckRequest{SignOff: "review"})
	require.False(t, unknown.OK)
	assert.Contains(t, unknown.Error.Message, "review")
}
