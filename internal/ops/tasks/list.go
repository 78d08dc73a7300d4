package tasks

import (
	"cmp"
	"slices"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TaskListRequest asks for a page of tasks.
type TaskListRequest struct {
	Plan   string `json:"plan,omitempty" jsonschema:"only this plan; by default every open one"`
	Status string `json:"status,omitempty" jsonschema:"only tasks that are todo, ready, claimed, blocked (held or not), held, done, verified or cancelled"`
	Label  string `json:"label,omitempty" jsonschema:"only tasks with this label"`
	ops.Page
}

// TaskListResult is a page of tasks.
type TaskListResult struct {
	Tasks  []ops.TaskSummary `json:"tasks"`
	Total  int               `json:"total"`
	Cursor string            `json:"cursor"`
}

// TaskList lists tasks.
var TaskList = ops.Op[TaskListRequest, TaskListResult]{Info: ops.Info{
	Name: "task.list", Effect: ops.Reads, Summary: "List tasks",
	Explain: `Lists tasks in the order of their plans' files. A blocked task says what it waits for, or why it is held.`,
}, Func: runTaskList}

func hasStatus(p *state.Plan, n *plan.Node, status plan.Status) bool {
	if status == ops.ShownHeld {
		return ops.IsHeld(p, n)
	}
	return p.Status(n) == status
}

func runTaskList(c *ops.Call, req TaskListRequest) (res TaskListResult, err error) {
	status, err := ops.OneOf("status", req.Status, ops.ShownStatuses()...)
	if err != nil {
		return res, err
	}
	if _, err := c.Open(); err != nil {
		return res, err
	}
	type entry struct {
		key     string
		summary ops.TaskSummary
	}
	// Each plan gives its own first page, and the page of all plans is cut from those.
	var entries []entry
	var more string
	collect := func(p *state.Plan) error {
		nodes := slices.DeleteFunc(p.Nodes(), func(n *plan.Node) bool {
			otherStatus := status != "" && !hasStatus(p, n, status)
			lacksLabel := req.Label != "" && !slices.Contains(n.Labels, req.Label)
			return otherStatus || lacksLabel
		})
		res.Total += len(nodes)
		nodes, cursor, err := ops.CutPage(c, req.Page, nodes, func(n *plan.Node) string { return ops.TaskKey(p.ID, n) })
		if err != nil {
			return err
		}
		more = cmp.Or(more, cursor)
		summaries, err := c.TaskSummaries(p, nodes)
		for i := range summaries {
			entries = append(entries, entry{ops.TaskKey(p.ID, nodes[i]), summaries[i]})
		}
		return err
	}
	if req.Plan != "" {
		err = c.State.ViewPlan(req.Plan, collect)
	} else {
		err = c.EachOpenPlan(collect)
	}
	if err != nil {
		return res, err
	}
	entries, res.Cursor, err = ops.CutPage(c, req.Page, entries, func(e entry) string { return e.key })
	res.Cursor = cmp.Or(res.Cursor, more)
	res.Tasks = make([]ops.TaskSummary, len(entries))
	for i, e := range entries {
		res.Tasks[i] = e.summary
	}
	return res, err
}
