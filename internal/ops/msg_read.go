package ops

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/state"
	"lodestar/plan"
)

// Message is a direct message or a post.
type Message struct {
	MessageID string `json:"message_id"`
	// FromAgentID and From are empty for a person who had not joined.
	FromAgentID string    `json:"from_agent_id"`
	From        string    `json:"from"`
	ReplyTo     string    `json:"reply_to,omitempty"`
	Text        string    `json:"text"`
	CreatedAt   time.Time `json:"created_at"`
}

// Messages is a page of an inbox or a thread, oldest first.
type Messages struct {
	Messages []Message `json:"messages"`
	Cursor   string    `json:"cursor"`
	// More is true if the page ended before the messages did.
	More bool `json:"more"`
}

// MsgInboxRequest reads direct messages.
type MsgInboxRequest struct {
	Feed
	All  bool   `json:"all,omitempty" jsonschema:"include messages that were acknowledged"`
	Wait string `json:"wait,omitempty" value:"DURATION" jsonschema:"how long to wait for a message, such as 1m"`
}

// MsgInbox reads the acting agent's direct messages.
var MsgInbox = Op[MsgInboxRequest, Messages]{Info{
	Name: "msg.inbox", Effect: Reads, Summary: "Read direct messages",
	Explain: `Gives the messages that are not acknowledged yet, or with --since all that came after a cursor.
Reading changes nothing: pass the cursor to "msg ack" once they are dealt with. A wait that finds nothing gives an empty list.`,
}, runMsgInbox}

func runMsgInbox(c *call, req MsgInboxRequest) (res Messages, err error) {
	patience, err := Duration("wait", req.Wait)
	if err = cmp.Or(err, c.requireActor()); err != nil {
		return res, err
	}
	box := state.Box{Agent: c.actor.ID}
	skip := func(_ *state.Mailbox, id string) bool { return req.Since == "" && !req.All && c.actor.Acked(box, id) }
	waitErr := c.await(box.Ref(), patience, func() (bool, time.Time) {
		res, err = c.readBox(box, req.Feed, skip)
		return err != nil || len(res.Messages) > 0, time.Time{}
	})
	c.suggestReading(res, "msg.inbox")
	return res, cmp.Or(waitErr, err)
}

// MsgThreadRequest reads a task's thread.
type MsgThreadRequest struct {
	TaskRequest
	Feed
	Unread bool `json:"unread,omitempty" jsonschema:"leave out the acting agent's own posts and those that it acknowledged"`
}

// MsgThread reads a task's thread.
var MsgThread = Op[MsgThreadRequest, Messages]{Info{
	Name: "msg.thread", Effect: Reads, Summary: "Read a task's thread",
	Explain: `Gives the posts on a task, oldest first. The task's holder is reminded of posts until it passes the cursor to "msg ack".`,
}, runMsgThread}

func runMsgThread(c *call, req MsgThreadRequest) (res Messages, err error) {
	ref, err := c.locateAs(req.Task)
	if err == nil {
		err = c.viewTask(ref, func(*state.Plan, *plan.Task) error { return nil })
	}
	args := []string{ref.String()}
	if err == nil && req.Unread {
		args, err = append(args, "--unread"), c.requireActor()
	}
	if err != nil {
		return res, err
	}
	res, err = c.readBox(state.Box{Plan: ref.plan, Task: ref.task}, req.Feed, func(thread *state.Mailbox, id string) bool {
		return req.Unread && c.hasSeen(thread, id)
	})
	c.suggestReading(res, "msg.thread", args...)
	return res, err
}

// hasSeen reports whether the acting agent wrote a post or acknowledged it.
func (c *call) hasSeen(thread *state.Mailbox, id string) bool {
	if c.actor.Acked(thread.Box, id) {
		return true
	}
	header, _ := thread.Header(id) // one that cannot be read is reported to whoever reads it
	return header.From == c.actor.ID
}

