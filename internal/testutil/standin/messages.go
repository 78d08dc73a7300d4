package standin

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// statusOverloaded is Anthropic's own status for an overload.
const statusOverloaded = 529

// Messages is Anthropic's Messages protocol.
type Messages struct {
	// Call gives the program's tool, and its input, for a turn that sets Shell, Write or Tool.
	Call func(Turn) (name string, input map[string]any)
}

// messagesContent is a list of blocks, which on the wire may also be a plain string.
type messagesContent []messagesBlock

type messagesBlock struct {
	Text    string
	CallID  string `json:"tool_use_id"`
	Content messagesContent
}

func (c *messagesContent) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]messagesBlock)(c))
	}
	*c = messagesContent{{}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c messagesContent) text() string {
	var parts []string
	for _, block := range c {
		parts = append(parts, block.Text)
	}
	return strings.Join(parts, "\n")
}

// Read implements Protocol. A request without tools is an aside.
func (Messages) Read(path string, body []byte) (Request, error) {
	var sent struct {
		System   messagesContent
		Tools    []struct{ Name string }
		Messages []struct{ Content messagesContent }
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, err
	}
	request := Request{System: sent.System.text(), Results: map[string]string{}}
	request.Aside = len(sent.Tools) == 0 || !strings.HasSuffix(path, "/messages")
	for _, tool := range sent.Tools {
		request.Tools = append(request.Tools, tool.Name)
	}
	for _, message := range sent.Messages {
		for _, block := range message.Content {
			if block.CallID != "" {
				request.Results[block.CallID] = block.Content.text()
			}
		}
	}
	return request, nil
}

// Answer implements Protocol. It first loads a tool that the program has deferred.
func (m Messages) Answer(w http.ResponseWriter, request Request, turn Turn) bool {
	if turn.Status != 0 {
		sendMessagesError(w, turn.Status)
		return true
	}
	if turn.Say != "" {
		sendMessage(w, turn, "end_turn", object{"type": "text", "text": ""}, object{"type": "text_delta", "text": turn.Say})
		return true
	}
	name, input := m.Call(turn)
	loadID := "load_" + turn.ID
	_, loaded := request.Results[loadID]
	deferred := !loaded && !slices.Contains(request.Tools, name) && slices.Contains(request.Tools, "ToolSearch")
	if deferred {
		turn.ID, name, input = loadID, "ToolSearch", object{"query": "select:" + name}
	}
	block := object{"type": "tool_use", "id": turn.ID, "name": name, "input": object{}}
	sendMessage(w, turn, "tool_use", block, object{"type": "input_json_delta", "partial_json": encode(input)})
	return !deferred
}

// sendMessage streams a message of one block.
func sendMessage(w http.ResponseWriter, turn Turn, stop string, block, delta object) {
	send := func(kind string, event object) {
		event["type"] = kind
		sendEvent(w, kind, event)
	}
	send("message_start", object{"message": object{
		"id": "msg_" + turn.ID, "type": "message", "role": "assistant", "model": "claude-sonnet-4-5",
		"content": []object{}, "usage": object{"input_tokens": turn.InputTokens, "output_tokens": 1},
	}})
	send("content_block_start", object{"index": 0, "content_block": block})
	send("content_block_delta", object{"index": 0, "delta": delta})
	send("content_block_stop", object{"index": 0})
	usage := object{"output_tokens": turn.OutputTokens}
	send("message_delta", object{"delta": object{"stop_reason": stop}, "usage": usage})
	send("message_stop", object{})
}

func sendMessagesError(w http.ResponseWriter, status int) {
	kind, message := "api_error", "Internal server error"
	switch status {
	case http.StatusBadRequest:
		kind, message = "invalid_request_error", "The request is malformed"
	case http.StatusUnauthorized:
		kind, message = "authentication_error", "invalid x-api-key"
	case http.StatusPaymentRequired:
		status, kind = http.StatusBadRequest, "invalid_request_error"
		message = "Your credit balance is too low to access the Anthropic API."
	case http.StatusTooManyRequests:
		kind, message = "rate_limit_error", "This request would exceed your organization's rate limit"
	case http.StatusServiceUnavailable:
		status, kind, message = statusOverloaded, "overloaded_error", "Overloaded"
	}
	sendJSON(w, status, object{"type": "error", "error": object{"type": kind, "message": message}})
}
