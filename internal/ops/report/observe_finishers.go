package report

import (
	"sync"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

// finishers remembers who did each finished task. The index does not say, and reading every task's record after
// every change would be slow in a large plan.
type finishers struct {
	// byVersion maps the version of a task's record to an agent's name.
	byVersion sync.Map
}

// of returns the name of whoever did a task, or "" if it is not done.
func (f *finishers) of(c *ops.Call, p *state.Plan, n *plan.Node) (string, error) {
	if n.Stored != plan.Done && n.Stored != plan.Verified {
		return "", nil
	}
	version, err := p.TaskVersion(n.ID)
	if err != nil {
		return "", err
	}
	known, _ := f.byVersion.Load(version)
	if name, ok := known.(string); ok {
		return name, nil
	}
	t, err := p.Task(n.ID)
	if err != nil {
		return "", err
	}
	var name string
	if done := t.Progress.Done; done != nil {
		name = c.AgentName(done.By)
	}
	f.byVersion.Store(version, name)
	return name, nil
}
