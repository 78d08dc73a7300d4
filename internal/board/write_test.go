package board_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/ops/review"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
)

// client calls a board's routes as its page does.
type client struct {
	t          *testing.T
	url, token string
}

func (r repo) client(flags ...string) client {
	printed, _ := r.serve(flags...)
	url, token, _ := strings.Cut(printed, "#token=")
	return client{r.t, url, token}
}

func (c client) newRequest(ctx context.Context, method, path, body string) *http.Request {
	req, err := http.NewRequestWithContext(ctx, method, c.url+path, strings.NewReader(body))
	require.NoError(c.t, err)
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	return req
}

func (c client) send(req *http.Request) response {
	c.t.Helper()
	res, err := http.DefaultClient.Do(req)
	require.NoError(c.t, err)
	defer func() { _ = res.Body.Close() }()
	body, err := io.ReadAll(res.Body)
	require.NoError(c.t, err)
	return response{res.StatusCode, res.Header, string(body)}
}

func (c client) call(method, path, body string) response {
	c.t.Helper()
	return c.send(c.newRequest(c.t.Context(), method, path, body))
}

func get[Res any](c client, path string) (res Res) {
	c.t.Helper()
	got := c.call("GET", path, "")
	require.Equal(c.t, http.StatusOK, got.status, got.body)
	require.NoError(c.t, json.Unmarshal([]byte(got.body), &res))
	return res
}

// act posts an action on task step-1 of plan p, with more fields, and expects a status.
func (c client) act(status int, action, fields string) string {
	c.t.Helper()
	got := c.call("POST", "api/"+action, `{"plan": "p", "task": "step-1"`+fields+`}`)
	require.Equal(c.t, status, got.status, got.body)
	return got.body
}

func (c client) task() report.TaskDetails {
	c.t.Helper()
	return get[report.TaskDetails](c, "api/task?plan=p&task=step-1")
}

func (c client) diff() review.DiffResult {
	c.t.Helper()
	return get[review.DiffResult](c, "api/diff?plan=p&task=step-1")
}

func oneTask(t *testing.T) repo {
	r := newRepo(t)
	r.start("p", "# Plan\n### Step 1: Greet\nSay **hello**.\n")
	return r
}

// work has ada do step-1 in a worktree of its own, by writing greeting.txt.
func (r repo) work(content string) {
	r.t.Helper()
	claim := apptest.Run[tasks.TaskClaimResult](r.t, r.dir, "task", "claim", "step-1", "--worktree", "--agent", "ada")
	gittest.Commit(r.t, claim.Worktree, "greeting.txt", content)
	r.do("task", "done", "step-1", "--agent", "ada")
}

