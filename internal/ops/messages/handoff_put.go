package messages

import (
	"cmp"
	"errors"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/lease"
)

// HandoffPutRequest adds a revision.
type HandoffPutRequest struct {
	HandoffSubject
	Body    string `json:"body,omitempty" cli:"text" jsonschema:"the note, in any format"`
	Verdict string `json:"verdict,omitempty" jsonschema:"approve, revise or reject"`
	Lease   string `json:"lease,omitempty" jsonschema:"the lease_id, when the agent that claimed the task writes"`
}

// HandoffPut adds a revision to a handoff.
var HandoffPut = ops.Op[HandoffPutRequest, Handoff]{Info: ops.Info{
	Name: "handoff.put", Effect: ops.Writes, Summary: "Leave a handoff, which is a note or a verdict, on a task or a plan",
	Explain: `Each put is a new revision of its kind ("note" by default), and all are kept. It needs no lease, so reviewers can write too.
While the latest verdict of any kind is revise or reject, the task cannot be verified, or the plan validated or merged.`,
}, Func: runHandoffPut}

func runHandoffPut(c *ops.Call, req HandoffPutRequest) (res Handoff, err error) {
	verdict, err := ops.OneOf("verdict", req.Verdict, Approve, Revise, Reject)
	if err != nil {
		return res, err
	}
	if req.Body == "" && verdict == "" {
		return res, ops.Refuse(ops.Usage, "a handoff needs a body, from --file or --body, or a --verdict")
	}
	ref, kind, err := ResolveSubject(c, req.HandoffSubject)
	if err != nil {
		return res, err
	}
	if kind == AnswerHandoff {
		if err := RefuseWorkersAnswer(c); err != nil {
			return res, err
		}
	}
	err = c.State.UpdatePlan(c.Ctx, ref.Plan, func(p *state.Plan) error {
		if ref.Task != "" {
			if err := FenceHandoff(c, p, ref, req.Lease); err != nil {
				return err
			}
		}
		h := state.Handoff{From: c.Author(), Kind: cmp.Or(kind, "note"), Verdict: verdict}
		if err := p.PutHandoff(ref.Task, &h, req.Body); err != nil {
			return err
		}
		summary := "hand off " + h.Kind + " on " + cmp.Or(ref.Task, p.ID)
		if verdict != "" {
			summary += ": " + string(verdict)
		}
		p.Describe(c.Event(ref.Task, "%s", summary))
		res = handoffView(c, ref, h)
		return nil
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
	if t.Progress.GaveUp(h.AgentID, h.LeaseID) {
		return nil
	}
	notHolder := t.Progress.Fence(h.AgentID, h.LeaseID)
	replaced := errors.Is(notHolder, lease.ErrLost) && p.LiveLease(t.ID) != nil
	if notHolder != nil && h.LeaseID == "" && !replaced {
		return nil // a reviewer, or anyone else who makes no use of a lease
	}
	if err := h.Fence(p, t); err != nil {
		return err
	}
	c.ExtendWithWork(p, t)
	_, err = p.Save(t)
	return err
}
