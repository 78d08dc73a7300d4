package mcp_test

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
)

// contents returns every file below a directory.
func contents(t *testing.T, root string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(root, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	}))
	return files
}

func TestReadOnlyToolsChangeNoFile(t *testing.T) {
	t.Parallel()
	dir := started(t, "ada")
	h := overStdio(t, dir, "--tools", "all")
	h.do("task_claim", args{"agent": "ada", "task": "a", "worktree": true})
	h.do("msg_send", args{"agent": "ada", "to": "agent:ada", "text": "x"})
	h.do("msg_send", args{"agent": "ada", "to": "task:a", "text": "x"})
	h.do("handoff_put", args{"agent": "ada", "task": "a", "body": "x"})
	h.do("flow_start", args{"agent": "ada", "task": "a", "name": "implement"})
	// Each tool gets those of these that it takes, so a new one is covered too.
	samples := args{"agent": "ada", "of": "a", "task": "a", "plan": "p", "file": "p.md", "name": "p"}
	samples["text"], samples["place"] = "x", "HEAD"
	worktrees, err := filepath.Glob(filepath.Join(dir, ".git", "worktrees", "*", "gitdir"))
	require.NoError(t, err)
	for _, link := range worktrees {
		gitFile, err := os.ReadFile(link)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(string(gitFile)), "new"), []byte("edit\n"), 0o600))
	}
	require.NotEmpty(t, worktrees, "diff needs uncommitted work to read")
	before := contents(t, filepath.Dir(dir))
	for name, tool := range h.tools() {
		if !tool.Annotations.ReadOnlyHint {
			continue
		}
		takes, arguments := tool.InputSchema.(args)["properties"].(args), maps.Clone(samples)
		maps.DeleteFunc(arguments, func(key string, _ any) bool { return takes[key] == nil || key == "plan" && takes["task"] != nil })
		if name == "flow_list" {
			arguments["name"] = "implement"
		}
		if name == "task_context" {
			h.refused(ops.NotFound, name, arguments) // the companion is not built here, and has tests of its own
		} else {
			h.do(name, arguments)
		}
		require.True(t, maps.Equal(before, contents(t, filepath.Dir(dir))), "%s changed a file", name)
	}
}
