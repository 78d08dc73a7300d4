package messages

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

// HandoffSubject names the task or the plan that handoffs are on.
type HandoffSubject struct {
	Task string `json:"task,omitempty" cli:"arg" jsonschema:"PLAN/TASK, or a task's id alone"`
	Plan string `json:"plan,omitempty" jsonschema:"the plan, for a handoff on the plan itself"`
	Kind string `json:"kind,omitempty" jsonschema:"the handoff's kind, such as note, strategy, evidence, review, draft, critique or audit"`
}

// ResolveSubject finds the task or the plan that a request names, and normalises the kind. The task is empty for a
// plan.
func ResolveSubject(c *ops.Call, req HandoffSubject) (ref ops.TaskRef, kind string, err error) {
	kind = strings.ToLower(strings.TrimSpace(req.Kind))
	if kind != "" && plan.CheckID(kind) != nil {
		return ref, "", ops.Refuse(ops.InvalidInput, "the kind must be a valid id, and %v", plan.CheckID(kind))
	}
	switch {
	case req.Task == "" && req.Plan == "":
		return ref, "", ops.Refuse(ops.Usage, "name a task, or a plan with --plan")
	case req.Task == "":
		return ops.TaskRef{Plan: req.Plan}, kind, c.Identify()
	case req.Plan != "" && !strings.Contains(req.Task, "/"):
		req.Task = req.Plan + "/" + req.Task
	}
	ref, err = c.LocateAs(req.Task)
	return ref, kind, err
}

// The verdicts that a handoff can carry.
const (
	Approve = state.Approve
	Revise  = state.Revise
	Reject  = state.Reject
)

// Handoff is one revision of a handoff.
type Handoff struct {
	Plan        string        `json:"plan"`
	TaskID      string        `json:"task_id,omitempty"`
	Kind        string        `json:"kind"`
	Revision    int           `json:"revision"`
	Verdict     state.Verdict `json:"verdict,omitempty"`
	FromAgentID string        `json:"from_agent_id,omitempty"`
	From        string        `json:"from,omitempty"`
	CreatedAt   time.Time     `json:"created_at"`
}

// HandoffWithBody is a revision in full.
type HandoffWithBody struct {
	Handoff
	Body string `json:"body"`
}

func handoffView(c *ops.Call, ref ops.TaskRef, h state.Handoff) Handoff {
	return Handoff{
		Plan: ref.Plan, TaskID: ref.Task, Kind: h.Kind, Revision: h.Revision, Verdict: h.Verdict,
		FromAgentID: state.AgentOnly(h.From), From: c.AgentName(h.From), CreatedAt: h.Created,
	}
}

// WithBodies reads the body of each revision.
func WithBodies(c *ops.Call, p *state.Plan, task string, revisions []state.Handoff) ([]HandoffWithBody, error) {
	all := make([]HandoffWithBody, len(revisions))
	for i, h := range revisions {
		body, err := p.HandoffBody(task, h)
		if err != nil {
			return nil, err
		}
		all[i] = HandoffWithBody{handoffView(c, ops.TaskRef{Plan: p.ID, Task: task}, h), body}
	}
	return all, nil
}

// SubjectArgs returns the arguments that name a task or a plan in a command.
func SubjectArgs(ref ops.TaskRef) []string {
	if ref.Task == "" {
		return []string{"--plan", ref.Plan}
	}
	return []string{ref.String()}
}

// LatestOfEachKind keeps the last of each kind among revisions that are oldest first.
func LatestOfEachKind(all []state.Handoff) []state.Handoff {
	latest := map[string]string{}
	for _, h := range all {
		latest[h.Kind] = h.ID
	}
	return slices.DeleteFunc(all, func(h state.Handoff) bool { return latest[h.Kind] != h.ID })
}

// RequireApproval refuses while the latest verdict of any kind asks for changes. The task is empty for the plan.
func RequireApproval(c *ops.Call, p *state.Plan, task string) error {
	objections, err := Objections(p, task)
	if err != nil || len(objections) == 0 {
		return err
	}
	h := objections[0]
	args := append(SubjectArgs(ops.TaskRef{Plan: p.ID, Task: task}), "--kind", h.Kind)
	return ops.Refuse(ops.ChangesRequested,
		"the latest %s verdict on %s is %s: it stands until a %s handoff with --verdict approve",
		h.Kind, cmp.Or(task, "plan "+p.ID), h.Verdict, h.Kind).
		With(ops.Details{Reason: string(h.Verdict)}).Try(c.Command("handoff.get", args...))
}

// Objections returns the latest verdict of each kind on a task, or on the plan, where that asks for changes.
func Objections(p *state.Plan, task string) ([]state.Handoff, error) {
	all, err := p.Handoffs(task)
	verdicts := slices.DeleteFunc(all, func(h state.Handoff) bool { return h.Verdict == "" })
	approves := func(h state.Handoff) bool { return h.Verdict == state.Approve }
	return slices.DeleteFunc(LatestOfEachKind(verdicts), approves), err
}

// The kinds of handoff that a run writes: what a plan is for, what a worker said in the end, and all of those together.
const (
	GoalHandoff   = "goal"
	ResultHandoff = "result"
	ReportHandoff = "report"
)

// LatestHandoff returns the latest body of a kind, or "".
func LatestHandoff(p *state.Plan, task, kind string) (string, error) {
	all, err := p.Handoffs(task)
	for _, h := range slices.Backward(all) {
		if h.Kind == kind {
			return p.HandoffBody(task, h)
		}
	}
	return "", err
}
