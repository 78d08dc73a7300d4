package model

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

// TextTools gives tools to a model without tool calling: they are described in the system prompt, and calls are read
// from its words.
type TextTools struct{ Model }

const (
	callOpen, callClose = "<tool_call>", "</tool_call>"
	resultOpen          = "<tool_result"

	textualRules = `

To use a tool, write this, with the arguments as JSON that fits the tool's schema:

` + callOpen + `
{"name": "read", "arguments": {"path": "README.md"}}
` + callClose + `

You may write several calls. Then stop: the results come in the next message. A reply without a call is your final answer.

The tools:
`
)

// Reply implements Model.
func (t TextTools) Reply(ctx context.Context, req Request, delta func(string)) (Reply, error) {
	plain := Request{System: req.System + textualRules}
	for _, tool := range req.Tools {
		plain.System += fmt.Sprintf("\n%s: %s\n%s\n", tool.Name, tool.Description, tool.Schema)
	}
	for _, m := range req.Messages {
		plain.Messages = append(plain.Messages, Message{Role: m.Role, Text: asText(m)})
	}
	// The words before the first call are passed on. What may be the start of a call is held back.
	var held string
	reply, err := t.Model.Reply(ctx, plain, func(piece string) {
		held += piece
		at := strings.Index(held, callOpen)
		if at < 0 {
			at = strings.LastIndexByte(held, '<')
			if at < 0 || !strings.HasPrefix(callOpen, held[at:]) {
				at = len(held)
			}
		}
		if at > 0 {
			delta(held[:at])
			held = held[at:]
		}
	})
	// Some servers read the tags themselves.
	words, calls := readCalls(reply.Text)
	reply.Text = words
	reply.Calls = append(reply.Calls, calls...)
	reply.Signed = nil
	if err == nil && len(calls) == 0 && held != "" {
		delta(held)
	}
	return reply, err
}

func asText(m Message) string {
	var text strings.Builder
	for _, result := range m.Results {
		fmt.Fprintf(&text, "%s error=\"%t\">\n%s\n</tool_result>\n", resultOpen, result.IsError, result.Text)
	}
	text.WriteString(m.Text)
	for _, call := range m.Calls {
		if call.Name == "" {
			fmt.Fprintf(&text, "\n%s\n%s\n%s", callOpen, call.Arguments, callClose)
		} else {
			fmt.Fprintf(&text, "\n%s\n{\"name\": %q, \"arguments\": %s}\n%s", callOpen, call.Name, call.Object(), callClose)
		}
	}
	return strings.TrimSpace(text.String())
}

// readCalls parts a reply into words and calls. A call that cannot be read has no name, and its text as arguments.
func readCalls(text string) (words string, calls []Call) {
	for {
		before, after, found := strings.Cut(text, callOpen)
		if invented := strings.Index(before, resultOpen); invented >= 0 && len(calls) > 0 {
			// The model went on to make up a result, and all that follows rests on it.
			before, found = before[:invented], false
		}
		words += before
		if !found {
			return strings.TrimSpace(words), calls
		}
		body := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(after), "```json"), "```")
		if !strings.HasPrefix(strings.TrimSpace(body), "{") && !strings.HasPrefix(after, "\n") {
			words, text = words+callOpen, after // it only speaks of the tag
			continue
		}
		// The JSON says where it ends, since a string in it may hold the closing tag.
		var written struct {
			Name      string
			Arguments json.RawMessage
		}
		decoder := json.NewDecoder(strings.NewReader(body))
		if decoder.Decode(&written) != nil || written.Name == "" {
			body, text, _ = strings.Cut(body, callClose)
			calls = append(calls, Call{Arguments: strings.TrimSpace(body)})
			continue
		}
		arguments := string(written.Arguments)
		_ = json.Unmarshal(written.Arguments, &arguments) // some models write the object as a string
		calls = append(calls, Call{Name: written.Name, Arguments: arguments})
		text = strings.TrimPrefix(strings.TrimLeft(body[decoder.InputOffset():], "` \r\n\t"), callClose)
	}
}
