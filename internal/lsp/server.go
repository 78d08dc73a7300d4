package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"lodestar/internal/gitcmd"
	"lodestar/internal/process"
	"lodestar/internal/shell"
)

// Server is a running language server. Paths are relative to its checkout, with slashes.
type Server struct {
	conn
	root   string
	stop   func()
	offers map[string]json.RawMessage
	opened map[string]bool
	news   news
}

// Start runs a shell command as a server for the checkout at dir. It is killed when ctx ends, and has to be closed.
func Start(ctx context.Context, command, dir string) (*Server, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, err = filepath.EvalSymlinks(root)
	if err != nil {
		return nil, err
	}
	s := &Server{root: root, opened: map[string]bool{}}
	if err := s.launch(ctx, command); err != nil {
		return nil, err
	}
	params := object{
		"processId": os.Getpid(), "clientInfo": object{"name": "lodestar"},
		"rootUri": s.uri(""), "workspaceFolders": []object{{"uri": s.uri(""), "name": filepath.Base(root)}},
		"capabilities": object{
			"window":    object{"workDoneProgress": true},
			"workspace": object{"configuration": true, "symbol": object{}},
			"textDocument": object{
				"publishDiagnostics": object{}, "diagnostic": object{}, "definition": object{}, "references": object{},
			},
		},
	}
	if strings.Contains(command, "gopls") {
		// Otherwise gopls does not say that it is still analysing, and searches the symbols of every dependency.
		params["initializationOptions"] = object{"verboseWorkDoneProgress": true, "symbolScope": "workspace"}
	}
	var answer struct{ Capabilities map[string]json.RawMessage }
	if err := s.call(ctx, "initialize", params, &answer); err != nil {
		s.stop()
		return nil, err
	}
	s.offers = answer.Capabilities
	s.notify("initialized", object{})
	return s, nil
}

func (s *Server) launch(ctx context.Context, command string) error {
	var complaints shell.Tail
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir = s.root
	cmd.Env = gitcmd.Environ()
	cmd.Stderr = &complaints
	cmd.WaitDelay = 200 * time.Millisecond
	out, outErr := cmd.StdinPipe()
	in, inErr := cmd.StdoutPipe()
	if err := errors.Join(outErr, inErr); err != nil {
		return err
	}
	group, err := process.Start(cmd, true)
	if err != nil {
		return err
	}
	// Closing the pipes frees reader and writer even from a process that has left the group.
	kill := func() {
		group.Kill()
		_ = cmd.Process.Kill()
		_ = in.Close()
		_ = out.Close()
	}
	forget := context.AfterFunc(ctx, kill)
	pipes := &stream{in: bufio.NewReader(in), out: out}
	s.closed = make(chan struct{})
	s.rpc = connect(pipes, handler(s.record))
	s.stop = func() {
		forget()
		kill()
		<-s.closed
	}
	go func() {
		defer close(s.closed)
		<-s.rpc.DisconnectNotify()
		grace := time.AfterFunc(500*time.Millisecond, kill) // time to exit with a status of its own
		_ = cmd.Wait()
		grace.Stop()
		s.broken = pipes.readErr
		if !errors.Is(s.broken, errProtocol) {
			ending := fmt.Sprintf("it ended with %v: %s", cmd.ProcessState, shell.LastLines(complaints.String(), 5))
			s.broken = errors.New(strings.TrimSuffix(ending, ": "))
		}
	}()
	return nil
}

// Close ends the server. It gets a moment to save its caches.
func (s *Server) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	defer s.stop()
	context.AfterFunc(ctx, s.stop)
	if s.call(ctx, "shutdown", nil, nil) == nil {
		s.notify("exit", nil)
		<-s.closed
	}
}

func (s *Server) offered(capability string) bool {
	value := string(s.offers[capability])
	return value != "" && value != "false" && value != "null"
}

// Open shows the server a file's text. Opening a file again does nothing.
func (s *Server) Open(file, text string) {
	if !s.opened[file] {
		s.opened[file] = true
		s.news.expect()
		document := object{"uri": s.uri(file), "languageId": language(file), "version": 1, "text": text}
		s.notify("textDocument/didOpen", object{"textDocument": document})
	}
}

func (s *Server) uri(file string) string {
	return (&url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(s.root), file)}).String()
}

// file returns the path of an address, or "" if that is outside the checkout.
func (s *Server) file(uri string) string {
	address, err := url.Parse(uri)
	if err != nil || address.Scheme != "file" {
		return ""
	}
	name := address.Path
	if filepath.VolumeName(s.root) != "" {
		name = strings.TrimPrefix(name, "/")
	}
	name, err = filepath.Rel(s.root, filepath.FromSlash(name))
	if err != nil || !filepath.IsLocal(name) {
		return ""
	}
	return filepath.ToSlash(name)
}

// language returns the protocol's name for a file's language, which is mostly its extension.
func language(file string) string {
	ext := strings.ToLower(strings.TrimPrefix(path.Ext(file), "."))
	for name, extensions := range map[string]string{
		"python": "py pyi", "javascript": "js mjs cjs", "javascriptreact": "jsx",
		"typescript": "ts mts cts", "typescriptreact": "tsx", "rust": "rs", "ruby": "rb", "csharp": "cs",
		"c": "h", "cpp": "cc cxx hh hpp", "kotlin": "kt kts", "shellscript": "sh bash",
		"elixir": "ex exs", "haskell": "hs", "ocaml": "ml", "markdown": "md", "yaml": "yml",
	} {
		if strings.Contains(" "+extensions+" ", " "+ext+" ") {
			return name
		}
	}
	if ext == "mod" || ext == "work" {
		return path.Base(file) // go.mod and go.work
	}
	return ext
}
