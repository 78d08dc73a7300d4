package torture

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
)

func TestInputPastALimitIsRefusedAndStoresNothing(t *testing.T) {
	t.Parallel()
	dir := apptest.Repo(t)
	gittest.Write(t, dir, "huge.md", "")
	require.NoError(t, os.Truncate(filepath.Join(dir, "huge.md"), plan.MaxFileBytes+1))
	var many, aliases strings.Builder
	for i := range plan.MaxTasks + 1 {
		fmt.Fprintf(&many, "{\"id\":\"t%d\",\"title\":\"T\"}\n", i)
	}
	gittest.Write(t, dir, "issues.jsonl", many.String())
	aliases.WriteString("a0: &a0 [some, words, to, repeat]\n")
	for i := range 12 {
		fmt.Fprintf(&aliases, "a%d: &a%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	gittest.Write(t, dir, "spec.yaml", aliases.String()+"tasks:\n  a: {title: T, labels: *a12}\n")
	text := strings.Repeat("x", ops.MaxTextBytes)
	gittest.Write(t, dir, "most.txt", text)
	gittest.Write(t, dir, "more.txt", text+"x")
	id := strings.Repeat("x", plan.MaxIDBytes)

	before := gittest.Git(t, dir, "for-each-ref")
	for _, command := range []string{
		"plan add huge.md", "plan lint huge.md", "plan add issues.jsonl", "plan add spec.yaml",
		"task create --title T --description-file more.txt",
		"task create --title T --id x" + id, "plan create --title T --id x" + id, "agent join --name x" + id,
	} {
		reply := apptest.Try[struct{}](dir, strings.Fields(command)...)
		require.NotNil(t, reply.Error, command)
		require.Equal(t, ops.TooLarge, reply.Error.Code, "%s: %v", command, reply.Error)
	}
	require.Equal(t, before, gittest.Git(t, dir, "for-each-ref"))

	apptest.Do(t, dir, "plan", "create", "--title", "T", "--id", id)
	apptest.Do(t, dir, "task", "create", "--title", "T", "--plan", id, "--id", id, "--description-file", "most.txt")
	require.Equal(t, text, apptest.Run[tasks.TaskShowResult](t, dir, "task", "show", id+"/"+id).Description)
	requireSound(t, dir)
}
