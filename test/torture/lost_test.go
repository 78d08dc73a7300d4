package torture

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/ops/admin"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// busyState returns a repository with settings, a started plan, a backlog, agents, messages, a post and a handoff.
func busyState(t *testing.T) string {
	dir := gittest.Repo(t)
	gittest.Git(t, dir, "config", "core.fsync", "none")
	files := t.TempDir()
	gittest.Write(t, files, "p.md", "# P\n\n### Step 1: One {#one}\n\n### Step 2: Two {#two}\n\n**Depends on:** #one\n")
	for _, args := range [][]string{
		{"init"},
		{"config", "set", "unblock_on", "done"},
		{"agent", "join", "--name", "ada"},
		{"agent", "join", "--name", "bob", "--new"},
		{"plan", "add", filepath.Join(files, "p.md"), "--id", "p"},
		{"plan", "validate", "p"},
		{"plan", "start", "p"},
		{"task", "claim", "p/one", "--agent", "ada"},
		{"msg", "send", "--agent", "bob", "--to", "task:p/one", "--text", "A post"},
		{"handoff", "put", "p/one", "--kind", "design", "--file", filepath.Join(files, "p.md"), "--agent", "ada"},
		{"msg", "send", "--agent", "ada", "--to", "agent:bob", "--text", "Hello"},
		{"task", "create", "--id", "chore", "--title", "Chore"},
	} {
		apptest.Do(t, dir, args...)
	}
	return dir
}

// stateTrees lists the state refs with the trees at their tips.
func stateTrees(t *testing.T, dir string) string {
	return gittest.Git(t, dir, "for-each-ref", "--format=%(refname) %(tree)", "refs/lodestar/")
}

// damage returns what doctor leaves unfixed, apart from the plan's worktree, which is not copied with a repository.
func damage(t *testing.T, dir string, flags ...string) []admin.Finding {
	found := apptest.Run[admin.DoctorResult](t, dir, append([]string{"doctor"}, flags...)...).Findings
	return slices.DeleteFunc(found, func(f admin.Finding) bool { return f.Fixed || f.Code == "missing_worktree" })
}

// loseEachObject calls check, after doctor --fix, with a copy of the repository for every nth object of its state.
// The objects are in turn deleted and emptied.
func loseEachObject(t *testing.T, source string, nth int, check func(t *testing.T, dir, kind, path string)) {
	listing := gittest.Git(t, source, "rev-list", "--objects", "--glob=refs/lodestar/*")
	for i, line := range strings.Split(listing, "\n") {
		if i%nth != 0 && *scale == 1 {
			continue
		}
		id, path, _ := strings.Cut(line, " ")
		kind := gittest.Git(t, source, "cat-file", "-t", id)
		t.Run(kind+" "+id[:7]+" "+path, func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(t.TempDir(), "copy")
			require.NoError(t, os.CopyFS(dir, os.DirFS(source)))
			file := filepath.Join(dir, ".git", "objects", id[:2], id[2:])
			require.NoError(t, os.Remove(file))
			if i%2 == 0 {
				require.NoError(t, os.WriteFile(file, nil, 0o444))
			}
			require.NotEmpty(t, damage(t, dir))
			require.Empty(t, damage(t, dir, "--fix"))
			require.Empty(t, damage(t, dir))
			apptest.Do(t, dir, "gc")
			gittest.Git(t, dir, "fsck", "--strict")
			check(t, dir, kind, path)
		})
	}
}

func TestDoctorRecoversEachLostObjectFromHistory(t *testing.T) {
	source := busyState(t)
	before := stateTrees(t, source)
	loseEachObject(t, source, 1, func(t *testing.T, dir, kind, path string) {
		// Only a file's own content can be gone for good. No name is left for a handoff's kind either.
		derived := path == "format" || strings.HasSuffix(path, "index")
		if (kind != "blob" || derived) && !strings.HasPrefix(path, "handoffs/") {
			require.Equal(t, before, stateTrees(t, dir))
		}
		for _, task := range []string{"p/one", "p/two", "backlog/chore"} {
			apptest.Do(t, dir, "task", "show", task)
		}
		apptest.Do(t, dir, "log", "p")
		apptest.Do(t, dir, "msg", "inbox", "--agent", "bob")
		gittest.Git(t, dir, "gc", "--quiet")
	})
}

func TestDoctorRecoversEachLostObjectFromTheRemote(t *testing.T) {
	source := busyState(t)
	remote := t.TempDir()
	gittest.Git(t, remote, "init", "--quiet", "--bare")
	gittest.Git(t, source, "remote", "add", "origin", remote)
	apptest.Do(t, source, "sync")
	tips := func(t *testing.T, dir string) string { return gittest.Git(t, dir, "for-each-ref", "refs/lodestar/") }
	before := tips(t, source)
	loseEachObject(t, source, 5, func(t *testing.T, dir, _, _ string) {
		require.Equal(t, before, tips(t, dir))
	})
}
