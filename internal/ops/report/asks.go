package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/ask"
	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
)

func askBox(c *ops.Call) ask.Box { return ask.In(c.State.Git.LocalDir()) }

// askNeeds returns the asks of this clone's workers. They come before other needs, since a worker stands idle.
func askNeeds(c *ops.Call) (needs []ops.Need) {
	// A view may cut a longer subject off, and nobody should allow what they have not seen whole.
	const longestShown = 40
	for _, a := range askBox(c).Open() {
		subject, next := phrase.Quoted(a.Subject), c.Command("ask.allow", a.ID)
		if letters := []rune(subject); len(letters) > longestShown {
			subject, next = string(letters[:longestShown])+"…", c.Command("ask.list", a.ID)
		}
		reason := fmt.Sprintf("asks to use %s: %s", a.Tool, subject)
		if a.Plan == "" {
			reason = fmt.Sprintf("a worker %s (in %s)", reason, a.Dir)
		}
		need := ops.Need{Kind: ops.NeedPermission, Plan: a.Plan, TaskID: a.TaskID, Reason: reason, Cmd: next.Cmd}
		need.Intent = next.Intent
		need.Key = string(ops.NeedPermission) + ":" + a.ID
		needs = append(needs, need)
	}
	return needs
}

// AskListRequest may name one ask.
type AskListRequest struct {
	ID string `json:"id,omitempty" cli:"arg" jsonschema:"show only this request"`
}

// AskListResult has the asks that wait for an answer, oldest first.
type AskListResult struct {
	Asks []ask.Ask `json:"asks"`
}

// AskList shows what workers ask.
var AskList = ops.Op[AskListRequest, AskListResult]{Info: ops.Info{
	Name: "ask.list", Effect: ops.Reads, Summary: "Show in full what built-in workers ask permission for",
	Explain: `A built-in worker without a terminal waits when a permission rule says to ask. Such requests are local to this clone, and end with their worker.
A person answers with "ask allow" or "ask deny".`,
}, Func: func(c *ops.Call, req AskListRequest) (res AskListResult, err error) {
	if err := c.OpenRepository(); err != nil {
		return res, err
	}
	isOther := func(a ask.Ask) bool { return req.ID != "" && a.ID != req.ID }
	res.Asks = lists.OrEmpty(slices.DeleteFunc(askBox(c).Open(), isOther))
	if len(res.Asks) > 0 {
		id := res.Asks[0].ID
		c.Suggest(c.Command("ask.allow", id), c.Command("ask.allow", id, "--remember"), c.Command("ask.deny", id))
	} else if req.ID != "" {
		return res, noSuchAsk(c, req.ID)
	}
	return res, nil
}}

func noSuchAsk(c *ops.Call, id string) error {
	const gone = "no worker waits for an answer to %q: it was answered, or its worker has ended"
	return ops.Refuse(ops.NotFound, gone, id).Try(c.Command("ask.list"))
}

// AskAnswerRequest answers an ask.
type AskAnswerRequest struct {
	ID       string `json:"id" cli:"arg" jsonschema:"the request's id, from ask list"`
	Remember bool   `json:"remember,omitempty" jsonschema:"give the same answer to the same question from now on"`
	Reason   string `json:"reason,omitempty" cli:"text" jsonschema:"words for the model, such as what to do instead"`
}

// AskAnswerResult is an ask with its answer.
type AskAnswerResult struct {
	ask.Ask
	ask.Answer
}

// AskAllow lets a worker go ahead, and AskDeny does not. Neither is ever a tool.
var (
	AskAllow = ops.Op[AskAnswerRequest, AskAnswerResult]{Info: ops.Info{
		Name: "ask.allow", Effect: ops.Writes, Summary: "Let a built-in worker do what it asks",
		Explain: `This is a person's decision, so it is refused with --agent or LODESTAR_AGENT. "ask list" shows each request in full.`,
	}, Func: func(c *ops.Call, req AskAnswerRequest) (AskAnswerResult, error) { return answerAsk(c, req, true) }}

	AskDeny = ops.Op[AskAnswerRequest, AskAnswerResult]{Info: ops.Info{
		Name: "ask.deny", Effect: ops.Writes, Summary: "Refuse what a built-in worker asks",
		Explain: `The model is told, with the reason, and goes on. This is a person's decision, so it is refused with --agent or LODESTAR_AGENT.`,
	}, Func: func(c *ops.Call, req AskAnswerRequest) (AskAnswerResult, error) { return answerAsk(c, req, false) }}
)

func answerAsk(c *ops.Call, req AskAnswerRequest, allow bool) (res AskAnswerResult, err error) {
	if c.Env.Agent != "" || c.Env.Served {
		return res, ops.Refuse(ops.InvalidInput, "only a person can answer an ask: "+
			"run this without --agent and LODESTAR_AGENT")
	}
	if err := c.OpenRepository(); err != nil {
		return res, err
	}
	res.Answer = ask.Answer{Allow: allow, Remember: req.Remember, Reason: strings.TrimSpace(req.Reason)}
	res.Ask, err = askBox(c).Answer(req.ID, res.Answer)
	if errors.Is(err, ask.ErrGone) {
		err = noSuchAsk(c, req.ID)
	}
	return res, err
}
