package messages

import (
	"slices"
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
)

// MsgAckRequest acknowledges messages.
type MsgAckRequest struct {
	Cursor string `json:"cursor" cli:"arg" jsonschema:"a cursor from msg inbox or msg thread"`
}

// MsgAckResult counts the messages that were newly acknowledged.
type MsgAckResult struct {
	Acknowledged int `json:"acknowledged"`
}

// MsgAck acknowledges the messages up to a cursor.
var MsgAck = ops.Op[MsgAckRequest, MsgAckResult]{Info: ops.Info{
	Name: "msg.ack", Effect: ops.Writes, Summary: "Acknowledge the messages up to a cursor",
	Explain: `Covers exactly the messages that were read up to the cursor, and none that arrived since.`,
}, Func: runMsgAck}

func runMsgAck(c *ops.Call, req MsgAckRequest) (res MsgAckResult, err error) {
	if err := c.RequireActor(); err != nil {
		return res, err
	}
	at, err := parsePosition(c, req.Cursor)
	if err != nil {
		return res, err
	}
	box := state.Box{Agent: c.Actor.ID}
	if thread, ok := strings.CutPrefix(at.scope, "task:"); ok {
		box.Agent = ""
		box.Plan, box.Task, _ = strings.Cut(thread, "/")
		if plan.CheckID(box.Plan) != nil || plan.CheckID(box.Task) != nil {
			return res, ops.BadCursor(req.Cursor)
		}
	}
	if at.scope != box.String() {
		return res, ops.Refuse(ops.CursorInvalid,
			"the cursor belongs to %.80q, which is neither a thread nor the inbox of %s", at.scope, c.Actor.Name)
	}
	ids, err := messagesBefore(c, box, at)
	if err != nil {
		return res, err
	}
	err = c.State.UpdateAgent(c.Ctx, c.Actor.ID, func(a *state.Agent) error {
		fresh := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return a.Acked(box, id) })
		res.Acknowledged = len(fresh)
		a.Describe(c.Event("", "acknowledge %s", phrase.Count(len(fresh), "message")))
		for _, id := range fresh {
			if err := a.Ack(box, id); err != nil {
				return err
			}
		}
		return nil
	})
	c.ActorStale = true
	return res, err
}

// messagesBefore lists the messages of a box that a reader at this position has passed.
func messagesBefore(c *ops.Call, box state.Box, at position) ([]string, error) {
	ids, err := newIn(c, box, "", at.from)
	if err != nil || at.to == "" {
		return ids, err
	}
	added, err := newIn(c, box, at.from, at.to)
	if err != nil {
		return nil, err
	}
	return append(ids, lists.UpTo(added, at.offset)...), nil
}
