package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lodestar/internal/ops/team"
	"lodestar/internal/shell"
)

const longestLimitWait = 30 * time.Minute

// runWorker runs a worker until it has finished, and returns its answer, or has failed, which is counted. Usage limits
// are waited out. An error ends the job.
func (j *job) runWorker(ctx context.Context, prompt string) (answer string, finished bool, err error) {
	stopKeeping := j.keepLease(ctx)
	defer stopKeeping()
	if told := j.feedback.String(); told != "" {
		prompt += "\nWHY THE LAST ATTEMPT FAILED\n" + strings.TrimSpace(told) + "\n"
	}
	w := j.workerFor(slices.Concat(j.specialistsFor(), []string{j.role})...)
	if err := j.join(ctx, j.agent.Name, w); err != nil {
		return "", false, err
	}
	for wait := j.limitWait; ; wait = min(2*wait, longestLimitWait) {
		ended, err := j.launch(ctx, w, prompt)
		if err != nil {
			return "", false, err
		}
		j.lastMessage = ended.lastMessage()
		failure, err := j.failureOf(w, ended)
		if err != nil {
			return "", false, err
		}
		if failure == nil {
			j.feedback = feedback{}
			return ended.Answer, true, nil
		}
		decision := j.decide(*failure)
		if decision.Action != team.Wait {
			finished, err := j.failWorker(ctx, *failure, ended.tail)
			return ended.Answer, finished, err
		}
		j.failures = decision.Attempts.Failed
		if err := j.waitOut(ctx, decision.Reason, ended.ResetAt, wait); err != nil {
			return "", false, err
		}
	}
}

// waitOut waits until the time that the worker named, or without one for the fallback.
func (j *job) waitOut(ctx context.Context, reason string, until time.Time, fallback time.Duration) error {
	if !until.After(time.Now()) {
		until = time.Now().Add(fallback)
	}
	j.say(Limited, "%s; waiting until %s", reason, until.Format(time.TimeOnly))
	j.setDoing(ctx, "waiting for a usage limit to end")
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
	switch {
	case errors.Is(e.stopped, errTimedOut):
		return failed(team.TimeLimit, "its workers ran for more than the time limit of %s", j.timeout)
	case errors.Is(e.stopped, errSilent):
		return failed(team.WorkerSilent, "the worker printed nothing for %s", j.silence)
	case e.stopped != nil:
		return nil, e.stopped
	case e.Limited:
		return failed(team.UsageLimit, "%s met a usage limit", w.Name())
	case e.Unusable:
		return failed(team.WorkerUnusable, "the worker cannot work: %s", e.Failure)
	case e.Failure != "":
		firstLine, _, _ := strings.Cut(e.Failure, "\n")
		return failed(team.WorkerFailed, "the worker failed: %s", firstLine)
	case !e.state.Success():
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
