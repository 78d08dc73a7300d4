package history_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/admin"
	"lodestar/internal/ops/history"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/opstest"
)

// places returns where a search finds the words, as "plan/task kind".
func places(c opstest.Caller, text string) (found []string) {
	req := history.SearchRequest{Text: text, Page: ops.Page{Limit: new(0)}}
	for _, hit := range opstest.Do(c, &history.Search, req).Results {
		found = append(found, hit.Plan+"/"+hit.Task+" "+hit.Kind)
	}
	return found
}

func handOff(c opstest.Caller, task, body string) {
	subject := messages.HandoffSubject{Task: task, Kind: "note"}
	opstest.Do(c, &messages.HandoffPut, messages.HandoffPutRequest{HandoffSubject: subject, Body: body})
}

func TestSearchFindsWhatWasWrittenAndNotHowItIsStored(t *testing.T) {
	t.Parallel()
	person := opstest.New(t)
	create := tasks.TaskCreateRequest{ID: "a", Title: "Übersetze ΟΔΌΣ"}
	create.Description = new("first\nsecond \"quoted\" C:\\new 😀")
	opstest.Do(person, &tasks.TaskCreate, create)
	for _, text := range []string{"üBERSETZE", "οδός", "second übersetze", `"quoted"`, `c:\new`, "😀"} {
		assert.Equal(t, []string{"backlog/a task"}, places(person, text), text)
	}
	for _, text := range []string{"title", "priority", "ready", "nsecond", "U0001F600", "second absent"} {
		assert.Empty(t, places(person, text), text)
	}
	opstest.Refused(person, ops.InvalidInput, &history.Search, history.SearchRequest{Text: " "})
	opstest.Refused(person, ops.NotFound, &history.Search, history.SearchRequest{Text: "a", Plan: "absent"})
}

func TestSearchPutsTitlesFirstAndThenTheNewest(t *testing.T) {
	t.Parallel()
	person := opstest.New(t)
	person.AddPlan("p", "# Plan\n### Step 1: One\n### Step 2: Mend the cache\n### Step 3: Three\n")
	for _, task := range []string{"step-1", "step-3"} {
		person.Advance(time.Hour)
		handOff(person, task, strings.Repeat("far ", 100)+"the \x1b[31mcache\a is stale"+strings.Repeat(" on", 100))
	}
	assert.Equal(t, []string{"p/step-2 task", "p/step-3 handoff", "p/step-1 handoff", "p/ plan"}, places(person, "cache"))

	req := history.SearchRequest{Text: "cache", Page: ops.Page{Limit: new(1)}}
	req.Cursor = opstest.Do(person, &history.Search, req).Cursor
	second := opstest.Do(person, &history.Search, req)
	assert.Equal(t, 4, second.Total)
	assert.Equal(t, "step-3", second.Results[0].Task)
	assert.Regexp(t, `^….{30,40}the cache is stale.{90,110}…$`, second.Results[0].Excerpt)
}

func TestOnlyUpkeepWritesTheCacheAndItNeverChangesTheAnswer(t *testing.T) {
	t.Parallel()
	person := opstest.New(t)
	cache := filepath.Join(person.Dir, ".git", "lodestar", "cache", "texts-2")

	var large strings.Builder
	for i := 1; i <= 600; i++ {
		fmt.Fprintf(&large, "### Step %d: Part %d\n", i, i)
	}
	person.AddPlan("p", "# Plan\n"+large.String())
	first := places(person, "part")
	assert.Len(t, first, 601)
	assert.NoFileExists(t, cache)
	opstest.Do(person, &admin.GC, admin.GCRequest{})
	stored, err := os.ReadFile(cache)
	require.NoError(t, err)
	assert.Equal(t, first, places(person, "part"))

	var update tasks.TaskUpdateRequest
	update.Task, update.Title = "p/step-7", new("Quokka")
	opstest.Do(person, &tasks.TaskUpdate, update)
	assert.Equal(t, []string{"p/step-7 task"}, places(person, "quokka"))
	assert.Len(t, places(person, "part"), 600)

	garbled := strings.ReplaceAll(string(stored), "Part", "Trap")
	require.NoError(t, os.WriteFile(cache, []byte(garbled), 0o666))
	assert.Len(t, places(person, "part"), 600)
}