func TestAWritableBoardNeedsItsToken(t *testing.T) {
	r := oneTask(t)
	person := r.client("--write")
	require.GreaterOrEqual(t, len(person.token), 26)
	assert.NotEqual(t, person.token, r.client("--write").token)
	refs := gittest.Git(t, r.dir, "for-each-ref")
	const hold = `{"plan": "p", "task": "step-1", "reason": "wait"}`

	for _, token := range []string{"", "wrong", person.token[1:]} {
		other := client{t, person.url, token}
		for _, path := range []string{"overview", "events", "plan?plan=p", "task?plan=p", "timeline?plan=p", "diff?plan=p"} {
			assert.Equal(t, http.StatusUnauthorized, other.call("GET", "api/"+path, "").status, path)
		}
		for _, action := range []string{"approve", "reject", "answer", "hold", "release", "merge"} {
			assert.Equal(t, http.StatusUnauthorized, other.call("POST", "api/"+action+"?token="+person.token, hold).status)
		}
		page := other.call("GET", "", "")
		assert.Equal(t, http.StatusOK, page.status)
		assert.NotContains(t, fmt.Sprint(page), person.token)
		assert.Empty(t, page.header.Get("Set-Cookie"))
		assert.Equal(t, "no-referrer", page.header.Get("Referrer-Policy"))
		assert.Contains(t, page.header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
	}

	foreign := person.newRequest(t.Context(), "POST", "api/hold", hold)
	foreign.Header.Set("Origin", "http://127.0.0.1:1")
	assert.Equal(t, http.StatusForbidden, person.send(foreign).status)
	rebound := person.newRequest(t.Context(), "POST", "api/hold", hold)
	rebound.Host = "rebound.example"
	assert.Equal(t, http.StatusForbidden, person.send(rebound).status)
	assert.Equal(t, http.StatusMethodNotAllowed, person.call("GET", "api/hold", hold).status)
	assert.Equal(t, http.StatusNotFound, person.call("POST", "api/cancel", hold).status)
	assert.Equal(t, http.StatusBadRequest, person.call("POST", "api/hold", "{").status)
	person.act(http.StatusBadRequest, "merge", `, "force": true`)

	plain := r.client()
	assert.Empty(t, plain.token)
	plain.act(http.StatusMethodNotAllowed, "hold", `, "reason": "wait"`)
	assert.False(t, get[struct{ Writable bool }](plain, "api/overview").Writable)
	assert.True(t, get[struct{ Writable bool }](person, "api/overview").Writable)
	assert.Equal(t, refs, gittest.Git(t, r.dir, "for-each-ref"))

	refused := apptest.Try[struct{}](r.dir, "board", "--write", "--export", "x.html")
	require.NotNil(t, refused.Error)
	assert.Equal(t, ops.InvalidInput, refused.Error.Code)
}

func TestHoldReleaseAndAnswer(t *testing.T) {
	r := oneTask(t)
	person := r.client("--write", "--agent", "bob")
	person.act(http.StatusConflict, "hold", "")
	person.act(http.StatusOK, "hold", `, "reason": "wait for the design"`)
	assert.True(t, person.task().Held)
	person.act(http.StatusOK, "release", "")
	assert.Equal(t, plan.Ready, person.task().Status)

	r.do("task", "claim", "step-1", "--agent", "bob")
	assert.Contains(t, person.act(http.StatusConflict, "release", `, "held": true`), "no longer held")
	assert.Equal(t, "bob", person.task().Holder)
	person.act(http.StatusOK, "release", "")
	assert.Empty(t, person.task().Holder)

	r.do("task", "claim", "step-1", "--agent", "ada")
	r.do("task", "ask", "step-1", "--text", "Which language?", "--agent", "ada")
	asked := person.task()
	require.Len(t, asked.Questions, 1)
	assert.Equal(t, asked.Questions[0].ID, asked.OpenQuestion)
	person.act(http.StatusOK, "answer", `, "text": "Welsh"`)

	answered := person.task()
	assert.Equal(t, plan.Ready, answered.Status)
	assert.Empty(t, answered.OpenQuestion)
	assert.Equal(t, "ada", answered.Questions[0].By)
	require.NotNil(t, answered.Questions[0].Answer)
	assert.Equal(t, "Welsh", answered.Questions[0].Answer.Text)
	assert.Equal(t, "Test", answered.Questions[0].Answer.By)
	require.Len(t, answered.Reasons, 1)
	assert.Equal(t, "wait for the design", answered.Reasons[0].Text)
	assert.Equal(t, "Test", answered.Reasons[0].By)
}

func TestSendBackApproveAndMerge(t *testing.T) {
	r := oneTask(t)
	person := r.client("--write")
	r.work("helo\n")
	first := person.diff()
	assert.Contains(t, first.Patch, "+helo\n")
	person.act(http.StatusOK, "reject",
		`, "reason": "a typo", "comments": [{"path": "greeting.txt", "line": 1, "text": "two: l"}]`)
	reasons := person.task().Reasons
	require.Len(t, reasons, 1)
	require.Len(t, reasons[0].Comments, 1)
	assert.Equal(t, "two: l", reasons[0].Comments[0].Text)

	r.work("hello\n")
	assert.Contains(t, person.act(http.StatusConflict, "approve", `, "commit": "`+first.Head+`"`), "look at it again")
	assert.Contains(t, person.act(http.StatusConflict, "approve", ""), "look at it again")
	person.act(http.StatusOK, "approve", `, "commit": "`+person.diff().Head+`"`)
	person.act(http.StatusOK, "release", "")
	assert.Equal(t, plan.Verified, person.task().Status, "releasing does not take finished work back")

	merged := person.call("POST", "api/merge", `{"plan": "p"}`)
	require.Equal(t, http.StatusOK, merged.status, merged.body)
	assert.Equal(t, "hello", strings.TrimSpace(gittest.Git(t, r.dir, "show", "main:greeting.txt")))
	assert.Contains(t, person.diff().Patch, "+hello\n")
	assert.Contains(t, get[review.DiffResult](person, "api/diff?plan=p").Patch, "+hello\n")
	assert.Equal(t, "ada", get[report.PlanView](person, "api/plan?plan=p").Tasks[0].DoneBy)

	file := filepath.Join(t.TempDir(), "board.html")
	r.do("board", "--export", file)
	exported, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(string(exported), `\n+hello\n`), "the task's diff and the plan's")
}

