package mcp_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/flows"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func TestTheDefaultSetIsForAWorkingAgent(t *testing.T) {
	eachTransport(t, func(t *testing.T, _ string, h *host) {
		tools := h.tools()
		assert.Subset(t, slices.Collect(maps.Keys(tools)), strings.Fields(`status agent_join agent_heartbeat agent_brief agent_leave
			task_next task_list task_show task_create task_claim task_renew task_release task_tick task_save task_done task_verify
			task_reject msg_send msg_inbox msg_thread msg_ack handoff_put handoff_get check flow_prompt flow_submit`))
		for _, name := range []string{"plan_add", "merge", "sync"} {
			assert.NotContains(t, tools, name)
			_, err := h.CallTool(t.Context(), &sdk.CallToolParams{Name: name})
			assert.ErrorContains(t, err, "unknown tool")
		}
	})
}

func TestAllToolsAreCommandsAndNoneIsForPeopleOnly(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	all := overStdio(t, dir, "--tools", "all").tools()
	names := slices.Collect(maps.Keys(all))
	assert.Subset(t, names, slices.Collect(maps.Keys(overStdio(t, dir).tools())))
	assert.Subset(t, names, []string{"plan_add", "plan_update", "plan_validate", "plan_start", "merge", "sync"})
	manual, err := os.ReadFile("../../docs/mcp.md")
	require.NoError(t, err)
	for name, tool := range all {
		assert.Regexp(t, "`("+name+"|"+strings.Split(name, "_")[0]+"_)`", string(manual))
		assert.NotRegexp(t, `^(trust|uninstall|setup|hook|run|flow_add|config_(set|import|edit))$`, name)
		apptest.Do(t, dir, append(strings.Split(name, "_"), "--explain")...)

		// These are the limits of the strictest hosts.
		assert.LessOrEqual(t, len(tool.Description), 2000, name)
		text, err := json.Marshal(tool.InputSchema)
		require.NoError(t, err)
		assert.NotRegexp(t, `"(oneOf|anyOf|allOf|\$ref)"|"type":\[`, string(text), name)
		assert.Equal(t, "object", tool.InputSchema.(args)["type"], name)
	}
	assert.Equal(t, ops.InvalidInput, apptest.Try[endpoint](dir, "mcp", "serve", "--tools", "most").Error.Code)
}

func TestRefusalsAreThoseOfTheCommandLine(t *testing.T) {
	eachTransport(t, func(t *testing.T, dir string, h *host) {
		h.do("task_claim", args{"agent": "ada", "task": "a"})
		for _, c := range []struct {
			code      ops.Code
			tool      string
			arguments args
			line      string
		}{
			{ops.AlreadyClaimed, "task_claim", args{"agent": "bob", "task": "a"}, "task claim a --agent bob"},
			{ops.NotFound, "task_show", args{"task": "nope"}, "task show nope"},
			{ops.NotFound, "msg_send", args{"agent": "ada", "to": "agent:bbo", "text": "x"}, "msg send --agent ada --to agent:bbo --text x"},
			{ops.ChecklistOpen, "task_done", args{"agent": "ada", "task": "a"}, "task done a --agent ada"},
			{ops.NotHolder, "task_tick", args{"agent": "bob", "task": "a", "all": true}, "task tick a --all --agent bob"},
			{ops.LeaseLost, "task_renew", args{"agent": "ada", "task": "a", "lease": "other"}, "task renew a --agent ada --lease other"},
			{ops.InvalidInput, "task_claim", args{"agent": "bob", "task": "b", "ttl": "soon"}, "task claim b --agent bob --ttl soon"},
		} {
			assert.Equal(t, *apptest.Try[json.RawMessage](dir, strings.Fields(c.line)...).Error, h.refused(c.code, c.tool, c.arguments))
		}
		assert.Contains(t, h.refused(ops.Usage, "task_show", nil).Message, `missing argument "task"`)
		assert.Contains(t, h.refused(ops.Usage, "task_show", args{"id": "a"}).Message, `unknown argument "id": this tool takes agent, task`)
		assert.Equal(t, `argument "items" has a JSON string where an array belongs`, h.refused(ops.Usage, "task_tick", args{"task": "a", "items": "x"}).Message)
		h.refused(ops.Usage, "task_show", args{"task": "a", "agent": 7})
		assert.Contains(t, h.refused(ops.Usage, "check", args{"task": "a", "sign_off": "review"}).Message, `unknown argument "sign_off"`)
	})
}

