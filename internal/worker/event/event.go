// Package event says what the built-in worker reports, and delivers it as JSON lines and as server-sent events.
package event

import (
	"time"

	"lodestar/internal/ask"
)

// Type says what happened.
type Type string

// The types.
const (
	Started      Type = "started"
	PhaseChanged Type = "phase"
	// TextDelta is a piece of the model's words, and TextFinal all of them in one turn. After a Retry the pieces start
	// anew.
	TextDelta Type = "text.delta"
	TextFinal Type = "text.final"
	// ToolStart and ToolResult frame each call, also one that is refused. ToolUpdate is output on the way.
	ToolStart  Type = "tool.start"
	ToolUpdate Type = "tool.update"
	ToolResult Type = "tool.result"

	PermissionAsked   Type = "permission.asked"
	PermissionReplied Type = "permission.replied"

	Spent   Type = "usage"
	Retry   Type = "retry"
	Warning Type = "warning"
	Ended   Type = "ended"
)

// Phase is what the worker is busy with.
type Phase string

// The phases.
const (
	Thinking Phase = "thinking"
	Acting   Phase = "acting"
	Asking   Phase = "asking"
	Waiting  Phase = "waiting"
)

// Outcome says how the worker ended.
type Outcome string

// The outcomes.
const (
	Finished Outcome = "finished"
	Failed   Outcome = "failed"
	// Unusable means that no task can be worked on until a person changes a setting, a key or an account.
	Unusable    Outcome = "unusable"
	TurnLimit   Outcome = "turn_limit"
	CostLimit   Outcome = "cost_limit"
	ContextFull Outcome = "context_full"
	// Limited means that the provider's rate limit or overload outlasted the retries.
	Limited     Outcome = "limited"
	Interrupted Outcome = "interrupted"
)

// Usage is what one request cost. Input tokens include cached ones.
type Usage struct {
	InputTokens  int64   `json:"input_tokens"`
	OutputTokens int64   `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd"`
}

// Event is one thing that happened.
type Event struct {
	Type Type `json:"event"`
	// Seq counts a process's events from 1.
	Seq  int       `json:"seq"`
	At   time.Time `json:"at"`
	Text string    `json:"text,omitempty"`

	// Session is the directory of the transcript, and URL where events are served.
	Session string `json:"session,omitempty"`
	URL     string `json:"url,omitempty"`
	Phase   Phase  `json:"phase,omitempty"`

	CallID    string `json:"call_id,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	// Subject is what a call acts on.
	Subject string `json:"subject,omitempty"`
	IsError bool   `json:"is_error,omitempty"`

	// AskID is empty for a question at the terminal.
	AskID  string      `json:"ask_id,omitempty"`
	Answer *ask.Answer `json:"answer,omitempty"`

	Usage   Usage   `json:"usage,omitzero"`
	Outcome Outcome `json:"outcome,omitempty"`
	// Until is when a wait or the provider's limit ends.
	Until time.Time `json:"until,omitzero"`
}