func TestApprovingATaskThatChangedNothing(t *testing.T) {
	r := oneTask(t)
	person := r.client("--write")
	r.do("task", "claim", "step-1", "--agent", "ada")
	r.do("task", "done", "step-1", "--agent", "ada")
	person.act(http.StatusOK, "approve", `, "commit": "`+person.diff().Head+`"`)
	assert.Equal(t, plan.Verified, person.task().Status)
}

func TestApprovingATaskOnASharedBranch(t *testing.T) {
	r := newRepo(t)
	r.start("p", "# Plan\n### Step 1: Greet\n### Step 2: Part\n")
	person := r.client("--write")
	dir := apptest.Run[tasks.TaskClaimResult](t, r.dir, "task", "claim", "step-1", "--agent", "ada").Worktree
	gittest.Commit(t, dir, "greeting.txt", "hello\n")
	r.do("task", "done", "step-1", "--agent", "ada")
	seen := person.diff().Head
	r.do("task", "claim", "step-2", "--agent", "bob")
	gittest.Commit(t, dir, "parting.txt", "bye\n")
	person.act(http.StatusOK, "approve", `, "commit": "`+seen+`"`)
	assert.Equal(t, plan.Verified, person.task().Status)
}

func TestAMergeOutlastsItsTab(t *testing.T) {
	r := oneTask(t)
	r.work("hello\n")
	r.do("task", "verify", "step-1")
	signals := t.TempDir()
	check := fmt.Sprintf(`cd "%s"; touch started; until test -f go || ! test -f started; do sleep 0.05; done`, signals)
	r.do("config", "set", "checks", fmt.Sprintf(`[{name: slow, at: [merge], run: '%s'}]`, check))
	person := r.client("--write")

	tab, closeTab := context.WithCancel(t.Context())
	defer closeTab()
	req := person.newRequest(tab, "POST", "api/merge", `{"plan": "p"}`)
	ended := make(chan error)
	go func() {
		res, err := http.DefaultClient.Do(req)
		if err == nil {
			err = res.Body.Close()
		}
		ended <- err
	}()
	started := func() bool {
		_, err := os.Stat(filepath.Join(signals, "started"))
		return err == nil
	}
	require.Eventually(t, started, patience, 20*time.Millisecond)
	closeTab()
	require.ErrorIs(t, <-ended, context.Canceled)

	state := func() plan.State { return get[report.PlanView](person, "api/plan?plan=p").State }
	assert.NotEqual(t, plan.Merged, state())
	gittest.Write(t, signals, "go", "")
	require.Eventually(t, func() bool { return state() == plan.Merged }, patience, 50*time.Millisecond)
}
