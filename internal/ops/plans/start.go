package plans

import (
	"lodestar/gitstore"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
	"lodestar/worktree"
)

// PlanStartResult says where a plan is implemented.
type PlanStartResult struct {
	PlanID   string     `json:"plan_id"`
	State    plan.State `json:"state"`
	Branch   string     `json:"branch"`
	Worktree string     `json:"worktree"`
	Base     string     `json:"base"`
	// Outcome says whether the worktree was created, adopted or recreated.
	Outcome worktree.Outcome `json:"outcome"`
}

// PlanStart opens a plan for work.
var PlanStart = ops.Op[ops.PlanRequest, PlanStartResult]{Info: ops.Info{
	Name: "plan.start", Effect: ops.Writes, Summary: "Make a plan's branch and worktree, and open its tasks",
	MovesCode: true,
	Explain: `Creates lodestar/impl/PLAN at the plan's base, with a worktree beside the repository. Work happens there, never on the target.
Running it again adopts the worktree, or recreates one that was deleted.
A plan that was validated with --after is refused until the target has the other plan's work, and starts at the target's tip.`,
}, Func: runPlanStart}

func runPlanStart(c *ops.Call, req ops.PlanRequest) (res PlanStartResult, err error) {
	if err := c.Identify(); err != nil {
		return res, err
	}
	if err := settleBase(c, req.Plan); err != nil {
		return res, err
	}
	var life plan.Life
	err = c.State.ViewPlan(req.Plan, func(p *state.Plan) error {
		if p.IsBacklog() {
			return &plan.StateError{Plan: p.ID}
		}
		life = p.Life
		res = PlanStartResult{PlanID: p.ID, Branch: p.Branch(), Base: p.Life.Base}
		if err := p.Require(plan.Validated, plan.Implementing, plan.Paused); err != nil {
			return err
		}
		return CanStartBranch(c, p)
	})
	if err != nil {
		return res, err
	}
	made, err := c.EnsureWorktree(res.Branch, life.Base)
	if err != nil {
		return res, err
	}
	res.Worktree, res.Outcome = made.Path, made.Outcome
	err = c.State.UpdatePlan(c.Ctx, req.Plan, func(p *state.Plan) error {
		p.Describe(c.Event("", "start %s", p.ID))
		if err := p.Require(plan.Validated, plan.Implementing, plan.Paused); err != nil {
			return err
		}
		if p.Life.State == plan.Validated {
			if err := p.Become(plan.Implementing); err != nil {
				return err
			}
		}
		p.Life.After = "" // another process may have set it since the base was settled
		res.State = p.State()
		return nil
	})
	if life.State == plan.Validated {
		warnIfTargetMoved(c, res.PlanID, life)
	}
	c.Suggest(c.Command("task.next", "--plan", res.PlanID))
	return res, err
}

func warnIfTargetMoved(c *ops.Call, planID string, life plan.Life) {
	tip, err := c.Workspace().Tip(life.Target)
	if err != nil {
		c.Warn("could not read branch %s: %v", life.Target, err)
		return
	}
	if tip != life.Base {
		c.Warn("%s has moved on since the plan was validated; "+
			"the worktree starts at the recorded base %s, and this brings the rest in: %s",
			life.Target, phrase.Short(life.Base), c.Command("plan.refresh", planID).Cmd)
	}
}

// CanStartBranch refuses to make a plan's branch where it would lack code that the state names.
func CanStartBranch(c *ops.Call, p *state.Plan) error {
	tip, err := c.Workspace().Tip(p.Branch())
	if err != nil || tip != "" {
		return err
	}
	hasBase, err := c.State.Git.Has(gitstore.Hash(p.Life.Base))
	if err != nil {
		return err
	}
	if !hasBase {
		return ops.Refuse(ops.BaseMissing, "this clone lacks %s, the base of plan %s: fetch %s",
			phrase.Short(p.Life.Base), p.ID, p.Life.Target).Try(c.FetchTargetHints()...).Try(c.PullCodeHints()...)
	}
	if p.Life.State == plan.Validated {
		return nil
	}
	tasks, err := p.Tasks()
	if err != nil {
		return err
	}
	for _, t := range tasks {
		if commit := workspace.CodeOnPlanBranch(&t); commit != "" && commit != p.Life.Base {
			return ops.Refuse(ops.CodeMissing,
				"this clone lacks branch %s, which holds the work of %s (%s): fetch or restore that branch",
				p.Branch(), t.ID, phrase.Short(commit)).Try(c.RestoreHint(&p.Plan, tasks)...)
		}
	}
	return nil
}
