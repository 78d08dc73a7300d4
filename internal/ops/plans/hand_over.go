package plans

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/merge"
	"lodestar/plan"
)

// Targeting returns the ids of the open plans that merge into a branch.
func Targeting(c *ops.Call, branch string) (ids []string, err error) {
	err = c.EachOpenPlan(func(p *state.Plan) error {
		if p.Life.Target == branch {
			ids = append(ids, p.ID)
		}
		return nil
	})
	return ids, err
}

// ReadPlan returns a plan without its tasks.
func ReadPlan(c *ops.Call, id string) (found plan.Plan, err error) {
	err = c.State.ViewPlan(id, func(p *state.Plan) error {
		found = p.Plan
		return nil
	})
	return found, err
}

// LockAndHandOver gives a plan the target of a merged one, if it still targets that one's branch.
func LockAndHandOver(c *ops.Call, id string, merged *plan.Plan) error {
	unlock, err := c.Workspace().LockMoves(c.Ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	p, err := ReadPlan(c, id)
	if err != nil || p.Life.Target != merged.Branch() {
		return err
	}
	return handOver(c, &p, merged)
}

// MergedTarget returns the merged plan whose branch is the target of p, or nil. A plan that is frozen has none.
func MergedTarget(c *ops.Call, p *plan.Plan) (*plan.Plan, error) {
	id, isPlanBranch := strings.CutPrefix(p.Life.Target, plan.BranchPrefix)
	if !isPlanBranch || p.Life.State == plan.Merging || p.Life.State.Over() {
		return nil, nil
	}
	owner, err := ReadPlan(c, id)
	if ops.IsError[*state.NotFoundError](err) {
		return nil, nil
	}
	if err != nil || owner.Life.State != plan.Merged {
		return nil, err
	}
	return &owner, nil
}

// FollowMergedTarget hands a plan over if the merge of its target could not, or was made in another clone. The caller
// holds LockMoves.
func FollowMergedTarget(c *ops.Call, id string) error {
	var followed []string
	for {
		p, err := ReadPlan(c, id)
		if err != nil {
			return err
		}
		merged, err := MergedTarget(c, &p)
		if err != nil || merged == nil || slices.Contains(followed, merged.ID) {
			return err
		}
		followed = append(followed, merged.ID)
		if err := handOver(c, &p, merged); err != nil {
			return err
		}
	}
}

// handOver makes the target of a merged plan that of p, which targeted its branch. The caller holds LockMoves for p.
func handOver(c *ops.Call, p, merged *plan.Plan) error {
	target := merged.Life.Target
	failed := fmt.Sprintf("cannot hand %s over from %s to %s", p.ID, merged.Branch(), target)
	if err := p.CanEdit(); err != nil {
		return fmt.Errorf("%s: %w", failed, err)
	}
	if target == p.Branch() {
		return ops.Refuse(ops.WrongState, "%s, which is its own branch", failed)
	}
	base, err := commitWithWork(c, merged)
	if err != nil {
		return err
	}
	if base == "" {
		return ops.Refuse(ops.BaseMissing, "%s, which lacks the work of %s here: pull it", failed, merged.ID)
	}
	if p.Life.State != plan.Validated {
		if err := mergeSquash(c, p, merged, base, failed); err != nil {
			return err
		}
	}
	if err := c.Workspace().Pin(c.Ctx, p.ID, "base", base); err != nil {
		return err
	}
	err = c.State.UpdatePlan(c.Ctx, p.ID, func(stored *state.Plan) error {
		stored.Describe(c.Event("", "retarget %s to %s", p.ID, target))
		stored.Life.Target = target
		stored.Life.Base = base
		stored.Life.Origin = ""
		stored.Life.Refresh = nil
		return stored.Require(p.Life.State)
	})
	if err != nil {
		return err
	}
	c.Warn("plan %s now targets %s, since %s was merged there", p.ID, target, merged.ID)
	return nil
}

// commitWithWork returns a commit of a merged plan's target that has its work, or "".
func commitWithWork(c *ops.Call, merged *plan.Plan) (string, error) {
	tip, err := c.Workspace().Tip(merged.Life.Target)
	if err != nil {
		return "", err
	}
	onTarget, err := c.Workspace().IsAncestor(c.Ctx, merged.Life.Commit, tip)
	if err != nil || onTarget {
		return merged.Life.Commit, err
	}
	has, err := c.Workspace().HasMergedWork(c.Ctx, &merged.Life, tip)
	if err != nil || !has {
		return "", err
	}
	return tip, nil
}

// mergeSquash brings the squash of a merged plan into the branch of p, which was built on that plan's commits.
func mergeSquash(c *ops.Call, p, merged *plan.Plan, squash, failed string) error {
	tip, err := c.Workspace().Tip(p.Branch())
	if err != nil {
		return err
	}
	if tip == "" {
		return ops.Refuse(ops.CodeMissing, "%s: this clone lacks its branch %s", failed, p.Branch())
	}
	if err := c.Workspace().FollowMoves(c.Ctx, p.ID); err != nil {
		return fmt.Errorf("%s: %w", failed, err)
	}
	has, err := c.Workspace().IsAncestor(c.Ctx, squash, tip)
	if err != nil || has {
		return err
	}
	commit, err := c.Workspace().SquashWithHistory(c.Ctx, p, merged, squash)
	if err != nil {
		return err
	}
	err = c.Workspace().MergeCommit(c.Ctx, p.ID, commit, workspace.Mover{
		Target: p.Branch(), KeepHistory: true,
		Message: workspace.WithTrailers("Merge "+merged.Life.Target+" into "+p.Branch(), "Lodestar-Plan: "+p.ID),
		Record: func(ctx context.Context, move *plan.Move) error {
			return recordRefreshIntent(c.WithContext(ctx), p.ID, move)
		},
	})
	if err == nil {
		return nil
	}
	refusal := ops.Classify(fmt.Errorf("%s: %w", failed, err))
	if !ops.IsError[*merge.ConflictError](err) && ops.MessageHook(err) == "" {
		return refusal
	}
	dir := c.WorktreeForHint(p.Branch())
	if dir == "" {
		refusal = refusal.Try(c.Command("plan.start", p.ID))
		dir = c.Workspace().DefaultPath(p.Branch())
	}
	return refusal.Try(ops.GitCmd(dir, "merge", "--no-edit", commit), c.Command("plan.refresh", p.ID))
}