func (c *call) suggestReading(res Messages, op string, args ...string) {
	if len(res.Messages) > 0 && c.actor != nil {
		c.suggest(c.cmd("msg.ack", c.asActor(res.Cursor)...))
	}
	if res.More {
		c.suggest(c.cmd(op, c.asActor(append(args, "--since", res.Cursor)...)...))
	}
}

// newIn lists the messages that one commit of a box adds to another.
func (c *call) newIn(box state.Box, from, to gitstore.Hash) ([]string, error) {
	earlier, err := c.state.OpenBox(box, from)
	if err != nil {
		return nil, err
	}
	later, err := c.state.OpenBox(box, to)
	if err != nil {
		return nil, err
	}
	return later.Since(earlier)
}

func (c *call) readBox(box state.Box, feed Feed, skip func(*state.Mailbox, string) bool) (res Messages, err error) {
	limit, err := pageSize(feed.Limit, defaultLimit)
	if err != nil {
		return res, err
	}
	at, err := c.positionIn(box.String(), feed.Since)
	if err != nil {
		return res, err
	}
	now, err := c.state.CurrentBox(box)
	if err != nil {
		return res, err
	}
	res.Messages, c.read = []Message{}, box
	between := func(from, to gitstore.Hash) ([]string, error) { return c.newIn(box, from, to) }
	res.More, err = advance(&at, now.Commit(), limit, between, func(id string) (bool, error) {
		if !now.Has(id) || skip(now, id) {
			return false, nil
		}
		m, err := now.Message(id)
		res.Messages = append(res.Messages, c.messageView(m))
		return true, err
	})
	res.Cursor = at.cursor()
	return res, err
}

func (c *call) messageView(m state.Message) Message {
	return Message{m.ID, m.From, c.agentName(m.From), m.ReplyTo, m.Text, m.Created}
}

// MsgAckRequest acknowledges messages.
type MsgAckRequest struct {
	Cursor string `json:"cursor" cli:"arg" jsonschema:"a cursor from msg inbox or msg thread"`
}

// MsgAckResult counts the messages that were newly acknowledged.
type MsgAckResult struct {
	Acknowledged int `json:"acknowledged"`
}

// MsgAck acknowledges the messages up to a cursor.
var MsgAck = Op[MsgAckRequest, MsgAckResult]{Info{
	Name: "msg.ack", Effect: Writes, Summary: "Acknowledge the messages up to a cursor",
	Explain: `Covers exactly the messages that were read up to the cursor, and none that arrived since.`,
}, runMsgAck}

func runMsgAck(c *call, req MsgAckRequest) (res MsgAckResult, err error) {
	if err := c.requireActor(); err != nil {
		return res, err
	}
	at, err := c.parsePosition(req.Cursor)
	if err != nil {
		return res, err
	}
	box := state.Box{Agent: c.actor.ID}
	if thread, ok := strings.CutPrefix(at.scope, "task:"); ok {
		box.Agent = ""
		if box.Plan, box.Task, _ = strings.Cut(thread, "/"); cmp.Or(plan.CheckID(box.Plan), plan.CheckID(box.Task)) != nil {
			return res, badCursor(req.Cursor)
		}
	}
	if at.scope != box.String() {
		return res, refuse(CursorInvalid, "the cursor belongs to %.80q, which is neither a thread nor the inbox of %s", at.scope, c.actor.Name)
	}
	ids, err := c.newIn(box, "", at.from)
	if err == nil && at.to != "" {
		var added []string
		added, err = c.newIn(box, at.from, at.to)
		ids = append(ids, added[:min(at.offset, len(added))]...)
	}
	if err != nil {
		return res, err
	}
	err = c.state.UpdateAgent(c.ctx, c.actor.ID, func(a *state.Agent) error {
		fresh := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return a.Acked(box, id) })
		res.Acknowledged = len(fresh)
		a.Describe(c.event("", "acknowledge %s", Count(len(fresh), "message")))
		for _, id := range fresh {
			if err := a.Ack(box, id); err != nil {
				return err
			}
		}
		return nil
	})
	c.actorStale = true
	return res, err
}
