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
	return fmt.Sprintf("%s:%d:%d: %s: %s", d.Path, d.Line, d.Column+1, label, strings.Join(strings.Fields(d.Message), " "))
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
	busy  map[string]string
	alarm string
	last  time.Time
}

func (s *Server) hear(method string, params json.RawMessage) {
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
	switch {
	case json.Unmarshal(params, &said) != nil:
		return
	case method == "textDocument/publishDiagnostics":
		n.published[s.file(said.URI)] = said.Diagnostics
	case method == "window/showMessage" && said.Type == Error:
		n.alarm = said.Message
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
	pulled := map[string][]diagnostic{}
	if s.offered("diagnosticProvider") {
		for _, file := range files {
			if pulled[file], err = s.pull(ctx, file); err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
		}
	}
	published, err := s.settle(ctx, slices.DeleteFunc(slices.Clone(files), func(file string) bool { _, ok := pulled[file]; return ok }))
	for _, file := range files {
		for _, d := range slices.Concat(pulled[file], published[file]) {
			found := Diagnostic{Place{file, d.Range.Start.Line + 1, d.Range.Start.Character}, max(d.Severity, Error), d.Message}
			if !slices.Contains(all, found) {
				all = append(all, found)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Diagnostic) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
	return all, err
}

func (s *Server) pull(ctx context.Context, file string) ([]diagnostic, error) {
	const contentModified, serverCancelled = -32801, -32802 // both ask the client to try again
	for {
		var report struct {
			Kind  string
			Items []diagnostic
		}
		err := s.call(ctx, "textDocument/diagnostic", object{"textDocument": object{"uri": s.uri(file)}}, &report)
		if refusal, ok := errors.AsType[*Refusal](err); ok && (refusal.Code == contentModified || refusal.Code == serverCancelled) {
			time.Sleep(100 * time.Millisecond)
			continue
		}
		if err == nil && report.Kind != "full" {
			err = errors.New("its answer holds no report")
		}
		return report.Items, err
	}
}

// settle waits until the files have been reported on and the server has fallen quiet. The protocol has no word for
// "that was all", and servers often publish a quick first result and then a thorough one.
func (s *Server) settle(ctx context.Context, awaited []string) (map[string][]diagnostic, error) {
	const quiet = time.Second
	for n := &s.news; ; {
		n.Lock()
		published, busy, alarm, calm := maps.Clone(n.published), slices.Sorted(maps.Values(n.busy)), n.alarm, time.Since(n.last) >= quiet
		n.Unlock()
		awaited = slices.DeleteFunc(awaited, func(file string) bool { _, ok := published[file]; return ok })
		switch {
		case calm && alarm != "":
			return published, errors.New("it reported: " + alarm)
		case calm && len(busy) == 1 && strings.HasPrefix(busy[0], "Error"): // gopls shows a broken module as work that never ends
			return published, errors.New("it reported: " + busy[0])
		case calm && len(awaited)+len(busy) == 0:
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
