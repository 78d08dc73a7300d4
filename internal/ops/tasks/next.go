package tasks

import (
	"iter"
	"slices"

	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TaskNextRequest asks what to work on.
type TaskNextRequest struct {
	Plan  string `json:"plan,omitempty" jsonschema:"the plan; by default the current worktree's, else every open one"`
	Limit *int   `json:"limit,omitempty" jsonschema:"most tasks to return; 5 by default, 0 for all"`
}

// TaskNextResult is the head of the queue.
type TaskNextResult struct {
	Tasks          []ops.TaskSummary `json:"tasks"`
	TotalClaimable int               `json:"total_claimable"`
}

// TaskNext lists the tasks that can be claimed.
var TaskNext = ops.Op[TaskNextRequest, TaskNextResult]{Info: ops.Info{
	Name: "task.next", Effect: ops.Reads, Summary: "List the tasks that can be claimed, best first",
	Explain: `The order is priority, then the longest chain of work waiting, then file order. Tasks whose --lock paths overlap those of a claimed task come last.
This claims nothing: "task claim --next" picks and claims in one step.`,
}, Func: runTaskNext}

func runTaskNext(c *ops.Call, req TaskNextRequest) (res TaskNextResult, err error) {
	const shown = 5
	var q Queue
	q.Limit, err = ops.PageSize(req.Limit, shown)
	if err != nil {
		return res, err
	}
	if err := c.Identify(); err != nil {
		return res, err
	}
	err = c.EachInScope(req.Plan, func(p *state.Plan) error {
		if req.Plan != "" && p.CanClaim() != nil {
			c.Warn("%v, so none of its tasks can be claimed", p.CanClaim())
			c.Suggest(plans.NextForPlan(c, ops.SummarizePlan(p))...)
		}
		return q.Add(c, p)
	})
	res = TaskNextResult{q.Best(), q.total}
	switch {
	case len(res.Tasks) == 0:
		c.Suggest(c.Command("status"))
	case c.Actor == nil:
		c.Suggest(c.Command("task.show", res.Tasks[0].Ref()))
	default:
		c.Suggest(c.Command("task.claim", c.AsActor(res.Tasks[0].Ref())...))
	}
	return res, err
}

// schedule yields a plan's claimable tasks in the order in which to hand them out.
func schedule(p *state.Plan) iter.Seq[*plan.Node] { return plan.Schedule(p.Queue(), LocksInUse(p)) }

// LocksInUse returns the locks of a plan's tasks that have live leases.
func LocksInUse(p *state.Plan) (locks []string) {
	for _, h := range p.LiveLeases() {
		locks = append(locks, h.Locks...)
	}
	return locks
}

// Queue gathers the best claimable tasks of several plans.
type Queue struct {
	Limit   int
	total   int
	entries []queued
}

type queued struct {
	ops.TaskSummary
	rank     plan.Rank
	overlaps bool
}

// Add takes in a plan's best tasks, if they may be claimed.
func (q *Queue) Add(c *ops.Call, p *state.Plan) error {
	if open := p.CanClaim() == nil; !open {
		return nil
	}
	q.total += p.Counts().Ready
	inUse := LocksInUse(p)
	taken := 0
	for n := range schedule(p) {
		s, err := c.TaskSummary(p, n)
		if err != nil {
			return err
		}
		q.entries = append(q.entries, queued{s, n.Rank(), plan.Overlap(n.Locks, inUse)})
		taken++
		if taken == q.Limit {
			break
		}
	}
	return nil
}

// Best returns up to Limit tasks, in the order in which to hand them out.
func (q *Queue) Best() []ops.TaskSummary {
	slices.SortStableFunc(q.entries, func(a, b queued) int {
		switch {
		case a.overlaps == b.overlaps:
			return a.rank.Compare(b.rank)
		case a.overlaps:
			return 1
		}
		return -1
	})
	tasks := make([]ops.TaskSummary, min(q.Limit, len(q.entries)))
	for i := range tasks {
		tasks[i] = q.entries[i].TaskSummary
	}
	return tasks
}
