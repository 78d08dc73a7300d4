package team

import (
	"context"

	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/state"
	"lodestar/plan"
)

// ClaimRequest asks for the best task that is ready when the claim is decided. A claim that has lost a race therefore
// takes another task instead of failing.
type ClaimRequest struct {
	Team Team
	// Busy returns the tasks that have a job, and whether the run wants another. It is asked for each decision.
	Busy func() (tasks []string, wanted bool)
	// Deciding is the context of the decision alone. Cancelling it withdraws a claim that still waits.
	Deciding context.Context
	// In shared mode the claim waits for this process's next push, and Queued is called once it does. Closing Push, which
	// may be nil, has it make a push of its own.
	Queued func()
	Push   <-chan struct{}
	// After, if set, is a task that has to be through first. Its landing and the claim then share a push.
	After string
}

// TeamClaim takes a lease for the acting agent, or returns nil if there is nothing to take.
var TeamClaim = teamOp(ops.Writes, claim)

// Begin returns the operation that makes the worktree for a lease from TeamClaim.
func Begin(grant *tasks.Grant) *ops.Op[struct{}, tasks.TaskClaimResult] {
	return teamOp(ops.Writes, func(c *ops.Call, _ struct{}) (tasks.TaskClaimResult, error) { return grant.Begin(c) })
}

// GiveBack returns the operation that undoes a lease from TeamClaim instead.
func GiveBack(grant *tasks.Grant) *ops.Op[struct{}, struct{}] {
	return teamOp(ops.Writes, func(c *ops.Call, _ struct{}) (struct{}, error) {
		grant.GiveBack(c)
		return struct{}{}, nil
	})
}

func claim(c *ops.Call, req ClaimRequest) (*tasks.Grant, error) {
	pick := func(p *state.Plan) (*plan.Node, error) {
		if req.After != "" && !req.Team.isThrough(p.Node(req.After)) {
			return nil, state.ErrNotYet
		}
		busy, wanted := req.Busy()
		next := nextForTeam(c, p, req.Team, busy, 1)
		if !wanted || len(next) == 0 {
			return nil, nil
		}
		return p.Node(next[0]), nil
	}
	deciding := state.WhenQueued(state.Riding(req.Deciding, req.Push), req.Queued)
	return tasks.GrantPicked(deciding, c, req.Team.plan, pick)
}

// isThrough reports whether the team has nothing left to do for a task.
func (t Team) isThrough(n *plan.Node) bool {
	if n == nil {
		return true
	}
	awaitsMerge := t.MergesTasks && n.Unlanded && n.Status() == plan.Verified
	return n.Status().Closed() && !awaitsMerge
}

// nextForTeam returns the head of the schedule, up to most tasks. Busy tasks count as claimed.
func nextForTeam(c *ops.Call, p *state.Plan, team Team, busy []string, most int) (next []string) {
	if p.CanClaim() != nil {
		return nil
	}
	locks := tasks.LocksInUse(p)
	taken := map[string]bool{}
	for _, task := range busy {
		taken[task] = true
		if n := p.Node(task); n != nil && !team.isThrough(n) {
			locks = append(locks, n.Locks...)
		}
	}
	queue := p.Queue()
	if team.task != "" {
		queue = onlyTask(queue, team.task)
	}
	for n := range plan.Schedule(queue, locks) {
		if len(next) >= most {
			break
		}
		if !taken[n.ID] && !report.AtPersonsStage(c, p, n.ID) {
			next = append(next, n.ID)
		}
	}
	return next
}
