package worker_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The protocols, and the key that the servers expect.
const (
	anthropic = "anthropic"
	openAI    = "openai"
	key       = "sk-test-0123456789abcdef"
)

type object = map[string]any

// turn is what a server does with one request.
type turn struct {
	thinking, text string
	calls          []call
	// cut ends the reply for its length, and uncounted leaves its usage out.
	cut, uncounted bool

	// status, headers and body make a refusal instead.
	status  int
	headers map[string]string
	body    string
	// breaks is how the stream fails after its text: "close", "reset", "garbage", "stall", or an error event's data.
	breaks string
	// chunks are sent as they are, in place of OpenAI's usual stream.
	chunks []string
	// before runs first.
	before func()
}

type call struct{ name, arguments string }

func use(name string, arguments object) turn {
	encoded, _ := json.Marshal(arguments)
	return turn{calls: []call{{name, string(encoded)}}}
}

func shell(command string) turn { return use("shell", object{"command": command}) }

// together makes one reply of several calls.
func together(turns ...turn) (all turn) {
	for _, t := range turns {
		all.calls = append(all.calls, t.calls...)
	}
	return all
}

// request is what a server was sent, in the same form for both protocols.
type request struct {
	raw     string
	system  string
	tools   []string
	said    []string
	results []result
}

type result struct {
	text   string
	failed bool
}

// server speaks one protocol on loopback. It refuses what the real API would: a wrong key, or a call without its result.
type server struct {
	*httptest.Server
	t        *testing.T
	protocol string

	mu       sync.Mutex
	script   []turn
	requests []request
}

func serve(t *testing.T, protocol string, script ...turn) *server {
	s := &server{t: t, protocol: protocol, script: script}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

// env points a worker at the server.
func (s *server) env() []string {
	if s.protocol == anthropic {
		return []string{"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=" + key}
	}
	return []string{"OPENAI_BASE_URL=" + s.URL + "/v1", "OPENAI_API_KEY=" + key}
}

func (s *server) seen() []request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *server) last() request {
	seen := s.seen()
	if len(seen) == 0 {
		s.t.Fatal("the server got no request")
	}
	return seen[len(seen)-1]
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	read, stream := s.readOpenAI, streamOpenAI
	if s.protocol == anthropic {
		read, stream = s.readAnthropic, streamAnthropic
	}
	req := read(r, body)
	req.raw = string(body)
	assert.NotContains(s.t, req.raw, key)
	s.mu.Lock()
	s.requests = append(s.requests, req)
	number, next := len(s.requests), turn{status: http.StatusBadRequest, body: "the script is over"}
	if len(s.script) > 0 {
		next, s.script = s.script[0], s.script[1:]
	}
	s.mu.Unlock()
	if next.before != nil {
		next.before()
	}
	if next.status != 0 {
		for name, value := range next.headers {
			w.Header().Set(name, value)
		}
		w.WriteHeader(next.status)
		_, _ = io.WriteString(w, next.body)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	stream(wire{w, r}, next, number)
}

type wire struct {
	w http.ResponseWriter
	r *http.Request
}

func (w wire) send(name, data string) {
	if name != "" {
		name = "event: " + name + "\n"
	}
	_, _ = fmt.Fprintf(w.w, "%sdata: %s\n\n", name, data)
	_ = http.NewResponseController(w.w).Flush()
}

func (w wire) sendJSON(name string, data object) {
	encoded, _ := json.Marshal(data)
	w.send(name, string(encoded))
}

// broke breaks the stream if the turn says so. usual and failure are the names of events.
func (w wire) broke(how, usual, failure string) bool {
	switch how {
	case "", "close":
	case "reset":
		panic(http.ErrAbortHandler)
	case "garbage":
		w.send(usual, `{"type": "cont`)
	case "stall":
		<-w.r.Context().Done()
	default:
		w.send(failure, how)
	}
	return how != ""
}

// pieces splits text as a stream does, without regard for its syntax.
func pieces(text string) (all []string) {
	for piece := range slices.Chunk([]rune(text), 7+len(text)/20) {
		all = append(all, string(piece))
	}
	return all
}

// Every reply reads 900 new tokens and 100 from the cache, and writes 50.

func streamAnthropic(w wire, t turn, number int) {
	send := func(name string, data object) { data["type"] = name; w.sendJSON(name, data) }
	send("message_start", object{"message": object{
		"id": "msg_1", "type": "message", "role": "assistant", "content": []any{}, "model": "m", "stop_reason": nil,
		"usage": object{"input_tokens": 900, "cache_read_input_tokens": 100, "output_tokens": 1},
	}})
	send("ping", object{})
	index := 0
	block := func(start object, kind, field, text string, more ...object) {
		send("content_block_start", object{"index": index, "content_block": start})
		for _, piece := range pieces(text) {
			send("content_block_delta", object{"index": index, "delta": object{"type": kind, field: piece}})
		}
		for _, delta := range more {
			send("content_block_delta", object{"index": index, "delta": delta})
		}
		send("content_block_stop", object{"index": index})
		index++
	}
	if t.thinking != "" {
		block(object{"type": "thinking", "thinking": ""}, "thinking_delta", "thinking", t.thinking, object{"type": "signature_delta", "signature": "c2lnbmVk"})
	}
	if t.text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", t.text)
	}
	stop := "end_turn"
	for i, c := range t.calls {
		stop = "tool_use"
		block(object{"type": "tool_use", "id": fmt.Sprintf("toolu_%d_%d", number, i), "name": c.name, "input": object{}}, "input_json_delta", "partial_json", c.arguments)
	}
	if w.broke(t.breaks, "content_block_delta", "error") {
		return
	}
	if t.cut {
		stop = "max_tokens"
	}
	send("message_delta", object{"delta": object{"stop_reason": stop, "stop_sequence": nil}, "usage": object{"output_tokens": 50}})
	send("message_stop", object{})
}

