package review

import (
	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/state"
	"lodestar/plan"
)

// Item is a need with what a person has to know to settle it.
type Item struct {
	ops.Need
	// Title, Description and Acceptance are the goal of the task or the plan.
	Title       string   `json:"title,omitempty"`
	Description string   `json:"description,omitempty"`
	Acceptance  []string `json:"acceptance,omitempty"`
	// Status is the task's.
	Status plan.Status `json:"status,omitempty"`
	DoneBy string      `json:"done_by,omitempty"`
	// Summary is what the worker said in the end.
	Summary string `json:"summary,omitempty"`
	// Verdict is the latest of the checks.
	Verdict *state.Judgement `json:"verdict,omitempty"`
	plans.Shortfall
	// SentBack is the last rejection. SinceReview says that Diff has only what changed since then.
	SentBack    *messages.Reason `json:"sent_back,omitempty"`
	SinceReview bool             `json:"since_review,omitempty"`
	Diff        *DiffResult      `json:"diff,omitempty"`
	// Commands show the change and decide on it. The one that settles the need is among them.
	Commands []ops.Next `json:"commands"`

	// CanApprove is set for work that an approval lets through, CanReject for a task's finished work, and CanMerge for
	// work that only waits for its merge.
	CanApprove bool `json:"-"`
	CanReject  bool `json:"-"`
	CanMerge   bool `json:"-"`
}

// describe gathers the material for a need. whole asks for all of a change that was reviewed before.
func describe(c *ops.Call, need ops.Need, whole bool) (Item, error) {
	item := Item{Need: need, Commands: []ops.Next{{Intent: need.Intent, Cmd: need.Cmd}}}
	item.CanMerge = need.Kind == ops.NeedMerge
	if need.Kind == ops.NeedPermission {
		return item, nil
	}
	var finished bool
	err := c.State.ViewPlan(need.Plan, func(p *state.Plan) (err error) {
		if need.TaskID == "" {
			finished, err = item.readPlan(p)
		} else {
			finished, err = item.readTask(c, p)
		}
		return err
	})
	if err != nil || !finished {
		return item, err
	}
	item.addDiff(c, whole)
	if item.CanReject && need.Intent != "task.reject" {
		item.Commands = append(item.Commands, c.Command("task.reject", need.Subject(), "--reason", "REASON"))
	}
	return item, nil
}

// readPlan fills the item in for a whole plan, and reports whether its work is finished.
func (item *Item) readPlan(p *state.Plan) (finished bool, err error) {
	item.Title = p.Title
	if p.State() != plan.Complete {
		return false, nil
	}
	verdicts, err := p.Judgements("", 1)
	if err != nil {
		return false, err
	}
	if len(verdicts) > 0 {
		item.Verdict = &verdicts[0]
	}
	item.Shortfall, err = plans.ReadShortfall(p, p.WithStatus(plan.Verified, plan.MaxTasks))
	return true, err
}

// readTask fills the item in for a task, and reports whether its work is finished.
func (item *Item) readTask(c *ops.Call, p *state.Plan) (finished bool, err error) {
	t, err := p.Task(item.TaskID)
	if err != nil {
		return false, err
	}
	shown, err := tasks.TaskDetail(c, p, t)
	if err != nil {
		return false, err
	}
	item.Title = t.Title
	item.Description = t.Description
	item.Acceptance = t.Acceptance
	item.Status = t.Progress.Status
	item.DoneBy = shown.DoneBy
	item.Verdict = shown.Verdict
	if t.Progress.Done == nil {
		return false, nil
	}
	item.CanReject = true
	item.CanApprove = item.Kind == ops.NeedReview || item.Kind == ops.NeedSignOff
	item.Summary, err = messages.LatestHandoff(p, t.ID, messages.ResultHandoff)
	if err != nil {
		return false, err
	}
	if item.Summary == "" && t.Savepoint != nil {
		item.Summary = t.Savepoint.Summary
	}
	item.SentBack, err = messages.LastRejection(c, p, t.ID)
	if err != nil {
		return false, err
	}
	item.Shortfall, err = plans.ReadShortfall(p, []*plan.Node{p.Node(t.ID)})
	return true, err
}

// addDiff adds the change. One that this clone cannot show leaves the rest of the list of use.
func (item *Item) addDiff(c *ops.Call, whole bool) {
	subject := item.Subject()
	show := []ops.Next{c.Command("diff", subject)}
	if item.SentBack != nil && !whole {
		since, err := RunDiff(c, DiffRequest{Of: subject, SinceReview: true})
		if err == nil {
			item.Diff = &since
			item.SinceReview = true
			show = append(show, c.Command("diff", subject, "--since-review"))
			item.Commands = append(show, item.Commands...)
			return
		}
		c.Warn("cannot show what changed in %s since its last review: %v", subject, err)
	}
	all, err := RunDiff(c, DiffRequest{Of: subject})
	if err != nil {
		c.Warn("cannot show the change of %s: %v", subject, err)
		return
	}
	item.Diff = &all
	item.Commands = append(show, item.Commands...)
}
