package state

import (
	"context"
	"errors"
	"time"
)

// Effort is what has gone into a task, or into all tasks of a plan.
type Effort struct {
	// Seconds is for how long it was claimed. The times of tasks that ran side by side add up.
	Seconds int64 `json:"seconds"`
	// Attempts counts the claims, and the retries that a supervisor made under one claim. Going on after a question is
	// no new attempt.
	Attempts int `json:"attempts"`
	// Usage is what workers under lodestar run have cost.
	Usage Usage `json:"usage,omitzero"`
}

// claimed sums up the claims of one task.
type claimed struct {
	seconds int64
	// settled counts the claims that did not end with a question.
	settled int
	last    claim
}

func (c *claimed) add(one claim) {
	// Commits have whole seconds.
	c.seconds += max(0, one.ended.Unix()-one.began.Unix())
	if !one.asked {
		c.settled++
	}
	if one.began.After(c.last.began) {
		c.last = one
	}
}

func (c *claimed) addTo(e *Effort) {
	e.Seconds += c.seconds
	e.Attempts += c.settled
	if c.last.asked {
		e.Attempts++
	}
}

// Efforts returns what has gone into the whole plan, and into each of these tasks. With an error comes what could be
// read.
func (p *Plan) Efforts(ctx context.Context, tasks []string) (total Effort, each []Effort, err error) {
	byTask, err := p.claimsByTask(ctx)
	errs := []error{err}
	total, err = p.spent("")
	errs = append(errs, err)
	for _, claims := range byTask {
		claims.addTo(&total)
	}
	each = make([]Effort, len(tasks))
	for i, id := range tasks {
		each[i], err = p.spent(id)
		errs = append(errs, err)
		if len(byTask) == 0 {
			continue
		}
		uid, err := p.taskUID(id)
		errs = append(errs, err)
		claims := byTask[uid]
		claims.addTo(&each[i])
	}
	for _, err := range errs {
		if err != nil {
			return total, each, err
		}
	}
	return total, each, nil
}

// claimsByTask sums up the past claims and the present ones, by the uids of their tasks.
func (p *Plan) claimsByTask(ctx context.Context) (map[string]claimed, error) {
	history, _, err := p.store.claimsOf(ctx, PlanRef{p.ID, p.Commit()})
	claims := history.claims
	for _, held := range p.index.leases {
		uid, uidErr := p.taskUID(held.Task)
		err = errors.Join(err, uidErr)
		claims[held.Lease.ID] = claim{task: uid, began: held.Lease.Claimed, ended: earliest(p.now, held.Lease.Expires)}
	}
	byTask := make(map[string]claimed, len(claims))
	for _, one := range claims {
		sum := byTask[one.task]
		sum.add(one)
		byTask[one.task] = sum
	}
	return byTask, err
}

func earliest(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
