package plans

import (
	"context"
	"fmt"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/targets"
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
	MovesCode: true,
	Explain: `Merges the target into lodestar/impl/PLAN, and brings the plan's worktree along. Tasks claimed afterwards start with it.
On merge_conflict nothing has changed: merge the target in the plan's worktree, resolve the conflicts and commit.`,
}, Func: runPlanRefresh}

func runPlanRefresh(c *ops.Call, req ops.PlanRequest) (res PlanRefreshResult, err error) {
	if err := c.Identify(); err != nil {
		return res, err
	}
	var running plan.Plan
	unlock, err := c.Workspace().ViewLocked(c.Ctx, req.Plan, func(p *state.Plan) error {
		running = p.Plan
		if p.IsBacklog() {
			return &plan.StateError{Plan: p.ID}
		}
		return p.CanWork()
	})
	if err != nil {
		return res, err
	}
	defer unlock()
	if err := c.Workspace().FollowMoves(c.Ctx, req.Plan); err != nil {
		return res, err
	}
	if err := FollowMergedTarget(c, req.Plan); err != nil {
		return res, err
	}
	running, err = ReadPlan(c, req.Plan)
	if err != nil {
		return res, err
	}
	target := running.Life.Target
	const consequence = "so the refresh does not bring all that is new"
	if err := targets.CompareWithUpstream(c, running.ID, target, consequence); err != nil {
		return res, err
	}
	if err := c.DropSetUpEdits(&running, target); err != nil {
		return res, err
	}
	move, err := c.Workspace().MoveBranch(c.Ctx, workspace.Mover{
		Source: target, Target: running.Branch(), Pending: running.Life.Refresh, KeepHistory: true,
		Message: workspace.WithTrailers("Merge "+target+" into "+running.Branch(), "Lodestar-Plan: "+running.ID),
		Record: func(ctx context.Context, move *plan.Move) error {
			return recordRefreshIntent(c.WithContext(ctx), req.Plan, move)
		},
	})
	if err != nil {
		return res, cannotRefresh(c, &running, err)
	}
	if err := c.Workspace().Pin(c.Ctx, req.Plan, "origin", running.Life.FirstBase()); err != nil {
		return res, err
	}
	if err := c.Workspace().Pin(c.Ctx, req.Plan, "base", move.Source); err != nil {
		return res, err
	}
	res = PlanRefreshResult{
		PlanID: req.Plan, Target: target, Base: move.Source, Commit: move.New, Already: move.New == move.Old,
	}
	return res, recordRefreshed(c, req.Plan, move.Source)
}

// recordRefreshIntent stores the intent to move the plan's branch. Given nil, it withdraws the intent.
func recordRefreshIntent(c *ops.Call, planID string, move *plan.Move) error {
	verb := "begin"
	if move == nil {
		verb = "undo"
	}
	return c.State.UpdatePlan(c.Ctx, planID, func(p *state.Plan) error {
		p.Describe(c.Event("", "%s refresh of %s", verb, p.ID))
		p.Life.Refresh = move
		return p.CanWork()
	})
}

// recordRefreshed stores the plan's new base, and remembers its first.
func recordRefreshed(c *ops.Call, planID, base string) error {
	return c.State.UpdatePlan(c.Ctx, planID, func(p *state.Plan) error {
		p.Describe(c.Event("", "refresh %s", p.ID))
		if p.Life.Base != base {
			p.Life.Origin = p.Life.FirstBase()
		}
		p.Life.Base = base
		p.Life.Refresh = nil
		return p.CanWork()
	})
}

// cannotRefresh adds the way out to an error of merging the target into a plan's branch.
func cannotRefresh(c *ops.Call, p *plan.Plan, err error) error {
	wrapped := fmt.Errorf("cannot refresh %s: %w", p.ID, err)
	again := c.Command("plan.refresh", p.ID)
	if ops.MessageHook(err) != "" {
		var commands []string
		for _, hint := range c.ResolveHints(p) {
			commands = append(commands, hint.Cmd)
		}
		remedy := fmt.Sprintf("run %s -m MESSAGE && %s", strings.Join(commands, " && "), again.Cmd)
		return ops.MessageRefused(wrapped, remedy)
	}
	refusal := ops.Classify(wrapped)
	if ops.IsError[*merge.ConflictError](err) {
		refusal = refusal.Try(c.ResolveHints(p)...)
	}
	return refusal.Try(again)
}
