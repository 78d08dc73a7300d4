package ops

import (
	"fmt"

	"lodestar/internal/state"
	"lodestar/merge"
	"lodestar/plan"
)

// PlanRefreshResult reports bringing the target into a plan's branch.
type PlanRefreshResult struct {
	PlanID string `json:"plan_id"`
	Target string `json:"target"`
	// Base is the target's tip that the branch now holds, and Commit the branch's tip.
	Base    string `json:"base"`
	Commit  string `json:"commit"`
	Already bool   `json:"already,omitempty"`
}

// PlanRefresh merges a plan's target into its branch.
var PlanRefresh = Op[PlanRequest, PlanRefreshResult]{Info{
	Name: "plan.refresh", Effect: Writes, Summary: "Bring what is new on the target into a plan's branch",
	Explain: `Merges the target into lodestar/impl/PLAN, and brings the plan's worktree along. Tasks claimed afterwards start with it.
On merge_conflict nothing has changed: merge the target in the plan's worktree, resolve the conflicts and commit.`,
}, runPlanRefresh}

func runPlanRefresh(c *call, req PlanRequest) (res PlanRefreshResult, err error) {
	var running plan.Plan
	view := func(p *state.Plan) error {
		if running = p.Plan; p.IsBacklog() {
			return &plan.StateError{Plan: p.ID}
		}
		return p.CanWork()
	}
	if err := c.identify(); err != nil {
		return res, err
	}
	unlock, err := c.viewLocked(req.Plan, view)
	if err != nil {
		return res, err
	}
	defer unlock()
	if err := c.followMoves(req.Plan); err != nil {
		return res, err
	}
	update := func(summary string, change func(*plan.Life)) error {
		return c.state.UpdatePlan(c.ctx, req.Plan, func(p *state.Plan) error {
			p.Describe(c.event("", "%s %s", summary, p.ID))
			change(&p.Life)
			return p.CanWork()
		})
	}
	target := running.Life.Target
	if err := c.dropSetUpEdits(&running, target); err != nil {
		return res, err
	}
	move, err := c.move(mover{
		source: target, target: running.Branch(), pending: running.Life.Refresh, keepHistory: true,
		message: withTrailers("Merge "+target+" into "+running.Branch(), "Lodestar-Plan: "+running.ID),
		record: func(move *plan.Move) error {
			summary := "begin refresh of"
			if move == nil {
				summary = "undo refresh of"
			}
			return update(summary, func(life *plan.Life) { life.Refresh = move })
		},
	})
	if messageHook(err) != "" {
		return res, c.refreshMessageRefused(&running, err)
	}
	if err != nil {
		refusal := Classify(fmt.Errorf("cannot refresh %s: %w", req.Plan, err))
		if is[*merge.ConflictError](err) {
			refusal = refusal.try(c.resolveHints(&running)...)
		}
		return res, refusal.try(c.cmd("plan.refresh", req.Plan))
	}
	if err := c.pin(req.Plan, "origin", running.Life.FirstBase()); err != nil {
		return res, err
	}
	if err := c.pin(req.Plan, "base", move.Source); err != nil {
		return res, err
	}
	res = PlanRefreshResult{req.Plan, target, move.Source, move.New, move.New == move.Old}
	return res, update("refresh", func(life *plan.Life) {
		if life.Base != move.Source {
			life.Origin = life.FirstBase()
		}
		life.Refresh, life.Base = nil, move.Source
	})
}
