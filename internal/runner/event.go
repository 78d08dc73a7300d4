package runner

import (
	"fmt"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
)

// Kind says what happened.
type Kind string

// The kinds of event.
const (
	// Begun opens a run, and Ended closes it.
	Begun Kind = "begun"
	Ended Kind = "ended"
	// Progress gives new counts.
	Progress Kind = "progress"
	// Started and Exited frame one worker's process. Output is a piece of what it printed, and Doing its present activity.
	Started Kind = "started"
	Exited  Kind = "exited"
	Output  Kind = "output"
	Doing   Kind = "doing"
	// Retry sends work back after a failure, and Limited waits out a usage limit or an outage.
	Retry   Kind = "retry"
	Limited Kind = "limited"
	// Landed, Held and Released are the ways in which work on a task ends.
	Landed   Kind = "landed"
	Held     Kind = "held"
	Released Kind = "released"
	// Waiting names something that a person, or an agent outside the team, has to do.
	Waiting Kind = "waiting"
	Merged  Kind = "merged"
	Warning Kind = "warning"
	// Proposed follows opening or updating the plan's pull request, and Feedback names the tasks that were made of it.
	Proposed Kind = "proposed"
	Feedback Kind = "feedback"
)

// Outcome says how a run ended.
type Outcome string

// The outcomes.
const (
	Finished    Outcome = "finished"
	NeedsPerson Outcome = "held"
	OverBudget  Outcome = "over_budget"
	Interrupted Outcome = "interrupted"
	Failed      Outcome = "failed"
)

// Event is one thing that happened in a run.
type Event struct {
	Kind   Kind      `json:"event"`
	At     time.Time `json:"at"`
	Plan   string    `json:"plan"`
	TaskID string    `json:"task_id,omitempty"`
	Agent  string    `json:"agent,omitempty"`
	Stage  string    `json:"stage,omitempty"`
	// Text says it for a person.
	Text string `json:"text,omitempty"`
	// PID and Log are a worker's process and the file that has all of its output.
	PID int    `json:"pid,omitempty"`
	Log string `json:"log,omitempty"`
	// Commit is what a landing or the merge made.
	Commit string `json:"commit,omitempty"`
	// Usage is what a worker that exited cost, or with Counts what the plan has cost.
	Usage  ops.Spending `json:"usage,omitzero"`
	Counts *ops.Counts  `json:"counts,omitempty"`
	// Outcome, Needs and Report come with the last event. Report gathers the results of a goal's tasks.
	Outcome Outcome    `json:"outcome,omitempty"`
	Needs   []ops.Need `json:"needs,omitempty"`
	Report  string     `json:"report,omitempty"`
	// Shortfall is the plan's in the last event. A landing's event lists its task if that changed nothing.
	plans.Shortfall
}

// emit hands events to the front end one at a time.
func (r *run) emit(e Event) {
	r.emitting.Lock()
	defer r.emitting.Unlock()
	e.At, e.Plan = time.Now().UTC().Truncate(time.Millisecond), r.plan
	r.report(e)
}

func (j *job) say(kind Kind, format string, args ...any) {
	j.announce(Event{Kind: kind, Text: fmt.Sprintf(format, args...)})
}

func (j *job) announce(e Event) {
	e.TaskID, e.Agent, e.Stage = j.task, j.agent.Name, j.stage
	j.emit(e)
}
