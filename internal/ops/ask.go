package ops

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/ask"
)

func (c *call) askBox() ask.Box { return ask.In(c.state.Git.LocalDir()) }

// askNeeds returns the asks of this clone's workers. They come before other needs, since a worker stands idle.
func (c *call) askNeeds() (needs []Need) {
	// A view may cut a longer subject off, and nobody should allow what they have not seen whole.
	const longestShown = 40
	for _, a := range c.askBox().Open() {
		subject, next := Quoted(a.Subject), c.cmd("ask.allow", a.ID)
		if letters := []rune(subject); len(letters) > longestShown {
			subject, next = string(letters[:longestShown])+"…", c.cmd("ask.list", a.ID)
		}
		reason := fmt.Sprintf("asks to use %s: %s", a.Tool, subject)
		if a.Plan == "" {
			reason = fmt.Sprintf("a worker %s (in %s)", reason, a.Dir)
		}
		needs = append(needs, Need{NeedPermission, a.Plan, a.TaskID, reason, next.Cmd})
	}
	return needs
}

// AskListRequest may name one ask.
type AskListRequest struct {
	ID string `json:"id,omitempty" cli:"arg" jsonschema:"show only this ask"`
}

// AskListResult has the asks that wait for an answer, oldest first.
type AskListResult struct {
	Asks []ask.Ask `json:"asks"`
}

// AskList shows what workers ask.
var AskList = Op[AskListRequest, AskListResult]{Info{
	Name: "ask.list", Effect: Reads, Summary: "Show in full what built-in workers ask permission for",
	Explain: `A built-in worker without a terminal waits when a permission rule says to ask. Asks are local to this clone, and end with their worker.
A person answers with "ask allow" or "ask deny".`,
}, func(c *call, req AskListRequest) (res AskListResult, err error) {
	if err := c.openRepository(); err != nil {
		return res, err
	}
	res.Asks = list(slices.DeleteFunc(c.askBox().Open(), func(a ask.Ask) bool { return req.ID != "" && a.ID != req.ID }))
	if len(res.Asks) > 0 {
		id := res.Asks[0].ID
		c.suggest(c.cmd("ask.allow", id), c.cmd("ask.allow", id, "--remember"), c.cmd("ask.deny", id))
	} else if req.ID != "" {
		return res, c.noSuchAsk(req.ID)
	}
	return res, nil
}}

func (c *call) noSuchAsk(id string) error {
	return refuse(NotFound, "no worker waits for an answer to %q: it was answered, or its worker has ended", id).try(c.cmd("ask.list"))
}

// AskAnswerRequest answers an ask.
type AskAnswerRequest struct {
	ID       string `json:"id" cli:"arg" jsonschema:"the ask's id"`
	Remember bool   `json:"remember,omitempty" jsonschema:"give the same answer to the same question for the rest of the run"`
	Reason   string `json:"reason,omitempty" cli:"text" jsonschema:"words for the model, such as what to do instead"`
}

// AskAnswerResult is an ask with its answer.
type AskAnswerResult struct {
	ask.Ask
	ask.Answer
}

// AskAllow lets a worker go ahead, and AskDeny does not. Neither is ever a tool.
var (
	AskAllow = Op[AskAnswerRequest, AskAnswerResult]{Info{
		Name: "ask.allow", Effect: Writes, Summary: "Let a built-in worker do what it asks",
		Explain: `This is a person's decision, so it is refused with --agent or LODESTAR_AGENT. "ask list" shows each ask in full.`,
	}, func(c *call, req AskAnswerRequest) (AskAnswerResult, error) { return c.answerAsk(req, true) }}

	AskDeny = Op[AskAnswerRequest, AskAnswerResult]{Info{
		Name: "ask.deny", Effect: Writes, Summary: "Refuse what a built-in worker asks",
		Explain: `The model is told, with the reason, and goes on. This is a person's decision, so it is refused with --agent or LODESTAR_AGENT.`,
	}, func(c *call, req AskAnswerRequest) (AskAnswerResult, error) { return c.answerAsk(req, false) }}
)

func (c *call) answerAsk(req AskAnswerRequest, allow bool) (res AskAnswerResult, err error) {
	if c.env.Agent != "" || c.env.Served {
		return res, refuse(InvalidInput, "only a person can answer an ask: run this without --agent and LODESTAR_AGENT")
	}
	if err := c.openRepository(); err != nil {
		return res, err
	}
	res.Answer = ask.Answer{Allow: allow, Remember: req.Remember, Reason: strings.TrimSpace(req.Reason)}
	if res.Ask, err = c.askBox().Answer(req.ID, res.Answer); errors.Is(err, ask.ErrGone) {
		err = c.noSuchAsk(req.ID)
	}
	return res, err
}
