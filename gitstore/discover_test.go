package gitstore

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
)

func TestOpenFindsTheRepository(t *testing.T) {
	main, other := filesRepo(t), filesRepo(t)
	side := addWorktree(t, main)
	gittest.Write(t, main, "a/b/file", "")
	gittest.Write(t, main, "hollow/.git/file", "")
	gittest.Write(t, main, "broken/.git", "gitdir: nowhere\n")
	gitDir, sideDir := filepath.Join(main, ".git"), filepath.Join(main, ".git", "worktrees", "repo-side")
	deep, link := filepath.Join(main, "a", "b"), filepath.Join(other, "link")
	require.NoError(t, os.Symlink(deep, link))

	for name, c := range map[string]struct {
		cwd, dir         string
		env              map[string]string
		gitDir, workTree string
	}{
		"subdirectory":        {dir: deep, gitDir: gitDir, workTree: main},
		"relative":            {cwd: deep, dir: "..", gitDir: gitDir, workTree: main},
		"link":                {dir: link, gitDir: gitDir, workTree: main},
		"up from a link":      {cwd: link, dir: "..", gitDir: gitDir, workTree: main},
		"linked worktree":     {cwd: side, gitDir: sideDir, workTree: side},
		"inside .git":         {dir: filepath.Join(gitDir, "refs"), gitDir: gitDir, workTree: main},
		"inside a worktree's": {dir: sideDir, gitDir: sideDir, workTree: side},
		"hollow .git":         {dir: filepath.Join(main, "hollow"), gitDir: gitDir, workTree: main},
		"GIT_DIR":             {cwd: other, env: map[string]string{"GIT_DIR": gitDir}, gitDir: gitDir, workTree: other},
		"receive hook":        {cwd: gitDir, env: map[string]string{"GIT_DIR": "."}, gitDir: gitDir, workTree: main},
		"GIT_WORK_TREE": {
			cwd: deep, env: map[string]string{"GIT_DIR": "../../.git", "GIT_WORK_TREE": ".."},
			gitDir: gitDir, workTree: filepath.Dir(deep),
		},
		"dir beats GIT_DIR": {
			dir: main, env: map[string]string{"GIT_DIR": filepath.Join(other, ".git"), "GIT_WORK_TREE": other},
			gitDir: gitDir, workTree: main,
		},
		"at the ceiling":    {dir: main, env: map[string]string{"GIT_CEILING_DIRECTORIES": main}, gitDir: gitDir, workTree: main},
		"below the ceiling": {dir: deep, env: map[string]string{"GIT_CEILING_DIRECTORIES": main}},
		"broken .git file":  {dir: filepath.Join(main, "broken")},
		"bad GIT_DIR":       {cwd: main, env: map[string]string{"GIT_DIR": deep}},
		"no such directory": {dir: filepath.Join(main, "missing")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("PATH", "") // no process may start
			if c.cwd != "" {
				t.Chdir(c.cwd)
			}
			for key, value := range c.env {
				t.Setenv(key, value)
			}
			s, err := Open(c.dir)
			if c.gitDir == "" {
				require.ErrorIs(t, err, ErrNotRepository)
				return
			}
			require.NoError(t, err)
			require.Equal(t, []string{c.gitDir, gitDir, c.workTree}, []string{s.GitDir(), s.CommonDir(), s.WorkTree()})
		})
	}
}

func TestNativeBackendNeedsNoGit(t *testing.T) {
	r := openUnchecked(t, filesRepo(t), "")
	r.git("gc", "-q")
	t.Setenv("PATH", "")
	r.update(bulk("bulk", 200))
	r.update(put("a", "1"))
	require.Equal(t, "1", r.read("a"))

	t.Setenv("LODESTAR_BACKEND", "git")
	_, err := openUnchecked(t, r.dir, "").Resolve(ref)
	require.Error(t, err)
	require.NotErrorIs(t, err, ErrNotFound, "a git that cannot run says nothing about the ref")
}

func TestUnknownExtensionIsLeftToGit(t *testing.T) {
	t.Parallel()
	dir := filesRepo(t)
	gittest.Write(t, dir, ".git/config", "[core]\nrepositoryformatversion = 1\n[extensions]\nfuture = true\n")
	r := openUnchecked(t, dir, "")
	require.Equal(t, "git", r.Backend())
	_, err := r.Update(t.Context(), ref, put("a", "1"))
	require.ErrorContains(t, err, "future")
}

func TestConfigIsFresh(t *testing.T) {
	t.Parallel()
	r := open(t, filesRepo(t), "")
	_, ok := r.Config("remote.Up.url")
	require.False(t, ok)
	r.git("config", "remote.Up.url", "a b")
	r.git("config", "extensions.worktreeConfig", "true")
	r.git("config", "--worktree", "lodestar.own", "w")
	r.git("config", "include.path", "../plain")
	gittest.Write(t, r.dir, "plain", "[lodestar]\nplain = p\n")
	gittest.Write(t, r.dir, "conditional", "[lodestar]\nconditional = c\n")
	want := map[string]string{"Remote.Up.URL": "a b", "lodestar.own": "w", "lodestar.plain": "p", "remote.up.url": ""}
	for range 2 {
		for key, value := range want {
			got, _ := r.Config(key)
			require.Equal(t, value, got, key)
		}
		r.git("config", "includeIf.onbranch:main.path", "../conditional")
		want["lodestar.conditional"] = "c"
	}
}

func TestHead(t *testing.T) {
	eachBackend(t, func(t *testing.T, r repo) {
		for want, args := range map[string][]string{
			"":                  {"checkout", "-q", "--detach", "main"},
			"refs/heads/unborn": {"checkout", "-q", "--orphan", "unborn"},
		} {
			r.git(args...)
			head, err := r.Head()
			require.NoError(t, err)
			require.Equal(t, want, head)
		}
	})
}
