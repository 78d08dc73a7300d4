package messages

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/lease"
	"lodestar/plan"
)

// HandoffSubject names the task or the plan that handoffs are on.
type HandoffSubject struct {
	Task string `json:"task,omitempty" cli:"arg" jsonschema:"PLAN/TASK, or a task's id alone"`
	Plan string `json:"plan,omitempty" jsonschema:"the plan, for a handoff on the plan itself"`
	Kind string `json:"kind,omitempty" jsonschema:"the handoff's kind, such as note, strategy, evidence, review, draft, critique or audit"`
}

// Subject resolves it. The task is empty for a plan.
func Subject(c *ops.Call, req HandoffSubject) (ref ops.TaskRef, kind string, err error) {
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
	return Handoff{ref.Plan, ref.Task, h.Kind, h.Revision, h.Verdict, h.From, c.AgentName(h.From), h.Created}
}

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

// HandoffPutRequest adds a revision.
type HandoffPutRequest struct {
	HandoffSubject
	Body    string `json:"body,omitempty" cli:"text" jsonschema:"the note, in any format"`
	Verdict string `json:"verdict,omitempty" jsonschema:"approve, revise or reject"`
	Lease   string `json:"lease,omitempty" jsonschema:"the lease_id, when the task's holder writes"`
}

// HandoffPut adds a revision to a handoff.
var HandoffPut = ops.Op[HandoffPutRequest, Handoff]{Info: ops.Info{
	Name: "handoff.put", Effect: ops.Writes, Summary: "Leave a typed note on a task or a plan",
	Explain: `Each put is a new revision of its kind ("note" by default), and all are kept. It needs no lease, so reviewers can write too.
While the latest verdict of any kind is revise or reject, the task cannot be verified, or the plan validated or merged.`,
}, Func: runHandoffPut}

func runHandoffPut(c *ops.Call, req HandoffPutRequest) (res Handoff, err error) {
	verdict, err := ops.OneOf("verdict", req.Verdict, Approve, Revise, Reject)
	if err == nil && req.Body == "" && verdict == "" {
		err = ops.Refuse(ops.Usage, "a handoff needs a body, from --file or --body, or a --verdict")
	}
	if err != nil {
		return res, err
	}
	ref, kind, err := Subject(c, req.HandoffSubject)
	if err != nil {
		return res, err
	}
	err = c.State.UpdatePlan(c.Ctx, ref.Plan, func(p *state.Plan) error {
		if ref.Task != "" {
			if err := FenceHandoff(c, p, ref, req.Lease); err != nil {
				return err
			}
		}
		h := state.Handoff{From: c.ActorID(), Kind: cmp.Or(kind, "note"), Verdict: verdict}
		err := p.PutHandoff(ref.Task, &h, req.Body)
		p.Describe(c.Event(ref.Task, "%s", strings.TrimSuffix("hand off "+h.Kind+" on "+cmp.Or(ref.Task, p.ID)+": "+string(verdict), ": ")))
		res = handoffView(c, ref, h)
		return err
	})
	return res, err
}

// FenceHandoff lets anyone write on a task, except a holder that was replaced. The present holder's lease is extended.
func FenceHandoff(c *ops.Call, p *state.Plan, ref ops.TaskRef, named string) error {
	t, err := c.TaskIn(p, ref.Task)
	if err != nil {
		return err
	}
	h := &ops.Holder{Call: c, Ref: ref, AgentID: c.ActorID(), LeaseID: named}
	if t.Progress.Lease != nil && t.Progress.Lease.Agent == h.AgentID {
		h.LeaseID = cmp.Or(named, c.Env.Lease)
	}
	if h.LeaseID != "" && c.Env.Agent == "" {
		h.AgentID = ""
	}
	switch err := t.Progress.Fence(h.AgentID, h.LeaseID); {
	case t.Progress.GaveUp(h.AgentID, h.LeaseID):
		return nil
	case err != nil && h.LeaseID == "" && (!errors.Is(err, lease.ErrLost) || p.LiveLease(t.ID) == nil):
		return nil
	}
	if err := h.Fence(p, t); err != nil {
		return err
	}
	c.Extend(p, t)
	_, err = p.Save(t)
	return err
}

