package messages

import (
	"cmp"
	"slices"

	"lodestar/internal/ops"
	"lodestar/internal/state"
)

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
		if req.Revision != nil {
			all = slices.DeleteFunc(all, func(h state.Handoff) bool { return h.Revision != *req.Revision })
		}
		if len(all) == 0 {
			return ops.Refuse(ops.NotFound, "%s has no such handoff", cmp.Or(ref.Task, "plan "+p.ID)).
				Try(c.Command("handoff.list", SubjectArgs(ref)...))
		}
		latest := all[len(all)-1]
		body, err := p.HandoffBody(ref.Task, latest)
		if err != nil {
			return err
		}
		res = HandoffWithBody{Handoff: handoffView(c, ref, latest), Body: body}
		return nil
	})
	return res, err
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

// viewHandoffs calls fn with the revisions of one kind, or with all but a task's reasons.
func viewHandoffs(c *ops.Call, req HandoffSubject, fn func(*state.Plan, ops.TaskRef, []state.Handoff) error) error {
	ref, kind, err := ResolveSubject(c, req)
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
		if kind == "" && ref.Task != "" {
			return fn(p, ref, slices.DeleteFunc(all, IsReason))
		}
		return fn(p, ref, slices.DeleteFunc(all, func(h state.Handoff) bool { return kind != "" && h.Kind != kind }))
	})
}
