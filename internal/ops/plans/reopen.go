package plans

import (
	"fmt"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
)

// PlanReopen takes up a plan that has ended.
var PlanReopen = ops.Op[ops.PlanRequest, PlanStateResult]{Info: ops.Info{
	Name: "plan.reopen", Effect: ops.Writes, Summary: "Take up an abandoned plan, or one whose merge was undone",
	MovesCode: true,
	Explain: `An abandoned plan goes back to the state that it had. Its claims stay ended.
A merged plan is refused while its target has the work. Once the merged commit is reverted or gone, its branch is restored, and "merge" brings all of its work again.`,
}, Func: runPlanReopen}

func runPlanReopen(c *ops.Call, req ops.PlanRequest) (res PlanStateResult, err error) {
	if err := c.Identify(); err != nil {
		return res, err
	}
	var ended plan.Plan
	unlock, err := c.Workspace().ViewLocked(c.Ctx, req.Plan, func(p *state.Plan) error {
		ended = p.Plan
		return nil
	})
	if err != nil {
		return res, err
	}
	defer unlock()
	var origin string
	if ended.Life.State == plan.Merged {
		origin, err = restoreWork(c, &ended)
		if err != nil {
			return res, err
		}
	}
	res, err = changeState(c, req.Plan, "reopen", func(p *state.Plan) error { return Reopen(c, p, &ended, origin) })
	if err != nil || res.Already || res.State == plan.Draft || res.State == plan.Validated {
		return res, err
	}
	dir, err := c.Workspace().CheckoutOf(c.Ctx, ended.Branch())
	if err != nil {
		return res, err
	}
	if dir == "" {
		c.Suggest(c.Command("plan.start", ended.ID))
	}
	return res, nil
}

// Reopen changes the state of a plan that has ended as it was seen to.
func Reopen(c *ops.Call, p *state.Plan, seen *plan.Plan, origin string) error {
	if !p.Life.State.Over() {
		return nil
	}
	if p.Life.State == plan.Abandoned {
		before, err := p.StateBeforeEnd()
		if err != nil {
			return err
		}
		return p.Reopen(before)
	}
	if seen.Life.State != plan.Merged || seen.Life.Commit != p.Life.Commit {
		return ops.Refuse(ops.WrongState, "plan %s has been merged in another clone", p.ID).Try(c.Command("sync"))
	}
	if origin != "" {
		p.Life.Origin = origin
	}
	return p.Reopen(plan.Implementing)
}

// restoreWork makes the branch of a merged plan again. If the squash was reverted, it returns the target's tip, from
// which the work begins anew: admission would otherwise take the plan's own changes for ones that were taken off.
func restoreWork(c *ops.Call, p *plan.Plan) (origin string, err error) {
	tip, err := c.Workspace().Tip(p.Life.Target)
	if err != nil {
		return "", err
	}
	if err := requireWorkGone(c, p, tip); err != nil {
		return "", err
	}
	if err := requireMergeableAgain(c, p, tip); err != nil {
		return "", err
	}
	if err := c.Workspace().RestoreMergedBranch(c.Ctx, p, tip); err != nil {
		return "", fmt.Errorf("cannot restore %s, which the clone that merged it keeps: %w", p.Branch(), err)
	}
	reverted, err := c.Workspace().IsAncestor(c.Ctx, p.Life.Commit, tip)
	if err != nil || !reverted {
		return "", err
	}
	return tip, nil
}

// requireWorkGone refuses while the target has the plan's work, here or on the remote.
func requireWorkGone(c *ops.Call, p *plan.Plan, tip string) error {
	life := &p.Life
	refuse := func(why string) error {
		return ops.Refuse(ops.AlreadyMerged, "cannot reopen %s: %s", p.ID, why).With(ops.Details{Commit: life.Commit})
	}
	if life.Commit == "" || life.Move == nil {
		return refuse("its merge changed nothing, so " + life.Target + " lacks none of its work; make a new plan")
	}
	squash := phrase.Short(life.Commit)
	has, err := c.Workspace().HasPlanWork(c.Ctx, p, tip)
	if err != nil {
		return err
	}
	if has {
		return refuse(fmt.Sprintf("%s still has its work (%s); revert that first, or make a new plan", life.Target, squash))
	}
	reverted, err := c.Workspace().IsAncestor(c.Ctx, life.Commit, tip)
	if err != nil || reverted {
		return err
	}
	upstream, err := c.Workspace().UpstreamTip(c.Ctx, life.Target)
	if err != nil {
		return err
	}
	published, err := c.Workspace().HasPlanWork(c.Ctx, p, upstream)
	if err != nil {
		return err
	}
	if published {
		return refuse(fmt.Sprintf("the upstream of %s has its work (%s); pull it", life.Target, squash))
	}
	fetched, err := c.Workspace().Git().HasCommit(c.Ctx, life.Commit)
	if err != nil {
		return err
	}
	if life.PullRequest != nil && life.Move.New == "" && !fetched {
		return refuse(fmt.Sprintf("%s was merged on the forge (%s); pull %s", life.PullRequest.URL, squash, life.Target))
	}
	return nil
}

// requireMergeableAgain refuses a branch that was kept after a true merge, since git would find nothing new on it.
func requireMergeableAgain(c *ops.Call, p *plan.Plan, target string) error {
	kept, err := c.Workspace().Tip(p.Branch())
	if err != nil || kept == "" {
		return err
	}
	inHistory, err := c.Workspace().IsAncestor(c.Ctx, p.Life.Move.Source, target)
	if err != nil || !inHistory {
		return err
	}
	return ops.Refuse(ops.WrongState, "cannot reopen %s: the commits of %s are in the history of %s, so they would not "+
		"be merged again; remove or rename that branch, and reopening makes a new one", p.ID, p.Branch(), p.Life.Target).
		Try(c.Command("worktree.prune"))
}