func streamOpenAI(w wire, t turn, number int) {
	if t.chunks != nil {
		for _, data := range append(t.chunks, "[DONE]") {
			w.send("", data)
		}
		return
	}
	chunk := func(choices []object, usage any) {
		w.sendJSON("", object{"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": choices, "usage": usage})
	}
	send := func(delta object, finish any) {
		chunk([]object{{"index": 0, "delta": delta, "finish_reason": finish}}, nil)
	}
	send(object{"role": "assistant", "content": ""}, nil)
	_, _ = io.WriteString(w.w, ": still here\n\n")
	for _, piece := range pieces(t.text) {
		send(object{"content": piece}, nil)
	}
	finish := "stop"
	for i, c := range t.calls {
		finish = "tool_calls"
		send(object{"tool_calls": []object{{"index": i, "id": fmt.Sprintf("call_%d_%d", number, i), "type": "function", "function": object{"name": c.name, "arguments": ""}}}}, nil)
		for _, piece := range pieces(c.arguments) {
			send(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil)
		}
	}
	if w.broke(t.breaks, "", "") {
		return
	}
	if t.cut {
		finish = "length"
	}
	send(object{}, finish)
	if !t.uncounted {
		chunk([]object{}, object{"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050, "prompt_tokens_details": object{"cached_tokens": 100}})
	}
	w.send("", "[DONE]")
}

// answers checks that a result is for the first call that has none, and returns the others.
func (s *server) answers(open []string, id string) []string {
	if assert.NotEmpty(s.t, open, "a result has no call") && assert.Equal(s.t, open[0], id) {
		return open[1:]
	}
	return nil
}

func (s *server) readAnthropic(r *http.Request, body []byte) (req request) {
	type text struct{ Text string }
	var sent struct {
		Model     string
		Stream    bool
		MaxTokens int `json:"max_tokens"`
		System    []text
		Tools     []struct {
			Name   string
			Schema object `json:"input_schema"`
		}
		Messages []struct {
			Role    string
			Content []struct {
				Type, Text, ID string
				Input          object
				CallID         string `json:"tool_use_id"`
				IsError        bool   `json:"is_error"`
				Content        []text
			}
		}
	}
	assert.NoError(s.t, json.Unmarshal(body, &sent))
	assert.Equal(s.t, []any{"/v1/messages", key, "2023-06-01", true}, []any{r.URL.Path, r.Header.Get("X-Api-Key"), r.Header.Get("Anthropic-Version"), sent.Stream})
	assert.True(s.t, sent.Model != "" && sent.MaxTokens > 0)
	req.system = sent.System[0].Text
	for _, tool := range sent.Tools {
		assert.Equal(s.t, "object", tool.Schema["type"], tool.Name)
		assert.NotContains(s.t, tool.Schema, "oneOf", tool.Name)
		req.tools = append(req.tools, tool.Name)
	}
	var open []string
	for _, m := range sent.Messages {
		assert.NotEmpty(s.t, m.Content)
		for _, b := range m.Content {
			switch b.Type {
			case "text":
				assert.Empty(s.t, open, "results come before text")
				assert.NotEmpty(s.t, strings.TrimSpace(b.Text))
				req.said = append(req.said, b.Text)
			case "tool_use":
				assert.NotNil(s.t, b.Input)
				open = append(open, b.ID)
			case "tool_result":
				open, req.results = s.answers(open, b.CallID), append(req.results, result{b.Content[0].Text, b.IsError})
			}
		}
	}
	assert.Empty(s.t, open, "a call has no result")
	assert.Equal(s.t, "user", sent.Messages[len(sent.Messages)-1].Role)
	return req
}

func (s *server) readOpenAI(r *http.Request, body []byte) (req request) {
	var sent struct {
		Model   string
		Stream  bool
		Options struct {
			Usage bool `json:"include_usage"`
		} `json:"stream_options"`
		Tools []struct {
			Type     string
			Function struct {
				Name       string
				Parameters struct {
					Type       string
					Properties object
					OneOf      []object
				}
			}
		}
		Messages []struct {
			Role, Content string
			CallID        string `json:"tool_call_id"`
			Calls         []struct {
				ID       string
				Function struct{ Arguments string }
			} `json:"tool_calls"`
		}
	}
	assert.NoError(s.t, json.Unmarshal(body, &sent))
	assert.Equal(s.t, []any{"/v1/chat/completions", "Bearer " + key, true, true}, []any{r.URL.Path, r.Header.Get("Authorization"), sent.Stream, sent.Options.Usage})
	for _, tool := range sent.Tools {
		assert.Equal(s.t, "function object", tool.Type+" "+tool.Function.Parameters.Type, tool.Function.Name)
		assert.NotNil(s.t, tool.Function.Parameters.Properties, tool.Function.Name)
		assert.Empty(s.t, tool.Function.Parameters.OneOf, tool.Function.Name)
		req.tools = append(req.tools, tool.Function.Name)
	}
	var open []string
	for _, m := range sent.Messages {
		switch m.Role {
		case "system":
			req.system = m.Content
		case "tool":
			text, failed := strings.CutPrefix(m.Content, "Error: ")
			open, req.results = s.answers(open, m.CallID), append(req.results, result{text, failed})
		default:
			assert.Empty(s.t, open, "results come before text")
			if m.Content != "" {
				req.said = append(req.said, m.Content)
			}
			assert.True(s.t, m.Content != "" || len(m.Calls) > 0, "a message is empty")
			for _, c := range m.Calls {
				assert.True(s.t, json.Valid([]byte(c.Function.Arguments)))
				open = append(open, c.ID)
			}
		}
	}
	assert.Empty(s.t, open, "a call has no result")
	return req
}
