package ops

import (
	"cmp"
	"fmt"
	"slices"

	"lodestar/internal/state"
	"lodestar/plan"
)

// TaskListRequest asks for a page of tasks.
type TaskListRequest struct {
	Plan   string `json:"plan,omitempty" jsonschema:"only this plan; by default every open one"`
	Status string `json:"status,omitempty" jsonschema:"only tasks that are todo, ready, claimed, blocked (held or not), held, done, verified or cancelled"`
	Label  string `json:"label,omitempty" jsonschema:"only tasks with this label"`
	Page
}

// TaskListResult is a page of tasks.
type TaskListResult struct {
	Tasks  []TaskSummary `json:"tasks"`
	Total  int           `json:"total"`
	Cursor string        `json:"cursor"`
}

// TaskList lists tasks.
var TaskList = Op[TaskListRequest, TaskListResult]{Info{
	Name: "task.list", Effect: Reads, Summary: "List tasks",
	Explain: `Lists tasks in the order of their plans' files. A blocked task says what it waits for, or why it is held.`,
}, runTaskList}

// taskKey sorts tasks by plan, then in file order.
func taskKey(planID string, n *plan.Node) string {
	return fmt.Sprintf("%s %09d %s", planID, n.Order, n.ID)
}

func hasStatus(p *state.Plan, n *plan.Node, status plan.Status) bool {
	if status == ShownHeld {
		return isHeld(p, n)
	}
	return p.Status(n) == status
}

func runTaskList(c *call, req TaskListRequest) (res TaskListResult, err error) {
	status, err := oneOf("status", req.Status, ShownStatuses()...)
	if err != nil {
		return res, err
	}
	if _, err := c.open(); err != nil {
		return res, err
	}
	type entry struct {
		key     string
		summary TaskSummary
	}
	// Each plan gives its own first page, and the page of all plans is cut from those.
	var entries []entry
	var more string
	collect := func(p *state.Plan) error {
		nodes := slices.DeleteFunc(p.Nodes(), func(n *plan.Node) bool {
			return status != "" && !hasStatus(p, n, status) || req.Label != "" && !slices.Contains(n.Labels, req.Label)
		})
		res.Total += len(nodes)
		nodes, cursor, err := cut(c, req.Page, nodes, func(n *plan.Node) string { return taskKey(p.ID, n) })
		if err != nil {
			return err
		}
		more = cmp.Or(more, cursor)
		summaries, err := c.summaries(p, nodes)
		for i := range summaries {
			entries = append(entries, entry{taskKey(p.ID, nodes[i]), summaries[i]})
		}
		return err
	}
	if req.Plan != "" {
		err = c.state.ViewPlan(req.Plan, collect)
	} else {
		err = c.eachOpenPlan(collect)
	}
	if err != nil {
		return res, err
	}
	entries, res.Cursor, err = cut(c, req.Page, entries, func(e entry) string { return e.key })
	res.Tasks, res.Cursor = make([]TaskSummary, len(entries)), cmp.Or(res.Cursor, more)
	for i, e := range entries {
		res.Tasks[i] = e.summary
	}
	return res, err
}

// TaskRequest names a task.
type TaskRequest struct {
	Task string `json:"task" cli:"arg" jsonschema:"PLAN/TASK, or a task's id alone"`
}

// TaskShowResult is all that is known of a task.
type TaskShowResult struct {
	TaskSummary
	SourceID    string   `json:"source_id,omitempty"`
	Description string   `json:"description"`
	Lease       *Lease   `json:"lease"`
	Checklist   []Item   `json:"checklist"`
	Children    []string `json:"children,omitempty"`
	Dependents  []string `json:"dependents,omitempty"`
	Guidance
	// Verdict is the judge's latest, and Flow is where the task's flow stands.
	Verdict *state.Judgement `json:"verdict,omitempty"`
	Flow    *FlowState       `json:"flow,omitempty"`
	// Usage is what its workers under lodestar run have cost.
	Usage      Spending `json:"usage,omitzero"`
	DoneBy     string   `json:"done_by,omitempty"`
	VerifiedBy string   `json:"verified_by,omitempty"`
	Commit     string   `json:"commit,omitempty"`
	// Landed is the commit of the plan's branch that holds the work of the task's own branch.
	Landed string `json:"landed,omitempty"`
	// Unchanged is true if the task was finished without changing any file.
	Unchanged bool `json:"unchanged,omitempty"`
}

// TaskShow describes one task.
var TaskShow = Op[TaskRequest, TaskShowResult]{Info{
	Name: "task.show", Effect: Reads, Summary: "Show a task in full",
	Explain: `Gives the description, checklist, lease and savepoint. The checklist's ids are what "task tick" takes.`,
}, runTaskShow}

func runTaskShow(c *call, req TaskRequest) (res TaskShowResult, err error) {
	ref, err := c.locateAs(req.Task)
	if err != nil {
		return res, err
	}
	err = c.viewTask(ref, func(p *state.Plan, t *plan.Task) (err error) {
		if res, err = c.taskDetail(p, t); err != nil {
			return err
		}
		if res.Status == plan.Ready && p.CanClaim() == nil && c.actor != nil {
			c.suggest(c.cmd("task.claim", c.asActor(ref.String())...))
		} else if t.Progress.Status == plan.Done && p.CanWork() == nil {
			c.suggest(c.cmd("task.verify", ref.String()))
		}
		return nil
	})
	return res, err
}

func (c *call) taskDetail(p *state.Plan, t *plan.Task) (res TaskShowResult, err error) {
	n := p.Node(t.ID)
	res = TaskShowResult{
		SourceID: t.SourceID, Description: t.Description, Checklist: items(t.Checklist), Children: n.Children,
		Dependents: n.Dependents, Guidance: c.guidance(t), Commit: t.Progress.WorkCommit(), Landed: t.Progress.LandingCommit(),
		Unchanged: t.Progress.Unchanged,
	}
	if res.TaskSummary, err = c.summary(p, n); err != nil {
		return res, err
	}
	res.Reason = cmp.Or(res.Reason, t.Progress.Reason)
	if l := p.LiveLease(t.ID); l != nil {
		res.Lease = new(c.leaseView(*l))
	}
	if done := t.Progress.Done; done != nil {
		res.DoneBy = c.agentName(done.By)
	}
	if verified := t.Progress.Verified; verified != nil {
		res.VerifiedBy = c.agentName(verified.By)
	}
	if res.Usage, err = p.Usage(t.ID); err != nil {
		return res, err
	}
	verdicts, err := p.Judgements(t.ID, 1)
	if len(verdicts) > 0 {
		res.Verdict = &verdicts[0]
	}
	history, flowErr := p.FlowHistory(t.ID, 1)
	if len(history) > 0 {
		res.Flow = new(flowState(taskRef{p.ID, t.ID}, history))
	}
	return res, cmp.Or(err, flowErr)
}
