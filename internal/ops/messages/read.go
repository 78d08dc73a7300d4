package messages

import (
	"cmp"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/ops"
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
var MsgInbox = ops.Op[MsgInboxRequest, Messages]{Info: ops.Info{
	Name: "msg.inbox", Effect: ops.Reads, Summary: "Read direct messages",
	Explain: `Gives the messages that are not acknowledged yet, or with --since all that came after a cursor.
Reading changes nothing: pass the cursor to "msg ack" once they are dealt with. A wait that finds nothing gives an empty list.`,
}, Func: runMsgInbox}

func runMsgInbox(c *ops.Call, req MsgInboxRequest) (res Messages, err error) {
	patience, err := ops.Duration("wait", req.Wait)
	if err != nil {
		return res, err
	}
	if err := c.RequireActor(); err != nil {
		return res, err
	}
	box := state.Box{Agent: c.Actor.ID}
	skip := func(_ *state.Mailbox, id string) bool { return req.Since == "" && !req.All && c.Actor.Acked(box, id) }
	waitErr := c.Await(box.Ref(), patience, func() (bool, time.Time) {
		res, err = readBox(c, box, req.Feed, skip)
		return err != nil || len(res.Messages) > 0, time.Time{}
	})
	suggestReading(c, res, "msg.inbox")
	return res, cmp.Or(waitErr, err)
}

// MsgThreadRequest reads a task's thread.
type MsgThreadRequest struct {
	ops.TaskRequest
	Feed
	Unread bool `json:"unread,omitempty" jsonschema:"leave out the acting agent's own posts and those that it acknowledged"`
}

// MsgThread reads a task's thread.
var MsgThread = ops.Op[MsgThreadRequest, Messages]{Info: ops.Info{
	Name: "msg.thread", Effect: ops.Reads, Summary: "Read a task's thread",
	Explain: `Gives the posts on a task, oldest first. The agent that claimed the task is reminded of posts until it passes the cursor to "msg ack".`,
}, Func: runMsgThread}

func runMsgThread(c *ops.Call, req MsgThreadRequest) (res Messages, err error) {
	ref, err := c.LocateAs(req.Task)
	if err != nil {
		return res, err
	}
	if err := c.ViewTask(ref, func(*state.Plan, *plan.Task) error { return nil }); err != nil {
		return res, err
	}
	args := []string{ref.String()}
	if req.Unread {
		if err := c.RequireActor(); err != nil {
			return res, err
		}
		args = append(args, "--unread")
	}
	skip := func(thread *state.Mailbox, id string) bool { return req.Unread && c.HasSeen(thread, id) }
	res, err = readBox(c, state.Box{Plan: ref.Plan, Task: ref.Task}, req.Feed, skip)
	suggestReading(c, res, "msg.thread", args...)
	return res, err
}

func suggestReading(c *ops.Call, res Messages, op string, args ...string) {
	if len(res.Messages) > 0 && c.Actor != nil {
		c.Suggest(c.Command("msg.ack", c.AsActor(res.Cursor)...))
	}
	if res.More {
		c.Suggest(c.Command(op, c.AsActor(append(args, "--since", res.Cursor)...)...))
	}
}

// newIn lists the messages that one commit of a box adds to another.
func newIn(c *ops.Call, box state.Box, from, to gitstore.Hash) ([]string, error) {
	earlier, err := c.State.OpenBox(box, from)
	if err != nil {
		return nil, err
	}
	later, err := c.State.OpenBox(box, to)
	if err != nil {
		return nil, err
	}
	return later.Since(earlier)
}

func readBox(c *ops.Call, box state.Box, feed Feed, skip func(*state.Mailbox, string) bool) (res Messages, err error) {
	limit, err := ops.PageSize(feed.Limit, ops.DefaultLimit)
	if err != nil {
		return res, err
	}
	at, err := positionIn(c, box.String(), feed.Since)
	if err != nil {
		return res, err
	}
	now, err := c.State.CurrentBox(box)
	if err != nil {
		return res, err
	}
	res.Messages = []Message{}
	c.Read = box
	between := func(from, to gitstore.Hash) ([]string, error) { return newIn(c, box, from, to) }
	res.More, err = advance(&at, now.Commit(), limit, between, func(id string) (bool, error) {
		if !now.Has(id) || skip(now, id) {
			return false, nil
		}
		m, err := now.Message(id)
		res.Messages = append(res.Messages, MessageView(c, m))
		return true, err
	})
	res.Cursor = at.cursor()
	return res, err
}

// MessageView returns a stored message as it is shown.
func MessageView(c *ops.Call, m state.Message) Message {
	return Message{
		MessageID: m.ID, FromAgentID: m.From, From: c.AgentName(m.From),
		ReplyTo: m.ReplyTo, Text: m.Text, CreatedAt: m.Created,
	}
}
