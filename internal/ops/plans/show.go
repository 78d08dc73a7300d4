package plans

import (
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/textfile"
	"lodestar/plan"
)

// PlanShowRequest asks for one plan.
type PlanShowRequest struct {
	ops.PlanRequest
	Require string `json:"require,omitempty" value:"STATE" jsonschema:"fail unless the plan has come this far: validated, implementing, complete or merged"`
	// Document asks for the plan's file.
	Document bool `json:"document,omitempty" jsonschema:"give the plan's document, as it was last stored"`
	ops.Page
}

// PlanShowResult is a plan with a page of its tasks.
type PlanShowResult struct {
	ops.PlanSummary
	File     string `json:"file,omitempty"`
	Target   string `json:"target,omitempty"`
	Base     string `json:"base,omitempty"`
	Branch   string `json:"branch,omitempty"`
	Worktree string `json:"worktree,omitempty"`
	// Waiting says why a plan that starts after another cannot start yet.
	Waiting string `json:"waiting,omitempty"`
	// Commit is the squash, once the plan is merged.
	Commit   string `json:"commit,omitempty"`
	PRURL    string `json:"pr_url,omitempty"`
	CIStatus string `json:"ci_status,omitempty"`
	// Effort is that of all its tasks, also those on other pages.
	state.Effort
	Tasks  []ShownTask `json:"tasks"`
	Cursor string      `json:"cursor"`
	// Shortfall is that of the tasks on this page.
	Shortfall
	// Document is the text of the plan's file, if that was asked for.
	Document string `json:"document,omitempty"`
}

// ShownTask is a task with what has gone into it.
type ShownTask struct {
	ops.TaskSummary
	state.Effort
}

// PlanShow describes one plan.
var PlanShow = ops.Op[PlanShowRequest, PlanShowResult]{Info: ops.Info{
	Name: "plan.show", Effect: ops.Reads, Summary: "Show a plan's state and tasks",
	ReportsWorktrees: true,
	Explain: `A plan goes draft, validated, implementing, complete, merged. It is complete when every task is verified or cancelled.
Each task, and the plan in all, has the time for which it was claimed, its attempts, and what workers under run cost.`,
}, Func: runPlanShow}

func runPlanShow(c *ops.Call, req PlanShowRequest) (res PlanShowResult, err error) {
	required, err := ops.OneOf("require", req.Require, plan.Validated, plan.Implementing, plan.Complete, plan.Merged)
	if err != nil {
		return res, err
	}
	if err := c.Identify(); err != nil {
		return res, err
	}
	err = c.State.ViewPlan(req.Plan, func(p *state.Plan) (err error) {
		if err := requireReached(c, p, required); err != nil {
			return err
		}
		res, err = describePlan(c, p, req.Page)
		if err != nil || !req.Document {
			return err
		}
		c.Next = nil
		res.Document, err = documentText(c, p)
		return err
	})
	return res, err
}

func documentText(c *ops.Call, p *state.Plan) (string, error) {
	data, err := p.Document()
	if err != nil {
		return "", err
	}
	if len(data) == 0 {
		return "", ops.Refuse(ops.NotFound, "plan %s did not come from a file, so it has no document", p.ID).
			Try(c.Command("plan.show", p.ID))
	}
	return textfile.Decode(data)
}

// requireReached refuses a plan that has not come as far as a state. The empty state asks for nothing.
func requireReached(c *ops.Call, p *state.Plan, required plan.State) error {
	now := p.State()
	reached := now != plan.Abandoned && now.Compare(required) >= 0
	if required == plan.Merged && reached {
		has, err := c.TargetHasWork(&p.Plan)
		if has || err != nil {
			return err
		}
		return LacksMerge(c, &p.Plan, ops.PlanIncomplete)
	}
	if required == "" || reached {
		return nil
	}
	left := p.Counts().Unfinished()
	return ops.Refuse(ops.PlanIncomplete, "plan %s is %s, not %s, with %s",
		p.ID, now, required, phrase.Count(left, "unfinished task")).
		With(ops.Details{State: now, Remaining: &left}).Try(c.Command("plan.show", p.ID))
}

