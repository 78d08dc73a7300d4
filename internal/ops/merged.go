package ops

import (
	"maps"
	"slices"

	"lodestar/internal/lists"
	"lodestar/internal/phrase"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/plan"
)

// ConfirmMerged holds the summaries that say merged against this clone's target. State travels apart from code, so a
// plan whose merge has not arrived here is reported as complete, with a warning.
func (c *Call) ConfirmMerged(summaries ...*PlanSummary) error {
	byTarget := map[string][]*plan.Plan{}
	byID := map[string]*PlanSummary{}
	for _, summary := range summaries {
		if summary.State != plan.Merged {
			continue
		}
		byID[summary.ID] = summary
		err := c.State.ViewPlan(summary.ID, func(p *state.Plan) error {
			byTarget[p.Life.Target] = append(byTarget[p.Life.Target], new(p.Plan))
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, target := range slices.Sorted(maps.Keys(byTarget)) {
		tips, err := c.targetTips(target)
		if err != nil {
			return err
		}
		if len(tips) == 0 { // the branch has been merged or renamed in its turn
			continue
		}
		missing, err := c.Workspace().NotArrived(c.Ctx, byTarget[target], tips)
		if err != nil {
			return err
		}
		var ids []string
		for _, p := range missing {
			byID[p.ID].State = plan.Complete
			ids = append(ids, p.ID)
		}
		if len(ids) > 0 {
			c.Warn("shown as complete, since %s lacks the merge that was recorded: %s; fetch it, or push it from the "+
				"clone that made it", target, phrase.Few(ids))
		}
	}
	return nil
}

// TargetHasWork reports whether the target of a merged plan has its work now. Unlike ConfirmMerged it takes the time
// to notice a revert. A checkout that has no such branch, as in CI, is judged by its HEAD.
func (c *Call) TargetHasWork(p *plan.Plan) (bool, error) {
	if p.Life.Commit == "" {
		return true, nil
	}
	tips, err := c.targetTips(p.Life.Target)
	if err != nil {
		return false, err
	}
	if len(tips) == 0 {
		head, err := c.Workspace().ResolveCommit(c.Ctx, c.State.Git.GitDir(), "HEAD")
		if err != nil {
			return false, err
		}
		tips = []string{head}
	}
	return c.Workspace().HasWorkAtAny(c.Ctx, p, tips)
}

// targetTips returns the commits that stand for a target: the branch here, and its upstream as it was last fetched.
// Where the project merges on the remote, only the upstream does.
func (c *Call) targetTips(target string) ([]string, error) {
	config, err := c.State.Settings()
	if err != nil {
		return nil, err
	}
	upstream, err := c.Workspace().UpstreamTip(c.Ctx, target)
	if err != nil {
		return nil, err
	}
	if upstream != "" && config.Effective().Merge.Via != settings.ViaLocal {
		return []string{upstream}, nil
	}
	local, err := c.Workspace().Tip(target)
	return lists.Unique([]string{local, upstream}), err
}
