package mcp_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/ops/report"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func TestToolsThatRemoveSomethingAreMarkedDestructive(t *testing.T) {
	t.Parallel()
	dir := apptest.Repo(t)
	h := overStdio(t, dir, "--tools", "all")
	tools := h.tools()
	// What can be lost: refs, the files of the checkouts, and leases.
	holdings := func() []string {
		held := strings.Fields(gittest.Git(t, dir, "for-each-ref", "--format=%(refname)"))
		for path := range contents(t, filepath.Dir(dir)) {
			if !strings.HasPrefix(path, filepath.Join(dir, ".git")) {
				held = append(held, path)
			}
		}
		for _, claim := range call[report.StatusResult](h, "status", nil).Claims {
			held = append(held, claim.Ref())
		}
		return held
	}
	var removers []string
	step := func(name string, arguments args) {
		before := holdings()
		h.do(name, arguments)
		marks, after := tools[name].Annotations, holdings()
		assert.False(t, marks.ReadOnlyHint, name)
		if slices.ContainsFunc(before, func(held string) bool { return !slices.Contains(after, held) }) {
			removers = append(removers, name)
			assert.True(t, marks.DestructiveHint == nil || *marks.DestructiveHint, "%s removed something", name)
		}
	}
	step("agent_join", args{"name": "ada"})
	step("plan_add", args{"file": "p.md", "content": planText})
	for _, name := range []string{"plan_validate", "plan_start", "plan_pause", "plan_resume"} {
		step(name, args{"plan": "p"})
	}
	step("task_create", args{"plan": "p", "id": "c", "title": "Third"})
	step("task_claim", args{"agent": "ada", "task": "a", "worktree": true})
	step("agent_heartbeat", args{"agent": "ada", "doing": "x"})
	step("task_renew", args{"agent": "ada", "task": "a"})
	step("task_save", args{"agent": "ada", "task": "a", "summary": "x", "next_action": "y"})
	step("handoff_put", args{"agent": "ada", "task": "a", "body": "x"})
	step("msg_send", args{"agent": "ada", "to": "task:a", "text": "x"})
	step("task_tick", args{"agent": "ada", "task": "a", "all": true})
	step("task_done", args{"agent": "ada", "task": "a"})
	step("task_verify", args{"task": "a"})
	step("task_claim", args{"agent": "ada", "task": "b"})
	step("task_release", args{"agent": "ada", "task": "b"})
	step("task_claim", args{"agent": "ada", "task": "b"})
	step("agent_leave", args{"agent": "ada"})
	step("task_cancel", args{"task": "b"})
	step("task_cancel", args{"task": "c"})
	step("merge", args{"plan": "p"})
	assert.Equal(t, []string{"task_done", "task_verify", "task_release", "agent_leave", "merge"}, removers)
}
