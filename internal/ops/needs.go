package ops

import (
	"cmp"
	"fmt"
	"slices"

	"lodestar/internal/flow"
	"lodestar/internal/state"
	"lodestar/plan"
)

// NeedKind says what a person is needed for.
type NeedKind string

// The kinds.
const (
	// NeedDecision is a task or a flow that is held, NeedAnswer a flow's stage that is a person's, and NeedReview a task
	// that is done and not verified.
	NeedDecision NeedKind = "decision"
	NeedAnswer   NeedKind = "answer"
	NeedReview   NeedKind = "review"
	// NeedStart is a plan that is validated or paused, and NeedMerge one that is complete or halfway through its merge.
	NeedStart NeedKind = "start"
	NeedMerge NeedKind = "merge"
	// NeedPermission is a built-in worker's ask. Its plan is empty if no supervisor started the worker.
	NeedPermission NeedKind = "permission"
)

// Need is something that waits for a person.
type Need struct {
	Kind   NeedKind `json:"kind"`
	Plan   string   `json:"plan"`
	TaskID string   `json:"task_id,omitempty"`
	Reason string   `json:"reason"`
	// Cmd is the command that deals with it, or shows more.
	Cmd string `json:"cmd"`
}

// Subject returns the name of the task or the plan.
func (n Need) Subject() string { return FlowState{Plan: n.Plan, TaskID: n.TaskID}.Subject() }

// needs returns what waits for a person in a plan, up to limit of each kind.
func (c *call) needs(p *state.Plan, limit int) (needs []Need, err error) {
	add := func(kind NeedKind, task, reason string, next Next) {
		needs = append(needs, Need{kind, p.ID, task, reason, next.Cmd})
	}
	flows, err := activeFlows(p, p.Counts().Total+1)
	if err != nil {
		return nil, err
	}
	for _, f := range flows {
		subject := subjectArgs(taskRef{p.ID, f.TaskID})
		switch {
		case len(needs) == limit:
		case f.Status == flow.Held:
			add(NeedDecision, f.TaskID, f.Reason, c.cmd("flow.resume", subject...))
		case c.atPersonsStage(p, f.TaskID):
			add(NeedAnswer, f.TaskID, fmt.Sprintf("stage %s of flow %s is for a person", f.Stage, f.Flow), c.cmd("flow.prompt", subject...))
		}
	}
	held, err := c.summaries(p, p.Held(limit))
	for _, t := range held {
		if !slices.ContainsFunc(needs, func(n Need) bool { return n.TaskID == t.ID }) {
			add(NeedDecision, t.ID, t.Reason, c.cmd("task.reopen", t.Ref()))
		}
	}
	for _, n := range unverified(p, limit) {
		add(NeedReview, n.ID, "it is done, and waits to be verified", c.cmd("task.verify", taskRef{p.ID, n.ID}.String()))
	}
	switch now := p.State(); {
	case p.IsBacklog():
	case now == plan.Validated:
		add(NeedStart, "", "it is validated, and waits to be started", c.cmd("plan.start", p.ID))
	case now == plan.Paused:
		add(NeedStart, "", "it is paused", c.cmd("plan.resume", p.ID))
	case now == plan.Complete:
		add(NeedMerge, "", "it is complete, and waits to be merged", c.cmd("merge", p.ID))
	case now == plan.Merging:
		add(NeedMerge, "", "its merge is not finished", c.cmd("merge", p.ID, "--continue"))
	}
	return needs, err
}

// atPersonsStage reports whether a flow on a task, or on the plan for the empty task, waits for a person's answer.
func (c *call) atPersonsStage(p *state.Plan, task string) bool {
	if last, _ := p.FlowHistory(task, 1); last.Last().Status != flow.Running {
		return false
	}
	r := &flowRun{standing: standing{call: c}, ref: taskRef{p.ID, task}}
	if r.load(p) != nil {
		return false // whoever goes on with the flow is told what is wrong with it
	}
	return cmp.Or(r.definition.Stage(r.history.Last().Stage), &flow.Stage{}).Person
}
