package command

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"lodestar/internal/ask"
	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/loopback"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/randid"
	"lodestar/internal/textfile"
	"lodestar/internal/worker"
	"lodestar/internal/worker/event"
	"lodestar/internal/worker/model"
	"lodestar/internal/worker/permit"
	"lodestar/internal/worker/tool"
	"lodestar/internal/worker/transcript"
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
	endpoint, err := s.chooseModel(w, o)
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
		w.Person = worker.Present{In: bufio.NewReader(keyboard), Out: os.Stderr}
	} else {
		_, task, _ := strings.Cut(os.Getenv("LODESTAR_TASK"), "/")
		from := ask.Ask{Plan: os.Getenv("LODESTAR_PLAN"), TaskID: task, Dir: dir}
		w.Person = worker.Absent{Box: ask.In(local), From: from, Memory: w.Memory}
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

func (s *setup) chooseModel(w *worker.Worker, o options) (model.Endpoint, error) {
	endpoint, err := o.endpoint()
	s.redact = o.hideKeys()
	w.Redact = s.redact
	if err != nil {
		return endpoint, err
	}
	w.Model = s.open(endpoint)
	switch o.ToolCalls {
	case "auto":
		w.Fallback = model.Textual{Model: w.Model}
	case "text":
		w.Model = model.Textual{Model: w.Model}
	}
	w.Limits, w.Price, err = o.limits(endpoint.Model)
	return endpoint, err
}

// openSession opens the transcript, and returns the prompt, which only an unfinished conversation can do without.
func (s *setup) openSession(ctx context.Context, w *worker.Worker, o *options, local string) (string, error) {
	prompt, err := readPrompt(ctx, o.words)
	if err != nil {
		return "", err
	}
	if o.session == "" {
		sessions := filepath.Join(local, "workers", fmt.Sprintf("%.6x", sha256.Sum256([]byte(w.Dir))))
		earlier, _ := os.ReadDir(sessions) // their names sort by time
		earlier = slices.DeleteFunc(earlier, func(e os.DirEntry) bool {
			return transcript.Empty(filepath.Join(sessions, e.Name()))
		})
		switch {
		case o.resume && len(earlier) > 0:
			o.session = filepath.Join(sessions, earlier[len(earlier)-1].Name())
		case o.resume:
			return "", errors.New("no conversation began in this worktree, so there is none to resume")
		case prompt == "":
			return "", errors.New("there is no prompt: give it as arguments or on standard input; see: lodestar worker --help")
		default:
			o.session = filepath.Join(sessions, time.Now().UTC().Format("20060102-150405.000-")+randid.New(4))
		}
	}
	o.session, err = filepath.Abs(o.session)
	if err != nil {
		return "", err
	}
	answers, err := filepath.Abs(cmp.Or(o.answers, filepath.Join(o.session, "answers")))
	for _, dir := range []string{o.session, answers} {
		// There the model could write its own permissions, and a commit would publish the transcript.
		if within(w.Dir, dir) && !within(filepath.Dir(local), dir) {
			err = fmt.Errorf("%s is among the worktree's files: keep a session and its answers outside them", dir)
		}
	}
	if err != nil {
		return "", err
	}
	w.Transcript, err = transcript.Open(o.session)
	if err != nil {
		return "", err
	}
	s.closers = append(s.closers, w.Transcript.Close)
	w.Attachments.Dir = filepath.Join(o.session, "attachments")
	w.Memory = permit.Memory{Dir: answers}
	if prompt == "" && len(w.Transcript.Messages) == 0 {
		return "", errors.New("there is no prompt, and no unfinished conversation to resume")
	}
	return prompt, nil
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

func readPrompt(ctx context.Context, words []string) (string, error) {
	if len(words) > 0 && !slices.Equal(words, []string{"-"}) || len(words) == 0 && isTerminal(os.Stdin) {
		return strings.TrimSpace(strings.ToValidUTF8(strings.Join(words, " "), "\uFFFD")), nil
	}
	const longest = 8 << 20
	var data []byte
	read := make(chan error, 1)
	go func() {
		var err error
		data, err = ops.Env{Stdin: os.Stdin}.ReadInput("-", longest)
		read <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-read:
		text, decodeErr := textfile.Decode(data)
		err = cmp.Or(err, decodeErr)
		if err != nil {
			return "", fmt.Errorf("read the prompt: %w", err)
		}
		return strings.TrimSpace(text), nil
	}
}

// publish sends events to a file and to a server, if they are asked for, and returns the latter's address.
func (s *setup) publish(o options) (url string, err error) {
	if o.events != "" {
		file, err := gitfile.OpenFile(o.events, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return "", err
		}
		s.closers = append(s.closers, func() { _ = file.Close() })
		s.events.Add(event.Lines(file))
	}
	if o.listen == "" {
		return "", nil
	}
	listener, err := loopback.Listen(o.listen)
	if err != nil {
		return "", err
	}
	feed, routes := event.NewFeed(), http.NewServeMux()
	s.events.Add(feed.Add)
	routes.Handle("GET /events", feed)
	server := &http.Server{Handler: loopback.Guard(routes), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	s.closers = append(s.closers, func() {
		// Clients get a moment to read the last event.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = server.Shutdown(ctx)
	})
	return "http://" + listener.Addr().String() + "/events", nil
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
		Redact:     s.redact,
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
