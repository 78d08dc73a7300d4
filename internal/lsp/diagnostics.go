package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// Severity is how grave a diagnostic is. Lower is graver.
type Severity int

// The severities that can fail work. The protocol has two milder ones.
const (
	Error   Severity = 1
	Warning Severity = 2
)

// hint is the mildest severity.
const hint Severity = 4

// quiet is how long a server has to say nothing before it is taken to have finished.
const quiet = time.Second

// Diagnostic is something that a server finds wrong.
type Diagnostic struct {
	Place
	Severity Severity
	Message  string
}

func (d Diagnostic) String() string {
	label := "note"
	if d.Severity <= Warning {
		label = []string{"error", "warning"}[d.Severity-Error]
	}
	oneLine := strings.Join(strings.Fields(d.Message), " ")
	return fmt.Sprintf("%s:%d:%d: %s: %s", d.Path, d.Line, d.Column+1, label, oneLine)
}

type diagnostic struct {
	Range    span
	Severity Severity
	Message  string
}

// news is what the server has said unasked.
type news struct {
	sync.Mutex
	published map[string][]diagnostic
	// busy holds the titles of the work in progress, by token.
	busy    map[string]string
	failure string
	last    time.Time
}

// expect starts the wait for quiet afresh, since the server has been given something to respond to.
func (n *news) expect() {
	n.Lock()
	defer n.Unlock()
	n.last = time.Now()
}

// record notes what the server says unasked.
func (s *Server) record(method string, params json.RawMessage) {
	var said struct {
		URI, Message string
		Diagnostics  []diagnostic
		Type         Severity
		Token        json.RawMessage
		Value        struct{ Kind, Title, Message string }
	}
	n := &s.news
	n.Lock()
	defer n.Unlock()
	if n.busy == nil {
		n.published, n.busy = map[string][]diagnostic{}, map[string]string{}
	}
	err := json.Unmarshal(params, &said)
	switch {
	case err != nil && method == "textDocument/publishDiagnostics":
		n.failure = "diagnostics that cannot be read: " + err.Error()
	case err != nil:
		return
	case method == "textDocument/publishDiagnostics":
		n.published[s.file(said.URI)] = said.Diagnostics
	case (method == "window/showMessage" || method == "window/showMessageRequest") && said.Type == Error:
		n.failure = said.Message
	case method == "$/progress" && said.Value.Kind == "begin":
		n.busy[string(said.Token)] = strings.TrimSuffix(said.Value.Title+": "+said.Value.Message, ": ")
	case method == "$/progress" && said.Value.Kind == "end":
		delete(n.busy, string(said.Token))
	default:
		return
	}
	n.last = time.Now()
}

// Diagnostics returns what the server finds in open files. Silence is never taken for approval: it fails unless the
// server has reported on every one of them, has finished its work, and has shown no error of its own.
func (s *Server) Diagnostics(ctx context.Context, files []string) (all []Diagnostic, err error) {
	ask, err := s.asker()
	if err != nil {
		return nil, err
	}
	var pulled, published map[string][]diagnostic
	if ask == nil {
		published, err = s.awaitPublished(ctx, files)
	} else {
		pulled, published, err = s.askAboutEach(ctx, files, ask)
	}
	for _, file := range files {
		for _, d := range slices.Concat(pulled[file], published[file]) {
			place := Place{file, d.Range.Start.Line + 1, d.Range.Start.Character}
			found := Diagnostic{place, max(d.Severity, Error), d.Message}
			if !slices.Contains(all, found) {
				all = append(all, found)
			}
		}
	}
	byPlace := func(a, b Diagnostic) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) }
	slices.SortStableFunc(all, byPlace)
	return all, err
}

// askFunc returns all that a server finds in one file.
type askFunc func(ctx context.Context, file string) ([]diagnostic, error)

// asker returns the way to ask this server for diagnostics, or nil if it only publishes them.
func (s *Server) asker() (askFunc, error) {
	if s.offered("diagnosticProvider") {
		return s.pull, nil
	}
	typescript, err := s.wrapsTSServer()
	if !typescript {
		return nil, err
	}
	return s.askTSServer, nil
}

