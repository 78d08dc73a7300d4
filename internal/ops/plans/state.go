package plans

import (
	"lodestar/internal/ops"
	"lodestar/internal/ops/targets"
	"lodestar/internal/state"
	"lodestar/plan"
)

// PlanStateResult is a plan after a change of state.
type PlanStateResult struct {
	ops.PlanSummary
	// Already is true if there was nothing to change.
	Already bool `json:"already,omitempty"`
}

func changeState(c *ops.Call, id, verb string, change func(*state.Plan) error) (res PlanStateResult, err error) {
	if err := c.Identify(); err != nil {
		return res, err
	}
	err = c.State.UpdatePlan(c.Ctx, id, func(p *state.Plan) error {
		was := p.Life.State
		p.Describe(c.Event("", "%s %s", verb, p.ID))
		err := change(p)
		res = PlanStateResult{PlanSummary: ops.SummarizePlan(p), Already: p.Life.State == was}
		return err
	})
	c.Suggest(NextForPlan(c, res.PlanSummary)...)
	return res, err
}

// PlanPause stops new claims.
var PlanPause = ops.Op[ops.PlanRequest, PlanStateResult]{Info: ops.Info{
	Name: "plan.pause", Effect: ops.Writes, Summary: "Stop new claims on a plan",
	Explain: `Agents keep the tasks that they have claimed, and may still save, finish and release. "plan resume" opens the plan again.`,
}, Func: func(c *ops.Call, req ops.PlanRequest) (PlanStateResult, error) {
	return changeState(c, req.Plan, "pause", func(p *state.Plan) error { return p.Become(plan.Paused) })
}}

// PlanResume allows claims again.
var PlanResume = ops.Op[ops.PlanRequest, PlanStateResult]{Info: ops.Info{
	Name: "plan.resume", Effect: ops.Writes, Summary: "Allow claims on a paused plan again",
	Explain: `Agents that are waiting in "task claim --wait" wake at once.`,
}, Func: func(c *ops.Call, req ops.PlanRequest) (PlanStateResult, error) {
	return changeState(c, req.Plan, "resume", func(p *state.Plan) error {
		if err := p.CanWork(); err != nil {
			return err
		}
		return p.Become(plan.Implementing)
	})
}}

// PlanAbandon ends a plan without merging it.
var PlanAbandon = ops.Op[ops.PlanRequest, PlanStateResult]{Info: ops.Info{
	Name: "plan.abandon", Effect: ops.Destroys, Summary: "End a plan without merging it",
	Explain: `Every claim on its tasks ends. Its history, branches and worktrees stay, and "plan reopen" takes it up again.
Abandoning a draft that has no task frees its id for a new plan.`,
}, Func: runPlanAbandon}

func runPlanAbandon(c *ops.Call, req ops.PlanRequest) (res PlanStateResult, err error) {
	if err := c.Identify(); err != nil {
		return res, err
	}
	var life plan.Life
	unlock, err := c.Workspace().ViewLocked(c.Ctx, req.Plan, func(p *state.Plan) error {
		life = p.Life
		return nil
	})
	if err != nil {
		return res, err
	}
	defer unlock()
	if life.State == plan.Merging && life.Move != nil {
		moved, err := targets.ResumeMerge(c, req.Plan, life.Target, life.Move)
		if moved {
			return res, ops.Refuse(ops.WrongState, "the squash of %s is already on %s, so the merge has to be finished",
				req.Plan, life.Target).Try(c.Command("merge", req.Plan, "--continue"))
		}
		if err != nil {
			return res, err
		}
	}
	res, err = changeState(c, req.Plan, "abandon", func(p *state.Plan) error { return abandon(c, p) })
	if err != nil {
		return res, err
	}
	c.Workspace().DropSpares(c.Ctx, req.Plan)
	_ = c.State.CacheEndedPlans() // only a cache
	return res, nil
}

// abandon ends the plan, and every lease on its tasks.
func abandon(c *ops.Call, p *state.Plan) error {
	tip, err := c.Workspace().Tip(p.Branch())
	if err != nil {
		// A damaged branch is no reason to keep a plan open.
		c.Warn("could not read branch %s: %v", p.Branch(), err)
	}
	if tip != "" && !p.Life.State.Over() {
		c.Warn("branch %s and its worktree are kept", p.Branch())
	}
	for _, leased := range p.Leases() {
		t, err := p.Task(leased.Task)
		if err != nil {
			return err
		}
		t.Progress.Revoke()
		if _, err := p.Save(t); err != nil {
			return err
		}
	}
	return p.Become(plan.Abandoned)
}
