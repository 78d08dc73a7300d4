package ops

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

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

// subject resolves it. The task is empty for a plan.
func (c *call) subject(req HandoffSubject) (ref taskRef, kind string, err error) {
	if kind = strings.ToLower(strings.TrimSpace(req.Kind)); kind != "" && plan.CheckID(kind) != nil {
		return ref, "", refuse(InvalidInput, "the kind must be a valid id, and %v", plan.CheckID(kind))
	}
	switch {
	case req.Task == "" && req.Plan == "":
		return ref, "", refuse(Usage, "name a task, or a plan with --plan")
	case req.Task == "":
		return taskRef{plan: req.Plan}, kind, c.identify()
	case req.Plan != "" && !strings.Contains(req.Task, "/"):
		req.Task = req.Plan + "/" + req.Task
	}
	ref, err = c.locateAs(req.Task)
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

func (c *call) handoffView(ref taskRef, h state.Handoff) Handoff {
	return Handoff{ref.plan, ref.task, h.Kind, h.Revision, h.Verdict, h.From, c.agentName(h.From), h.Created}
}

func (c *call) withBodies(p *state.Plan, task string, revisions []state.Handoff) ([]HandoffWithBody, error) {
	all := make([]HandoffWithBody, len(revisions))
	for i, h := range revisions {
		body, err := p.HandoffBody(task, h)
		if err != nil {
			return nil, err
		}
		all[i] = HandoffWithBody{c.handoffView(taskRef{p.ID, task}, h), body}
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
var HandoffPut = Op[HandoffPutRequest, Handoff]{Info{
	Name: "handoff.put", Effect: Writes, Summary: "Leave a typed note on a task or a plan",
	Explain: `Each put is a new revision of its kind ("note" by default), and all are kept. It needs no lease, so reviewers can write too.
While the latest verdict of any kind is revise or reject, the task cannot be verified, or the plan validated or merged.`,
}, runHandoffPut}

func runHandoffPut(c *call, req HandoffPutRequest) (res Handoff, err error) {
	verdict, err := oneOf("verdict", req.Verdict, Approve, Revise, Reject)
	if err == nil && req.Body == "" && verdict == "" {
		err = refuse(Usage, "a handoff needs a body, from --file or --body, or a --verdict")
	}
	if err != nil {
		return res, err
	}
	ref, kind, err := c.subject(req.HandoffSubject)
	if err != nil {
		return res, err
	}
	err = c.state.UpdatePlan(c.ctx, ref.plan, func(p *state.Plan) error {
		if ref.task != "" {
			if err := c.fenceHandoff(p, ref, req.Lease); err != nil {
				return err
			}
		}
		h := state.Handoff{From: c.actorID(), Kind: cmp.Or(kind, "note"), Verdict: verdict}
		err := p.PutHandoff(ref.task, &h, req.Body)
		p.Describe(c.event(ref.task, "%s", strings.TrimSuffix("hand off "+h.Kind+" on "+cmp.Or(ref.task, p.ID)+": "+string(verdict), ": ")))
		res = c.handoffView(ref, h)
		return err
	})
	return res, err
}

// fenceHandoff lets anyone write on a task, except a holder that was replaced. The present holder's lease is extended.
func (c *call) fenceHandoff(p *state.Plan, ref taskRef, named string) error {
	t, err := c.task(p, ref.task)
	if err != nil {
		return err
	}
	h := &holder{call: c, ref: ref, agent: c.actorID(), lease: named}
	if t.Progress.Lease != nil && t.Progress.Lease.Agent == h.agent {
		h.lease = cmp.Or(named, c.env.Lease)
	}
	if h.lease != "" && c.env.Agent == "" {
		h.agent = ""
	}
	switch err := t.Progress.Fence(h.agent, h.lease); {
	case t.Progress.GaveUp(h.agent, h.lease):
		return nil
	case err != nil && h.lease == "" && (!errors.Is(err, lease.ErrLost) || p.LiveLease(t.ID) == nil):
		return nil
	}
	if err := h.fence(p, t); err != nil {
		return err
	}
	c.extend(p, t)
	_, err = p.Save(t)
	return err
}

// viewHandoffs calls fn with the revisions of one kind, or of all.
func (c *call) viewHandoffs(req HandoffSubject, fn func(*state.Plan, taskRef, []state.Handoff) error) error {
	ref, kind, err := c.subject(req)
	if err != nil {
		return err
	}
	return c.state.ViewPlan(ref.plan, func(p *state.Plan) error {
		if ref.task != "" && p.Node(ref.task) == nil {
			return c.noSuchTask(p.ID, ref.task)
		}
		all, err := p.Handoffs(ref.task)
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
var HandoffGet = Op[HandoffGetRequest, HandoffWithBody]{Info{
	Name: "handoff.get", Effect: Reads, Summary: "Read a handoff",
	Explain: `Gives the latest revision of --kind, or of any kind. Without --json it prints only the body, byte for byte.`,
}, runHandoffGet}

func runHandoffGet(c *call, req HandoffGetRequest) (res HandoffWithBody, err error) {
	err = c.viewHandoffs(req.HandoffSubject, func(p *state.Plan, ref taskRef, all []state.Handoff) error {
		all = slices.DeleteFunc(all, func(h state.Handoff) bool { return req.Revision != nil && h.Revision != *req.Revision })
		if len(all) == 0 {
			return refuse(NotFound, "%s has no such handoff", cmp.Or(ref.task, "plan "+p.ID)).try(c.cmd("handoff.list", subjectArgs(ref)...))
		}
		found, err := c.withBodies(p, ref.task, all[len(all)-1:])
		if err == nil {
			res = found[0]
		}
		return err
	})
	return res, err
}

func subjectArgs(ref taskRef) []string {
	if ref.task == "" {
		return []string{"--plan", ref.plan}
	}
	return []string{ref.String()}
}

// HandoffListRequest asks for a page of revisions.
type HandoffListRequest struct {
	HandoffSubject
	Page
}

// HandoffListResult is a page of revisions, oldest first.
type HandoffListResult struct {
	Handoffs []Handoff `json:"handoffs"`
	Total    int       `json:"total"`
	Cursor   string    `json:"cursor"`
}

// HandoffList lists the revisions of handoffs.
var HandoffList = Op[HandoffListRequest, HandoffListResult]{Info{
	Name: "handoff.list", Effect: Reads, Summary: "List the handoffs on a task or a plan",
	Explain: `Lists every revision with its kind, author and verdict, oldest first. "handoff get" gives a body.`,
}, runHandoffList}

func runHandoffList(c *call, req HandoffListRequest) (res HandoffListResult, err error) {
	err = c.viewHandoffs(req.HandoffSubject, func(_ *state.Plan, ref taskRef, all []state.Handoff) (err error) {
		res = HandoffListResult{Handoffs: []Handoff{}, Total: len(all)}
		all, res.Cursor, err = cut(c, req.Page, all, func(h state.Handoff) string { return h.ID })
		for _, h := range all {
			res.Handoffs = append(res.Handoffs, c.handoffView(ref, h))
		}
		return err
	})
	return res, err
}

// latestOfEachKind keeps the last of each kind among revisions that are oldest first.
func latestOfEachKind(all []state.Handoff) []state.Handoff {
	latest := map[string]string{}
	for _, h := range all {
		latest[h.Kind] = h.ID
	}
	return slices.DeleteFunc(all, func(h state.Handoff) bool { return latest[h.Kind] != h.ID })
}

// requireApproval refuses while the latest verdict of any kind asks for changes. The task is empty for the plan.
func (c *call) requireApproval(p *state.Plan, task string) error {
	all, err := p.Handoffs(task)
	for _, h := range latestOfEachKind(slices.DeleteFunc(all, func(h state.Handoff) bool { return h.Verdict == "" })) {
		if h.Verdict != state.Approve {
			return refuse(ChangesRequested, "the latest %s verdict on %s is %s: it stands until a %s handoff with --verdict approve", h.Kind, cmp.Or(task, "plan "+p.ID), h.Verdict, h.Kind).
				with(Details{Reason: string(h.Verdict)}).try(c.cmd("handoff.get", append(subjectArgs(taskRef{p.ID, task}), "--kind", h.Kind)...))
		}
	}
	return err
}