// viewHandoffs calls fn with the revisions of one kind, or of all.
func viewHandoffs(c *ops.Call, req HandoffSubject, fn func(*state.Plan, ops.TaskRef, []state.Handoff) error) error {
	ref, kind, err := Subject(c, req)
	if err != nil {
		return err
	}
	return c.State.ViewPlan(ref.Plan, func(p *state.Plan) error {
		if ref.Task != "" && p.Node(ref.Task) == nil {
			return c.NoSuchTask(p.ID, ref.Task)
		}
		all, err := p.Handoffs(ref.Task)
		if err != nil {
			return err
		}
		return fn(p, ref, slices.DeleteFunc(all, func(h state.Handoff) bool { return kind != "" && h.Kind != kind }))
	})
}

// HandoffGetRequest asks for one revision.
type HandoffGetRequest struct {
	HandoffSubject
	Revision *int `json:"revision,omitempty" jsonschema:"the revision, counted from 1; by default the latest"`
}

// HandoffGet reads a handoff.
var HandoffGet = ops.Op[HandoffGetRequest, HandoffWithBody]{Info: ops.Info{
	Name: "handoff.get", Effect: ops.Reads, Summary: "Read a handoff",
	Explain: `Gives the latest revision of --kind, or of any kind. Without --json it prints only the body, byte for byte.`,
}, Func: runHandoffGet}

func runHandoffGet(c *ops.Call, req HandoffGetRequest) (res HandoffWithBody, err error) {
	err = viewHandoffs(c, req.HandoffSubject, func(p *state.Plan, ref ops.TaskRef, all []state.Handoff) error {
		all = slices.DeleteFunc(all, func(h state.Handoff) bool { return req.Revision != nil && h.Revision != *req.Revision })
		if len(all) == 0 {
			return ops.Refuse(ops.NotFound, "%s has no such handoff", cmp.Or(ref.Task, "plan "+p.ID)).Try(c.Command("handoff.list", SubjectArgs(ref)...))
		}
		found, err := WithBodies(c, p, ref.Task, all[len(all)-1:])
		if err == nil {
			res = found[0]
		}
		return err
	})
	return res, err
}

func SubjectArgs(ref ops.TaskRef) []string {
	if ref.Task == "" {
		return []string{"--plan", ref.Plan}
	}
	return []string{ref.String()}
}

// HandoffListRequest asks for a page of revisions.
type HandoffListRequest struct {
	HandoffSubject
	ops.Page
}

// HandoffListResult is a page of revisions, oldest first.
type HandoffListResult struct {
	Handoffs []Handoff `json:"handoffs"`
	Total    int       `json:"total"`
	Cursor   string    `json:"cursor"`
}

// HandoffList lists the revisions of handoffs.
var HandoffList = ops.Op[HandoffListRequest, HandoffListResult]{Info: ops.Info{
	Name: "handoff.list", Effect: ops.Reads, Summary: "List the handoffs on a task or a plan",
	Explain: `Lists every revision with its kind, author and verdict, oldest first. "handoff get" gives a body.`,
}, Func: runHandoffList}

func runHandoffList(c *ops.Call, req HandoffListRequest) (res HandoffListResult, err error) {
	err = viewHandoffs(c, req.HandoffSubject, func(_ *state.Plan, ref ops.TaskRef, all []state.Handoff) (err error) {
		res = HandoffListResult{Handoffs: []Handoff{}, Total: len(all)}
		all, res.Cursor, err = ops.CutPage(c, req.Page, all, func(h state.Handoff) string { return h.ID })
		for _, h := range all {
			res.Handoffs = append(res.Handoffs, handoffView(c, ref, h))
		}
		return err
	})
	return res, err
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
	all, err := p.Handoffs(task)
	for _, h := range LatestOfEachKind(slices.DeleteFunc(all, func(h state.Handoff) bool { return h.Verdict == "" })) {
		if h.Verdict != state.Approve {
			return ops.Refuse(ops.ChangesRequested, "the latest %s verdict on %s is %s: it stands until a %s handoff with --verdict approve", h.Kind, cmp.Or(task, "plan "+p.ID), h.Verdict, h.Kind).
				With(ops.Details{Reason: string(h.Verdict)}).Try(c.Command("handoff.get", append(SubjectArgs(ops.TaskRef{Plan: p.ID, Task: task}), "--kind", h.Kind)...))
		}
	}
	return err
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