func describePlan(c *ops.Call, p *state.Plan, page ops.Page) (res PlanShowResult, err error) {
	res = PlanShowResult{
		PlanSummary: ops.SummarizePlan(p), Target: p.Life.Target, Base: p.Life.Base, Commit: p.Life.Commit,
	}
	if err := c.ConfirmMerged(&res.PlanSummary); err != nil {
		return res, err
	}
	if pr := p.Life.PullRequest; pr != nil {
		res.PRURL, res.CIStatus = pr.URL, pr.CI
	}
	if p.Source != nil {
		res.File = p.Source.Path
	}
	waiting, err := Waiting(c, &p.Plan)
	if err != nil {
		return res, err
	}
	if waiting != nil {
		res.Waiting = waiting.Message
	}
	hasBranch := !p.IsBacklog() && p.Require(plan.Implementing, plan.Paused, plan.Merging) == nil
	if hasBranch {
		res.Branch = p.Branch()
		res.Worktree, err = c.Workspace().CheckoutOf(c.Ctx, res.Branch)
		if err != nil {
			return res, err
		}
	}
	nodes, cursor, err := ops.CutPage(c, page, p.Nodes(), func(n *plan.Node) string { return ops.TaskKey(p.ID, n) })
	if err != nil {
		return res, err
	}
	c.Suggest(NextForPlan(c, ops.SummarizePlan(p))...)
	res.Cursor = cursor
	res.Shortfall, err = ReadShortfall(p, nodes)
	if err != nil {
		return res, err
	}
	res.Effort, res.Tasks, err = showTasks(c, p, nodes)
	return res, err
}

// showTasks describes tasks with their efforts, and returns the whole plan's effort too.
func showTasks(c *ops.Call, p *state.Plan, nodes []*plan.Node) (state.Effort, []ShownTask, error) {
	summaries, err := c.TaskSummaries(p, nodes)
	if err != nil {
		return state.Effort{}, nil, err
	}
	ids := make([]string, len(nodes))
	for i, n := range nodes {
		ids[i] = n.ID
	}
	total, each, err := p.Efforts(c.Ctx, ids)
	if ops.HasCode(err, ops.CorruptState) {
		c.Warn("the time, attempts and cost may be too low: %v (see: lodestar doctor)", err)
	} else if err != nil {
		return total, nil, err
	}
	shown := make([]ShownTask, len(nodes))
	for i := range shown {
		shown[i] = ShownTask{summaries[i], each[i]}
	}
	return total, shown, nil
}

// NextForPlan returns the command that moves a plan on, if there is one.
func NextForPlan(c *ops.Call, p ops.PlanSummary) []ops.Next {
	switch {
	case p.State == plan.Draft && p.Counts.Total > 0 && p.Counts.Broken == 0:
		return []ops.Next{c.Command("plan.validate", p.ID)}
	case p.State == plan.Validated && p.After != "":
		return nextForWaiting(c, p.ID)
	case p.State == plan.Validated:
		return []ops.Next{c.Command("plan.start", p.ID)}
	case p.State == plan.Complete:
		return []ops.Next{c.Command("merge", p.ID)}
	case p.State == plan.Merging:
		return []ops.Next{c.Command("merge", p.ID, "--continue")}
	case p.State == plan.Implementing && p.Counts.Ready > 0 && c.Actor != nil:
		return []ops.Next{c.Command("task.claim", c.AsActor("--next", "--plan", p.ID)...)}
	case p.State == plan.Implementing && p.Counts.Ready > 0:
		return []ops.Next{c.Command("task.next", "--plan", p.ID)}
	}
	return nil
}

// LacksMerge explains a plan that is recorded as merged, and whose target lacks its work in this clone.
func LacksMerge(c *ops.Call, p *plan.Plan, code ops.Code) *ops.Error {
	return ops.Refuse(code, "plan %s was recorded as merged (%s), but %s lacks its work here: fetch it, with enough "+
		"history if this clone is shallow; if it was never pushed, run merge --push or --pr in the clone that made it; "+
		"if it was undone, see plan reopen", p.ID, phrase.Short(p.Life.Commit), p.Life.Target).
		With(ops.Details{Commit: p.Life.Commit, State: plan.Complete}).Try(c.Command("plan.show", p.ID))
}
