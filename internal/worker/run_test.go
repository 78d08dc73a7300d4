package worker_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/runner"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// planned returns a repository with the validated plan p, whose steps are written as given.
func planned(t *testing.T, steps string) string {
	dir := apptest.Repo(t)
	gittest.Write(t, dir, "../p.md", "## Greeting\n"+steps)
	apptest.Do(t, dir, "plan", "add", "../p.md", "--id", "p")
	apptest.Do(t, dir, "plan", "validate", "p")
	return dir
}

const oneStep = "#### Step 1: Greet the world\n"

type team struct {
	*process[ops.Reply[runner.Event]]
}

func (s *server) run(dir string, args ...string) team {
	return team{start[ops.Reply[runner.Event]](s, dir, append([]string{"lodestar", "--json", "run", "p", "--host", "builtin"}, args...)...)}
}

func (r team) awaits(kind runner.Kind) runner.Event {
	r.t.Helper()
	reply, ok := r.until(func(reply ops.Reply[runner.Event]) bool { return reply.OK && reply.Data.Kind == kind })
	require.True(r.t, ok, "no %s in %s", kind, r.log())
	return *reply.Data
}

func (r team) log() (text string) {
	for _, reply := range r.seen {
		if reply.OK {
			text += fmt.Sprintf("%s: %s\n", reply.Data.Kind, reply.Data.Text)
		} else {
			text += fmt.Sprintf("%s: %s\n", reply.Error.Code, reply.Error.Message)
		}
	}
	return text
}

func TestReadEditCreateUnderRun(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		dir := planned(t, oneStep+"- [ ] Write it\n")
		const check = `test -z "$ANTHROPIC_API_KEY$OPENAI_API_KEY"`
		settings, _ := json.Marshal(object{"checks": []object{{"name": "keyless", "run": check}, {"name": "greets", "run": "grep world README"}}})
		gittest.Write(t, dir, "../settings.yaml", string(settings))
		apptest.Do(t, dir, "config", "import", "../settings.yaml")
		look := use("read", object{"path": "README"})
		look.thinking, look.text = "Start with the file.", "I will look first."
		s := serve(t, protocol,
			look,
			use("edit", object{"path": "README", "old": "hello", "new": "hello, world"}),
			together(use("write", object{"path": "docs/new.txt", "content": "new\n"}), shell("grep world README"), use("check", object{"task": "p/step-1"})),
			together(use("task_tick", object{"task": "p/step-1", "all": true}), use("task_done", object{"task": "p/step-1"}), use("status", object{"agent": "someone"})),
			turn{text: "The world is greeted."},
		)
		r := s.run(dir, "--merge", "--budget", "1", "--host-arg", "--price=3,15,0.3")
		ended := r.awaits(runner.Ended)
		r.exits(0)

		assert.Equal(t, "hello, world\n", content(t, dir, "README"))
		assert.Equal(t, "new", gittest.Git(t, dir, "show", "main:docs/new.txt"))
		assert.Contains(t, s.seen()[0].said[0], "Greet the world")
		assertResults(t, s.last().results, "1\thello", "Edited README", "Wrote 4 bytes", "hello, world", "keyless", `"ok":true`, `!no tool "task_done"`, "!agent")
		assert.NotContains(t, strings.Join(s.last().tools, " "), " ask_")
		if protocol == anthropic {
			assert.Contains(t, s.last().raw, `{"signature":"c2lnbmVk","thinking":"Start with the file.","type":"thinking"}`)
			assert.Equal(t, 1, strings.Count(s.last().raw, `"cache_control"`))
		}
		assert.Equal(t, []int64{5000, 250}, []int64{ended.Usage.InputTokens, ended.Usage.OutputTokens})
		assert.InDelta(t, 5*(900*3+100*0.3+50*15)/1e6, ended.Usage.CostUSD, 1e-6)
		for _, line := range []string{"output: I will look first.", "output: Read README", "output: Run grep world README"} {
			assert.Contains(t, r.log(), line+"\n")
		}
		assert.Equal(t, "The world is greeted.", apptest.Run[struct{ Body string }](t, dir, "handoff", "get", "p/step-1", "--kind", "result").Body)
		assertKeyNotStored(t, dir)
		assert.NotContains(t, gittest.Git(t, dir, "log", "-p", "--all"), "I will look first")
	})
}

