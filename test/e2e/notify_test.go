//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops/admin"
	"lodestar/internal/ops/report"
	"lodestar/internal/phrase"
	"lodestar/internal/runner"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// notifyWith sets a notifier that adds each event to the notes, and then runs a script.
func (p project) notifyWith(script string) {
	p.git("config", "lodestar.notify", "cat >>"+phrase.ShellLine(p.write("notices", ""))+"; "+script)
	apptest.AwaitSenders(p, p.dir)
}

// told waits for as many notices as it is given, and checks that they are those, in any order.
func (p project) told(want ...string) (notices []report.Notice) {
	p.Helper()
	assert.Eventually(p, func() bool { return strings.Count(p.note("notices"), "\n") >= len(want) },
		30*time.Second, 50*time.Millisecond)
	var got []string
	for line := range strings.Lines(p.note("notices")) {
		var n report.Notice
		require.NoError(p, json.Unmarshal([]byte(line), &n))
		notices = append(notices, n)
		if n.Event == report.NoticeRunEnded {
			got = append(got, n.Outcome+" "+n.Plan)
		} else {
			got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s", n.Kind, n.TaskID)))
		}
	}
	require.ElementsMatch(p, want, got)
	return notices
}

func TestEachNeedIsToldOnceAndAgainWhenItWaitsAnew(t *testing.T) {
	p := newProject(t, "a", "b", "c", "d", "e", "f")
	doAll(t, p.dir, "plan start p", "task update p/a --hold|From before")
	assert.NoDirExists(t, filepath.Join(p.dir, ".git", "lodestar", "notify"))
	p.notifyWith("")
	for _, reply := range apptest.AtOnce[struct{}](p.dir, 4, func(i int) []string {
		return []string{"task", "update", "p/" + "bcde"[i:i+1], "--hold", "Wait"}
	}) {
		require.True(t, reply.OK, reply.Error)
	}
	want := []string{"decision a", "decision b", "decision c", "decision d", "decision e"}
	p.told(want...)

	doAll(t, p.dir, "task reopen p/b", "task update p/b --hold|Wait")
	want = append(want, "decision b")
	p.told(want...)

	const question = "Is $(touch made) `touch made` \"safe\"?\n\x1b[31mSay"
	doAll(t, p.dir, "task claim p/f", "task ask p/f --option yes --text|"+question)
	asked := p.told(append(want, "answer f")...)[len(want)]
	assert.Equal(t, []string{"yes"}, asked.Options)
	assert.Contains(t, asked.Text, "p/f needs you: Is $(touch made) `touch made` \"safe\"? ")
	assert.NotRegexp(t, `[\n\x1b]`, asked.Text)
	assert.Contains(t, asked.Cmd, "lodestar task answer p/f")
	assert.NoFileExists(t, filepath.Join(p.dir, "made"))
}

func TestANeedThatASyncBringsIsTold(t *testing.T) {
	p := newProject(t, "a")
	remote, other := t.TempDir(), t.TempDir()
	p.git("init", "--bare", "-b", "main", remote)
	p.git("remote", "add", "origin", remote)
	p.git("push", "origin", "main")
	doAll(t, p.dir, "plan start p", "sync")
	p.git("clone", remote, other)
	gittest.Git(t, other, "config", "user.name", "Other")
	gittest.Git(t, other, "config", "user.email", "other@example.com")
	doAll(t, other, "init", "task update p/a --hold|Wait", "sync")
	p.notifyWith("")
	p.do("sync")
	p.told("decision a")
}

