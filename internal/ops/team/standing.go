package team

import (
	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

// StandingRequest names a task of a team's plan.
type StandingRequest struct {
	Team Team
	Task string
}

// Standing is how far a task has come, whoever brought it there.
type Standing struct {
	// Through is set if the team has nothing left to do for the task.
	Through bool
	// OursToReport is set if the task is verified, and no other supervisor reports that. A landing belongs to the
	// supervisor that made it, and one that anyone else made to the clone where the work was done.
	OursToReport bool
}

// TeamStanding looks at a task that several supervisors may have dealt with.
var TeamStanding = teamOp(ops.Reads, readStanding)

func readStanding(c *ops.Call, req StandingRequest) (res Standing, err error) {
	err = c.ViewTask(ops.TaskRef{Plan: req.Team.plan, Task: req.Task}, func(p *state.Plan, t *plan.Task) error {
		n := p.Node(t.ID)
		res = Standing{Through: req.Team.isThrough(n), OursToReport: n.Status() == plan.Verified}
		verified := t.Progress.Verified
		if verified == nil || !req.Team.Shared || req.Team.has(verified.By) {
			return nil
		}
		worker, err := c.WorkerKind(verified.By)
		res.OursToReport = worker == "" && !doneElsewhere(p, t)
		return err
	})
	return res, err
}

// doneElsewhere reports whether a task's last lease was another clone's.
func doneElsewhere(p *state.Plan, t *plan.Task) bool {
	past := t.Progress.Past
	return len(past) > 0 && p.Foreign(past[len(past)-1].ID)
}
