package mcp_test

import (
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func TestAgentsOnOneConnectionWorkInTheirOwnWorktrees(t *testing.T) {
	eachTransport(t, func(t *testing.T, dir string, h *host) {
		main := gittest.Git(t, dir, "rev-parse", "main")
		var wg sync.WaitGroup
		for _, agent := range []string{"ada", "bob"} {
			wg.Go(func() {
				reply := try[tasks.TaskClaimResult](h, "task_claim", args{"agent": agent, "next": true, "worktree": true})
				if assert.Nil(t, reply.Error) {
					claim := reply.Data
					gittest.Write(t, claim.Worktree, agent, "work")
					assert.Nil(t, try[args](h, "task_tick", args{"agent": agent, "task": claim.TaskID, "lease": claim.LeaseID, "all": true}).Error)
					assert.Nil(t, try[args](h, "task_done", args{"agent": agent, "task": claim.TaskID, "commit": true, "verify": true}).Error)
				}
			})
		}
		wg.Wait()
		assert.Equal(t, "ada\nbob", gittest.Git(t, dir, "diff", "--name-only", "main", "lodestar/impl/p"))
		assert.Equal(t, main, gittest.Git(t, dir, "rev-parse", "main"))
		assert.Empty(t, gittest.Git(t, dir, "status", "--porcelain"))
	})
}

func TestIdentityComesFromTheCallOrFromTheServersStart(t *testing.T) {
	t.Parallel()
	dir := started(t, "ada")
	h := overStdio(t, dir)
	h.do("agent_join", args{"name": "bob"})
	// Neither the agent that joined in the server's directory nor the last to join is assumed.
	assert.Contains(t, h.refused(ops.Usage, "task_claim", args{"task": "a"}).Message, `"agent" on every call`)
	assert.Equal(t, "ada", apptest.Run[report.StatusResult](t, dir).Agent.Name)

	lease := call[tasks.TaskClaimResult](h, "task_claim", args{"agent": "ada", "task": "a"}).LeaseID
	cmd := serveCommand(dir)
	cmd.Env = append(cmd.Environ(), "LODESTAR_AGENT=ada", "LODESTAR_LEASE="+lease)
	own := connect(t, &sdk.CommandTransport{Command: cmd}, withSessions)
	own.do("task_renew", args{"task": "a"})
	own.do("task_claim", args{"agent": "bob", "task": "b"})
	own.do("task_renew", args{"agent": "bob", "task": "b"})
}

func TestABacklogTaskIsCommittedWhereTheCallSays(t *testing.T) {
	t.Parallel()
	dir := apptest.Repo(t, "ada")
	side := filepath.Join(filepath.Dir(dir), "side")
	gittest.Git(t, dir, "worktree", "add", "-q", "-b", "side", side)
	h := overStdio(t, t.TempDir(), "-C", dir)
	h.do("task_create", args{"id": "fix", "title": "Fix"})
	h.do("task_claim", args{"agent": "ada", "task": "fix", "dir": side})
	gittest.Write(t, side, "fixed", "x")
	gittest.Write(t, dir, "unrelated", "x")

	assert.False(t, try[args](h, "task_done", args{"agent": "ada", "task": "fix", "commit": true}).OK)
	for _, foreign := range []string{apptest.Repo(t, "ada"), t.TempDir(), filepath.Join(dir, "absent")} {
		h.refused(ops.InvalidInput, "task_done", args{"agent": "ada", "task": "fix", "commit": true, "dir": foreign})
	}
	done := call[tasks.TaskDoneResult](h, "task_done", args{"agent": "ada", "task": "fix", "commit": true, "dir": "../side"})
	assert.Equal(t, gittest.Git(t, dir, "rev-parse", "side"), done.Commit)
	assert.Equal(t, "fixed", gittest.Git(t, dir, "diff", "--name-only", "main", "side"))
}

func TestTheServerOutlivesTheWorktreeThatItStartedIn(t *testing.T) {
	t.Parallel()
	dir := started(t, "ada")
	worktree := apptest.Run[tasks.TaskClaimResult](t, dir, "task", "claim", "a", "--worktree").Worktree
	h := overStdio(t, worktree, "--tools", "all")
	for _, task := range []string{"a", "b"} {
		if task == "b" {
			require.NoDirExists(t, worktree)
			worktree = call[tasks.TaskClaimResult](h, "task_claim", args{"agent": "ada", "task": task, "worktree": true}).Worktree
		}
		gittest.Write(t, worktree, task, "x")
		h.do("task_tick", args{"agent": "ada", "task": task, "all": true})
		h.do("task_done", args{"agent": "ada", "task": task, "commit": true, "verify": true})
	}
	h.do("merge", args{"plan": "p"})
	assert.FileExists(t, filepath.Join(dir, "b"))
}

func TestAPlansFileKeepsItsPath(t *testing.T) {
	t.Parallel()
	dir := apptest.Repo(t)
	gittest.Write(t, dir, "plans/p.md", planText)
	h := overStdio(t, dir, "--tools", "all")
	h.do("plan_add", args{"file": "plans/p.md"})
	h.do("plan_validate", args{"plan": "p", "commit": true})
	assert.Equal(t, "plans/p.md", gittest.Git(t, dir, "diff", "--name-only", "main^", "main"))
}

func TestOtherProcessesWritesAreSeenAtOnce(t *testing.T) {
	t.Parallel()
	dir := started(t, "ada")
	h := overStdio(t, dir)
	for i, upkeep := range []func(){
		func() {},
		func() { apptest.Do(t, dir, "gc") },
		func() { gittest.Git(t, dir, "gc", "-q", "--prune=now") },
	} {
		title := fmt.Sprint("Title ", i)
		apptest.Do(t, dir, "task", "update", "a", "--title", title)
		upkeep()
		assert.Equal(t, title, call[ops.TaskSummary](h, "task_show", args{"task": "a"}).Title)
		h.do("task_update", args{"task": "b", "title": title})
		assert.Equal(t, title, apptest.Run[ops.TaskSummary](t, dir, "task", "show", "b").Title)
	}
	gittest.Git(t, dir, "fsck", "--strict", "--no-dangling")
}

func TestSeveralServersGiveDistinctIDsAndOneLease(t *testing.T) {
	t.Parallel()
	dir := started(t)
	const servers, agentsEach = 3, 4
	ids, won := make(chan any, 3*servers*agentsEach), make(chan bool, servers*agentsEach)
	var wg sync.WaitGroup
	for range servers {
		h := overStdio(t, dir)
		for range agentsEach {
			wg.Go(func() {
				id := func(field, tool string, arguments args) any {
					reply := try[args](h, tool, arguments)
					if !assert.Nil(t, reply.Error) {
						return nil
					}
					ids <- (*reply.Data)[field]
					return (*reply.Data)[field]
				}
				agent := id("agent_id", "agent_join", nil)
				id("id", "task_create", args{"title": "Same"})
				id("message_id", "msg_send", args{"agent": agent, "to": "task:a", "text": "same"})
				if claim := try[args](h, "task_claim", args{"agent": agent, "task": "a"}); claim.OK {
					won <- true
				} else {
					assert.Equal(t, ops.AlreadyClaimed, claim.Error.Code)
				}
			})
		}
	}
	wg.Wait()
	close(ids)
	distinct := map[any]bool{}
	for id := range ids {
		distinct[id] = true
	}
	assert.Len(t, distinct, cap(ids))
	assert.Len(t, won, 1)
}
