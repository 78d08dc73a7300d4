package shortcut_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/testutil/gittest"
	"lodestar/internal/workspace/shortcut"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	os.Exit(m.Run())
}

// randomHistory imports commits that branch and merge, in which files, links, submodules and directories replace each
// other.
func randomHistory(t *testing.T, git gitcmd.Git, random *rand.Rand) (commits []string) {
	const count = 14
	paths := []string{"a", "a/b", "a.txt", "a/b/c", "a-", "d/e"}
	var script strings.Builder
	for i := 1; i <= count; i++ {
		fmt.Fprintf(&script, "commit refs/heads/c%d\nmark :%d\ncommitter T <t@localhost> %d +0000\ndata 0\n", i, i, i)
		if i > 1 {
			fmt.Fprintf(&script, "from :%d\n", 1+random.IntN(i-1))
		}
		if i%5 == 0 {
			fmt.Fprintf(&script, "merge :%d\n", i-1)
		}
		for range 3 {
			path := paths[random.IntN(len(paths))]
			switch mode := []string{"100644", "100755", "120000", "160000", ""}[random.IntN(5)]; mode {
			case "":
				fmt.Fprintf(&script, "D %s\n", path)
			case "160000":
				fmt.Fprintf(&script, "M %s %040d %s\n", mode, i, path)
			default:
				fmt.Fprintf(&script, "M %s inline %s\ndata 1\n%d\n", mode, path, random.IntN(2))
			}
		}
	}
	require.NoError(t, git.WithInput(script.String()).Run(t.Context(), "fast-import", "--quiet"))
	out, err := git.Line(t.Context(), "for-each-ref", "--format=%(objectname)", "refs/heads/c*")
	require.NoError(t, err)
	return strings.Fields(out)
}

func TestShortcutsAgreeWithGit(t *testing.T) {
	dir := gittest.Repo(t)
	git := gitcmd.At(filepath.Join(dir, ".git"))
	commits := randomHistory(t, git, rand.New(rand.NewPCG(1, 2)))
	store, err := gitstore.Open(dir)
	require.NoError(t, err)
	defer func() { assert.NoError(t, store.Close()) }()

	answered := map[bool]int{}
	for i, a := range commits {
		for _, b := range commits[i:] {
			want, err := git.Diff(t.Context(), a, b)
			require.NoError(t, err)
			changes, ok := shortcut.Diff(store, a, b)
			require.True(t, ok)
			assert.Equal(t, want, changes)

			fork, own, ok := shortcut.Fork(store, a, b)
			answered[ok]++
			if ok {
				assert.Equal(t, gittest.Git(t, dir, "merge-base", "--all", a, b), fork)
				assert.Len(t, own, len(strings.Fields(gittest.Git(t, dir, "rev-list", b, "^"+a))))
			}
		}
	}
	assert.Positive(t, answered[true])
	assert.Positive(t, answered[false], "a merge is left to git")
	_, ok := shortcut.Diff(store, commits[0], "main")
	assert.False(t, ok, "a name is left to git")
}

func TestReplacedObjectsAreLeftToGit(t *testing.T) {
	dir := gittest.Repo(t)
	first, second := gittest.Commit(t, dir, "a", "1"), gittest.Commit(t, dir, "a", "2")
	gittest.Git(t, dir, "replace", "--graft", second)
	store, err := gitstore.Open(dir)
	require.NoError(t, err)
	defer func() { assert.NoError(t, store.Close()) }()

	_, _, ok := shortcut.Fork(store, first, second)
	assert.False(t, ok, "for git the two share no history")
	_, ok = shortcut.Diff(store, first, second)
	assert.False(t, ok)
}