func TestUnderRunTheShellAsksBeforeAFileCommand(t *testing.T) {
	t.Parallel()
	dir := planned(t, oneStep)
	outside := filepath.Join(filepath.Dir(dir), "outside")
	gittest.Write(t, dir, "../outside", "private\n")
	gittest.Write(t, dir, "../settings.yaml", `{checks: [{name: reads, run: cat README}], worker: {allow: [touch]}}`)
	apptest.Do(t, dir, "config", "import", "../settings.yaml")
	s := serve(t, anthropic, shell("touch new"), shell("cat "+outside), shell("rm "+outside), turn{text: "Done."})
	r := s.run(dir)
	for _, program := range []string{"cat", "rm"} {
		r.awaits(runner.Waiting)
		asks := apptest.Run[report.AskListResult](t, dir, "ask", "list").Asks
		require.Len(t, asks, 1)
		assert.Equal(t, program+" "+outside, asks[0].Subject)
		apptest.Do(t, dir, "ask", "deny", asks[0].ID)
	}
	r.exits(0)
	assert.FileExists(t, outside)
	assert.NotContains(t, s.seen()[0].said[0], ", rm,", "the brief offers a command that would have to wait")
}

func TestAKeyThatACheckPrintsIsNotSynced(t *testing.T) {
	t.Parallel()
	dir := planned(t, oneStep)
	gittest.Git(t, dir, "config", "lodestar.passEnv", "OPENAI_API_KEY")
	file := filepath.Join(filepath.Dir(dir), "key")
	gittest.Write(t, dir, "../key", key)
	settings, _ := json.Marshal(object{"checks": []object{
		{"name": "file", "run": "echo file $(cat " + file + ")"}, {"name": "env", "run": `echo env $OPENAI_API_KEY; test -n "$OPENAI_API_KEY"`},
	}})
	gittest.Write(t, dir, "../settings.yaml", string(settings))
	apptest.Do(t, dir, "config", "import", "../settings.yaml")
	serve(t, openAI, together(write("new"), use("check", object{"task": "p/step-1"})), turn{text: "Done."}).run(dir).exits(0)
	synced := gittest.Git(t, dir, "log", "-p", "--all")
	assert.NotContains(t, synced, key)
	assert.Contains(t, synced, "file [key withheld]")
	assert.Contains(t, synced, "env [key withheld]")
}

func TestAnAskNeedsAPersonAndOutlastsTheSilenceLimit(t *testing.T) {
	t.Parallel()
	dir := planned(t, oneStep+"#### Step 2: Again\n**Depends on:** #step-1\n")
	const silence = 3 * time.Second
	s := serve(t, anthropic, shell("echo once >>log"), shell("rm README"), turn{text: "Done."}, shell("echo once >>log"), turn{text: "Done."})
	observer, err := report.Observe(t.Context(), ops.Env{Dir: dir})
	require.NoError(t, err)
	defer observer.Close()
	r := s.run(dir, "--silence", silence.String(), "--attempts", "1", "--merge", "--permissions", "strict")

	waiting := r.awaits(runner.Waiting)
	time.Sleep(silence + silence/4)
	needs := apptest.Run[report.StatusResult](t, dir, "status").Needs
	require.Len(t, needs, 1)
	assert.Equal(t, ops.Need{
		Kind: ops.NeedPermission, Plan: "p", TaskID: "step-1", Reason: "asks to use shell: echo once >>log",
		Intent: "ask.allow", Cmd: needs[0].Cmd, Key: needs[0].Key,
	}, needs[0])
	assert.Contains(t, waiting.Text, needs[0].Cmd)
	overview, err := observer.Overview(t.Context())
	require.NoError(t, err)
	assert.Len(t, overview.Needs, 1)

	allow := strings.Fields(needs[0].Cmd)[1:]
	assert.Equal(t, ops.InvalidInput, apptest.Try[struct{}](dir, append(allow, "--agent", overview.Agents[0].Name)...).Error.Code)
	apptest.Do(t, dir, append(allow, "--remember")...)
	assert.Equal(t, ops.NotFound, apptest.Try[struct{}](dir, allow...).Error.Code)

	r.awaits(runner.Waiting)
	asks := apptest.Run[report.AskListResult](t, dir, "ask", "list").Asks
	require.Len(t, asks, 1)
	assert.Equal(t, "rm README", asks[0].Subject)
	apptest.Do(t, dir, "ask", "deny", asks[0].ID, "--reason", "it is needed")
	r.exits(0)

	assertResults(t, s.seen()[2].results, "(no output)", "!denied by a person: it is needed")
	assert.Equal(t, "once\nonce\n", content(t, dir, "log"), "the second task's worker had the answer")
	assert.FileExists(t, filepath.Join(dir, "README"))
}

