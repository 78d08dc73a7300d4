package messages

import (
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/state"
)

// LogRequest asks what happened.
type LogRequest struct {
	Plan string `json:"plan,omitempty" cli:"arg" jsonschema:"only this plan"`
	Task string `json:"task,omitempty" value:"TASK" jsonschema:"only this task"`
	By   string `json:"by,omitempty" flag:"agent" value:"AGENT" jsonschema:"only what this agent did, or the person with this git name"`
	Feed
	Follow bool `json:"follow,omitempty" jsonschema:"go on printing events as they happen"`
}

// Event is one state commit.
type Event struct {
	Commit  string    `json:"commit"`
	At      time.Time `json:"at"`
	Op      string    `json:"op"`
	Summary string    `json:"summary"`
	Plan    string    `json:"plan,omitempty"`
	Task    string    `json:"task,omitempty"`
	AgentID string    `json:"agent_id,omitempty"`
	Agent   string    `json:"agent,omitempty"`
	// Person is the git name of whoever acted, if that was no agent.
	Person string `json:"person,omitempty"`
	// Reason is the reason, question or answer that was given.
	Reason *Reason `json:"reason,omitempty"`
}

// LogResult is a page of events, oldest first.
type LogResult struct {
	Events []Event `json:"events"`
	// Cursor is empty unless a plan or a task was named.
	Cursor string `json:"cursor"`
	More   bool   `json:"more"`
}

// Log lists what happened.
var Log = ops.Op[LogRequest, LogResult]{Info: ops.Info{
	Name: "log", Effect: ops.Reads, Summary: "List what happened",
	Explain: `Gives the latest events, oldest first and with their reasons, or with a plan or a task and --since those after a cursor.
--follow goes on until it is interrupted; with --json it prints one document per event.`,
}, Func: runLog}

func runLog(c *ops.Call, req LogRequest) (res LogResult, err error) {
	limit, err := ops.PageSize(req.Limit, ops.DefaultLimit)
	if err != nil {
		return res, err
	}
	l, err := newLogReader(c, req)
	if err != nil {
		return res, err
	}
	if req.Since == "" {
		res, err = l.latest(limit)
		if err != nil || !req.Follow {
			return res, err
		}
		return l.follow(res)
	}
	at, err := positionIn(c, "log:"+l.plan, req.Since)
	if err != nil {
		return res, err
	}
	l.at[state.PlanPrefix+l.plan] = &at
	if req.Follow {
		return l.follow(LogResult{Cursor: req.Since})
	}
	res.Events = []Event{}
	res.More, err = l.read(limit, func(e Event, _ string) { res.Events = append(res.Events, e) })
	res.Cursor = at.cursor()
	return res, err
}
