package mcp_test

import (
	"context"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/mcp"
	"lodestar/internal/ops"
	"lodestar/internal/testutil/apptest"
)

func TestAWaitEndsOnAnotherProcessesWriteAndBlocksNoOtherCall(t *testing.T) {
	eachTransport(t, func(t *testing.T, dir string, h *host) {
		h.do("task_claim", args{"agent": "ada", "task": "a"})
		claimed := make(chan *ops.Error, 1)
		go func() { claimed <- try[args](h, "task_claim", args{"agent": "bob", "task": "a", "wait": "1h"}).Error }()
		h.do("status", nil)
		apptest.Do(t, dir, "task", "release", "a", "--agent", "ada")
		assert.Nil(t, receive(t, claimed))
	})
}

func TestACancelledClaimTakesNothing(t *testing.T) {
	eachTransport(t, func(t *testing.T, dir string, h *host) {
		h.do("task_claim", args{"agent": "ada", "task": "a"})
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		defer cancel()
		_, err := h.CallTool(ctx, &sdk.CallToolParams{Name: "task_claim", Arguments: args{"agent": "bob", "task": "a", "wait": "1h"}})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		// The protocol does not acknowledge a cancellation. These waits give it time to arrive, and a claim that
		// survived it time to act.
		h.do("msg_inbox", args{"agent": "ada", "wait": "500ms"})
		apptest.Do(t, dir, "task", "release", "a", "--agent", "ada")
		h.do("msg_inbox", args{"agent": "ada", "wait": "200ms"})
		h.do("task_claim", args{"agent": "ada", "task": "a"})
	})
}

func TestAWaitIsCutShort(t *testing.T) {
	t.Parallel()
	server := mcp.New(t.Context(), ops.Env{Dir: apptest.Repo(t, "ada")}, false, "test")
	defer server.Close()
	longest := server.LongestWait()
	require.Positive(t, *longest)
	require.LessOrEqual(t, *longest, 55*time.Second, "hosts give up after a minute")
	*longest = 10 * time.Millisecond

	h := connect(t, server.InMemory(t), withSessions)
	h.refused(ops.NothingReady, "task_claim", args{"agent": "ada", "next": true, "wait": "1h"})
	assert.Empty(t, call[args](h, "msg_inbox", args{"agent": "ada", "wait": "1h"})["messages"])
}

func TestTheServerStopsInTheMiddleOfAWait(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*rawServer) error{
		"input_ends": func(s *rawServer) error { return s.in.Close() },
		"signal":     func(s *rawServer) error { return s.cmd.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startRaw(t, apptest.Repo(t, "ada"))
			s.send(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"msg_inbox","arguments":{"agent":"ada","wait":"1h"}}}`)
			s.send(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"status"}}`)
			require.Contains(t, s.line(), `"id":2`)
			require.NoError(t, stop(s))
			exited := make(chan error, 1)
			go func() { exited <- s.cmd.Wait() }()
			assert.NoError(t, receive(t, exited))
		})
	}
}
