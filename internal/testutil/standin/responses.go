package standin

import (
	"encoding/json"
	"net/http"
)

// Responses is OpenAI's Responses protocol, for a program that has one tool, exec, which runs JavaScript.
type Responses struct {
	// Script gives the JavaScript for a turn that sets Shell, Write or Tool.
	Script func(Turn) string
}

// Read implements Protocol. The instructions are the developer's messages, and the tools are an item of the input.
func (Responses) Read(_ string, body []byte) (Request, error) {
	var sent struct {
		Input []struct {
			Role            string
			CallID          string `json:"call_id"`
			Content, Output messagesContent
			Tools           []struct{ Tools []struct{ Name string } }
		}
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, err
	}
	request := Request{Results: map[string]string{}}
	for _, item := range sent.Input {
		if item.Role == "developer" {
			request.System += item.Content.text() + "\n"
		}
		if item.Output != nil {
			request.Results[item.CallID] = item.Output.text()
		}
		for _, namespace := range item.Tools {
			for _, tool := range namespace.Tools {
				request.Tools = append(request.Tools, tool.Name)
			}
		}
	}
	return request, nil
}

// Answer implements Protocol.
func (r Responses) Answer(w http.ResponseWriter, _ Request, turn Turn) bool {
	if turn.Status != 0 {
		sendOpenAIError(w, turn.Status)
		return true
	}
	item := object{
		"type": "message", "id": "msg_" + turn.ID, "role": "assistant",
		"content": []object{{"type": "output_text", "text": turn.Say}},
	}
	if turn.Say == "" {
		item = object{"type": "custom_tool_call", "call_id": turn.ID, "name": "exec", "input": r.Script(turn)}
	}
	send := func(kind string, event object) {
		event["type"] = kind
		sendEvent(w, kind, event)
	}
	id := "resp_" + turn.ID
	send("response.created", object{"response": object{"id": id}})
	send("response.output_item.done", object{"item": item})
	send("response.completed", object{"response": object{"id": id, "usage": object{
		"input_tokens": turn.InputTokens, "output_tokens": turn.OutputTokens,
		"total_tokens": turn.InputTokens + turn.OutputTokens,
	}}})
	return true
}

func sendOpenAIError(w http.ResponseWriter, status int) {
	kind, code, message := "server_error", "", "The server had an error while processing your request."
	switch status {
	case http.StatusBadRequest:
		kind, message = "invalid_request_error", "The request is not valid."
	case http.StatusUnauthorized:
		kind, code, message = "invalid_request_error", "invalid_api_key", "Incorrect API key provided."
	case http.StatusTooManyRequests:
		kind, code, message = "requests", "rate_limit_exceeded", "Rate limit reached for requests."
	case http.StatusServiceUnavailable:
		code, message = "server_is_overloaded", "The server is overloaded."
	}
	sendJSON(w, status, object{"error": object{"type": kind, "code": code, "message": message}})
}
