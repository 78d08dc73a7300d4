package apptest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/gitcmd/indexlock"
)

// AwaitSenders makes a test wait at its end for the processes that send notices from the checkout at dir. They outlive
// the commands that start them, and would write to the repository while it is being deleted.
func AwaitSenders(t testing.TB, dir string) {
	t.Cleanup(func() {
		haveEnded := func() bool { return !indexlock.InUseBelow(context.Background(), dir) }
		assert.Eventually(t, haveEnded, time.Minute, 50*time.Millisecond, "a process still works in %s", dir)
	})
}
