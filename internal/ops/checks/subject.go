package checks

import (
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/lease"
	"lodestar/plan"
)

// Subject is a plan, and perhaps one of its tasks, as they were read.
type Subject struct {
	*ops.Call
	Plan plan.Plan
	Task *plan.Task
}

// Load takes the plan from p, and the task too unless its id is empty.
func (s *Subject) Load(p *state.Plan, task string) (err error) {
	s.Plan, s.Task = p.Plan, nil
	if task != "" {
		s.Task, err = s.TaskIn(p, task)
	}
	return err
}

// Target returns the work to judge: what a finished task recorded, or else the worktree as it is.
func (s *Subject) Target() (*Target, error) {
	if s.Task != nil && s.Task.Progress.Done != nil {
		return FinishedWork(s.Call, &s.Plan, s.Task)
	}
	return InPlace(s.Call, &s.Plan, s.Task)
}

// ownLease returns the task's lease if the caller holds it.
func (s *Subject) ownLease() *lease.Lease {
	if s.Task == nil || s.Task.Progress.Fence(s.ActorID(), s.Env.Lease) != nil {
		return nil
	}
	return s.Task.Progress.Lease
}

// CurrentTask returns the task whose own worktree the caller is in, or "".
func CurrentTask(c *ops.Call) string {
	branch := c.Workspace().CurrentBranch()
	if !strings.HasPrefix(branch, plan.TaskBranchPrefix) {
		return ""
	}
	var id string
	// A branch that no plan knows is no task's.
	_ = c.State.ViewPlan(plan.OfBranch(branch), func(p *state.Plan) error {
		t, err := workspace.TaskOfBranch(p, branch)
		if t != nil {
			id = t.ID
		}
		return err
	})
	return id
}
