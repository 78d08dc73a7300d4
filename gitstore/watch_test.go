package gitstore

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lodestar/internal/failpoint"
)

func awaitSignal(t *testing.T, signals <-chan struct{}) {
	t.Helper()
	select {
	case <-signals:
	case <-time.After(20 * time.Second):
		require.Fail(t, "no signal")
	}
}

// settle takes signals until there is a pause, so that the next one is likely to have a new cause.
func settle(signals <-chan struct{}) {
	for {
		select {
		case <-signals:
		case <-time.After(20 * time.Millisecond):
			return
		}
	}
}

func TestWatch(t *testing.T) {
	eachBackend(t, func(t *testing.T, r repo) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		before := r.listing()
		signals, err := r.Watch(ctx, prefix+"plans/")
		require.NoError(t, err)
		require.Equal(t, before, r.listing())

		r.git("branch", "unrelated")
		require.Empty(t, signals)
		var tip Hash
		for i := range 3 {
			for _, content := range []string{"directory is made", "directory exists"} {
				tip = r.update(put(strconv.Itoa(i), content))
				awaitSignal(t, signals)
				settle(signals)
			}
			r.git("pack-refs", "--all") // removes the directory
			settle(signals)
		}
		require.NoError(t, r.SetRef(ctx, ref, tip, ""))
		awaitSignal(t, signals)

		cancel()
		for open := true; open; {
			_, open = <-signals
		}
	})
}

func TestWatchPollsWithoutNotification(t *testing.T) {
	r := fastRepo(t)
	defer failpoint.Set("watch-start", func() error { return failpoint.ErrInjected })()
	signals, err := r.Watch(t.Context(), prefix)
	require.NoError(t, err)
	awaitSignal(t, signals)
	r.update(put("a", "1"))
	awaitSignal(t, signals)
}