func TestACommandOutlivedByItsFailingNotifierSucceeds(t *testing.T) {
	p := newProject(t, "a")
	p.do("plan", "start", "p")
	p.notifyWith("until [ -e go-on ]; do echo noise; sleep 0.1; done; echo No route >&2; exit 3")
	p.do("task", "update", "p/a", "--hold", "Wait") // it reads both streams to their ends
	p.told("decision a")
	require.NoError(t, os.WriteFile(filepath.Join(p.dir, "go-on"), nil, 0o600))
	var findings []admin.Finding
	p.eventually("doctor finds the failure", func() bool {
		findings = apptest.Run[admin.DoctorResult](t, p.dir, "doctor").Findings
		return len(findings) > 0
	})
	assert.Equal(t, "notify_failed", findings[0].Code)
	assert.Regexp(t, "failed 1 time, .*status 3: .*No route$", findings[0].Message)
	log, err := os.ReadFile(findings[0].Path)
	require.NoError(t, err)
	assert.Contains(t, string(log), `"task_id":"a"`)
}

func TestANotifiersOwnCommandsDoNotCallIt(t *testing.T) {
	p := newProject(t, "a", "b")
	p.do("plan", "start", "p")
	p.notifyWith(`test -e once || { lodestar task update p/b --hold "By [$LODESTAR_AGENT]" && sleep 1 && touch once; }`)
	cmd := apptest.Command(p.dir, "task", "update", "p/a", "--hold", "Wait")
	cmd.Env = append(os.Environ(), "LODESTAR_AGENT=ada")
	require.NoError(t, cmd.Run())
	p.eventually("the notifier ends", func() bool {
		_, err := os.Stat(filepath.Join(p.dir, "once"))
		return err == nil
	})
	p.told("decision a")
	p.do("task", "reopen", "p/a")
	assert.Equal(t, "By []", p.told("decision a", "decision b")[1].Reason)
}

func TestARunTellsOnlyOfWhatItLeavesAndOfItsEnd(t *testing.T) {
	p := newProject(t, "a", "b", "c")
	p.notifyWith("")
	const worker = `echo work >$T; if [ $T = a ] && first; then lodestar task ask $T --text 'Which?'; fi`
	p.start(worker).ends(runner.NeedsPerson)
	p.told("answer a", "held p")
	p.do("task", "answer", "p/a", "--text", "That")
	p.finishes(worker)
	p.told("answer a", "held p", "merge", "finished p")
}

func TestTheEndOfAStoppedRunIsTold(t *testing.T) {
	for outcome, signal := range map[string]syscall.Signal{"interrupted": syscall.SIGINT, "killed": syscall.SIGKILL} {
		t.Run(outcome, func(t *testing.T) {
			p := newProject(t, "a")
			p.notifyWith("")
			s := p.start("hang")
			s.await(runner.Started, "a")
			s.signal(signal)
			p.told(outcome + " p")
		})
	}
}

func TestTheManualsWebhookRecipe(t *testing.T) {
	for _, program := range []string{"curl", "jq"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("the recipe needs", program)
		}
	}
	p := newProject(t, "a")
	p.do("plan", "start", "p")
	posted := make(chan string, 1)
	chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Equal(t, "application/json", r.Header.Get("Content-Type"))
		posted <- string(body)
	}))
	defer chat.Close()
	page, err := os.ReadFile("../../docs/notify.md")
	require.NoError(t, err)
	lines := strings.Split(string(page), "\n")
	recipe := exec.Command("sh", "-c", lines[slices.IndexFunc(lines, func(l string) bool { return strings.Contains(l, "| curl") })])
	recipe.Dir = p.dir
	require.NoError(t, recipe.Run())
	p.git("config", "lodestar.webhook", chat.URL)

	p.do("task", "update", "p/a", "--hold", `"A" & <!channel>`)
	select {
	case body := <-posted:
		assert.JSONEq(t, `{"text": "`+filepath.Base(p.dir)+`: p/a needs you: \"A\" &amp; &lt;!channel&gt;"}`, body)
	case <-time.After(time.Minute):
		t.Fatal("nothing was posted")
	}
}

func TestARunForReviewTellsOfEachTaskOnce(t *testing.T) {
	p := newProject(t, "a", "b")
	p.notifyWith("")
	s := p.start("echo work >$T", "--review", "--wait", "--merge")
	p.told("review a", "review b")
	doAll(t, p.dir, "task approve p/a", "task approve p/b")
	s.ends(runner.Finished)
	p.told("review a", "review b", "finished p")
}
