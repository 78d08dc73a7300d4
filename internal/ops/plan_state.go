package ops

import (
	"lodestar/internal/state"
	"lodestar/plan"
)

// PlanRequest names a plan.
type PlanRequest struct {
	Plan string `json:"plan" cli:"arg" jsonschema:"the plan's id"`
}

// wrongState explains what a plan's state forbids, and how to get on.
func (c *call) wrongState(e *plan.StateError, code Code) *Error {
	refusal := refuse(code, "%v", e).with(Details{State: e.State})
	because := func(why string, next Next) *Error {
		refusal.Message += ": " + why
		return refusal.try(next)
	}
	switch {
	case e.Plan == plan.BacklogID:
		return refuse(code, "the backlog is always open, and has no branch and no merge")
	case e.State == plan.Draft:
		refusal.Code, refusal.Message = PlanNotValidated, "plan "+e.Plan+" is a draft"
		return because("it has to be validated and started first", c.cmd("plan.validate", e.Plan))
	case e.State == plan.Validated:
		return because("it has to be started first", c.cmd("plan.start", e.Plan))
	case e.State == plan.Paused:
		return because("it has to be resumed first", c.cmd("plan.resume", e.Plan))
	case e.State == plan.Merging:
		return because("it is frozen until the merge is finished or aborted", c.cmd("merge", e.Plan, "--continue"))
	}
	return refusal.try(c.cmd("plan.show", e.Plan))
}

// PlanStateResult is a plan after a change of state.
type PlanStateResult struct {
	PlanSummary
	// Already is true if there was nothing to change.
	Already bool `json:"already,omitempty"`
}

func (c *call) changeState(id, verb string, change func(*state.Plan) error) (res PlanStateResult, err error) {
	if err := c.identify(); err != nil {
		return res, err
	}
	err = c.state.UpdatePlan(c.ctx, id, func(p *state.Plan) error {
		was := p.Life.State
		p.Describe(c.event("", "%s %s", verb, p.ID))
		err := change(p)
		res = PlanStateResult{planSummary(p), p.Life.State == was}
		return err
	})
	c.suggest(c.nextForPlan(res.PlanSummary)...)
	return res, err
}

// PlanPause stops new claims.
var PlanPause = Op[PlanRequest, PlanStateResult]{Info{
	Name: "plan.pause", Effect: Writes, Summary: "Stop new claims on a plan",
	Explain: `Holders keep their leases, and may still save, finish and release. "plan resume" opens the plan again.`,
}, func(c *call, req PlanRequest) (PlanStateResult, error) {
	return c.changeState(req.Plan, "pause", func(p *state.Plan) error { return p.Become(plan.Paused) })
}}

// PlanResume allows claims again.
var PlanResume = Op[PlanRequest, PlanStateResult]{Info{
	Name: "plan.resume", Effect: Writes, Summary: "Allow claims on a paused plan again",
	Explain: `Agents that are waiting in "task claim --wait" wake at once.`,
}, func(c *call, req PlanRequest) (PlanStateResult, error) {
	return c.changeState(req.Plan, "resume", func(p *state.Plan) error {
		if err := p.CanWork(); err != nil {
			return err
		}
		return p.Become(plan.Implementing)
	})
}}

// PlanAbandon ends a plan without merging it.
var PlanAbandon = Op[PlanRequest, PlanStateResult]{Info{
	Name: "plan.abandon", Effect: Destroys, Summary: "End a plan without merging it",
	Explain: `Every lease on its tasks ends, and this cannot be undone. Its history, branches and worktrees stay.`,
}, runPlanAbandon}

func runPlanAbandon(c *call, req PlanRequest) (res PlanStateResult, err error) {
	if err := c.identify(); err != nil {
		return res, err
	}
	var life plan.Life
	unlock, err := c.viewLocked(req.Plan, func(p *state.Plan) error { life = p.Life; return nil })
	if err != nil {
		return res, err
	}
	defer unlock()
	if life.State == plan.Merging && life.Move != nil {
		if landed, err := c.resume(life.Target, life.Move); landed {
			return res, refuse(WrongState, "the squash of %s is already on %s, so the merge has to be finished", req.Plan, life.Target).
				try(c.cmd("merge", req.Plan, "--continue"))
		} else if err != nil {
			return res, err
		}
	}
	res, err = c.changeState(req.Plan, "abandon", func(p *state.Plan) error {
		if tip, _ := c.tip(p.Branch()); tip != "" && !p.Life.State.Over() {
			c.warn("branch %s and its worktree are kept", p.Branch())
		}
		for _, h := range p.Holds() {
			t, err := p.Task(h.Task)
			if err != nil {
				return err
			}
			t.Progress.Revoke()
			if _, err := p.Save(t); err != nil {
				return err
			}
		}
		return p.Become(plan.Abandoned)
	})
	if err == nil {
		_ = c.state.NoteOver() // only a cache
	}
	return res, err
}
