package plans

import (
	"context"
	"fmt"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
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
var PlanRefresh = ops.Op[ops.PlanRequest, PlanRefreshResult]{Info: ops.Info{
	Name: "plan.refresh", Effect: ops.Writes, Summary: "Bring what is new on the target into a plan's branch",
	Explain: `Merges the target into lodestar/impl/PLAN, and brings the plan's worktree along. Tasks claimed afterwards start with it.
On merge_conflict nothing has changed: merge the target in the plan's worktree, resolve the conflicts and commit.`,
}, Func: runPlanRefresh}

func runPlanRefresh(c *ops.Call, req ops.PlanRequest) (res PlanRefreshResult, err error) {
	var running plan.Plan
	view := func(p *state.Plan) error {
		running = p.Plan
		if p.IsBacklog() {
			return &plan.StateError{Plan: p.ID}
		}
		return p.CanWork()
	}
	if err := c.Identify(); err != nil {
		return res, err
	}
	unlock, err := c.Workspace().ViewLocked(c.Ctx, req.Plan, view)
	if err != nil {
		return res, err
	}
	defer unlock()
	if err := c.Workspace().FollowMoves(c.Ctx, req.Plan); err != nil {
		return res, err
	}
	update := func(summary string, change func(*plan.Life)) error {
		return c.State.UpdatePlan(c.Ctx, req.Plan, func(p *state.Plan) error {
			p.Describe(c.Event("", "%s %s", summary, p.ID))
			change(&p.Life)
			return p.CanWork()
		})
	}
	target := running.Life.Target
	if err := c.DropSetUpEdits(&running, target); err != nil {
		return res, err
	}
	move, err := c.Workspace().MoveBranch(c.Ctx, workspace.Mover{
		Source: target, Target: running.Branch(), Pending: running.Life.Refresh, KeepHistory: true,
		Message: workspace.WithTrailers("Merge "+target+" into "+running.Branch(), "Lodestar-Plan: "+running.ID),
		Record: func(ctx context.Context, move *plan.Move) error {
			c.Ctx = ctx
			summary := "begin refresh of"
			if move == nil {
				summary = "undo refresh of"
			}
			return update(summary, func(life *plan.Life) { life.Refresh = move })
		},
	})
	if ops.MessageHook(err) != "" {
		return res, refreshMessageRefused(c, &running, err)
	}
	if err != nil {
		refusal := ops.Classify(fmt.Errorf("cannot refresh %s: %w", req.Plan, err))
		if ops.IsError[*merge.ConflictError](err) {
			refusal = refusal.Try(c.ResolveHints(&running)...)
		}
		return res, refusal.Try(c.Command("plan.refresh", req.Plan))
	}
	if err := c.Workspace().Pin(c.Ctx, req.Plan, "origin", running.Life.FirstBase()); err != nil {
		return res, err
	}
	if err := c.Workspace().Pin(c.Ctx, req.Plan, "base", move.Source); err != nil {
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

// refreshMessageRefused is messageRefused for merging a plan's target into its branch.
func refreshMessageRefused(c *ops.Call, p *plan.Plan, err error) *ops.Error {
	var commands []string
	for _, hint := range c.ResolveHints(p) {
		commands = append(commands, hint.Cmd)
	}
	remedy := fmt.Sprintf("run %s -m MESSAGE && %s", strings.Join(commands, " && "), c.Command("plan.refresh", p.ID).Cmd)
	return ops.MessageRefused(fmt.Errorf("cannot refresh %s: %w", p.ID, err), remedy)
}
