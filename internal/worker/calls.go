package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"lodestar/internal/ask"
	"lodestar/internal/worker/event"
	"lodestar/internal/worker/model"
	"lodestar/internal/worker/permit"
	"lodestar/internal/worker/tool"
	"lodestar/internal/worker/transcript"
)

// The model is told these in place of a result.
var (
	errCutOff = errors.New("the worker was stopped in the middle of this call, and its result is lost. " +
		"All of it, some of it or none may have happened: look before you repeat it")
	errTruncated = errors.New("your reply met the limit on its length in the middle of this call, " +
		"so it was not run: do it in smaller steps")
)

// runPendingCalls runs the calls in order. Each is recorded before it starts and after it ends, so none runs twice.
func (w *Worker) runPendingCalls(ctx context.Context) error {
	for len(w.Transcript.Pending) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := w.handleCall(ctx, w.Transcript.Pending[0]); err != nil {
			return err
		}
	}
	return nil
}

// handleCall runs or refuses the first pending call, and records the result.
func (w *Worker) handleCall(ctx context.Context, call model.Call) error {
	action, invalid := w.Tools.Prepare(call)
	about := event.Event{CallID: call.ID, Tool: call.Name, Subject: action.Subject}
	w.enter(event.Acting)
	w.report(about, event.Event{Type: event.ToolStart, Arguments: call.Arguments})
	switch t := w.Transcript; {
	case t.Begun:
		return w.recordResult(about, "", errCutOff)
	case t.Stop == model.Cut && len(t.Pending) == 1:
		return w.recordResult(about, "", errTruncated)
	case invalid != nil:
		return w.recordResult(about, "", invalid)
	}
	denial, err := w.permit(ctx, about, action.Request)
	if err != nil {
		return err
	}
	if denial != nil {
		return w.recordResult(about, "", denial)
	}
	output, failure, err := w.run(ctx, about, action)
	if err != nil {
		return err
	}
	return w.recordResult(about, output, failure)
}

// recordResult stores and reports what the model is told of a call: its output, or why it failed.
func (w *Worker) recordResult(about event.Event, output string, failure error) error {
	if failure != nil {
		output = failure.Error()
	}
	if strings.TrimSpace(output) == "" {
		output = "(no output)" // Anthropic refuses blank text
	}
	output = w.Attachments.Cut(w.Redact(strings.ToValidUTF8(output, "\uFFFD")))
	result := model.Result{CallID: about.CallID, Text: output, IsError: failure != nil}
	if err := w.Transcript.Add(transcript.Step{Kind: transcript.Result, Result: result}); err != nil {
		return err
	}
	w.report(about, event.Event{Type: event.ToolResult, Text: result.Text, IsError: result.IsError})
	return nil
}

// report emits an event about a call.
func (w *Worker) report(about, e event.Event) {
	e.CallID, e.Tool, e.Subject = about.CallID, about.Tool, about.Subject
	w.Events.Emit(e)
}

// run runs a call. A failure is for the model to read, and an error ends the work.
func (w *Worker) run(ctx context.Context, about event.Event, action tool.Action) (output string, failure, err error) {
	if err := w.Transcript.Add(transcript.Step{Kind: transcript.Begun}); err != nil {
		return "", nil, err
	}
	output, failure = action.Run(ctx, func(lines string) {
		w.report(about, event.Event{Type: event.ToolUpdate, Text: w.Redact(lines)})
	})
	if failure != nil {
		err = ctx.Err() // the call was cut off, as the next process will say
	}
	return output, failure, err
}

// permit returns why a call may not run, if it may not. No answer of a person's lifts a rule that denies.
func (w *Worker) permit(ctx context.Context, about event.Event, req permit.Request) (denial, err error) {
	verdict, rule := w.Rules.Decide(req)
	switch verdict {
	case permit.Allow:
		return nil, nil
	case permit.Deny:
		return fmt.Errorf("denied by the rule %s", rule), nil
	}
	answer, known := w.Memory.Recall(req)
	if !known {
		answer, err = w.askPerson(ctx, about, req)
		if err != nil {
			return nil, fmt.Errorf("ask for permission: %w", err)
		}
	}
	if !answer.Allow {
		denial = errors.New(strings.TrimSuffix("denied by a person: "+answer.Reason, ": "))
	}
	return denial, nil
}

// askPerson waits for a person's answer, and keeps it if it is meant to last.
func (w *Worker) askPerson(ctx context.Context, about event.Event, req permit.Request) (ask.Answer, error) {
	w.enter(event.Asking)
	var id string
	answer, err := w.Person.Ask(ctx, req, func(askID, text string) {
		id = askID
		w.report(about, event.Event{Type: event.PermissionAsked, AskID: id, Text: text})
	})
	if err != nil {
		return ask.Answer{}, err
	}
	if answer.Remember {
		if err := w.Memory.Keep(req, answer); err != nil {
			return ask.Answer{}, err
		}
	}
	verb := "Denied"
	if answer.Allow {
		verb = "Allowed"
	}
	text := fmt.Sprintf("%s %s: %s", verb, req.Tool, req.Subject)
	w.report(about, event.Event{Type: event.PermissionReplied, AskID: id, Answer: &answer, Text: text})
	w.enter(event.Acting)
	return answer, nil
}
