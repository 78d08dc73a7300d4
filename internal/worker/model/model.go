// Package model describes a conversation with a language model in terms that no provider owns.
package model

import (
	"context"
	"encoding/json"
	"time"
)

// Model answers a conversation.
type Model interface {
	// Reply makes one request, and passes the model's words to delta as they arrive. A failure of the provider is an
	// *Error, and comes with the usage that was reported before it.
	Reply(ctx context.Context, req Request, delta func(string)) (Reply, error)
}

// Provider names a wire protocol.
type Provider string

// The providers. OpenAI stands for every server that speaks its Chat Completions protocol.
const (
	Anthropic Provider = "anthropic"
	OpenAI    Provider = "openai"
)

// Endpoint says how to reach a model.
type Endpoint struct {
	Provider Provider
	// BaseURL is empty for the provider's own service, and Key for a server that needs none.
	BaseURL, Key, Model string
	// MaxTokens bounds one reply. 0 leaves that to the protocol's usual value.
	MaxTokens int
	// Stall is how long the server may send nothing.
	Stall time.Duration
}

// Request is a conversation so far.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
	// NoReasoning turns off the reasoning of a model that is reached by OpenAI's protocol.
	NoReasoning bool
}

// Tool is what a model is told of a tool.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// Role says whose a message is.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one side's turn. A user's holds the results of the calls before it, in order, and then its text.
type Message struct {
	Role    Role     `json:"role"`
	Text    string   `json:"text,omitempty"`
	Calls   []Call   `json:"calls,omitempty"`
	Results []Result `json:"results,omitempty"`
	// Signed is the whole message in Anthropic's form, if it has signed thinking, which has to go back unchanged.
	Signed json.RawMessage `json:"signed,omitempty"`
	// Reasoning is a compatible server's reasoning_content, which has to go back with the calls that it led to.
	Reasoning string `json:"reasoning,omitempty"`
}

// Call is a model's request to use a tool. Its arguments are as the model wrote them, and need not be JSON.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	// Extra is a compatible server's extra_content as JSON. It holds a signature, and has to go back unchanged.
	Extra string `json:"extra,omitempty"`
}

// Object returns the arguments if they are a JSON object, and else an empty one: servers refuse anything else in a
// conversation's history.
func (c Call) Object() json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(c.Arguments), &fields) != nil || fields == nil {
		return json.RawMessage("{}")
	}
	return json.RawMessage(c.Arguments)
}

// Result answers a call.
type Result struct {
	CallID  string `json:"call_id"`
	Text    string `json:"text"`
	IsError bool   `json:"is_error,omitempty"`
}

// Stop says why a reply ended.
type Stop string

// The reasons. Complete also covers a reply that calls tools.
const (
	Complete Stop = ""
	// Cut means that the reply met the limit on its length.
	Cut     Stop = "cut"
	Refused Stop = "refused"
)

// Reply is a model's turn.
type Reply struct {
	Message
	Stop  Stop
	Usage Usage
}

// Usage counts tokens. Input leaves out those that were read from or written to the provider's cache.
type Usage struct{ Input, Output, CacheRead, CacheWrite int64 }
