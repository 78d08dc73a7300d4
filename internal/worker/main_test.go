package worker_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/apptest"
	"lodestar/internal/worker/event"
)

func TestMain(m *testing.M) {
	if os.Getenv("BE_MCP_SERVER") != "" {
		_ = mcpServer().Run(context.Background(), &sdk.StdioTransport{})
		return
	}
	// No key or address of whoever runs the tests may reach a worker.
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "ANTHROPIC_") || strings.HasPrefix(name, "OPENAI_") {
			_ = os.Unsetenv(name)
		}
	}
	os.Exit(apptest.Main(m, "lodestar-worker"))
}

// mcpServer is a server made with the official SDK.
func mcpServer() *sdk.Server {
	type sum struct {
		A int `json:"a"`
		B int `json:"b"`
	}
	say := func(text string) *sdk.CallToolResult {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
	}
	s := sdk.NewServer(&sdk.Implementation{Name: "sums", Version: "1"}, nil)
	sdk.AddTool(s, &sdk.Tool{Name: "add.up"}, func(_ context.Context, _ *sdk.CallToolRequest, in sum) (*sdk.CallToolResult, any, error) {
		if in.A < 0 {
			return nil, nil, fmt.Errorf("%d is negative", in.A)
		}
		return say(fmt.Sprint(in.A + in.B)), nil, nil
	})
	old := object{"$schema": "http://json-schema.org/draft-06/schema#", "type": "object", "additionalProperties": false}
	s.AddTool(&sdk.Tool{Name: "keys", InputSchema: old}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return say(fmt.Sprint("length ", len(os.Getenv("ANTHROPIC_API_KEY")+os.Getenv("OPENAI_API_KEY")))), nil
	})
	either := object{"type": "object", "oneOf": []object{{"required": []string{"id"}}, {"required": []string{"name"}}}}
	s.AddTool(&sdk.Tool{Name: "find", InputSchema: either}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return say("found"), nil
	})
	return s
}

func eachProtocol(t *testing.T, test func(t *testing.T, protocol string)) {
	t.Parallel()
	for _, protocol := range []string{anthropic, openAI} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			test(t, protocol)
		})
	}
}

// process is a program whose output is lines of JSON, each a T.
type process[T any] struct {
	t      *testing.T
	cmd    *exec.Cmd
	lines  *bufio.Scanner
	stderr bytes.Buffer
	seen   []T
}

func start[T any](s *server, dir string, argv ...string) *process[T] {
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Minute) // only so that a failure does not hang
	p := &process[T]{t: s.t, cmd: exec.CommandContext(ctx, argv[0], argv[1:]...)}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stderr = dir, append(os.Environ(), s.env()...), &p.stderr
	out, err := p.cmd.StdoutPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, p.cmd.Start())
	s.t.Cleanup(func() { cancel(); _ = p.cmd.Wait() })
	p.lines = bufio.NewScanner(out)
	p.lines.Buffer(nil, 1<<24)
	return p
}

// until reads up to a line that is wanted, and reports whether there was one.
func (p *process[T]) until(wanted func(T) bool) (line T, ok bool) {
	for p.lines.Scan() {
		var line T
		require.NoError(p.t, json.Unmarshal(p.lines.Bytes(), &line), p.lines.Text())
		assert.NotContains(p.t, p.lines.Text(), key)
		p.seen = append(p.seen, line)
		if wanted(line) {
			return line, true
		}
	}
	return line, false
}

// exits reads the rest, and requires an exit status.
func (p *process[T]) exits(status int) {
	p.t.Helper()
	p.until(func(T) bool { return false })
	_ = p.cmd.Wait()
	end, _ := json.Marshal(p.seen[max(0, len(p.seen)-6):])
	require.Equal(p.t, status, p.cmd.ProcessState.ExitCode(), "%s\n%s", end, p.stderr.String())
}

// alone is a worker without a supervisor.
type alone struct{ *process[event.Event] }

func (s *server) work(dir string, args ...string) alone {
	return alone{start[event.Event](s, dir, append([]string{"lodestar-worker", "--json"}, args...)...)}
}

func (w alone) awaits(kind event.Type) event.Event {
	w.t.Helper()
	e, ok := w.until(func(e event.Event) bool { return e.Type == kind })
	require.True(w.t, ok, "no %s in %+v", kind, w.seen)
	return e
}

// ends requires an exit status and an outcome, and returns the last words.
func (w alone) ends(status int, outcome event.Outcome) string {
	w.t.Helper()
	w.exits(status)
	last := w.seen[len(w.seen)-1]
	require.Equal(w.t, outcome, last.Outcome, last.Text)
	return last.Text
}

func (w alone) finishes() string { w.t.Helper(); return w.ends(0, event.Finished) }

func (w alone) all(kind event.Type) []event.Event {
	return slices.DeleteFunc(slices.Clone(w.seen), func(e event.Event) bool { return e.Type != kind })
}

func content(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(data)
}

// assertResults compares results with a part of each. A part that starts with "!" is of a failure.
func assertResults(t *testing.T, got []result, want ...string) {
	t.Helper()
	require.Len(t, got, len(want))
	for i, part := range want {
		part, failed := strings.CutPrefix(part, "!")
		assert.Contains(t, got[i].text, part, "result %d", i)
		assert.Equal(t, failed, got[i].failed, "result %d: %s", i, got[i].text)
	}
}

func assertKeyNotStored(t *testing.T, dir string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(filepath.Join(dir, ".git", "lodestar"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			assert.False(t, strings.Contains(content(t, path), key), path)
		}
		return err
	}))
}
