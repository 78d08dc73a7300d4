//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/plan"
)

// finishWith has ada do a task, by writing one file.
func (p project) finishWith(task, text string) {
	claim := apptest.Run[tasks.TaskClaimResult](p, p.dir, "task", "claim", "p/"+task, "--worktree")
	require.NoError(p, os.WriteFile(filepath.Join(claim.Worktree, "my file.txt"), []byte(text), 0o600))
	apptest.Do(p, claim.Worktree, "--agent", "ada", "task", "done", "p/"+task, "--commit")
}

func (p project) brief(task string) string {
	return string(apptest.Run[json.RawMessage](p, p.dir, "agent", "brief", "--task", "p/"+task))
}

func TestWatchReviewsAndMerges(t *testing.T) {
	p := newProject(t, "a")
	p.do("plan", "start", "p")
	p.finishWith("a", "one\ntwo\nthree\n")
	s := inTerminal(t, p.dir, 80, 24, nil, "watch", "p")
	s.row("▸", "done", "Do a")
	s.press("m")
	s.shows("Merging p failed", "error: ")
	s.press(" d")
	s.row("2 +two")
	s.press("c")
	s.shows("Select a line that has a number.")
	s.press("Gkcquite: wrong\r")
	s.shows("» quite: wrong", "1 unsent comment")
	s.press("q")
	s.shows("Quit?", "This drops 1 unsent comment.")
	s.press("ns")
	s.shows("Send back p/a", "This goes with 1 comment.")
	s.press("Count again\r")
	s.shows("Sent back p/a")
	s.row("▸", "ready", "Do a")
	for _, told := range []string{"Count again", "my file.txt:2", "quite: wrong"} {
		assert.Contains(t, p.brief("a"), told)
	}

	// Work that was done again while its diff was shown is not approved unseen.
	p.finishWith("a", "one\n2\nthree\n")
	s.press("d")
	s.row("2 +2")
	p.do("task", "reject", "p/a", "--reason", "Once more")
	p.finishWith("a", "1\n2\n3\n")
	s.press("ay")
	s.shows("Approving p/a failed")
	s.press(" d")
	s.row("3 +3")
	s.press("ay")
	s.shows("Approved p/a")
	assert.Equal(t, plan.Verified, p.task("a").Status)

	s.press("m")
	s.shows("Merge p into main?", "1 file, +3 -0")
	s.press("\r")
	s.until("the question to go", func(screen string) bool { return !strings.Contains(screen, "into main?") })
	assert.Equal(t, plan.Complete, p.plan().State)
	s.press("m")
	s.shows("Merge p into main?")
	s.press("y")
	s.shows("Merged p into main")
	assert.Equal(t, "1\n2\n3", p.git("show", "main:my file.txt"))
	s.press("q")
	require.Zero(t, s.exit())
	s.requireRestored()
}

func TestWatchAnswersHoldsAndReleases(t *testing.T) {
	p := newProject(t, "a", "b\nDepends on: #a")
	doAll(t, p.dir, "plan start p", "task claim p/a", "agent heartbeat --doing|the old thing",
		"task ask p/a --option SQLite --option Postgres --text|Which database?")
	s := inTerminal(t, p.dir, 100, 24, nil, "watch", "p")
	s.row("Do b", "waits for a: Do a")
	s.shows("1 for you")
	s.press("r")
	s.shows("Answer p/a", "2. Postgres")
	s.press("2\r")
	s.shows("Answered p/a")
	assert.Regexp(t, `Answer: [^\\]*Postgres`, p.brief("a"))

	s.press("HNot yet\r")
	s.shows("Held p/a")
	assert.Equal(t, "Not yet", p.task("a").Reason)
	s.press("R")
	s.shows("This lifts its hold: Not yet")
	s.press("y")
	s.shows("Released p/a")

	p.do("task", "claim", "p/a")
	s.press("\r")
	s.row("claimed", "ada")
	assert.NotContains(t, s.screen(), "the old thing")
	s.press("R")
	s.shows("This takes it away from ada.")
	s.press("y")
	s.shows("Released p/a")
	assert.Equal(t, plan.Ready, p.task("a").Status)

	s.press("sMy long reason\r")
	s.shows("Sending back p/a failed", "it is ready")
	s.press(" ")
	s.shows("> My long reason")
	s.press("\x1b")
	s.shows("? help")
	s.press("?")
	s.shows("comments on a line", "approve the task", "answer the task's question", "hold the task", "merge the plan",
		"is where the flow")
}
