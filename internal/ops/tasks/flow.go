package tasks

import (
	"cmp"

	"lodestar/internal/flow"
	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

// RequireNoFlow keeps a task from being finished past the gates of its flow.
func RequireNoFlow(c *ops.Call, p *state.Plan, t *plan.Task) error {
	history, err := p.FlowHistory(t.ID, 1)
	if last := history.Last(); last.Status.Active() && !c.InFlow {
		const message = "%s is at stage %s of flow %s: go through the flow, or stop it"
		return ops.Refuse(ops.WrongState, message, t.ID, last.Stage, last.Flow).
			Try(c.Command("flow.prompt", ops.TaskRef{Plan: p.ID, Task: t.ID}.String()))
	}
	return err
}

// FlowOf returns the history of the flows on a task, or on the plan for the empty task, with the definition that was
// stored when the last one began. Without any flow the history is empty.
func FlowOf(p *state.Plan, task string) (flow.History, *flow.Definition, error) {
	history, err := p.FlowHistory(task, -1)
	if err != nil || len(history) == 0 {
		return history, nil, err
	}
	file, err := p.FlowBody(task, history.Run()[0])
	if err != nil {
		return history, nil, err
	}
	definition, err := flow.Parse(file)
	if err != nil {
		return history, nil, ops.Refuse(ops.CorruptState, "the stored definition of flow %s on %s cannot be read: %v",
			history.Last().Flow, cmp.Or(task, "plan "+p.ID), err)
	}
	return history, definition, nil
}
