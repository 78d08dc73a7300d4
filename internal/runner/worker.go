package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/team"
	"lodestar/internal/shell"
)

const (
	longestLimitWait = 30 * time.Minute
	// firstOutageWait is shorter than the usual wait for a usage limit, since an overload often passes at once.
	firstOutageWait = 5 * time.Second
)

// runWorker runs a worker until it has finished, and returns its answer, or has failed, which is counted. Usage limits
// and outages are waited out. An error ends the job.
func (j *job) runWorker(ctx context.Context, instructions string) (answer string, finished bool, err error) {
	stopKeeping := j.keepLease(ctx)
	defer stopKeeping()
	w := j.workerFor(slices.Concat(j.specialistsFor(), []string{j.role})...)
	if err := j.join(ctx, j.agent.Name, w); err != nil {
		return "", false, err
	}
	asked, err := j.questions(ctx)
	if err != nil {
		return "", false, err
	}
	instructions += j.allowedCommands(w)
	waits := 0
	for {
		ended, err := j.launch(ctx, w, j.prepare(ctx, w, instructions, waits > 0))
		if err != nil {
			return "", false, err
		}
		j.lastMessage = ended.lastMessage()
		j.refused = lists.Unique(append(j.refused, ended.refused...))
		failure, err := j.failureOf(w, ended)
		if err != nil {
			return "", false, err
		}
		if err := j.leaveIfAsked(ctx, asked); err != nil {
			return "", false, err
		}
		j.remember(w, ended.session, failure)
		if failure == nil {
			j.feedback = feedback{}
			return ended.Answer, true, nil
		}
		decision := j.decide(*failure)
		switch {
		case failure.Kind == team.ResumeFailed:
			j.say(Retry, "%s", decision.Reason)
		case decision.Action == team.Wait:
			if err := j.waitOut(ctx, decision.Reason, ended.ResetAt, j.backoff(failure.Kind, waits)); err != nil {
				return "", false, err
			}
			waits++
		default:
			finished, err := j.failWorker(ctx, *failure, ended.tail)
			return ended.Answer, finished, err
		}
	}
}

// backoff returns how long to wait for a provider, which doubles with each earlier wait.
func (j *job) backoff(kind team.FailureKind, earlier int) time.Duration {
	wait := j.limitWait
	if kind == team.Outage {
		wait = min(wait, firstOutageWait)
	}
	for range earlier {
		wait = min(2*wait, longestLimitWait)
	}
	return wait
}

// waitOut waits until the time that the worker named, or without one for the fallback.
func (j *job) waitOut(ctx context.Context, reason string, until time.Time, fallback time.Duration) error {
	if !until.After(time.Now()) {
		until = time.Now().Add(fallback)
	}
	j.say(Limited, "%s; waiting until %s", reason, until.Format(time.TimeOnly))
	j.setDoing(ctx, "waiting for the model's provider")
	return pause(j.ctx, time.Until(until))
}

// specialistsFor returns the task's specialists, unless the stage's role has a worker of its own.
func (j *job) specialistsFor() []string {
	if _, own := j.workers[strings.ToLower(j.role)]; own && j.role != "" {
		return nil
	}
	return j.specialists
}

// failureOf returns how a worker failed, or nil if it thinks that it has finished. If it was ended because its job has
// to stop, the error says why.
func (j *job) failureOf(w worker, e exit) (*team.Failure, error) {
	failed := func(kind team.FailureKind, format string, args ...any) (*team.Failure, error) {
		return &team.Failure{Kind: kind, Problem: fmt.Sprintf(format, args...)}, nil
	}
	firstLine, _, _ := strings.Cut(e.Failure, "\n")
	unsuccessful := e.Failure != "" || !e.succeeded()
	switch {
	case errors.Is(e.stopped, errLingered):
		return nil, nil
	case errors.Is(e.stopped, errTimedOut):
		return failed(team.TimeLimit, "its workers ran for more than the time limit of %s", j.timeout)
	case errors.Is(e.stopped, errSilent):
		return failed(team.WorkerSilent, "the worker printed nothing for %s", j.silence)
	case e.stopped != nil:
		return nil, e.stopped
	case (e.Limited || e.Outage) && j.hasReported(): // only its last words are missing
		return nil, nil
	case e.Limited:
		return failed(team.UsageLimit, "%s met a usage limit", w.Name())
	case e.Unusable:
		return failed(team.WorkerUnusable, "the worker cannot work: %s", e.Failure)
	case e.Outage:
		return failed(team.Outage, "the provider of %s is unavailable: %s", w.Name(), clip(firstLine))
	case unsuccessful && j.resume != "" && e.spent == (ops.Spending{}):
		return failed(team.ResumeFailed, "%s could not resume its conversation, and starts a new one", w.Name())
	case e.Failure != "":
		return failed(team.WorkerFailed, "the worker failed: %s", firstLine)
	case !e.succeeded():
		return failed(team.WorkerFailed, "the worker ended with %s", e.state)
	}
	return nil, nil
}

// failWorker saves what a failed worker left and records its failure, unless it turns out to have finished the work.
func (j *job) failWorker(ctx context.Context, failure team.Failure, printed string) (finished bool, err error) {
	switch failure.Kind {
	case team.TimeLimit:
		j.save(ctx, "the time limit was reached")
	case team.WorkerFailed, team.WorkerSilent:
		// A worker that finishes its task itself fails with it when a hook refuses the commit's message.
		finished, err := j.finishedEarlier(ctx)
		if finished || err != nil {
			return finished, err
		}
		j.save(ctx, failure.Problem)
	}
	next := j.feedback
	next.worker = strings.TrimSpace(failure.Problem + ", after printing:\n" + shell.LastLines(printed, 20))
	return false, j.fail(failure, next)
}