// askAboutEach returns the server's answers, and what it has published besides. It first lets the server load the
// project, since until then some answer that all is well.
func (s *Server) askAboutEach(
	ctx context.Context, files []string, ask askFunc,
) (pulled, published map[string][]diagnostic, err error) {
	published, err = s.awaitIdle(ctx, nil)
	if err != nil {
		return nil, published, err
	}
	pulled = map[string][]diagnostic{}
	for _, file := range files {
		pulled[file], err = ask(ctx, file)
		if err != nil {
			return pulled, published, fmt.Errorf("%s: %w", file, err)
		}
	}
	published, err = s.awaitIdle(ctx, nil)
	return pulled, published, err
}

// awaitPublished returns what a server has published once it is idle. A server may also be silent because it is
// working, so it then has to answer a question about each file, and after a slow answer to fall quiet again.
func (s *Server) awaitPublished(ctx context.Context, files []string) (map[string][]diagnostic, error) {
	const prompt = quiet / 10
	published, err := s.awaitIdle(ctx, slices.Clone(files))
	if err != nil || !s.offered("hoverProvider") {
		return published, err
	}
	for _, file := range files {
		asked := time.Now()
		question := object{"textDocument": object{"uri": s.uri(file)}, "position": object{"line": 0, "character": 0}}
		err := s.call(ctx, "textDocument/hover", question, nil)
		if _, refused := errors.AsType[*Refusal](err); err != nil && !refused {
			return published, err
		}
		if time.Since(asked) > prompt {
			s.news.expect()
		}
	}
	return s.awaitIdle(ctx, nil)
}

func (s *Server) pull(ctx context.Context, file string) ([]diagnostic, error) {
	const contentModified, serverCancelled = -32801, -32802 // both ask the client to try again
	for {
		var report struct {
			Kind  string
			Items []diagnostic
		}
		err := s.call(ctx, "textDocument/diagnostic", object{"textDocument": object{"uri": s.uri(file)}}, &report)
		refusal, refused := errors.AsType[*Refusal](err)
		if refused && (refusal.Code == contentModified || refusal.Code == serverCancelled) {
			time.Sleep(100 * time.Millisecond)
			continue
		}
		if err == nil && report.Kind != "full" {
			err = errors.New("its answer holds no report")
		}
		return report.Items, err
	}
}

// awaitIdle waits until the files have been reported on and the server has fallen quiet. The protocol has no word for
// "that was all", and servers often publish a quick first result and then a thorough one.
func (s *Server) awaitIdle(ctx context.Context, awaited []string) (map[string][]diagnostic, error) {
	n := &s.news
	for {
		n.Lock()
		published := maps.Clone(n.published)
		busy := slices.Sorted(maps.Values(n.busy))
		failure := n.failure
		silent := time.Since(n.last) >= quiet
		n.Unlock()
		awaited = slices.DeleteFunc(awaited, func(file string) bool { _, ok := published[file]; return ok })
		switch {
		case silent && failure != "":
			return published, errors.New("it reported: " + failure)
		case silent && len(busy) == 1 && strings.HasPrefix(busy[0], "Error"):
			// gopls shows a broken module as work that never ends.
			return published, errors.New("it reported: " + busy[0])
		case silent && len(awaited)+len(busy) == 0:
			return published, nil
		case ctx.Err() != nil && len(busy) > 0:
			return published, fmt.Errorf("it was still at %q: %w", busy[0], context.Cause(ctx))
		case ctx.Err() != nil && len(awaited) > 0:
			return published, fmt.Errorf("it said nothing about %s: %w", awaited[0], context.Cause(ctx))
		case ctx.Err() != nil:
			return published, fmt.Errorf("it had not finished: %w", context.Cause(ctx))
		}
		select {
		case <-s.closed:
			if ctx.Err() == nil {
				return published, s.broken
			}
		case <-time.After(50 * time.Millisecond):
		}
	}
}
