package report

import (
	"context"

	"lodestar/internal/ops"
	"lodestar/internal/state"
)

// Rewinder reads the details of a plan's tasks at one revision after another, and each post only once.
type Rewinder struct {
	observer *Observer
	plan     string
	// threads has each task's as it was last read.
	threads  map[string]*state.Mailbox
	handoffs state.KnownHandoffs
}

// RewoundTask is a task whose Thread has only the posts that it lacked when it was last read.
type RewoundTask struct {
	TaskDetails
	// Dropped has the ids of the posts that it had then, and lacks at this revision.
	Dropped []string
}

// Rewind returns a Rewinder of a plan.
func (o *Observer) Rewind(planID string) *Rewinder {
	return &Rewinder{observer: o, plan: planID, threads: map[string]*state.Mailbox{}, handoffs: state.KnownHandoffs{}}
}

// Tasks describes tasks at a revision, or without one as they are. The empty task is the plan itself.
func (r *Rewinder) Tasks(ctx context.Context, ids []string, revision string) (map[string]RewoundTask, error) {
	return observe(ctx, r.observer, func(c *ops.Call) (map[string]RewoundTask, error) {
		res := make(map[string]RewoundTask, len(ids))
		err := viewPlanAt(c, r.plan, revision, func(p *state.Plan) (err error) {
			p.KnownHandoffs = r.handoffs
			for _, id := range ids {
				res[id], err = r.task(c, p, id)
				if err != nil {
					return err
				}
				if err := ctx.Err(); err != nil {
					return err
				}
			}
			return nil
		})
		return res, err
	})
}

func (r *Rewinder) task(c *ops.Call, p *state.Plan, id string) (t RewoundTask, err error) {
	known := r.threads[id]
	t.TaskDetails, err = taskDetails(c, p, id, known)
	if err != nil || id == "" {
		return t, err
	}
	r.threads[id] = p.Thread(id)
	if known != nil {
		t.Dropped, err = known.Since(r.threads[id])
	}
	return t, err
}
