package ops

import (
	"time"

	"lodestar/internal/state"
	"lodestar/plan"
)

// LeaseLength reads the length of a lease from a request; empty gives 0.
func LeaseLength(text string) (time.Duration, error) {
	ttl, err := Duration("ttl", text)
	if err == nil && text != "" && ttl < time.Millisecond {
		err = Refuse(InvalidInput, "ttl %q leaves no time to work", text)
	}
	return ttl, err
}

// TaskRenewRequest extends a lease.
type TaskRenewRequest struct {
	HolderRequest
	TTL string `json:"ttl,omitempty" value:"DURATION" jsonschema:"a new length for the lease, such as 1h"`
}

// TaskRenewResult is the extended lease.
type TaskRenewResult struct {
	TaskID    string    `json:"task_id"`
	Plan      string    `json:"plan"`
	LeaseID   string    `json:"lease_id"`
	ExpiresAt time.Time `json:"expires_at"`
}

// TaskRenew extends a lease.
var TaskRenew = Op[TaskRenewRequest, TaskRenewResult]{Info{
	Name: "task.renew", Effect: Writes, Summary: "Extend the lease, which is the time limit of a claim",
	Explain: `Any write by the agent that claimed the task extends the lease, so this is for long stretches without one.
A lease that ran out can be renewed if nobody has taken the task. On lease_lost, stop working on it.`,
}, runTaskRenew}

func runTaskRenew(c *Call, req TaskRenewRequest) (res TaskRenewResult, err error) {
	ttl, err := LeaseLength(req.TTL)
	if err != nil {
		return res, err
	}
	h, err := c.AsHolder(req.HolderRequest)
	if err != nil {
		return res, err
	}
	_, err = h.Write("renew", func(p *state.Plan, t *plan.Task) error {
		held := t.Progress.Lease
		held.Extend(p.Now())
		if ttl > 0 {
			held.Resize(p.Now(), ttl)
		}
		res = TaskRenewResult{t.ID, p.ID, held.ID, held.Expires}
		return nil
	})
	return res, err
}
