package report

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"lodestar/internal/flow"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/flows"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/state"
	"lodestar/plan"
)

// AllNeeds returns all that waits for a person in a plan, or in every open plan if planID is empty.
func AllNeeds(c *ops.Call, planID string) ([]ops.Need, error) {
	if _, err := c.Open(); err != nil {
		return nil, err
	}
	needs := slices.DeleteFunc(askNeeds(c), func(need ops.Need) bool { return planID != "" && need.Plan != planID })
	add := func(p *state.Plan) error {
		found, err := Needs(c, p, plan.MaxTasks)
		needs = append(needs, found...)
		return err
	}
	var err error
	if planID == "" {
		err = c.EachOpenPlan(add)
	} else {
		err = c.State.ViewPlan(planID, add)
	}
	return needs, err
}

// Needs returns what waits for a person in a plan, up to limit of each kind.
func Needs(c *ops.Call, p *state.Plan, limit int) ([]ops.Need, error) {
	if p.Life.State.Over() {
		return nil, nil
	}
	needs, err := flowNeeds(c, p, limit)
	if err != nil {
		return nil, err
	}
	for _, n := range p.Held(limit) {
		if slices.ContainsFunc(needs, func(need ops.Need) bool { return need.TaskID == n.ID }) {
			continue
		}
		need, err := heldNeed(c, p, n.ID)
		if err != nil {
			return nil, err
		}
		needs = append(needs, need)
	}
	finished, err := finishedNeeds(c, p, limit)
	if err != nil {
		return nil, err
	}
	whole, err := planNeeds(c, p)
	return slices.Concat(needs, finished, whole), err
}

// newNeed makes a need. occasion tells this wait from an earlier one of the same kind.
func newNeed(kind ops.NeedKind, ref ops.TaskRef, occasion, reason string, next ops.Next) ops.Need {
	need := ops.Need{Kind: kind, Plan: ref.Plan, TaskID: ref.Task, Reason: reason, Cmd: next.Cmd, Intent: next.Intent}
	sum := sha256.Sum256([]byte(occasion))
	need.Key = fmt.Sprintf("%s:%s:%x", kind, need.Subject(), sum[:6])
	return need
}

func flowNeeds(c *ops.Call, p *state.Plan, limit int) (needs []ops.Need, err error) {
	active, err := flows.ActiveFlows(p, p.Counts().Total+1)
	if err != nil {
		return nil, err
	}
	for _, f := range active {
		if len(needs) == limit {
			break
		}
		if f.Status != flow.Held && !AtPersonsStage(c, p, f.TaskID) {
			continue
		}
		history, err := p.FlowHistory(f.TaskID, 1)
		if err != nil {
			return nil, err
		}
		ref := ops.TaskRef{Plan: p.ID, Task: f.TaskID}
		subject := messages.SubjectArgs(ref)
		step := history.Last().ID
		if f.Status == flow.Held {
			needs = append(needs, newNeed(ops.NeedDecision, ref, step, f.Reason, c.Command("flow.resume", subject...)))
			continue
		}
		reason := fmt.Sprintf("stage %s of flow %s is for a person", f.Stage, f.Flow)
		needs = append(needs, newNeed(ops.NeedAnswer, ref, step, reason, c.Command("flow.prompt", subject...)))
	}
	return needs, nil
}

// heldNeed describes a task that is held, for a question or for another reason.
func heldNeed(c *ops.Call, p *state.Plan, task string) (ops.Need, error) {
	ref := ops.TaskRef{Plan: p.ID, Task: task}
	t, err := p.Task(task)
	if err != nil {
		return ops.Need{}, err
	}
	question, err := messages.OpenQuestion(p, t)
	if err != nil {
		return ops.Need{}, err
	}
	if question != "" {
		answer := c.Command("task.answer", ref.String(), "--text", "ANSWER")
		need := newNeed(ops.NeedAnswer, ref, question, t.Progress.Reason, answer)
		text, err := p.HandoffBody(task, state.Handoff{ID: question, Kind: messages.QuestionHandoff})
		need.QuestionID = question
		need.Question, need.Options = tasks.SplitOptions(text)
		return need, err
	}
	records, err := p.Handoffs(task)
	holds := slices.DeleteFunc(records, func(h state.Handoff) bool { return h.Kind != messages.Hold.HandoffKind() })
	occasion := fmt.Sprint(len(holds), t.Progress.Past, t.Progress.Reason)
	return newNeed(ops.NeedDecision, ref, occasion, t.Progress.Reason, c.Command("task.reopen", ref.String())), err
}

// finishedNeeds returns the needs of the tasks whose work is finished and has not reached its branch.
func finishedNeeds(c *ops.Call, p *state.Plan, limit int) (needs []ops.Need, err error) {
	for _, finished := range [][]*plan.Node{ops.Unverified(p, p.Counts().Done), VerifiedUnmerged(p)} {
		var found []ops.Need
		for _, n := range finished {
			if len(found) == limit {
				break
			}
			reserved, err := landings.IsReserved(c, ops.TaskRef{Plan: p.ID, Task: n.ID})
			if err != nil {
				return nil, err
			}
			if reserved {
				continue
			}
			need, err := FinishedNeed(c, p, n.ID)
			if err != nil {
				return nil, err
			}
			found = append(found, need)
		}
		needs = append(needs, found...)
	}
	return needs, nil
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
