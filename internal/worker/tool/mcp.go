package tool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"lodestar/internal/gitcmd"
	"lodestar/internal/process"
	"lodestar/internal/shell"
	"lodestar/internal/worker/model"
	"lodestar/internal/worker/permit"
)

// Server is an MCP server as it is configured: a program that speaks on its standard streams, or an address.
type Server struct {
	Command string            `yaml:"command"`
	Args    []string          `yaml:"args"`
	Env     map[string]string `yaml:"env"`
	URL     string            `yaml:"url"`
}

// Validate is called on reading.
func (s *Server) Validate() error {
	if (s.Command == "") == (s.URL == "") {
		return errors.New("give a command or a url, and not both")
	}
	return nil
}

// Connect starts the server in dir, and returns its tools as mcp__NAME__TOOL. They ask by default, and each call may
// take as long as limit.
func (s Server) Connect(
	ctx context.Context, name, dir string, limit time.Duration,
) (tools []Tool, stop func(), err error) {
	var transport sdk.Transport = &sdk.StreamableClientTransport{Endpoint: s.URL, DisableStandaloneSSE: true}
	end := func() string { return "" }
	if s.Command != "" {
		transport, end, err = s.start(dir)
		if err != nil {
			return nil, nil, fmt.Errorf("cannot start MCP server %s: %w", name, err)
		}
	}
	session, offered, err := connect(ctx, transport)
	if err != nil {
		return nil, nil, errors.New(strings.TrimSpace(fmt.Sprintf("MCP server %s does not answer: %v\n%s", name, err, end())))
	}
	for _, t := range offered {
		tools = append(tools, remote(session, t, toolName("mcp__"+name+"__"+t.Name), permit.Ask, limit))
	}
	return tools, func() { end(); _ = session.Close() }, nil
}

// start runs the server's program. end ends it with all that it started, and returns the end of its standard error.
func (s Server) start(dir string) (_ sdk.Transport, end func() string, err error) {
	const grace = time.Second
	var diagnostics shell.Tail
	cmd := exec.Command(s.Command, s.Args...)
	cmd.Dir = dir
	cmd.Env = gitcmd.Environ()
	cmd.Stderr = &diagnostics
	cmd.WaitDelay = grace
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return nil, nil, err
	}
	group, err := process.Start(cmd, true)
	return &sdk.IOTransport{Reader: out, Writer: in}, func() string {
		_ = in.Close() // that is how the protocol asks a server to exit
		defer time.AfterFunc(grace, func() { group.Kill(); _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		group.Kill()
		return shell.LastLines(diagnostics.String(), 5)
	}, err
}

func connect(ctx context.Context, transport sdk.Transport) (session *sdk.ClientSession, tools []*sdk.Tool, err error) {
	const timeout = 2 * time.Minute // a package runner may have to download the server first
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	client := sdk.NewClient(&sdk.Implementation{Name: "lodestar-worker", Version: "1"}, nil)
	session, err = client.Connect(ctx, transport, nil)
	if err != nil {
		return nil, nil, err
	}
	for t, err := range session.Tools(ctx, nil) {
		if err != nil {
			_ = session.Close()
			return nil, nil, err
		}
		tools = append(tools, t)
	}
	return session, tools, nil
}

// toolName makes a name that both providers accept.
func toolName(name string) string {
	const longest = 64
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
	return name[:min(len(name), longest)]
}

// remote offers a server's tool under a name. A limit of 0 is none.
func remote(session *sdk.ClientSession, t *sdk.Tool, name string, verdict permit.Verdict, limit time.Duration) Tool {
	if schema, ok := t.InputSchema.(map[string]any); ok && schema["properties"] == nil {
		schema["properties"] = map[string]any{} // OpenAI refuses an object's schema without them
	}
	schema, _ := json.Marshal(t.InputSchema) // it came as JSON
	described := model.Tool{Name: name, Description: t.Description, Schema: schema}
	prepare := func(given []byte) (Action, error) {
		arguments, err := canonical(given)
		return Action{permit.Request{Subject: string(arguments)}, func(ctx context.Context, _ func(string)) (string, error) {
			if limit > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, limit)
				defer cancel()
			}
			res, err := session.CallTool(ctx, &sdk.CallToolParams{Name: t.Name, Arguments: arguments})
			if err != nil {
				return "", fmt.Errorf("the MCP server failed: %w", err)
			} else if res.IsError {
				return "", errors.New(resultText(res))
			}
			return resultText(res), nil
		}}, err
	}
	return Tool{Tool: described, Kind: permit.Arguments, Default: verdict, prepare: prepare}
}

// canonical writes JSON with sorted keys, no spaces and no needless escapes, so that a rule sees what the server gets.
func canonical(given []byte) (json.RawMessage, error) {
	decoder := json.NewDecoder(bytes.NewReader(given))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes()), err
}

func resultText(res *sdk.CallToolResult) string {
	var parts []string
	for _, content := range res.Content {
		part := "[Content that is not text is left out.]"
		switch c := content.(type) {
		case *sdk.TextContent:
			part = c.Text
		case *sdk.ResourceLink:
			part = c.URI
		case *sdk.EmbeddedResource:
			if c.Resource != nil {
				part = cmp.Or(c.Resource.Text, part)
			}
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 && res.StructuredContent != nil {
		structured, _ := json.Marshal(res.StructuredContent) // it came as JSON
		return string(structured)
	}
	return strings.Join(parts, "\n")
}
