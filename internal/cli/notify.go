package cli

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"lodestar/gitstore"
	"lodestar/internal/notify"
	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/runner"
)

// killed is the outcome of a run that had no time to say how it ended.
const killed = "killed"

// runNotices follows a run's events for the notifier.
type runNotices struct {
	git *gitstore.Store
	// begun is set once senders know of the run. Before, they would tell of a plan that is about to be started.
	begun       atomic.Bool
	stopRunning func()
	// sender tells of the run's end. It starts with the run, so that it also tells of one that is killed.
	sender *notify.Sender
	last   runner.Event
}

// supervise is runner.Run, and has the notifier told of what the run leaves to a person and of its end.
func supervise(ctx context.Context, env ops.Env, req runner.Request, show func(runner.Event)) error {
	git, err := ops.OpenLasting(env.Dir)
	if err != nil {
		return runner.Run(ctx, env, req, show) // it says why the repository does not open
	}
	defer func() { _ = git.Close() }() // only read
	n := &runNotices{git: git, stopRunning: func() {}}
	env.Notify = func(git *gitstore.Store) {
		if n.begun.Load() {
			notify.Wake(git)
		}
	}
	err = runner.Run(ctx, env, req, func(e runner.Event) {
		n.follow(ctx, e)
		show(e)
	})
	n.end(err)
	return err
}

func (n *runNotices) follow(ctx context.Context, e runner.Event) {
	if e.Kind == runner.Ended {
		n.last = e
	}
	if e.Kind != runner.Begun {
		return
	}
	if done, err := report.MarkRunning(ctx, n.git, e.Plan); err == nil { // otherwise the person hears of more
		n.stopRunning = done
	}
	n.begun.Store(true)
	n.sender = notify.Open(n.git)
	n.sender.Tell(report.RunEnd{Plan: e.Plan, Outcome: killed, Text: "the run of " + e.Plan + " was killed"})
}

func (n *runNotices) end(cause error) {
	n.stopRunning()
	if !n.begun.Load() {
		notify.Wake(n.git)
		return
	}
	if n.sender == nil { // the notifier may have been set meanwhile
		n.sender = notify.Open(n.git)
	}
	outcome := string(n.last.Outcome)
	text := fmt.Sprintf("the run ended (%s); %s", strings.ReplaceAll(outcome, "_", " "), n.last.Text)
	if n.last.Outcome == runner.Failed {
		text += fmt.Sprintf("; %.300v", cause)
	}
	n.sender.Tell(report.RunEnd{Plan: n.last.Plan, Outcome: outcome, Text: text})
	n.sender.Close()
}
