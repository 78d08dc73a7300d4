package command

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/term"

	"lodestar/internal/ask"
	"lodestar/internal/notify"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/worker"
	"lodestar/internal/worker/event"
	"lodestar/internal/worker/model"
	"lodestar/internal/worker/tool"
)

// setup puts a worker together, and takes it apart again.
type setup struct {
	open    func(model.Endpoint) model.Model
	events  *event.Stream
	redact  func(string) string
	closers []func()
}

func (s *setup) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}

// assemble returns a worker and its prompt. Everything that can be wrong with the settings is found before a request
// is paid for.
func (s *setup) assemble(ctx context.Context, o options) (w *worker.Worker, prompt string, err error) {
	if err := os.Chdir(cmp.Or(o.dir, ".")); err != nil {
		return nil, "", err
	}
	dir, local, err := locate()
	if err != nil {
		return nil, "", err
	}
	base, err := readConfig(filepath.Join(local, configFile))
	if err != nil {
		return nil, "", err
	}
	o, _ = parse(base, os.Args[1:]) // the same arguments have been read before
	w = &worker.Worker{Dir: dir, Events: s.events, Tools: &tool.Registry{}}
	endpoint, err := s.chooseModel(ctx, w, o)
	if err != nil {
		return nil, "", err
	}
	prompt, err = s.openSession(ctx, w, &o, local)
	if err != nil {
		return nil, "", err
	}
	started := event.Event{Type: event.Started, Session: o.session, Text: "Started " + endpoint.Model}
	if turns := w.Transcript.Turns; turns > 0 {
		started.Text = fmt.Sprintf("Resumed with %s after %s", endpoint.Model, phrase.Count(turns, "turn"))
	}
	started.URL, err = s.publish(o)
	if err != nil {
		return nil, "", err
	}
	s.events.Emit(started)
	if keyboard := s.keyboard(); keyboard != nil && !o.unattended {
		w.Person = worker.AskAtTerminal{In: bufio.NewReader(keyboard), Out: os.Stderr}
	} else {
		_, task, _ := strings.Cut(os.Getenv("LODESTAR_TASK"), "/")
		from := ask.Ask{Plan: os.Getenv("LODESTAR_PLAN"), TaskID: task, Dir: dir}
		w.Person = worker.AskByFile{Box: ask.In(local), From: from, Memory: w.Memory, Posted: func() { notify.WakeAt(dir) }}
	}
	return w, prompt, s.addTools(ctx, w, o.config)
}

// keyboard returns where a person who sees the work can answer, also when the prompt came on standard input, or nil.
func (s *setup) keyboard() *os.File {
	if !isTerminal(os.Stderr) {
		return nil
	}
	if isTerminal(os.Stdin) {
		return os.Stdin
	}
	name := "/dev/tty"
	if runtime.GOOS == "windows" {
		name = "CONIN$"
	}
	terminal, err := os.Open(name)
	if err != nil {
		return nil
	}
	s.closers = append(s.closers, func() { _ = terminal.Close() })
	return terminal
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// locate returns the top of this worktree, and the repository's directory for local files.
func locate() (dir, local string, err error) {
	dir, local, err = (ops.Env{}).Directories()
	switch {
	case err != nil:
		return "", "", fmt.Errorf("%w: the worker works in a git worktree", err)
	case dir == "":
		return "", "", errors.New("there are no files here: the worker works in a git worktree")
	}
	return dir, local, nil
}

func (s *setup) chooseModel(ctx context.Context, w *worker.Worker, o options) (model.Endpoint, error) {
	endpoint, err := o.endpoint()
	redact, hideErr := o.hideKeys(ctx)
	s.redact, w.Redact = redact, redact
	if err := errors.Join(err, hideErr); err != nil {
		return endpoint, err
	}
	w.Model = s.open(endpoint)
	switch o.ToolCalls {
	case "auto":
		w.Fallback = model.TextTools{Model: w.Model}
	case "text":
		w.Model = model.TextTools{Model: w.Model}
	}
	w.Limits, w.Price, err = o.limits(endpoint.Model)
	return endpoint, err
}

func (s *setup) addTools(ctx context.Context, w *worker.Worker, c config) (err error) {
	w.Rules, err = c.rules()
	if err != nil {
		return err
	}
	files, err := tool.OpenWorktree(w.Dir)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() { _ = files.Close() })
	own, stop, err := tool.Lodestar(ctx, ops.Env{
		Dir:        w.Dir,
		Agent:      os.Getenv("LODESTAR_AGENT"),
		Lease:      os.Getenv("LODESTAR_LEASE"),
		Supervised: os.Getenv("LODESTAR_ATTEMPT") != "",
		Notify:     notify.Wake,
	})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, stop)
	shell := tool.Shell(w.Dir, c.ToolTimeout)
	tools := slices.Concat(files.Files(s.redact), files.Search(w.Rules), []tool.Tool{shell, w.Attachments.Tool()}, own)
	for _, name := range slices.Sorted(maps.Keys(c.Servers)) {
		offered, stop, err := c.Servers[name].Connect(ctx, name, w.Dir, c.ToolTimeout)
		if err != nil {
			return err
		}
		tools = append(tools, offered...)
		s.closers = append(s.closers, stop)
	}
	if leftOut := w.Tools.Add(tools...); leftOut != nil {
		s.events.Emit(event.Event{Type: event.Warning, Text: leftOut.Error()})
	}
	for _, rule := range w.Rules {
		if err := w.Tools.Check(rule); err != nil {
			return err
		}
	}
	return nil
}
