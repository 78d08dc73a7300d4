package board_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops/report"
	"lodestar/internal/ops/review"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func TestDescriptionsAreRenderedSafely(t *testing.T) {
	r := oneTask(t)
	board := r.client()
	rendered := func(markdown string) string {
		r.do("task", "update", "step-1", "--description="+markdown)
		got := get[struct {
			HTML string `json:"description_html"`
		}](board, "api/task?plan=p&task=step-1")
		return strings.TrimSpace(got.HTML)
	}
	for markdown, html := range map[string]string{
		"Say **hello** in `a<b`":                    "<p>Say <strong>hello</strong> in <code>a&lt;b</code></p>",
		"<script>x()</script> a <b onclick=x>":      "<p>&lt;script&gt;x()&lt;/script&gt; a &lt;b onclick=x&gt;</p>",
		"[web](https://example.com/?a&b)":           `<p><a href="https://example.com/?a&amp;b">web</a></p>`,
		"[a](javascript:x) [b](/api) [c](//x.test)": "<p>a b c</p>",
		"[a](java&#115;cript:x) [b]\n\n[b]: data:x": "<p>a b</p>",
		"<javascript:x> <http://example.com>":       `<p>&lt;javascript:x&gt; <a href="http://example.com">http://example.com</a></p>`,
		"![a map](https://example.com/a.png)":       "<p>a map</p>",
		"a\u202eb":                                  "<p>ab</p>",
	} {
		assert.Equal(t, html, rendered(markdown), markdown)
	}
	assert.Equal(t, 32, strings.Count(rendered(strings.Repeat(">", 5000)), "<blockquote>"))
}

func TestADiffIsBounded(t *testing.T) {
	r := oneTask(t)
	r.work(strings.Repeat("a long greeting\n", 100_000))
	board := r.client()
	diff := board.diff()
	assert.True(t, diff.Truncated)
	assert.LessOrEqual(t, len(diff.Patch), 1<<20)
	require.Len(t, diff.Files, 1)
	assert.Equal(t, 100_000, diff.Files[0].Added)
	for _, query := range []string{"", "plan=none", "plan=p&task=none", "plan=step-1", "plan=p/step-1"} {
		assert.Equal(t, http.StatusNotFound, board.call("GET", "api/diff?"+query, "").status, query)
	}

	info, err := os.Stat(strings.TrimPrefix(r.export(), "file://"))
	require.NoError(t, err)
	assert.Less(t, info.Size(), int64(1<<20))
}

func TestAPlansDiffIsNotThatOfATaskWithItsName(t *testing.T) {
	r := newRepo(t)
	r.start("step-1", "# Plan\n### Step 1: Greet\n")
	r.work("hello\n")
	assert.Empty(t, get[review.DiffResult](r.client(), "api/diff?plan=step-1").TaskID)
}

func TestARevisionMayBeAbbreviated(t *testing.T) {
	r := oneTask(t)
	before := strings.TrimSpace(gittest.Git(t, r.dir, "rev-parse", "refs/lodestar/plans/p"))
	r.do("task", "claim", "step-1", "--agent", "ada")
	board := r.client()
	assert.Equal(t, before, get[report.PlanView](board, "api/plan?plan=p&at="+before[:7]).Revision)
	assert.Empty(t, get[report.TaskDetails](board, "api/task?plan=p&task=step-1&at="+before[:7]).Holder)
	assert.Equal(t, http.StatusNotFound, board.call("GET", "api/plan?plan=p&at="+before[:3], "").status)
}

func TestExportReplacesOnlyAnExport(t *testing.T) {
	r := oneTask(t)
	dir := t.TempDir()
	file := filepath.Join(dir, "board.html")
	const notes = "<!doctype html><title>Lodestar</title>My notes"
	gittest.Write(t, dir, "board.html", notes)
	refused := apptest.Try[struct{}](r.dir, "board", "--export", file)
	require.NotNil(t, refused.Error)
	assert.Contains(t, refused.Error.Message, "is not an export")
	kept, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, notes, string(kept))

	const earlier = "<!doctype html>\n" + `<script type="application/json" id="archive">{"overview":{}}</script>`
	for _, content := range []string{"", earlier} {
		gittest.Write(t, dir, "board.html", content)
		r.do("board", "--export", file)
	}
	r.do("board", "--export", file)
}

func TestBlockersAndTheItemInProgress(t *testing.T) {
	r := halfDone(t)
	r.do("task", "tick", "step-4", "2", "--state", "in_progress", "--agent", "bob")
	o := r.observe()
	overview, err := o.Overview(t.Context())
	require.NoError(t, err)
	require.Len(t, overview.Claims, 1)
	checklist := apptest.Run[tasks.TaskShowResult](t, r.dir, "task", "show", "step-4").Checklist
	assert.Equal(t, checklist[1].Text, overview.Claims[0].CurrentItem)
	assert.Equal(t, 1, overview.Claims[0].Ticked)

	last, err := o.Task(t.Context(), "greeter", "step-5", "")
	require.NoError(t, err)
	require.NotEmpty(t, last.Blockers)
	for _, blocker := range last.Blockers {
		shown := apptest.Run[tasks.TaskShowResult](t, r.dir, "task", "show", blocker.ID)
		assert.Equal(t, report.TaskLink{ID: shown.ID, Title: shown.Title, Status: shown.Status}, blocker)
	}
}
