package messages

import (
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/state"
)

// LogRequest asks what happened.
type LogRequest struct {
	Plan string `json:"plan,omitempty" cli:"arg" jsonschema:"only this plan"`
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
}

// LogResult is a page of events, oldest first.
type LogResult struct {
	Events []Event `json:"events"`
	// Cursor is empty unless a plan was named.
	Cursor string `json:"cursor"`
	More   bool   `json:"more"`
}

// Log lists what happened.
var Log = ops.Op[LogRequest, LogResult]{Info: ops.Info{
	Name: "log", Effect: ops.Reads, Summary: "List what happened",
	Explain: `Gives the latest events, oldest first, or with a plan and --since those after a cursor.
--follow goes on until it is interrupted; with --json it prints one document per event.`,
}, Func: runLog}

func runLog(c *ops.Call, req LogRequest) (res LogResult, err error) {
	limit, err := ops.PageSize(req.Limit, ops.DefaultLimit)
	if err != nil {
		return res, err
	}
	if req.Since != "" && req.Plan == "" {
		return res, ops.Refuse(ops.Usage, "--since needs the plan that the cursor came from")
	}
	// Damage does not stop the log, since history is how damage is understood.
	if err := openLog(c, req.Plan); err != nil && !ops.HasCode(err, ops.CorruptState) {
		return res, err
	}
	l := &LogReader{Call: c, plan: req.Plan, at: map[string]*position{}}
	if req.Since == "" {
		res, err = l.latest(limit)
		if err != nil || !req.Follow {
			return res, err
		}
		return l.follow(res)
	}
	at, err := positionIn(c, "log:"+req.Plan, req.Since)
	if err != nil {
		return res, err
	}
	l.at[state.PlanPrefix+req.Plan] = &at
	if req.Follow {
		return l.follow(LogResult{Cursor: req.Since})
	}
	res.Events = []Event{}
	res.More, err = l.read(limit, func(e Event, _ string) { res.Events = append(res.Events, e) })
	res.Cursor = at.cursor()
	return res, err
}

// openLog opens the repository, and makes sure that the plan exists if one is named.
func openLog(c *ops.Call, planID string) error {
	if _, err := c.Open(); err != nil {
		return err
	}
	if planID == "" {
		return nil
	}
	return c.State.ViewPlan(planID, func(*state.Plan) error { return nil })
}
