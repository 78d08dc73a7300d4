package tasks

import (
	"context"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/state"
	"lodestar/plan"
)

// takeNext claims the best ready task. If others took all of the chosen plan's first, it chooses again.
func (k *claim) takeNext(planID string) error {
	if planID == "" {
		planID = k.Workspace().CurrentPlan()
	}
	for {
		chosen, err := k.pickPlan(planID)
		if err != nil {
			return err
		}
		taken, err := k.takePicked(k.Ctx, chosen, bestReady)
		if err != nil || taken {
			return err
		}
	}
}

// takePicked picks a task of a plan and claims it in one commit. It reports whether there was one.
func (k *claim) takePicked(deciding context.Context, planID string, pick Picker) (taken bool, err error) {
	err = k.State.UpdatePlan(deciding, planID, func(p *state.Plan) error {
		n, err := pick(p)
		taken = n != nil && p.CanClaim() == nil
		if err != nil || !taken {
			return err
		}
		t, err := p.Task(n.ID)
		if err != nil {
			return err
		}
		p.Describe(k.Event(t.ID, "claim %s", t.ID))
		if err := k.grant(p, t); err != nil {
			return err
		}
		_, err = p.Save(t)
		return err
	})
	return taken, err
}

// bestReady returns the task to hand out next, or nil.
func bestReady(p *state.Plan) (*plan.Node, error) {
	for n := range schedule(p) {
		return n, nil
	}
	return nil, nil
}

// pickPlan returns the plan that has the best ready task, or nothing_ready. It takes no lock, so idle agents do not
// delay busy ones.
func (k *claim) pickPlan(planID string) (string, error) {
	var candidates []string
	var idle nothingReady
	named := planID != ""
	err := k.EachInScope(planID, func(p *state.Plan) error {
		counts := p.Counts()
		if p.CanClaim() == nil && counts.Ready > 0 {
			candidates = append(candidates, p.ID)
		}
		if named {
			complete := !p.IsBacklog() && counts.Total > 0 && counts.Unfinished() == 0
			k.hopeless = p.Life.State.Over() || complete
		}
		for _, h := range p.LiveLeases() {
			k.retryAt = ops.Sooner(k.retryAt, p.FreeAt(&h.Lease))
		}
		idle.add(k.Call, p, named)
		return nil
	})
	if err != nil {
		return "", err
	}
	switch len(candidates) {
	case 0:
		return "", idle.refusal(k.Call)
	case 1:
		return candidates[0], nil
	}
	q := Queue{Limit: 1}
	if err := k.EachOpenPlan(func(p *state.Plan) error { return q.Add(k.Call, p) }); err != nil {
		return "", err
	}
	if best := q.Best(); len(best) > 0 {
		return best[0].Plan, nil
	}
	return candidates[0], nil
}

// nothingReady gathers what to say if no plan has a task to claim.
type nothingReady struct {
	remaining int
	why       string
	hints     []ops.Next
}

// add takes account of a plan. named says that it is the only one in scope.
func (r *nothingReady) add(c *ops.Call, p *state.Plan, named bool) {
	counts := p.Counts()
	if named {
		r.why = "; plan " + p.ID + " is " + string(p.State())
	}
	if named || p.CanClaim() != nil {
		r.hints = append(r.hints, plans.NextForPlan(c, ops.SummarizePlan(p))...)
	}
	underWay := p.CanWork() == nil
	if underWay || named && !p.Life.State.Over() {
		r.remaining += counts.Unfinished()
	}
	if !underWay || counts.Ready > 0 {
		return
	}
	if done := ops.Unverified(p, 1); len(done) > 0 {
		r.why = "; " + done[0].ID + " is done and waits to be verified"
		r.hints = append(r.hints, c.Command("task.verify", ops.TaskRef{Plan: p.ID, Task: done[0].ID}.String()))
	}
}

func (r *nothingReady) refusal(c *ops.Call) error {
	return ops.Refuse(ops.NothingReady, "no task is ready to claim (%d unfinished)%s", r.remaining, r.why).
		With(ops.Details{Remaining: &r.remaining}).Try(lists.UpTo(r.hints, 3)...).Try(c.Command("status"))
}
