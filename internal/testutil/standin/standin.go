// Package standin is a scripted model on loopback, for testing real agent programs. A script does not depend on the
// wire protocol, so one serves for every program.
package standin

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Turn is one answer of the model. It sets one of Say, Shell, Write, Tool, Status and Hang.
type Turn struct {
	// Say is a final message.
	Say string
	// Shell is a command to run.
	Shell string
	// Write is the path of a new file, relative to the worktree, and Content its text.
	Write, Content string
	// Tool is one of Lodestar's MCP tools, such as "task_tick", and Args are its arguments.
	Tool string
	Args map[string]any
	// Status is an HTTP error, which each protocol words as its provider does: 401 is a bad key, 429 a rate limit and
	// 503 an overload. It answers every request until Model.Recover is called.
	Status int
	// Hang leaves the request open until the program goes away.
	Hang bool

	// InputTokens and OutputTokens are the usage to report. They are 100 and 10 unless they are set.
	InputTokens, OutputTokens int64
	// ID is for the turn's tool call. The model sets it.
	ID string
}

// Request is what a program sent.
type Request struct {
	// Path and Body are the request as it came. The model sets them.
	Path, Body string
	// Aside is true of a request that is not part of the conversation, such as one for a title. It uses up no turn.
	Aside bool
	// System is the system prompt, and Tools has the names of the tools that are offered.
	System string
	Tools  []string
	// Results has the text of each tool result in the conversation, by the ID of its turn.
	Results map[string]string
}

// Protocol is one provider's wire format, with one program's names for its tools.
type Protocol interface {
	// Read decodes a request.
	Read(path string, body []byte) (Request, error)
	// Answer writes a turn, which for an aside only says something. It returns false if it had to answer with a step
	// that prepares the turn, such as loading a tool. It then gets the same turn with the next request.
	Answer(w http.ResponseWriter, request Request, turn Turn) bool
}

// Model is a running stand-in.
type Model struct {
	// URL has no path.
	URL string

	t        testing.TB
	protocol Protocol

	mu       sync.Mutex
	script   []Turn
	next     int
	requests []Request
	results  map[string]string
}

// Start serves a script until the test ends. After its last turn the model says "Done." to everything.
func Start(t testing.TB, protocol Protocol, script ...Turn) *Model {
	m := &Model{t: t, protocol: protocol, script: script, results: map[string]string{}}
	server := httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.URL = server.URL
	return m
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The program was ended while it sent the request.
	}
	request, err := m.protocol.Read(r.URL.Path, body)
	if err != nil {
		m.t.Errorf("read the request to %s: %v", r.URL.Path, err)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	request.Path, request.Body = r.URL.Path, string(body)
	if answered := m.answer(w, request); !answered {
		<-r.Context().Done()
	}
}

// answer records a request and answers it, unless the turn is to hang.
func (m *Model) answer(w http.ResponseWriter, request Request) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	turn := Turn{Say: "Done."}
	if request.Aside {
		turn.ID = "aside"
		m.protocol.Answer(w, request, turn)
		return true
	}
	m.requests = append(m.requests, request)
	for id, text := range request.Results {
		m.results[id] = text
	}
	if m.next < len(m.script) {
		turn = m.script[m.next]
	}
	turn.ID = callID(m.next)
	if turn.InputTokens == 0 && turn.OutputTokens == 0 {
		turn.InputTokens, turn.OutputTokens = 100, 10
	}
	if turn.Hang {
		return false
	}
	given := m.protocol.Answer(w, request, turn)
	if given && turn.Status == 0 {
		m.next++
	}
	return true
}

func callID(turn int) string { return fmt.Sprintf("call_%03d", turn) }

// Recover goes on to the next turn, if the present one is an HTTP error.
func (m *Model) Recover() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.next < len(m.script) && m.script[m.next].Status != 0 {
		m.next++
	}
}

// Requests returns the conversation's requests so far, without asides.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Result returns what the program sent back for the turn with this index in the script.
func (m *Model) Result(turn int) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.results[callID(turn)]
}
