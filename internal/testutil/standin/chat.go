package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// Chat is OpenAI's Chat Completions protocol.
type Chat struct {
	// Call gives the program's tool, and its arguments, for a turn that sets Shell, Write or Tool.
	Call func(Turn) (name string, arguments map[string]any)
}

// Read implements Protocol. A request without tools is an aside.
func (Chat) Read(_ string, body []byte) (Request, error) {
	var sent struct {
		Tools    []struct{ Function struct{ Name string } }
		Messages []struct {
			Role    string
			CallID  string `json:"tool_call_id"`
			Content messagesContent
		}
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, err
	}
	request := Request{Aside: len(sent.Tools) == 0, Results: map[string]string{}}
	for _, tool := range sent.Tools {
		request.Tools = append(request.Tools, tool.Function.Name)
	}
	for _, message := range sent.Messages {
		switch message.Role {
		case "system":
			request.System += message.Content.text() + "\n"
		case "tool":
			request.Results[message.CallID] = message.Content.text()
		}
	}
	return request, nil
}

// Answer implements Protocol.
func (c Chat) Answer(w http.ResponseWriter, _ Request, turn Turn) bool {
	if turn.Status != 0 {
		sendOpenAIError(w, turn.Status)
		return true
	}
	delta, reason := object{"role": "assistant", "content": turn.Say}, "stop"
	if turn.Say == "" {
		name, arguments := c.Call(turn)
		function := object{"name": name, "arguments": encode(arguments)}
		delta["tool_calls"] = []object{{"index": 0, "id": turn.ID, "type": "function", "function": function}}
		reason = "tool_calls"
	}
	sendEvent(w, "", object{
		"id": "chat_" + turn.ID, "object": "chat.completion.chunk", "model": "gpt-4.1",
		"choices": []object{{"index": 0, "delta": delta, "finish_reason": reason}},
		"usage": object{
			"prompt_tokens": turn.InputTokens, "completion_tokens": turn.OutputTokens,
			"total_tokens": turn.InputTokens + turn.OutputTokens,
		},
	})
	_, _ = fmt.Fprint(w, "data: [DONE]\n\n") // A program that went away needs no answer.
	return true
}
