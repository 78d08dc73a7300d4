package runner

import (
	"context"
	"sync"
	"time"

	"lodestar/internal/ops/team"
)

// keepLogsTrimmed trims the logs of all runs now, once a minute, and a last time when stop is called.
func (r *run) keepLogsTrimmed(ctx context.Context) (stop func()) {
	trim := func() {
		if reply := team.TrimLogs.Do(context.WithoutCancel(ctx), r.env, struct{}{}); !reply.OK {
			r.own().say(Warning, "the logs are not trimmed: %v", reply.Error)
		}
	}
	trim()
	running, cancel := context.WithCancel(ctx)
	var trimmer sync.WaitGroup
	trimmer.Go(func() {
		for pause(running, time.Minute) == nil {
			trim()
		}
	})
	return func() {
		cancel()
		trimmer.Wait()
		trim()
	}
}
