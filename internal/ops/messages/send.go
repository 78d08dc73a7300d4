package messages

import (
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/state"
)

// MsgSendRequest sends a message.
type MsgSendRequest struct {
	To      string `json:"to" value:"RECIPIENT" jsonschema:"agent:NAME for a direct message, or task:ID for a task's thread"`
	Text    string `json:"text" cli:"text" jsonschema:"the message"`
	ReplyTo string `json:"reply_to,omitempty" value:"MESSAGE" jsonschema:"the message_id that this answers"`
}

// MsgSendResult is a message that was stored.
type MsgSendResult struct {
	MessageID string `json:"message_id"`
	To        string `json:"to"`
}

// MsgSend sends a message.
var MsgSend = ops.Op[MsgSendRequest, MsgSendResult]{Info: ops.Info{
	Name: "msg.send", Effect: ops.Writes, Summary: "Send a message to an agent, or post in a task's thread",
	Explain: `The text arrives byte for byte; --text-file spares shell quoting. The recipient, or the agent that claimed the task, is told in its next command.
Post in the thread what whoever works on the task later should know.`,
}, Func: runMsgSend}

// identifySender finds who signs a message. A person need not join, but of several agents none is guessed.
func identifySender(c *ops.Call) error {
	if err := c.RequireActor(); !ops.HasCode(err, ops.Usage) {
		return err
	}
	return nil
}

func runMsgSend(c *ops.Call, req MsgSendRequest) (res MsgSendResult, err error) {
	if req.Text == "" {
		return res, ops.Refuse(ops.InvalidInput, "the text is empty")
	}
	if err := identifySender(c); err != nil {
		return res, err
	}
	box, err := address(c, req.To)
	if err != nil {
		return res, err
	}
	if req.ReplyTo != "" {
		if err := requireMessage(c, req.ReplyTo, box); err != nil {
			return res, err
		}
	}
	message := state.Message{From: c.ActorID(), ReplyTo: req.ReplyTo, Text: req.Text}
	if box.Agent != "" {
		err = c.State.UpdateAgent(c.Ctx, box.Agent, func(a *state.Agent) error {
			if !a.Left.IsZero() {
				c.Warn("%s has left, and will see the message only on joining again", a.Name)
			}
			a.Describe(c.Event("", "message to %s", state.Handle(a.ID)))
			return a.Post(box, &message)
		})
	} else {
		err = c.State.UpdatePlan(c.Ctx, box.Plan, func(p *state.Plan) error {
			if _, err := c.TaskIn(p, box.Task); err != nil {
				return err
			}
			p.Describe(c.Event(box.Task, "post on %s", box.Task))
			return p.Post(box, &message)
		})
	}
	return MsgSendResult{MessageID: message.ID, To: message.To}, err
}

func address(c *ops.Call, to string) (state.Box, error) {
	kind, name, _ := strings.Cut(to, ":")
	switch {
	case name == "":
	case strings.EqualFold(kind, "agent"):
		agent, err := c.FindAgent(name)
		if err != nil {
			return state.Box{}, err
		}
		return state.Box{Agent: agent.ID}, nil
	case strings.EqualFold(kind, "task"), strings.EqualFold(kind, "step"):
		ref, err := c.Locate(name)
		return state.Box{Plan: ref.Plan, Task: ref.Task}, err
	}
	return state.Box{}, ops.Refuse(ops.InvalidInput, "%q is not an address: write agent:NAME or task:ID", to)
}

// requireMessage refuses a reply to a message that neither the box nor the sender's inbox holds.
func requireMessage(c *ops.Call, id string, box state.Box) error {
	boxes := []state.Box{box}
	if c.Actor != nil {
		boxes = append(boxes, state.Box{Agent: c.Actor.ID})
	}
	for _, box := range boxes {
		if mailbox, err := c.State.CurrentBox(box); err != nil || mailbox.Has(id) {
			return err
		}
	}
	return ops.Refuse(ops.NotFound, "no message %q to reply to, in %s or in the sender's inbox", id, box)
}
