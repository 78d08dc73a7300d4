package landings

import (
	"slices"
	"time"

	"lodestar/internal/ops/checks"
	"lodestar/internal/settings"
)

// Tasks that begin together end a moment apart. If the first went alone, the others would wait for its checks and then
// for their own. So a batch waits for a task that is about to arrive, for less than that task would wait for the batch.
// How long the holder's own task took from its first notice to the queue is the measure of both.

// gathering is a batch's wait for more tasks. The zero value waits for none.
type gathering struct {
	// A task is expected if it posted its first notice between from and to. The wait ends at deadline.
	from, to, deadline time.Time
}

// beginGathering starts the wait, unless there are no checks whose run could be shared.
func (b *batch) beginGathering() gathering {
	own := b.own
	selected, err := checks.At(own.Call, own.Ref, settings.AtVerify)
	isCommand := func(check settings.Check) bool { return check.Run != "" }
	if err != nil || !slices.ContainsFunc(selected, isCommand) { // judging reports the error
		return gathering{}
	}
	now, patience := time.Now(), own.tookToQueue/2
	arrivingNow := now.Add(-own.tookToQueue)
	return gathering{from: arrivingNow.Add(-patience), to: arrivingNow.Add(patience), deadline: now.Add(patience)}
}

// expectsMore reports whether a task is likely to join before the wait ends.
func (b *batch) expectsMore(g gathering) bool {
	if time.Now().After(g.deadline) || b.own.Ctx.Err() != nil {
		return false
	}
	notices, _ := readNotices(b.own.Call, b.own.plan.ID)
	return slices.ContainsFunc(notices, func(n notice) bool {
		return n.Stage == StageChecking && n.Since.After(g.from) && n.Since.Before(g.to)
	})
}

// arrive ends the stage in which the task was judged by itself.
func (w *Work) arrive() {
	if w.checking != nil {
		w.tookToQueue = time.Since(w.checking.Since)
		w.checking.withdraw()
		w.checking = nil
	}
}
