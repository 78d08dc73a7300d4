package team

import (
	"lodestar/internal/ops"
	"lodestar/internal/ops/landings"
	"lodestar/internal/runlog"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TrimLogs brings the local files of all plans' runs within their limit. It changes no state.
var TrimLogs = teamOp(ops.Reads, trimLogs)

func trimLogs(c *ops.Call, _ struct{}) (struct{}, error) {
	judge := func(all []*runlog.Task) error { return judgeLogs(c, all) }
	return struct{}{}, runlog.Trim(landings.RunDir(c, ""), runlog.MostInAll, judge)
}

// judgeLogs says how much each task's files are needed. Where a plan cannot be read, only its logs may go.
func judgeLogs(c *ops.Call, all []*runlog.Task) error {
	byPlan := map[string][]*runlog.Task{}
	for _, t := range all {
		t.Need = runlog.Pending
		byPlan[t.Plan] = append(byPlan[t.Plan], t)
	}
	for id, logs := range byPlan {
		err := c.State.ViewPlan(id, func(p *state.Plan) error {
			for _, t := range logs {
				t.Need = logNeed(p, t.ID)
			}
			return nil
		})
		if err != nil && !ops.HasCode(err, ops.NotFound, ops.CorruptState, ops.NewerFormat) {
			return err
		}
	}
	return nil
}

func logNeed(p *state.Plan, task string) runlog.Need {
	n := p.Node(task)
	switch {
	case p.State().Over():
		return runlog.Over
	case n == nil: // the directory of a flow on the plan, or one that its workers share
		return runlog.Awaited
	case p.Status(n) == plan.Claimed:
		return runlog.InUse
	case n.Status().Closed():
		return runlog.Over
	case ops.IsHeld(p, n) || n.Status() == plan.Done:
		return runlog.Awaited
	}
	return runlog.Pending
}
