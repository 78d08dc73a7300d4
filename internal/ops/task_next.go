package ops

import (
	"iter"
	"slices"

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
	Tasks          []TaskSummary `json:"tasks"`
	TotalClaimable int           `json:"total_claimable"`
}

// TaskNext lists the tasks that can be claimed.
var TaskNext = Op[TaskNextRequest, TaskNextResult]{Info{
	Name: "task.next", Effect: Reads, Summary: "List the tasks that can be claimed, best first",
	Explain: `The order is priority, then the longest chain of work waiting, then file order. Tasks whose locks overlap a live lease come last.
This claims nothing: "task claim --next" picks and claims in one step.`,
}, runTaskNext}

func runTaskNext(c *call, req TaskNextRequest) (res TaskNextResult, err error) {
	const shown = 5
	var q queue
	if q.limit, err = pageSize(req.Limit, shown); err != nil {
		return res, err
	}
	if err := c.identify(); err != nil {
		return res, err
	}
	err = c.eachInScope(req.Plan, func(p *state.Plan) error {
		if req.Plan != "" && p.CanClaim() != nil {
			c.warn("%v, so none of its tasks can be claimed", p.CanClaim())
			c.suggest(c.nextForPlan(planSummary(p))...)
		}
		return q.add(c, p)
	})
	res = TaskNextResult{q.best(), q.total}
	switch {
	case len(res.Tasks) == 0:
		c.suggest(c.cmd("status"))
	case c.actor == nil:
		c.suggest(c.cmd("task.show", res.Tasks[0].Ref()))
	default:
		c.suggest(c.cmd("task.claim", c.asActor(res.Tasks[0].Ref())...))
	}
	return res, err
}

// schedule yields a plan's claimable tasks in the order in which to hand them out.
func schedule(p *state.Plan) iter.Seq[*plan.Node] { return plan.Schedule(p.Queue(), locksInUse(p)) }

func locksInUse(p *state.Plan) (locks []string) {
	for _, h := range p.LiveHolds() {
		locks = append(locks, h.Locks...)
	}
	return locks
}

// queue gathers the best claimable tasks of several plans.
type queue struct {
	limit, total int
	entries      []queued
}

type queued struct {
	TaskSummary
	rank     plan.Rank
	overlaps bool
}

func (q *queue) add(c *call, p *state.Plan) error {
	if open := p.CanClaim() == nil; !open {
		return nil
	}
	q.total += p.Counts().Ready
	inUse, taken := locksInUse(p), 0
	for n := range schedule(p) {
		s, err := c.summary(p, n)
		if err != nil {
			return err
		}
		q.entries = append(q.entries, queued{s, n.Rank(), plan.Overlap(n.Locks, inUse)})
		if taken++; taken == q.limit {
			break
		}
	}
	return nil
}

func (q *queue) best() []TaskSummary {
	slices.SortStableFunc(q.entries, func(a, b queued) int {
		switch {
		case a.overlaps == b.overlaps:
			return a.rank.Compare(b.rank)
		case a.overlaps:
			return 1
		}
		return -1
	})
	tasks := make([]TaskSummary, min(q.limit, len(q.entries)))
	for i := range tasks {
		tasks[i] = q.entries[i].TaskSummary
	}
	return tasks
}
