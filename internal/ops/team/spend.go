package team

import (
	"cmp"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
)

// SpendRequest is what a worker cost. The task is empty for work on the plan itself.
type SpendRequest struct {
	Plan, Task string
	Spent      ops.Spending
}

// TeamSpend adds to what a task and its plan have cost.
var TeamSpend = teamOp(ops.Writes, spend)

func spend(c *ops.Call, req SpendRequest) (struct{}, error) {
	tokens := phrase.Count(int(req.Spent.InputTokens+req.Spent.OutputTokens), "token")
	err := c.State.UpdatePlan(c.Ctx, req.Plan, func(p *state.Plan) error {
		p.Describe(c.Event(req.Task, "spend %s on %s", tokens, cmp.Or(req.Task, p.ID)))
		return p.AddUsage(req.Task, req.Spent)
	})
	return struct{}{}, err
}
