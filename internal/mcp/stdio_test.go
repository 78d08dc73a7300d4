package mcp_test

import (
	"bufio"
	"io"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/apptest"
)

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`

// rawServer is an initialised server, spoken to line by line.
type rawServer struct {
	t   *testing.T
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func startRaw(t *testing.T, dir string) *rawServer {
	t.Helper()
	cmd := serveCommand(dir)
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_, _ = cmd.Process.Wait()
	})
	s := &rawServer{t, cmd, in, bufio.NewReader(out)}
	s.send(initialize)
	require.Contains(t, s.line(), `"protocolVersion":"2025-03-26"`)
	s.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return s
}

func (s *rawServer) send(line string) {
	s.t.Helper()
	_, err := io.WriteString(s.in, line+"\n")
	require.NoError(s.t, err)
}

func (s *rawServer) line() string {
	s.t.Helper()
	line, err := s.out.ReadString('\n')
	require.NoError(s.t, err)
	return line
}

func TestTheListOfToolsIsSmall(t *testing.T) {
	t.Parallel()
	s := startRaw(t, t.TempDir())
	s.send(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	list := s.line()
	t.Logf("tools/list has %d bytes", len(list))
	assert.Contains(t, list, `"task_claim"`)
	assert.NotContains(t, list, "nextCursor")
	assert.LessOrEqual(t, len(list), 10_000)
}

func TestABadLineIsAnsweredAndTheServerGoesOn(t *testing.T) {
	t.Parallel()
	s := startRaw(t, t.TempDir())
	for line, code := range map[string]string{"junk": "-32700", `{"jsonrpc":`: "-32700", "{}": "-32600", "[]": "-32600", "[1]": "-32600", "7": "-32600"} {
		s.send(line)
		assert.Contains(t, s.line(), `"id":null,"error":{"code":`+code, line)
	}
	s.send("\n" + ` {"jsonrpc":"2.0","id":1,"method":"ping"} ` + "\r")
	assert.JSONEq(t, `{"jsonrpc":"2.0","id":1,"result":{}}`, s.line())
	s.send(`[{"jsonrpc":"2.0","id":2,"method":"ping"}]`)
	assert.JSONEq(t, `[{"jsonrpc":"2.0","id":2,"result":{}}]`, s.line())
}

func TestCallsBeforeTheEndOfInputAreAnswered(t *testing.T) {
	t.Parallel()
	s := startRaw(t, apptest.Repo(t, "ada"))
	s.send(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"msg_inbox","arguments":{"agent":"ada","wait":"20ms"}}}`)
	require.NoError(t, s.in.Close())
	assert.Contains(t, s.line(), `"ok":true`)
	rest, err := io.ReadAll(s.out)
	require.NoError(t, err)
	assert.Empty(t, rest, "standard output carries only the protocol")
	assert.NoError(t, s.cmd.Wait())
}
