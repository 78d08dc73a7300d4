package tasks

import (
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/plan"
)

// gateDone judges a task that its holder says is done.
func gateDone(c *ops.Call, w *Work) error {
	return checks.Gate(c, w.Ref, settings.AtDone, w.task.Progress.Lease, func() (*checks.Target, error) { return checks.InPlace(c, &w.plan, &w.task) })
}

// gateVerify judges a task that is to be verified and has no branch to land.
func gateVerify(c *ops.Call, w *Work) error {
	selected, err := checks.ChecksAt(c, w.Ref, settings.AtVerify)
	if err != nil || len(selected) == 0 {
		return err
	}
	var done *plan.Task
	err = c.ViewTask(w.Ref, func(p *state.Plan, t *plan.Task) error {
		w.plan, w.task = p.Plan, *t
		if t.Progress.Unlanded() || p.Node(t.ID).Status() == plan.Verified {
			return nil
		}
		done = new(*t)
		return readyToVerify(c, *w, p, done)
	})
	if err != nil || done == nil {
		return err
	}
	return checks.Gate(c, w.Ref, settings.AtVerify, w.task.Progress.Lease, func() (*checks.Target, error) { return checks.FinishedWork(c, &w.plan, done) })
}
