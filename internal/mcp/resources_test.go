package mcp_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/apptest"
)

const taskA, taskB = "lodestar://plans/p/tasks/a", "lodestar://plans/p/tasks/b"

func (h *host) read(uri string) string {
	h.t.Helper()
	res, err := h.ReadResource(h.t.Context(), &sdk.ReadResourceParams{URI: uri})
	require.NoError(h.t, err, uri)
	return res.Contents[0].Text
}

func (h *host) subscribe(uri string) {
	h.t.Helper()
	require.NoError(h.t, h.Subscribe(h.t.Context(), &sdk.SubscribeParams{URI: uri}))
}

func TestResourcesHoldWhatTheCommandsShow(t *testing.T) {
	eachTransport(t, func(t *testing.T, dir string, h *host) {
		listed, err := h.ListResources(t.Context(), nil)
		require.NoError(t, err)
		require.Len(t, listed.Resources, 2)
		templates, err := h.ListResourceTemplates(t.Context(), nil)
		require.NoError(t, err)
		assert.Len(t, templates.ResourceTemplates, 2)

		assert.Contains(t, h.read("lodestar://status"), `"open_plans":1`)
		for uri, command := range map[string][]string{"lodestar://plans": {"plan", "list"}, "lodestar://plans/p": {"plan", "show", "p"}, taskA: {"task", "show", "a"}} {
			assert.JSONEq(t, string(apptest.Run[json.RawMessage](t, dir, command...)), h.read(uri))
		}
		for _, uri := range []string{"lodestar://plans/q", "lodestar://plans/p/tasks/z", "lodestar://other"} {
			_, err := h.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: uri})
			assert.ErrorContains(t, err, "not found", uri)
		}
	})
}

func TestSubscribersHearOfAnotherProcessesWrite(t *testing.T) {
	eachTransport(t, func(t *testing.T, dir string, h *host) {
		h.subscribe(taskA)
		h.subscribe(taskB)
		// A client of the protocol without sessions does not wait for its subscription to hold, so the first write may be early.
		for i := 0; len(h.updated) == 0; i++ {
			require.Less(t, i, 100, "no notification arrived")
			apptest.Do(t, dir, "task", "update", "a", "--title", fmt.Sprint("Title ", i))
			h.do("msg_inbox", args{"agent": "ada", "wait": "100ms"})
		}
		for len(h.updated) > 0 {
			assert.Equal(t, taskA, <-h.updated, "b has not changed")
		}
	})
}

func TestOneClientCannotEndAnothersSubscription(t *testing.T) {
	t.Parallel()
	dir := started(t)
	e := listen(t, serveCommand(dir, "--http", ":0"))
	stays, leaves := connect(t, e.transport(), withSessions), connect(t, e.transport(), withSessions)
	stays.subscribe("lodestar://status")
	leaves.subscribe("lodestar://status")
	for range 2 {
		require.NoError(t, leaves.Unsubscribe(t.Context(), &sdk.UnsubscribeParams{URI: "lodestar://status"}))
	}
	apptest.Do(t, dir, "agent", "join", "--name", "eve")
	assert.Equal(t, "lodestar://status", receive(t, stays.updated))
	assert.Contains(t, stays.read("lodestar://status"), `"eve"`)
	assert.Empty(t, leaves.updated)
}

func TestSubscribersHearOfALeaseRunningOut(t *testing.T) {
	t.Parallel()
	h := overStdio(t, started(t, "ada"))
	h.subscribe(taskA)
	h.do("task_claim", args{"agent": "ada", "task": "a", "ttl": time.Second.String()})
	for status := ""; status != "ready"; {
		receive(t, h.updated)
		status, _ = call[args](h, "task_show", args{"task": "a"})["status"].(string)
	}
	assert.Contains(t, h.read(taskA), `"status":"ready"`)
}

func TestThereIsAPromptForEachPhase(t *testing.T) {
	eachTransport(t, func(t *testing.T, _ string, h *host) {
		listed, err := h.ListPrompts(t.Context(), nil)
		require.NoError(t, err)
		var names []string
		for _, prompt := range listed.Prompts {
			names = append(names, prompt.Name)
			argument := prompt.Arguments[0].Name
			got, err := h.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: prompt.Name, Arguments: map[string]string{argument: "given"}})
			require.NoError(t, err)
			assert.Regexp(t, "(?s)lodestar .*The "+argument+": given", got.Messages[0].Content.(*sdk.TextContent).Text)
			_, err = h.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: prompt.Name})
			assert.NoError(t, err)
		}
		assert.ElementsMatch(t, []string{"plan", "implement", "merge"}, names)
	})
}
