package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Fault says what can be done about a failure.
type Fault int

// The faults.
const (
	// Rejected is a request that would be refused again.
	Rejected Fault = iota
	// Broken is a failure of the server or the connection, and Busy a rate limit or overload. Both may pass.
	Broken
	Busy
	// Unusable is a bad key, an exhausted quota or an unknown model: no request can succeed.
	Unusable
	// TooLong is a conversation that does not fit.
	TooLong
	// NoTools is a model or server without tool calling.
	NoTools
	// ReasoningRefused is a model that takes tools only without reasoning, or cannot do without it.
	ReasoningRefused
	// StaleThinking is signed thinking that no longer fits what comes before it, as after a change of tools or model.
	StaleThinking
)

// Error is a provider's failure.
type Error struct {
	Fault   Fault
	Message string
	// RetryAfter is how long the server asked to be left alone, or 0.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// Wait returns how long to wait after this many earlier retries: what the server asked for, or else a time that doubles
// and has jitter, so that workers do not come back together.
func (e *Error) Wait(retries int) time.Duration {
	const first, longest = 500 * time.Millisecond, 30 * time.Second
	backoff := min(first<<min(retries, 10), longest)
	return cmp.Or(e.RetryAfter, backoff-rand.N(backoff/4))
}

// failure has the fields of both providers' errors.
type failure struct {
	Type, Message string
	// Code is a word, or with some compatible servers an HTTP status.
	Code    json.RawMessage
	Details struct {
		Code string `json:"error_code"`
	}
}

func readFailure(body []byte) (f failure) {
	const longest = 500
	var envelope struct{ Error json.RawMessage }
	_ = json.Unmarshal(body, &envelope) // a proxy's page is no JSON, and is quoted instead
	if envelope.Error == nil {
		envelope.Error = body
	}
	if json.Unmarshal(envelope.Error, &f.Message) != nil {
		_ = json.Unmarshal(envelope.Error, &f) // a field of another type is left empty
	}
	f.Message = strings.Join(strings.Fields(cmp.Or(f.Message, string(body))), " ")
	f.Message = strings.ToValidUTF8(f.Message[:min(len(f.Message), longest)], "")
	return f
}

// Classify reads a provider's error. For one that came as an event in a stream, the status is 200.
func Classify(status int, header http.Header, body []byte) *Error {
	f := readFailure(body)
	code := strings.Trim(string(f.Code), `"`)
	message := fmt.Sprintf("the provider answered %d: %s", status, cmp.Or(f.Message, http.StatusText(status)))
	e := &Error{Message: message, RetryAfter: retryAfter(header)}
	if status == http.StatusOK {
		e.Message = "the provider broke off its reply: " + f.Message
		status = statusOf(f.Type, code)
	}
	words := strings.ToLower(strings.Join([]string{f.Type, code, f.Details.Code, f.Message}, " "))
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(words, phrase) })
	}
	switch retry := header.Get("X-Should-Retry"); {
	case says("insufficient_quota", "credit_balance_exhausted", "spend_limit", "usage_limit_exceeded",
		"credit balance is too low", "api usage limits"):
		e.Fault = Unusable // often a 429, but no wait helps
	case status == http.StatusRequestEntityTooLarge,
		says("context_length_exceeded", "prompt is too long", "context length", "context window",
			"context size", "context limit", "request too large"):
		e.Fault = TooLong
	case status == http.StatusBadRequest && says("reasoning_effort"):
		e.Fault = ReasoningRefused
	case status == http.StatusBadRequest && says("thinking") && says("signature"):
		e.Fault = StaleThinking
	case says("support tool", "support function calling", "tools is not supported", "tools are not supported",
		"tool choice requires", "tools param requires"):
		e.Fault = NoTools
	case status >= http.StatusUnauthorized && status <= http.StatusMethodNotAllowed, status/100 == 3:
		e.Fault = Unusable
	case retry == "false":
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable, status == statusOverloaded:
		e.Fault = Busy
	case retry == "true", status == http.StatusRequestTimeout, status == http.StatusConflict, status >= 500:
		e.Fault = Broken
	}
	return e
}

// statusOverloaded is Anthropic's own status.
const statusOverloaded = 529

// statusOf returns the status that an error in a stream would have had before it.
func statusOf(kind, code string) int {
	if status, err := strconv.Atoi(code); err == nil && status >= 400 && status < 600 {
		return status
	}
	statuses := map[string]int{
		"invalid_request_error": 400,
		"authentication_error":  401,
		"billing_error":         402,
		"permission_error":      403,
		"not_found_error":       404,
		"request_too_large":     413,
		"rate_limit_error":      429,
		"rate_limit_exceeded":   429,
		"server_is_overloaded":  503,
		"overloaded_error":      statusOverloaded,
	}
	return cmp.Or(statuses[code], statuses[kind], http.StatusInternalServerError)
}

func retryAfter(header http.Header) time.Duration {
	for _, given := range []string{header.Get("Retry-After-Ms") + "ms", header.Get("Retry-After") + "s"} {
		if wait, err := time.ParseDuration(given); err == nil {
			return max(0, wait)
		}
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, time.Until(at))
	}
	return 0
}
