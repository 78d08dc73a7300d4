package report

import (
	"context"
	"sync/atomic"

	"lodestar/gitstore"
	"lodestar/internal/notify"
	"lodestar/internal/ops"
)

// killed is the outcome of a run that had no time to say how it ended.
const killed = "killed"

// RunNotices has the notifier told of what a run leaves to a person, and of its end.
type RunNotices struct {
	git *gitstore.Store
	// begun is set once senders know of the run. Before, they would tell of a plan that is about to be started.
	begun       atomic.Bool
	stopRunning func()
	// sender tells of the run's end. It starts with the run, so that it also tells of one that is killed.
	sender *notify.Sender
}

// OpenRunNotices prepares the notices of a run, whose operations must use env as it is afterwards. End closes them.
func OpenRunNotices(env *ops.Env) (*RunNotices, error) {
	git, err := ops.OpenLasting(env.Dir)
	if err != nil {
		return nil, err
	}
	n := &RunNotices{git: git, stopRunning: func() {}}
	env.Notify = func(git *gitstore.Store) {
		if n.begun.Load() {
			notify.Wake(git)
		}
	}
	return n, nil
}

// Begin records that the run of a plan has begun.
func (n *RunNotices) Begin(ctx context.Context, plan string) {
	if done, err := MarkRunning(ctx, n.git, plan); err == nil { // otherwise the person hears of more
		n.stopRunning = done
	}
	n.begun.Store(true)
	n.sender = notify.Open(n.git)
	n.sender.Tell(RunEnd{Plan: plan, Outcome: killed, Text: "the run of " + plan + " was killed"})
}

// End tells how the run ended, if it had begun.
func (n *RunNotices) End(end RunEnd) {
	defer func() { _ = n.git.Close() }() // only read
	n.stopRunning()
	if !n.begun.Load() {
		notify.Wake(n.git)
		return
	}
	if n.sender == nil { // the notifier may have been set meanwhile
		n.sender = notify.Open(n.git)
	}
	n.sender.Tell(end)
	n.sender.Close()
}
