// Package opstest runs operations in a test's own process, on a real repository and with a clock that the test sets.
package opstest

import (
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/admin"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/plans"
	"lodestar/internal/testutil/gittest"
)

// Main shuts out the machine's git configuration, and runs the tests. Call it from TestMain.
func Main(m *testing.M) {
	gittest.Isolate()
	os.Exit(m.Run())
}

// Caller is someone who calls operations in a repository.
type Caller struct {
	ops.Env
	T testing.TB
	// elapsed is how far the clock, which all callers of the repository share, has been moved.
	elapsed *atomic.Int64
}

// New makes a repository with Lodestar set up and these agents joined. The caller is a person in its main checkout.
func New(t testing.TB, names ...string) Caller {
	t.Helper()
	began := time.Now()
	c := Caller{T: t, elapsed: new(atomic.Int64)}
	c.Dir = gittest.Repo(t)
	c.Clock = func() time.Time { return began.Add(time.Duration(c.elapsed.Load())) }
	gittest.Git(t, c.Dir, "config", "core.fsync", "none")
	Do(c, &admin.Init, struct{}{})
	for _, name := range names {
		joining := c
		joining.Elsewhere = true // or the only agent would also act for the person
		Do(joining, &agents.AgentJoin, agents.AgentJoinRequest{Name: name})
	}
	return c
}

// As returns the same caller acting as an agent.
func (c Caller) As(agent string) Caller {
	c.Agent = agent
	return c
}

// In returns the same caller in another directory.
func (c Caller) In(dir string) Caller {
	c.Dir = dir
	return c
}

// Advance moves the clock, which otherwise stands still.
func (c Caller) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }

// AddPlan stores a Markdown plan as a draft.
func (c Caller) AddPlan(id, markdown string) {
	c.T.Helper()
	dir := c.T.TempDir()
	gittest.Write(c.T, dir, id+".md", markdown)
	var req plans.PlanAddRequest
	req.File, req.ID = filepath.Join(dir, id+".md"), id
	Do(c, &plans.PlanAdd, req)
}

// StartPlan adds, validates and starts a Markdown plan, and returns its worktree.
func (c Caller) StartPlan(id, markdown string) string {
	c.T.Helper()
	c.AddPlan(id, markdown)
	named := ops.PlanRequest{Plan: id}
	Do(c, &plans.PlanValidate, plans.PlanValidateRequest{PlanRequest: named})
	return Do(c, &plans.PlanStart, named).Worktree
}

// Try runs an operation, and returns its whole reply.
func Try[Req, Res any](c Caller, op *ops.Op[Req, Res], req Req) ops.Reply[Res] {
	return op.Do(c.T.Context(), c.Env, req)
}

// Do runs an operation that must succeed.
func Do[Req, Res any](c Caller, op *ops.Op[Req, Res], req Req) Res {
	c.T.Helper()
	reply := Try(c, op, req)
	require.True(c.T, reply.OK, "%s: %v", op.Name, reply.Error)
	return *reply.Data
}

// Refused runs an operation that must fail with this code.
func Refused[Req, Res any](c Caller, code ops.Code, op *ops.Op[Req, Res], req Req) ops.Error {
	c.T.Helper()
	reply := Try(c, op, req)
	require.False(c.T, reply.OK, "%s succeeded", op.Name)
	require.Equal(c.T, code, reply.Error.Code, reply.Error.Message)
	return *reply.Error
}
