package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lodestar/internal/randid"
	"lodestar/internal/worker/event"
	"lodestar/internal/worker/model"
	"lodestar/internal/worker/transcript"
)

// longestWait is the most that the worker waits by itself. A longer limit is its supervisor's to wait out.
const longestWait = time.Minute

// nextReply gets the model's next reply, and records it.
func (w *Worker) nextReply(ctx context.Context) error {
	for retries := 0; ; {
		if err := w.withinLimits(); err != nil {
			return err
		}
		reply, err := w.request(ctx)
		failure, known := errors.AsType[*model.Error](err)
		switch {
		case err == nil:
			return w.recordReply(reply)
		case !known || ctx.Err() != nil:
		case failure.Fault == model.Unusable:
			err = stopWith(event.Unusable, "%v", err)
		case failure.Fault == model.TooLong:
			err = w.shorten(failure)
		case failure.Fault == model.StaleThinking && w.Transcript.HasSigned():
			w.warn("the model no longer accepts its earlier thinking, so that is left out")
			err = w.Transcript.Add(transcript.Step{Kind: transcript.Shortened, Messages: w.Transcript.Shortened})
		case failure.Fault == model.ReasoningRefused && !w.noReasoning:
			w.warn("the model takes tools only without reasoning, so that is turned off; --tool-calls=text keeps it")
			w.noReasoning = true
			continue
		case (failure.Fault == model.NoTools || failure.Fault == model.ReasoningRefused) && w.Fallback != nil:
			w.warn("%v; tools are called in text from here on", err)
			w.Model, w.Fallback = w.Fallback, nil
			w.noReasoning = false
			continue
		case failure.Fault == model.Busy || failure.Fault == model.Broken:
			err = w.backOff(ctx, failure, retries)
			retries++
		case w.Transcript.Turns > 0:
			// What is refused may lie in the conversation, and then resuming it can never work.
			err = fmt.Errorf("%w; if that lasts, start the conversation anew by deleting %s", err, w.Transcript.Path())
		}
		if err != nil {
			return err
		}
	}
}

func (w *Worker) withinLimits() error {
	switch t, limit := w.Transcript, w.Limits; {
	case limit.Turns > 0 && t.Turns >= limit.Turns:
		return stopWith(event.TurnLimit, "the conversation met its limit of %d turns: raise --max-turns to go on",
			limit.Turns)
	case limit.CostUSD > 0 && t.CostUSD >= limit.CostUSD:
		return stopWith(event.CostLimit, "the conversation has cost $%.4g, and the limit is $%g: raise --max-cost to go on",
			t.CostUSD, limit.CostUSD)
	case limit.BudgetUSD > 0 && w.spent >= limit.BudgetUSD:
		return stopWith(event.CostLimit, "the worker has spent $%.4g, and $%.4g was left of the budget: "+
			"raise --budget to go on",
			w.spent, limit.BudgetUSD)
	}
	return nil
}

// request asks the model once, and counts what that cost even if it failed.
func (w *Worker) request(ctx context.Context) (model.Reply, error) {
	messages, err := w.messages()
	if err != nil {
		return model.Reply{}, err
	}
	w.enter(event.Thinking)
	req := model.Request{
		System: fmt.Sprintf(system, w.Dir), Messages: messages, Tools: w.Tools.Described(), NoReasoning: w.noReasoning,
	}
	reply, err := w.Model.Reply(ctx, req, func(piece string) {
		w.Events.Emit(event.Event{Type: event.TextDelta, Text: piece})
	})
	u, cost := reply.Usage, w.Price.Of(reply.Usage)
	if u != (model.Usage{}) {
		usage := event.Usage{InputTokens: u.Input + u.CacheRead + u.CacheWrite, OutputTokens: u.Output, CostUSD: cost}
		w.Events.Emit(event.Event{Type: event.Spent, Usage: usage})
	} else if err == nil && w.Limits.CostUSD+w.Limits.BudgetUSD > 0 {
		err = stopWith(event.Unusable, "the server does not say how many tokens it used, "+
			"so a limit on cost cannot be kept: leave the limit out")
	}
	w.spent += cost
	if cost > 0 {
		if err := w.Transcript.Add(transcript.Step{Kind: transcript.Spent, CostUSD: cost}); err != nil {
			return reply, err
		}
	}
	return reply, err
}

func (w *Worker) backOff(ctx context.Context, failure *model.Error, retries int) error {
	wait := failure.Wait(retries)
	until := time.Now().Add(wait).UTC().Truncate(time.Millisecond)
	switch {
	case wait > longestWait:
		return &stopError{event.Limited, fmt.Sprintf("%v; it asks to wait for %s", failure, wait.Round(time.Second)), until}
	case retries >= w.Limits.Retries && failure.Fault == model.Busy:
		return stopWith(event.Limited, "%v (retries: %d)", failure, retries)
	case retries >= w.Limits.Retries:
		return stopWith(event.Failed, "%v (retries: %d)", failure, retries)
	}
	w.enter(event.Waiting)
	text := fmt.Sprintf("%v; retry %d of %d in %s", failure, retries+1, w.Limits.Retries, wait.Round(time.Millisecond))
	w.Events.Emit(event.Event{Type: event.Retry, Text: w.Redact(text), Until: until})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}

func (w *Worker) recordReply(reply model.Reply) error {
	if reply.Stop == model.Refused {
		// The same conversation would be refused again.
		refused := stopWith(event.Failed, "the model refused to go on: %q", reply.Text)
		return errors.Join(refused, w.Transcript.Add(transcript.Step{Kind: transcript.Ended}))
	}
	reply.Role = model.Assistant
	for i, call := range reply.Calls {
		// Calls in text have no ids, and some servers repeat one.
		same := func(c model.Call) bool { return c.ID == call.ID }
		hasSame := func(m model.Message) bool { return slices.ContainsFunc(m.Calls, same) }
		earlier := slices.ContainsFunc(w.Transcript.Messages, hasSame)
		if reply.Signed == nil && (call.ID == "" || earlier || slices.ContainsFunc(reply.Calls[:i], same)) {
			reply.Calls[i].ID = randid.New(9)
		}
	}
	step := transcript.Step{Kind: transcript.Reply, Message: reply.Message, Stop: reply.Stop}
	if err := w.Transcript.Add(step); err != nil {
		return err
	}
	if reply.Text != "" {
		w.Events.Emit(event.Event{Type: event.TextFinal, Text: reply.Text})
	}
	return nil
}
