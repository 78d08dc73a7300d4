package tasks

import (
	"cmp"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/state"
	"lodestar/plan"
)

// TaskShowResult is all that is known of a task.
type TaskShowResult struct {
	ops.TaskSummary
	SourceID    string     `json:"source_id,omitempty"`
	Description string     `json:"description"`
	Lease       *ops.Lease `json:"lease"`
	Checklist   []ops.Item `json:"checklist"`
	Children    []string   `json:"children,omitempty"`
	Dependents  []string   `json:"dependents,omitempty"`
	ops.Guidance
	// Verdict is the judge's latest, and Flow is where the task's flow stands.
	Verdict *state.Judgement `json:"verdict,omitempty"`
	Flow    *ops.FlowState   `json:"flow,omitempty"`
	// Usage is what its workers under lodestar run have cost.
	Usage      ops.Spending `json:"usage,omitzero"`
	DoneBy     string       `json:"done_by,omitempty"`
	VerifiedBy string       `json:"verified_by,omitempty"`
	Commit     string       `json:"commit,omitempty"`
	// Landed is the commit of the plan's branch that holds the work of the task's own branch.
	Landed string `json:"landed,omitempty"`
	// Unchanged is true if the task was finished without changing any file.
	Unchanged bool `json:"unchanged,omitempty"`
	// History has every reason, question and answer, oldest first.
	History []messages.Reason `json:"history,omitempty"`
}

// TaskShow describes one task.
var TaskShow = ops.Op[ops.TaskRequest, TaskShowResult]{Info: ops.Info{
	Name: "task.show", Effect: ops.Reads, Summary: "Show a task in full",
	Explain: `Gives the description, checklist, claim, saved progress, and why it was held or sent back. The checklist's ids are what "task tick" takes.`,
}, Func: runTaskShow}

func runTaskShow(c *ops.Call, req ops.TaskRequest) (res TaskShowResult, err error) {
	ref, err := c.LocateAs(req.Task)
	if err != nil {
		return res, err
	}
	err = c.ViewTask(ref, func(p *state.Plan, t *plan.Task) (err error) {
		res, err = TaskDetail(c, p, t)
		if err != nil {
			return err
		}
		if res.Status == plan.Ready && p.CanClaim() == nil && c.Actor != nil {
			c.Suggest(c.Command("task.claim", c.AsActor(ref.String())...))
		} else if t.Progress.Status == plan.Done && p.CanWork() == nil {
			c.Suggest(nextForFinished(c, p, t))
		}
		return nil
	})
	return res, err
}

// TaskDetail gathers all that is known of a task.
func TaskDetail(c *ops.Call, p *state.Plan, t *plan.Task) (res TaskShowResult, err error) {
	n := p.Node(t.ID)
	res = TaskShowResult{
		SourceID: t.SourceID, Description: t.Description, Checklist: ops.ItemsOf(t.Checklist), Children: n.Children,
		Dependents: n.Dependents, Guidance: c.GuidanceOf(t),
		Commit: t.Progress.WorkCommit(), Landed: t.Progress.LandingCommit(), Unchanged: t.Progress.Unchanged(),
	}
	res.TaskSummary, err = c.TaskSummary(p, n)
	if err != nil {
		return res, err
	}
	res.Reason = cmp.Or(res.Reason, t.Progress.Reason)
	if l := p.LiveLease(t.ID); l != nil {
		res.Lease = new(c.LeaseView(*l))
	}
	if done := t.Progress.Done; done != nil {
		res.DoneBy = c.AgentName(done.By)
	}
	if verified := t.Progress.Verified; verified != nil {
		res.VerifiedBy = c.AgentName(verified.By)
	}
	res.History, err = messages.History(c, p, t.ID)
	if err != nil {
		return res, err
	}
	res.Usage, err = p.Usage(t.ID)
	if err != nil {
		return res, err
	}
	verdicts, err := p.Judgements(t.ID, 1)
	if err != nil {
		return res, err
	}
	if len(verdicts) > 0 {
		res.Verdict = &verdicts[0]
	}
	history, err := p.FlowHistory(t.ID, 1)
	if err != nil {
		return res, err
	}
	if len(history) > 0 {
		res.Flow = new(ops.FlowStateOf(ops.TaskRef{Plan: p.ID, Task: t.ID}, history))
	}
	return res, nil
}
