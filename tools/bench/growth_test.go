package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestGrowthCoversEveryCommand(t *testing.T) {
	assert.NoError(t, checkGrowthCoverage())
}

func TestOnlyWhatOutgrowsItsInputIsFlagged(t *testing.T) {
	small := costs{"flat": time.Second, "linear": time.Second, "square": time.Second}
	large := costs{"flat": time.Second, "linear": 10 * time.Second, "square": 100 * time.Second}
	assert.Equal(t, []string{"square"}, tooSteep(small, large))
}
