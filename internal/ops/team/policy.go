package team

import (
	"context"
	"errors"
	"fmt"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
)

// FailureKind is a way in which an attempt at a task can end without the task being finished.
type FailureKind string

// The kinds of failure. Each has one entry in rules.
const (
	// WorkerFailed is a worker that reported a failure, or exited with one.
	WorkerFailed FailureKind = "worker_failed"
	// WorkerSilent is a worker that was ended because it printed nothing for too long.
	WorkerSilent FailureKind = "worker_silent"
	// WorkerGaveUp is a worker that released its own lease.
	WorkerGaveUp FailureKind = "worker_gave_up"
	// WorkerUnusable is a worker that could not work on any task, such as one that is not logged in.
	WorkerUnusable FailureKind = "worker_unusable"
	// WorkRefused is work that fails a check, has open items or conflicts, which a worker can put right.
	WorkRefused FailureKind = "work_refused"
	// UsageLimit is a worker whose provider asks it to wait.
	UsageLimit FailureKind = "usage_limit"
	// Outage is a worker whose provider is overloaded or cannot be reached.
	Outage FailureKind = "outage"
	// ResumeFailed is a worker that could not go on with an earlier conversation.
	ResumeFailed FailureKind = "resume_failed"
	// BaseFails is a check that several tasks fail, and that fails without their work too.
	BaseFails FailureKind = "base_fails"
	// TimeLimit is a task whose workers have used up its time.
	TimeLimit FailureKind = "time_limit"
	// Interrupted is a signal, or a plan that was paused or abandoned.
	Interrupted FailureKind = "interrupted"
	// LeaseLost is a task that someone has taken from its worker.
	LeaseLost FailureKind = "lease_lost"
	// ProjectBlocked is a refusal that every task would meet when it lands, such as a commit hook's.
	ProjectBlocked FailureKind = "project_blocked"
	// ProjectUnusable is a failure that keeps any task from being worked on, such as a full disk.
	ProjectUnusable FailureKind = "project_unusable"
	// Unexpected is any other error.
	Unexpected FailureKind = "unexpected"
)

// Action is what a supervisor does about a failure.
type Action string

// The actions.
const (
	// Retry gives the task to another worker at once, which is told what went wrong.
	Retry Action = "retry"
	// Wait starts the same worker again after a pause.
	Wait Action = "wait"
	// Hold leaves the task for a person. The other tasks go on.
	Hold Action = "hold"
	// Leave does nothing to the task, which is now someone else's.
	Leave Action = "leave"
	// StartNoMore releases the task, and ends the run once the workers that are running have finished.
	StartNoMore Action = "start_no_more"
	// StopRun ends all workers. Their tasks are saved and released.
	StopRun Action = "stop_run"
)

// rule is the policy for one kind of failure. One that costs an attempt holds the task when no attempt is left.
type rule struct {
	action       Action
	costsAttempt bool
}

var rules = map[FailureKind]rule{
	WorkerFailed:    {action: Retry, costsAttempt: true},
	WorkerSilent:    {action: Retry, costsAttempt: true},
	WorkerGaveUp:    {action: Retry, costsAttempt: true},
	WorkRefused:     {action: Retry, costsAttempt: true},
	UsageLimit:      {action: Wait},
	Outage:          {action: Wait},
	ResumeFailed:    {action: Retry},
	BaseFails:       {action: StopRun},
	TimeLimit:       {action: Hold},
	Unexpected:      {action: Hold},
	LeaseLost:       {action: Leave},
	ProjectBlocked:  {action: StartNoMore},
	WorkerUnusable:  {action: StopRun},
	ProjectUnusable: {action: StopRun},
	Interrupted:     {action: StopRun},
}

// Failure is how an attempt ended. Problem says it in a line.
type Failure struct {
	Kind    FailureKind
	Problem string
	// Evidence has further lines that show the problem, each after a line break.
	Evidence string
}

// FailureOf returns the failure that an operation's error stands for.
func FailureOf(err error) Failure {
	failure := Failure{Kind: Unexpected, Problem: err.Error()}
	if ops.StopsRun(err) {
		failure.Kind = ProjectBlocked
		return failure
	}
	switch ops.Classify(err).Code {
	case ops.Interrupted:
		if IsInterruption(err) {
			failure.Kind = Interrupted
		}
	case ops.LeaseLost:
		failure.Kind = LeaseLost
	case ops.LaunchFailed:
		failure.Kind = WorkerUnusable
	case ops.Untrusted, ops.NoIdentity, ops.ReadOnly, ops.DiskFull, ops.CorruptState, ops.NewerFormat,
		ops.RemoteUnavailable, ops.RemoteRefused, ops.RemoteRewound:
		failure.Kind = ProjectUnusable
	}
	return failure
}

// IsInterruption reports whether an error comes of a request to stop. A step that ran out of time has the same code,
// but is no reason to end the run.
func IsInterruption(err error) bool {
	return ops.HasCode(err, ops.Interrupted) && !errors.Is(ops.Classify(err).Cause, context.DeadlineExceeded)
}

// Attempts counts a task's failed attempts against their limit. The count starts anew once the task has landed or a
// person has been asked.
type Attempts struct{ Failed, Limit int }

// Decision is what follows a failure.
type Decision struct {
	Action Action
	// Reason says why, for a person.
	Reason string
	// Attempts is the count after this failure.
	Attempts Attempts
}

// Decide says whether a task is retried or held after a failure, or the run stopped. It changes nothing.
func Decide(failure Failure, attempts Attempts) Decision {
	rule, known := rules[failure.Kind]
	if !known {
		rule = rules[Unexpected]
	}
	if !rule.costsAttempt {
		return Decision{Action: rule.action, Reason: failure.Problem, Attempts: attempts}
	}
	attempts.Failed++
	if attempts.Failed >= attempts.Limit {
		failed := phrase.Count(attempts.Failed, "attempt")
		reason := fmt.Sprintf("%s failed, the last because %s", failed, failure.Problem) + failure.Evidence
		return Decision{Action: Hold, Reason: reason, Attempts: attempts}
	}
	reason := fmt.Sprintf("%s; attempt %d of %d follows", failure.Problem, attempts.Failed+1, attempts.Limit)
	return Decision{Action: rule.action, Reason: reason + failure.Evidence, Attempts: attempts}
}
