package standin

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
)

// Gemini is Google's generateContent protocol, with Gemini CLI's tools.
type Gemini struct{}

type geminiContent struct {
	Parts []struct {
		Text             string
		FunctionResponse *struct {
			ID       string
			Response struct{ Output, Error string }
		}
	}
}

// geminiCallID finds a turn's ID in that of a result, to which Gemini CLI may have added the tool's name.
var geminiCallID = regexp.MustCompile(`call_\d+`)

// Read implements Protocol. Only the conversation is streamed.
func (Gemini) Read(path string, body []byte) (Request, error) {
	var sent struct {
		SystemInstruction geminiContent
		Contents          []geminiContent
		Tools             []struct{ FunctionDeclarations []struct{ Name string } }
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, err
	}
	request := Request{Aside: !strings.HasSuffix(path, ":streamGenerateContent"), Results: map[string]string{}}
	for _, part := range sent.SystemInstruction.Parts {
		request.System += part.Text
	}
	for _, tool := range sent.Tools {
		for _, function := range tool.FunctionDeclarations {
			request.Tools = append(request.Tools, function.Name)
		}
	}
	for _, content := range sent.Contents {
		for _, part := range content.Parts {
			if result := part.FunctionResponse; result != nil {
				request.Results[geminiCallID.FindString(result.ID)] = result.Response.Output + result.Response.Error
			}
		}
	}
	return request, nil
}

// Answer implements Protocol.
func (Gemini) Answer(w http.ResponseWriter, request Request, turn Turn) bool {
	switch {
	case request.Aside:
		// The router, which picks a model, wants JSON. Any text will do for a summary.
		route := encode(object{"complexity_reasoning": "Scripted.", "complexity_score": 90})
		sendJSON(w, http.StatusOK, geminiResponse(turn, object{"text": route}))
	case turn.Status != 0:
		sendGeminiError(w, turn.Status)
	default:
		sendEvent(w, "", geminiResponse(turn, geminiPart(turn)))
	}
	return true
}

func geminiPart(turn Turn) object {
	call := func(name string, args object) object {
		return object{"functionCall": object{"id": turn.ID, "name": name, "args": args}}
	}
	switch {
	case turn.Shell != "":
		return call("run_shell_command", object{"command": turn.Shell})
	case turn.Write != "":
		return call("write_file", object{"file_path": turn.Write, "content": turn.Content})
	case turn.Tool != "":
		return call("mcp_lodestar_"+turn.Tool, turn.Args)
	default:
		return object{"text": turn.Say}
	}
}

func geminiResponse(turn Turn, part object) object {
	return object{
		"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": turn.InputTokens, "candidatesTokenCount": turn.OutputTokens,
			"totalTokenCount": turn.InputTokens + turn.OutputTokens,
		},
	}
}

func sendGeminiError(w http.ResponseWriter, status int) {
	kind, message := "INTERNAL", "An internal error has occurred."
	switch status {
	case http.StatusBadRequest:
		kind, message = "INVALID_ARGUMENT", "The request is malformed."
	case http.StatusUnauthorized:
		status, kind, message = http.StatusBadRequest, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."
	case http.StatusTooManyRequests:
		kind, message = "RESOURCE_EXHAUSTED", "Resource has been exhausted."
	case http.StatusServiceUnavailable:
		kind, message = "UNAVAILABLE", "The model is overloaded. Please try again later."
	}
	sendJSON(w, status, object{"error": object{"code": status, "status": kind, "message": message}})
}
