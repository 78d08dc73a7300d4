package report

import (
	"fmt"

	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/plans"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// planNeeds returns what the plan as a whole waits for: to be started, or to be merged.
func planNeeds(c *ops.Call, p *state.Plan) ([]ops.Need, error) {
	if p.IsBacklog() {
		return nil, nil
	}
	waiting, err := plans.Waiting(c, &p.Plan)
	if err != nil {
		return nil, err
	}
	one := func(kind ops.NeedKind, reason string, next ops.Next) ([]ops.Need, error) {
		occasion := fmt.Sprint(p.Life.Epoch, p.Life.Base, reason)
		return []ops.Need{newNeed(kind, ops.TaskRef{Plan: p.ID}, occasion, reason, next)}, nil
	}
	switch now := p.State(); {
	case waiting != nil:
		return one(ops.NeedStart, waiting.Message, waiting.Hints[0])
	case now == plan.Validated:
		return one(ops.NeedStart, "it is validated, and waits to be started", c.Command("plan.start", p.ID))
	case now == plan.Paused:
		return one(ops.NeedStart, "it is paused", c.Command("plan.resume", p.ID))
	case now != plan.Complete && now != plan.Merging:
		return nil, nil
	}
	reserved, err := landings.IsReserved(c, ops.TaskRef{Plan: p.ID})
	if reserved || err != nil {
		return nil, err
	}
	if p.State() == plan.Merging {
		return one(ops.NeedMerge, "its merge is not finished", c.Command("merge", p.ID, "--continue"))
	}
	plans.WarnOfNewSteps(c, p)
	need, err := completeNeed(c, p)
	return []ops.Need{need}, err
}

// completeNeed returns the first thing that a complete plan needs on its way to its target.
func completeNeed(c *ops.Call, p *state.Plan) (ops.Need, error) {
	tip, err := c.Workspace().Tip(p.Branch())
	if err != nil {
		return ops.Need{}, err
	}
	need := func(kind ops.NeedKind, reason string, next ops.Next) (ops.Need, error) {
		occasion := fmt.Sprint(p.Life.Epoch, tip, reason)
		return newNeed(kind, ops.TaskRef{Plan: p.ID}, occasion, "it is complete, and "+reason, next), nil
	}
	objections, err := messages.Objections(p, "")
	if err != nil {
		return ops.Need{}, err
	}
	if len(objections) > 0 {
		h := objections[0]
		reason := fmt.Sprintf("the latest %s verdict is %s: reopen tasks, or overrule that", h.Kind, h.Verdict)
		return need(ops.NeedDecision, reason,
			c.Command("handoff.put", "--plan", p.ID, "--kind", h.Kind, "--verdict", string(state.Approve)))
	}
	left, err := c.Workspace().CancelledWork(c.Ctx, p, p.Nodes())
	if err != nil {
		return ops.Need{}, err
	}
	if len(left) > 0 {
		reason := "has the commits of " + phrase.Few(workspace.TasksOf(left)) +
			", which was cancelled: revert them, or merge with --allow"
		return need(ops.NeedDecision, reason, c.RevertHints(&p.Plan, left)[0])
	}
	if conflicts := conflictsWithTarget(c, &p.Plan); len(conflicts) > 0 {
		reason := fmt.Sprintf("conflicts with %s in %s: merge that in its worktree, resolve and commit",
			p.Life.Target, phrase.Few(conflicts))
		return need(ops.NeedConflict, reason, c.ResolveHints(&p.Plan)[0])
	}
	missing, err := checks.MissingSignOffs(c, p, "", tip)
	if err != nil {
		return ops.Need{}, err
	}
	if len(missing) > 0 {
		reason := "waits for the sign-off " + phrase.Few(missing)
		return need(ops.NeedSignOff, reason, c.Command("check", "--plan", p.ID, "--sign-off", missing[0]))
	}
	if pr := p.Life.PullRequest; pr != nil {
		reason := "waits for " + pr.URL + ": once that is merged, close the plan"
		return need(ops.NeedMerge, reason, c.Command("merge", p.ID))
	}
	return need(ops.NeedMerge, "waits to be merged", c.Command("merge", p.ID))
}

// conflictsWithTarget returns the files that keep a plan from being merged, as far as that can be told.
func conflictsWithTarget(c *ops.Call, p *plan.Plan) []string {
	// A target that has taken a pull request with changes conflicts with it too, and merge tells the two apart.
	if p.Life.PullRequest != nil {
		return nil
	}
	conflicts, err := c.Workspace().ConflictsWithTarget(c.Ctx, p)
	if err != nil {
		c.Warn("cannot tell whether %s conflicts with %s: %v", p.ID, p.Life.Target, err)
	}
	return conflicts
}
