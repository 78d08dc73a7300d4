package worker

import (
	"errors"
	"fmt"
	"slices"

	"lodestar/internal/worker/event"
	"lodestar/internal/worker/model"
	"lodestar/internal/worker/transcript"
)

// bulky is the size in bytes from which a result or a call's arguments are worth taking out.
const bulky = 400

// shorten takes the older half of the remaining bulk out of a conversation that does not fit. If there is none, the
// conversation is over, and the next worker starts anew from the files.
func (w *Worker) shorten(cause error) error {
	t := w.Transcript
	left := 0
	for _, m := range t.Messages[t.Shortened:] {
		left += bulk(m)
	}
	if left == 0 {
		full := stopWith(event.ContextFull,
			"the conversation does not fit the model's context, even without its tools' output (%v): "+
				"split the task, or choose a model with more room; the edits are kept", cause)
		return errors.Join(full, t.Add(transcript.Step{Kind: transcript.Ended}))
	}
	upTo := t.Shortened
	for taken := 0; 2*taken < left; upTo++ {
		taken += bulk(t.Messages[upTo])
	}
	w.warn("the conversation does not fit the model's context, so older output was moved to attachments")
	return t.Add(transcript.Step{Kind: transcript.Shortened, Messages: upTo})
}

func bulk(m model.Message) (size int) {
	count := func(text string) {
		if len(text) >= bulky {
			size += len(text)
		}
	}
	for _, call := range m.Calls {
		count(call.Arguments)
	}
	for _, result := range m.Results {
		count(result.Text)
	}
	return size
}

// messages returns the conversation as the model gets it.
func (w *Worker) messages() ([]model.Message, error) {
	messages := slices.Clone(w.Transcript.Messages)
	for i := range messages[:w.Transcript.Shortened] {
		m := &messages[i]
		m.Calls = slices.Clone(m.Calls)
		m.Results = slices.Clone(m.Results)
		for j := range m.Calls {
			err := w.moveToAttachment(&m.Calls[j].Arguments, `{"arguments_moved_to_attachment":%q}`)
			if err != nil {
				return nil, err
			}
		}
		for j := range m.Results {
			err := w.moveToAttachment(&m.Results[j].Text, "[To make room, this result was moved to attachment %s.]")
			if err != nil {
				return nil, err
			}
		}
	}
	return messages, nil
}

// moveToAttachment replaces bulky text by a note, which is a format for the id of the attachment that now has it.
func (w *Worker) moveToAttachment(text *string, note string) error {
	if len(*text) < bulky {
		return nil
	}
	id, err := w.Attachments.Keep(*text)
	if err != nil {
		return err
	}
	*text = fmt.Sprintf(note, id)
	return nil
}
