package report

import (
	"fmt"
	"slices"

	"lodestar/internal/flow"
	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/flows"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/plans"
	"lodestar/internal/state"
	"lodestar/plan"
)

// Needs returns what waits for a person in a plan, up to limit of each kind.
func Needs(c *ops.Call, p *state.Plan, limit int) (needs []ops.Need, err error) {
	add := func(kind ops.NeedKind, task, reason string, next ops.Next) {
		key := fmt.Sprint(kind, " ", p.ID, "/", task, " ", reason)
		needs = append(needs, ops.Need{Kind: kind, Plan: p.ID, TaskID: task, Reason: reason, Cmd: next.Cmd, Key: key})
	}
	flows, err := flows.ActiveFlows(p, p.Counts().Total+1)
	if err != nil {
		return nil, err
	}
	for _, f := range flows {
		subject := messages.SubjectArgs(ops.TaskRef{Plan: p.ID, Task: f.TaskID})
		switch {
		case len(needs) == limit:
		case f.Status == flow.Held:
			add(ops.NeedDecision, f.TaskID, f.Reason, c.Command("flow.resume", subject...))
		case AtPersonsStage(c, p, f.TaskID):
			reason := fmt.Sprintf("stage %s of flow %s is for a person", f.Stage, f.Flow)
			add(ops.NeedAnswer, f.TaskID, reason, c.Command("flow.prompt", subject...))
		}
	}
	held, err := c.TaskSummaries(p, p.Held(limit))
	if err != nil {
		return nil, err
	}
	for _, t := range held {
		if slices.ContainsFunc(needs, func(n ops.Need) bool { return n.TaskID == t.ID }) {
			continue
		}
		asks, err := hasOpenQuestion(p, t.ID)
		if err != nil {
			return nil, err
		}
		if asks {
			add(ops.NeedAnswer, t.ID, t.Reason, c.Command("task.answer", t.Ref(), "--text", "ANSWER"))
		} else {
			add(ops.NeedDecision, t.ID, t.Reason, c.Command("task.reopen", t.Ref()))
		}
	}
	for _, n := range ops.Unverified(p, limit) {
		ref := ops.TaskRef{Plan: p.ID, Task: n.ID}
		if p.IsBacklog() && n.Unlanded {
			add(ops.NeedMerge, n.ID, "it is done, and waits to be merged", c.Command("merge", ref.String()))
			continue
		}
		add(ops.NeedReview, n.ID, "it is done, and waits to be verified", c.Command("task.verify", ref.String()))
	}
	for _, n := range lists.UpTo(VerifiedUnmerged(p), limit) {
		ref := ops.TaskRef{Plan: p.ID, Task: n.ID}
		add(ops.NeedMerge, n.ID, "it is verified, and waits to be merged", c.Command("merge", ref.String()))
	}
	waiting, err := plans.Waiting(c, &p.Plan)
	if err != nil {
		return nil, err
	}
	switch now := p.State(); {
	case p.IsBacklog():
	case waiting != nil:
		add(ops.NeedStart, "", waiting.Message, waiting.Hints[0])
	case now == plan.Validated:
		add(ops.NeedStart, "", "it is validated, and waits to be started", c.Command("plan.start", p.ID))
	case now == plan.Paused:
		add(ops.NeedStart, "", "it is paused", c.Command("plan.resume", p.ID))
	case now == plan.Complete:
		add(ops.NeedMerge, "", "it is complete, and waits to be merged", c.Command("merge", p.ID))
	case now == plan.Merging:
		add(ops.NeedMerge, "", "its merge is not finished", c.Command("merge", p.ID, "--continue"))
	}
	return needs, nil
}

func hasOpenQuestion(p *state.Plan, task string) (bool, error) {
	t, err := p.Task(task)
	if err != nil {
		return false, err
	}
	id, err := messages.OpenQuestion(p, t)
	return id != "", err
}

// VerifiedUnmerged returns the backlog's tasks that are verified, and whose work is still on their own branches.
func VerifiedUnmerged(p *state.Plan) []*plan.Node {
	if !p.IsBacklog() {
		return nil
	}
	return slices.DeleteFunc(p.WithStatus(plan.Verified, plan.MaxTasks), func(n *plan.Node) bool { return !n.Unlanded })
}

// AtPersonsStage reports whether a flow on a task, or on the plan for the empty task, waits for a person's answer.
func AtPersonsStage(c *ops.Call, p *state.Plan, task string) bool {
	if last, _ := p.FlowHistory(task, 1); last.Last().Status != flow.Running {
		return false
	}
	r := &flows.Run{Subject: checks.Subject{Call: c}, Ref: ops.TaskRef{Plan: p.ID, Task: task}}
	if r.Load(p) != nil {
		return false // whoever goes on with the flow is told what is wrong with it
	}
	stage := r.Definition.Stage(r.History.Last().Stage)
	return stage != nil && stage.Person
}
