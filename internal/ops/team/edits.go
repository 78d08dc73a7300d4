package team

import (
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/state"
)

// TeamEdits lists the files that the work on a task has changed so far, whether or not that is committed.
var TeamEdits = teamOp(ops.Reads, listEdits)

func listEdits(c *ops.Call, req ops.TaskRequest) ([]string, error) {
	subject, err := loadSubject(c, req)
	if err != nil {
		return nil, err
	}
	work, err := subject.Target()
	if err != nil {
		return nil, err
	}
	return work.Changed()
}

func loadSubject(c *ops.Call, req ops.TaskRequest) (*checks.Subject, error) {
	ref, err := c.Locate(req.Task)
	if err != nil {
		return nil, err
	}
	subject := &checks.Subject{Call: c}
	err = c.State.ViewPlan(ref.Plan, func(p *state.Plan) error { return subject.Load(p, ref.Task) })
	return subject, err
}
