package worker_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
	"lodestar/internal/worker/event"
)

func answer(t *testing.T, dir string, args ...string) {
	t.Helper()
	apptest.Do(t, dir, append([]string{"ask"}, args...)...)
}

func TestAnAskAtTheTerminal(t *testing.T) {
	t.Parallel()
	t.Run("arguments", func(t *testing.T) { askAtTheTerminal(t, "exec lodestar worker Keep a log") })
	t.Run("input", func(t *testing.T) {
		askAtTheTerminal(t, "echo Keep a log >../task.md; exec lodestar worker <../task.md")
	})
}

func askAtTheTerminal(t *testing.T, line string) {
	dir := gittest.Repo(t)
	s := serve(t, anthropic, together(shell("echo a >>log"), shell("echo a >>log"), shell("rm README\r\x1b[2Kls"), shell("echo b >>log")), turn{text: "All \x1b[31mdone."})
	cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), s.env()...)
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Skip("no pseudo-terminal:", err)
	}
	defer func() { _ = terminal.Close() }()
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	var screen strings.Builder
	shown := bufio.NewReader(io.TeeReader(terminal, &screen))
	for _, typed := range []string{"what", "a", "n leave it", "yes"} {
		for text := ""; !strings.HasSuffix(text, "Allow?"); {
			text, err = shown.ReadString('?')
			require.NoError(t, err, screen.String())
		}
		_, err = terminal.WriteString(typed + "\n")
		require.NoError(t, err)
	}
	_, _ = io.Copy(io.Discard, shown) // it ends in an error when the worker has gone
	require.NoError(t, cmd.Wait(), screen.String())

	assert.Equal(t, "a\na\nb\n", content(t, dir, "log"))
	assertResults(t, s.last().results, "no output", "no output", "!denied by a person: leave it", "no output")
	assert.Equal(t, "Keep a log", s.last().said[0])
	assert.Contains(t, screen.String(), `asks to use shell: "rm README\r\x1b[2Kls"`)
	assert.Equal(t, 1, strings.Count(screen.String(), "All [31mdone."))
	assert.NotContains(t, screen.String(), "\x1b[31m")
}

func TestAnAskEndsWithItsWorkerAndAnswersSurviveIt(t *testing.T) {
	t.Parallel()
	dir := apptest.Repo(t)
	observer, err := report.Observe(t.Context(), ops.Env{Dir: dir})
	require.NoError(t, err)
	defer observer.Close()
	changes, err := observer.Changes(t.Context())
	require.NoError(t, err)
	// viewsShow waits until a live view has been told of this many needs.
	viewsShow := func(count int) []ops.Need {
		for {
			select {
			case <-changes:
			case <-time.After(time.Minute):
				t.Fatalf("the views were not told of %d needs", count)
			}
			overview, err := observer.Overview(t.Context())
			require.NoError(t, err)
			if len(overview.Needs) == count {
				return overview.Needs
			}
		}
	}
	long := "echo " + strings.Repeat("long", 20) + " >>log"
	s := serve(t, openAI, together(shell("echo a >>log"), shell(long), shell("echo a >>log")), turn{text: "Done."})
	w := s.work(dir, "Go")
	answer(t, dir, "allow", w.awaits(event.PermissionAsked).AskID, "--remember")
	id := w.awaits(event.PermissionAsked).AskID
	assert.Equal(t, "lodestar -C "+dir+" ask list "+id, viewsShow(1)[0].Cmd, "what is cut off is not offered for approval")
	assert.Contains(t, s.work(dir, "--resume").ends(2, event.Unusable), "another worker is using")

	require.NoError(t, w.cmd.Process.Kill())
	w.exits(-1)
	viewsShow(0)
	assert.Equal(t, ops.NotFound, apptest.Try[struct{}](dir, "ask", "allow", id).Error.Code)

	w = s.work(dir, "--resume")
	w.awaits(event.PermissionAsked)
	require.NoError(t, w.cmd.Process.Signal(os.Interrupt))
	w.ends(6, event.Interrupted)

	w = s.work(dir, "--resume")
	answer(t, dir, "deny", w.awaits(event.PermissionAsked).AskID)
	w.finishes()
	assert.Equal(t, "a\na\n", content(t, dir, "log"))
	left, err := os.ReadDir(filepath.Join(dir, ".git", "lodestar", "asks"))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAnAskCallsTheNotifier(t *testing.T) {
	t.Parallel()
	dir := apptest.Repo(t)
	gittest.Git(t, dir, "config", "lodestar.notify", "cat >.git/event.new && mv .git/event.new .git/event")
	apptest.AwaitSenders(t, dir)
	w := serve(t, openAI, shell("echo a >>log"), turn{text: "Done."}).work(dir, "Go")
	id := w.awaits(event.PermissionAsked).AskID
	var notice report.Notice
	require.Eventually(t, func() bool {
		data, err := os.ReadFile(filepath.Join(dir, ".git", "event"))
		return err == nil && json.Unmarshal(data, &notice) == nil
	}, time.Minute, 50*time.Millisecond)
	assert.Equal(t, ops.NeedPermission, notice.Kind)
	assert.Equal(t, "lodestar ask allow "+id, notice.Cmd)
	answer(t, dir, "allow", id)
	w.finishes()
}

func TestEventsGoToLinesAndToAServer(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	step := shell("echo hi")
	step.text = "Hello."
	s := serve(t, anthropic, step, turn{text: "Done."})
	w := s.work(dir, "--listen=127.0.0.1:0", "--events=../events.jsonl", "Go")
	url := w.awaits(event.Started).URL
	asked := w.awaits(event.PermissionAsked)
	get := func(host, lastID string) *http.Response {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		require.NoError(t, err)
		req.Host = host
		req.Header.Set("Last-Event-ID", lastID)
		res, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		return res
	}
	foreign, whole, rest := get("rebound.example", ""), get("", ""), get("", "3")
	defer func() { _, _, _ = foreign.Body.Close(), whole.Body.Close(), rest.Body.Close() }()
	assert.Equal(t, http.StatusForbidden, foreign.StatusCode)
	assert.Equal(t, "text/event-stream", whole.Header.Get("Content-Type"))
	answer(t, dir, "allow", asked.AskID)
	w.finishes()

	var story []string
	for _, e := range w.seen {
		story = append(story, strings.TrimSuffix(string(e.Type)+":"+string(e.Phase), ":"))
	}
	assert.Equal(t, "started phase:thinking text.delta usage text.final phase:acting tool.start phase:asking permission.asked permission.replied "+
		"phase:acting tool.update tool.result phase:thinking text.delta usage text.final ended", strings.Join(story, " "))
	assert.Equal(t, len(w.seen), strings.Count(content(t, dir, "..", "events.jsonl"), "\n"))
	for skipped, body := range map[int]io.Reader{0: whole.Body, 3: rest.Body} {
		text, err := io.ReadAll(body)
		require.NoError(t, err)
		var served []event.Event
		for block := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
			var e event.Event
			head, data, _ := strings.Cut(block, "\ndata: ")
			require.NoError(t, json.Unmarshal([]byte(data), &e))
			assert.Regexp(t, `^id: \d+\nevent: `+string(e.Type)+"$", head)
			served = append(served, e)
		}
		assert.Equal(t, w.seen[skipped:], served)
	}
}
