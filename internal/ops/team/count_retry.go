package team

import (
	"lodestar/internal/ops"
	"lodestar/internal/state"
)

// TeamCountRetry records that a task gets another attempt under the same claim.
var TeamCountRetry = teamOp(ops.Writes, countRetry)

func countRetry(c *ops.Call, ref ops.TaskRef) (struct{}, error) {
	err := c.State.UpdatePlan(c.Ctx, ref.Plan, func(p *state.Plan) error {
		p.Describe(c.Event(ref.Task, "try %s again", ref.Task))
		return p.AddRetry(ref.Task)
	})
	return struct{}{}, err
}