func TestAKilledWorkerResumes(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		dir := planned(t, oneStep)
		mark := filepath.Join(filepath.Dir(dir), "mark")
		s := serve(t, protocol,
			together(shell("echo first >>log"), shell("echo second >>log; touch "+mark+"; sleep 100"), shell("echo third $LODESTAR_LEASE >>log")),
			use("task_save", object{"task": "p/step-1", "summary": "logged", "next_action": "nothing"}),
			turn{text: "Done."},
		)
		args := []string{"--merge", "--host-arg", "--allow=shell"}
		r := s.run(dir, args...)
		worker, _ := os.FindProcess(r.awaits(runner.Started).PID)
		require.Eventually(t, func() bool { _, err := os.Stat(mark); return err == nil }, time.Minute, 10*time.Millisecond)
		oldLease := apptest.Run[report.StatusResult](t, dir, "status").Claims[0].LeaseID
		if protocol == anthropic {
			require.NoError(t, worker.Kill())
		} else {
			// The supervisor dies too, and so the next worker has another lease.
			require.NoError(t, r.cmd.Process.Kill())
			r.exits(-1)
			session := filepath.Join(dir, ".git", "lodestar", "runs", "p", "step-1", "worker")
			gittest.Write(t, session, "transcript.jsonl", content(t, session, "transcript.jsonl")+`{"kind":"result","result":{"call_`)
			r = s.run(dir, args...)
		}
		r.exits(0)

		assert.Regexp(t, `^first\nsecond\nthird L\w+\n$`, content(t, dir, "log"))
		assert.Equal(t, protocol == anthropic, strings.Contains(content(t, dir, "log"), oldLease))
		assertResults(t, s.last().results, "(no output)", "!stopped in the middle of this call", "(no output)", `"ok":true`)
		assert.Contains(t, s.last().said[1], "The worker was restarted")
		assert.Contains(t, r.log(), "Resumed with")
	})
}

func TestTheSupervisorWaitsOutALimitAndStopsForABadKey(t *testing.T) {
	t.Parallel()
	dir := planned(t, oneStep)
	s := serve(t, anthropic,
		use("write", object{"path": "kept", "content": "x"}),
		turn{status: 429, body: anthropicError("rate_limit_error", "Slow down")},
		turn{status: 401, body: anthropicError("authentication_error", "invalid x-api-key")},
	)
	r := s.run(dir, "--limit-wait", "1ms", "--attempts", "1", "--host-arg", "--retries=0")
	r.awaits(runner.Limited)
	r.exits(6)
	assert.Contains(t, r.log(), "launch_failed: the worker cannot work: the provider answered 401: invalid x-api-key")
	assertResults(t, s.last().results, "Wrote")
	assert.Equal(t, 1, apptest.Run[report.StatusResult](t, dir, "status").Counts.Ready, "the task is not to blame")

	r = s.run(dir, "--budget", "5")
	r.exits(6)
	assert.Contains(t, r.log(), "a limit on cost needs the price of")
	assert.Len(t, s.seen(), 3)
}

func TestEachStageOfAFlowHasItsOwnConversation(t *testing.T) {
	t.Parallel()
	dir := planned(t, oneStep)
	gittest.Write(t, dir, "../pair.yaml", `
name: pair
stages:
  - {name: write, role: author, prompt: Write it.}
  - {name: review, role: reviewer, prompt: Look it over., next: {approve: end, revise: write}}
`)
	apptest.Do(t, dir, "flow", "add", "../pair.yaml")
	s := serve(t, openAI, write("new"), turn{text: "Written."}, read("new"), turn{text: "Fine.\nVerdict: approve"})
	s.run(dir, "--flow", "pair").exits(0)
	assertResults(t, s.last().results, "1\twritten")
	assert.Contains(t, s.last().said[0], "Look it over")
	assert.FileExists(t, filepath.Join(dir, ".git", "lodestar", "runs", "p", "step-1", "worker-review", "transcript.jsonl"))
}