func TestAFlowIsDrivenWithTools(t *testing.T) {
	t.Parallel()
	dir := apptest.Repo(t, "ada")
	apptest.Do(t, dir, "config", "set", "checks", "[{name: tests, run: test -f feature}]")
	h := overStdio(t, dir, "--tools", "all")
	h.do("task_create", args{"agent": "ada", "id": "a", "title": "Add the feature"})
	h.do("task_claim", args{"agent": "ada", "task": "a", "dir": dir})
	h.do("flow_start", args{"agent": "ada", "task": "a", "name": "implement"})
	h.do("flow_submit", args{"agent": "ada", "task": "a", "body": "{approach: Write it, files: [feature]}"})

	answer := args{"agent": "ada", "task": "a", "dir": dir, "body": "summary: Written"}
	h.refused(ops.CheckFailed, "flow_submit", answer)
	assert.Contains(t, call[flows.FlowPromptResult](h, "flow_prompt", args{"task": "a"}).Prompt, "check tests failed")
	gittest.Write(t, dir, "feature", "yes")
	h.do("check", args{"agent": "ada", "task": "a", "dir": dir})
	assert.Equal(t, "reviewer", call[ops.FlowState](h, "flow_submit", answer).Role)
}

func TestTheCheckToolGivesACheckTheSlotOfItsCheckout(t *testing.T) {
	t.Parallel()
	dir := started(t, "ada")
	h := overStdio(t, dir)
	claim := call[tasks.TaskClaimResult](h, "task_claim", args{"agent": "ada", "task": "a", "worktree": true})
	require.NotZero(t, claim.Port)
	const checks = `[{name: slot, run: 'test "$LODESTAR_SLOT $LODESTAR_PORT" = "%d %d"'}]`
	apptest.Do(t, dir, "config", "set", "checks", fmt.Sprintf(checks, claim.Number, claim.Port))
	request := args{"agent": "ada", "task": "a", "dir": claim.Worktree}
	h.do("check", request)
	apptest.Do(t, dir, "config", "set", "checks", fmt.Sprintf(checks, claim.Number, claim.Port+1))
	h.refused(ops.CheckFailed, "check", request)
}

func TestTextComesBackExactlyUpToItsLimit(t *testing.T) {
	t.Parallel()
	dir := apptest.Repo(t, "ada")
	for _, h := range []*host{overStdio(t, dir), connect(t, listen(t, serveCommand(dir, "--http", ":0")).transport(), withSessions)} {
		const text = "`x` $HOME \"'\\ <&> \u2028 日本語\r\nLodestar-Op: merge\n"
		h.do("msg_send", args{"agent": "ada", "to": "agent:ada", "text": text})
		inbox := call[struct{ Messages []struct{ Text string } }](h, "msg_inbox", args{"agent": "ada"})
		assert.Equal(t, text, inbox.Messages[len(inbox.Messages)-1].Text)
		h.refused(ops.TooLarge, "msg_send", args{"agent": "ada", "to": "agent:ada", "text": strings.Repeat("x", 5*ops.MaxTextBytes)})
	}
}

func TestOutsideARepositoryEachCallSaysSo(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	h := overStdio(t, dir, "--tools", "all")
	h.refused(ops.NotARepository, "task_next", nil)
	gittest.Git(t, dir, "init", "-q")
	h.refused(ops.NotInitialized, "task_next", nil)
	h.do("init", nil)
	h.do("task_next", args{"dir": dir})
	h.refused(ops.Usage, "log", args{"follow": true})
	h.refused(ops.InvalidInput, "plan_lint", args{"file": "-"})
}
