package plans

import (
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

// chooseAfter returns the plan that p is to start after: the one that was asked for, or else the recorded one. It
// returns nil if there is none.
func chooseAfter(c *ops.Call, p *state.Plan, asked *string) (*plan.Plan, error) {
	id := p.Life.After
	if asked != nil {
		id = *asked
	}
	switch {
	case id == "":
		return nil, nil
	case isStarted(p):
		return nil, ops.Refuse(ops.WrongState, "plan %s has been started, so it can no longer wait for %s; "+
			"plan refresh brings in what its target has gained", p.ID, id)
	case id == plan.BacklogID:
		return nil, ops.Refuse(ops.InvalidInput, "the backlog is never merged, so no plan can start after it")
	}
	first, err := ReadPlan(c, id)
	if err != nil {
		return nil, fmt.Errorf("plan %s cannot start after %s: %w", p.ID, id, err)
	}
	if first.Life.State == plan.Abandoned {
		return nil, afterAbandoned(c, p.ID, id)
	}
	return &first, requireNoCycle(c, p.ID, first)
}

// requireNoCycle refuses to let a plan wait for one that, directly or through others, waits for it.
func requireNoCycle(c *ops.Call, id string, next plan.Plan) error {
	chain := []string{id}
	for !slices.Contains(chain, next.ID) {
		chain = append(chain, next.ID)
		if next.Life.After == "" {
			return nil
		}
		var err error
		next, err = ReadPlan(c, next.Life.After)
		if err != nil {
			return err
		}
	}
	return ops.Refuse(ops.InvalidInput, "plans cannot wait for each other in a cycle: %s after %s",
		strings.Join(chain, " after "), next.ID)
}

func afterAbandoned(c *ops.Call, id, first string) *ops.Error {
	return ops.Refuse(ops.WrongState, "plan %s cannot start after %s, which is abandoned: reopen that, or stop waiting",
		id, first).Try(c.Command("plan.reopen", first), stopWaiting(c, id))
}

func stopWaiting(c *ops.Call, id string) ops.Next { return c.Command("plan.validate", id, "--after=") }

// Waiting says why a validated plan cannot start yet, with at least one command that leads on. It returns nil if the
// plan waits for nothing.
func Waiting(c *ops.Call, p *plan.Plan) (*ops.Error, error) {
	if p.Life.State != plan.Validated || p.Life.After == "" {
		return nil, nil
	}
	first, err := ReadPlan(c, p.Life.After)
	if ops.HasCode(err, ops.NotFound, ops.CorruptState, ops.NewerFormat) {
		return ops.Refuse(ops.WrongState, "plan %s waits for %s, which cannot be read here: %v", p.ID, p.Life.After, err).
			Try(stopWaiting(c, p.ID)), nil
	}
	if err != nil {
		return nil, err
	}
	if first.Life.State == plan.Abandoned {
		return afterAbandoned(c, p.ID, first.ID), nil
	}
	if first.Life.State != plan.Merged {
		return ops.Refuse(ops.WrongState, "plan %s waits for %s, which is not merged yet", p.ID, first.ID).
			Try(c.Command("plan.show", first.ID), stopWaiting(c, p.ID)), nil
	}
	tip, err := c.Workspace().Tip(p.Life.Target)
	if err != nil {
		return nil, err
	}
	has, err := c.Workspace().HasMergedWork(c.Ctx, &first.Life, tip)
	if err != nil || has {
		return nil, err
	}
	return targetLacksWork(c, p, &first, tip)
}

// targetLacksWork is Waiting where the first plan is merged, and its work is not at tip, the target of p.
func targetLacksWork(c *ops.Call, p, first *plan.Plan, tip string) (*ops.Error, error) {
	reverted, err := c.Workspace().IsAncestor(c.Ctx, first.Life.Commit, tip)
	if err != nil {
		return nil, err
	}
	refusal := ops.Refuse(ops.BaseMissing, "plan %s waits for the work of %s, which %s lacks here: ",
		p.ID, first.ID, p.Life.Target)
	switch {
	case reverted:
		refusal.Message += "it was reverted"
		return refusal.Try(c.Command("plan.reopen", first.ID), stopWaiting(c, p.ID)), nil
	case first.Life.Target != p.Life.Target:
		refusal.Message += "bring it over from " + first.Life.Target + ", where it was merged"
		return refusal.Try(c.Command("plan.show", first.ID), stopWaiting(c, p.ID)), nil
	}
	refusal.Message += "pull it, or if it was never published, reopen " + first.ID
	upstream, err := c.Workspace().UpstreamTip(c.Ctx, p.Life.Target)
	if err != nil {
		return nil, err
	}
	dir, err := c.Workspace().CheckoutOf(c.Ctx, p.Life.Target)
	if err != nil {
		return nil, err
	}
	if upstream != "" && dir != "" {
		refusal = refusal.Try(ops.GitCmd(dir, "pull", "--ff-only"))
	}
	return refusal.Try(c.Command("plan.reopen", first.ID), stopWaiting(c, p.ID)), nil
}

// takeBase ends the wait of a plan that starts after another, with the target's tip as its base, or refuses.
func takeBase(c *ops.Call, p *plan.Plan) error {
	waiting, err := Waiting(c, p)
	if err != nil {
		return err
	}
	if waiting != nil {
		return waiting
	}
	base, err := c.Workspace().Tip(p.Life.Target)
	if err != nil {
		return err
	}
	if base == "" {
		return ops.Refuse(ops.BaseMissing, "this clone lacks %s, the target of plan %s", p.Life.Target, p.ID)
	}
	if err := c.Workspace().Pin(c.Ctx, p.ID, "base", base); err != nil {
		return err
	}
	return c.State.UpdatePlan(c.Ctx, p.ID, func(stored *state.Plan) error {
		// Another process may have ended the wait meanwhile, and made the branch at the base that it took.
		if stored.Life.State != plan.Validated || stored.Life.After != p.Life.After {
			return nil
		}
		stored.Describe(c.Event("", "end the wait of %s for %s", p.ID, p.Life.After))
		stored.Life.Base = base
		stored.Life.After = ""
		return nil
	})
}

// settleBase does what has to come before the start of a validated plan that rests on another.
func settleBase(c *ops.Call, id string) error {
	p, err := ReadPlan(c, id)
	if err != nil || p.Life.State != plan.Validated {
		return err
	}
	unlock, err := c.Workspace().LockMoves(c.Ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	if err := FollowMergedTarget(c, id); err != nil {
		return err
	}
	p, err = ReadPlan(c, id)
	if err != nil || p.Life.After == "" {
		return err
	}
	return takeBase(c, &p)
}

// nextForWaiting is NextForPlan for a plan that starts after another.
func nextForWaiting(c *ops.Call, id string) []ops.Next {
	p, err := ReadPlan(c, id)
	if err != nil {
		c.Warn("could not read plan %s: %v", id, err)
		return nil
	}
	waiting, err := Waiting(c, &p)
	if err != nil {
		c.Warn("could not tell whether plan %s still waits: %v", id, err)
		return nil
	}
	if waiting != nil {
		return waiting.Hints[:1]
	}
	return []ops.Next{c.Command("plan.start", id)}
}
