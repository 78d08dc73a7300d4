package ops

import (
	"strings"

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
var MsgSend = Op[MsgSendRequest, MsgSendResult]{Info{
	Name: "msg.send", Effect: Writes, Summary: "Send a message to an agent, or post in a task's thread",
	Explain: `The text arrives byte for byte; --text-file spares shell quoting. The recipient, or the task's holder, is told in its next command.
Post in the thread what whoever works on the task later should know.`,
}, runMsgSend}

// identifySender is identify for writes that are signed: a person need not join, but of several agents none is guessed.
func (c *call) identifySender() error {
	if err := c.requireActor(); !hasCode(err, Usage) {
		return err
	}
	return nil
}

func runMsgSend(c *call, req MsgSendRequest) (res MsgSendResult, err error) {
	if req.Text == "" {
		return res, refuse(InvalidInput, "the text is empty")
	}
	if err := c.identifySender(); err != nil {
		return res, err
	}
	box, err := c.address(req.To)
	if err == nil && req.ReplyTo != "" {
		err = c.requireMessage(req.ReplyTo, box)
	}
	if err != nil {
		return res, err
	}
	message := state.Message{From: c.actorID(), ReplyTo: req.ReplyTo, Text: req.Text}
	if box.Agent != "" {
		err = c.state.UpdateAgent(c.ctx, box.Agent, func(a *state.Agent) error {
			if !a.Left.IsZero() {
				c.warn("%s has left, and will see the message only on joining again", a.Name)
			}
			a.Describe(c.event("", "message to %s", state.Handle(a.ID)))
			return a.Post(box, &message)
		})
	} else {
		err = c.state.UpdatePlan(c.ctx, box.Plan, func(p *state.Plan) error {
			if _, err := c.task(p, box.Task); err != nil {
				return err
			}
			p.Describe(c.event(box.Task, "post on %s", box.Task))
			return p.Post(box, &message)
		})
	}
	return MsgSendResult{message.ID, message.To}, err
}

func (c *call) address(to string) (state.Box, error) {
	switch kind, name, _ := strings.Cut(to, ":"); {
	case name == "":
	case strings.EqualFold(kind, "agent"):
		agent, err := c.findAgent(name)
		if err != nil {
			return state.Box{}, err
		}
		return state.Box{Agent: agent.ID}, nil
	case strings.EqualFold(kind, "task"), strings.EqualFold(kind, "step"):
		ref, err := c.locate(name)
		return state.Box{Plan: ref.plan, Task: ref.task}, err
	}
	return state.Box{}, refuse(InvalidInput, "%q is not an address: write agent:NAME or task:ID", to)
}

// requireMessage refuses a reply to a message that neither the box nor the sender's inbox holds.
func (c *call) requireMessage(id string, box state.Box) error {
	boxes := []state.Box{box}
	if c.actor != nil {
		boxes = append(boxes, state.Box{Agent: c.actor.ID})
	}
	for _, box := range boxes {
		if mailbox, err := c.state.CurrentBox(box); err != nil || mailbox.Has(id) {
			return err
		}
	}
	return refuse(NotFound, "no message %q to reply to, in %s or in the sender's inbox", id, box)
}
