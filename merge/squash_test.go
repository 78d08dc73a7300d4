package merge_test

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd"
	"lodestar/internal/testutil/gittest"
	"lodestar/merge"
)

func TestSquash(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	old := gittest.Commit(t, f.dir, "moved-on", "x")
	intact := f.editUnrelated()
	f.sh("touch -t 200001010000 edited; git tag main work; git tag work main~0")
	var checked merge.Candidate
	var recorded merge.Move
	f.req.Message = "Land the work  \n\n# `$x`\r\n"
	f.req.Check = func(_ context.Context, c merge.Candidate) error { checked = c; return nil }
	f.req.Record = func(_ context.Context, move merge.Move) error {
		require.Equal(t, old, f.git("rev-parse", "HEAD"), "the intent comes first")
		recorded = move
		return nil
	}

	result := f.squash()
	f.git("tag", "-d", "main", "work")
	require.Equal(t, merge.Move{Target: "main", Old: old, New: f.git("rev-parse", "main"), Source: f.git("rev-parse", "work")}, recorded)
	require.Equal(t, merge.Result{Move: recorded, Files: changedFiles}, result)
	require.Equal(t, result.New+"\n"+old+"\n"+result.New, f.git("rev-parse", "main", "main^@", "HEAD@{0}"))
	require.Equal(t, result.New+f.git("rev-parse", "main^{tree}"), checked.Commit+checked.Tree)
	require.Contains(t, f.git("cat-file", "commit", "main")+"\n", "\n\n"+f.req.Message)
	f.requireLanded(unrelatedEdits)
	intact()
	require.True(t, f.squash().Empty)
}

func TestPrepareAndStat(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.sh(`git switch -c small; printf '\0' >bin; echo more >>other; git add .; git commit -m Small; git switch main`)
	c, err := f.repo.Prepare(t.Context(), "small", "main")
	require.NoError(t, err)
	stats, err := f.repo.Stat(t.Context(), c)
	require.NoError(t, err)
	require.Equal(t, []merge.FileStat{{Path: "bin", Binary: true}, {Path: "other", Added: 1}}, stats)

	f.git("symbolic-ref", "refs/heads/alias", "refs/heads/main")
	for _, name := range []string{"", "absent", "main~0", "ma*", "alias"} {
		_, err = f.repo.Prepare(t.Context(), name, "main")
		require.ErrorIs(t, err, merge.ErrNoBranch, name)
		_, err = f.repo.Prepare(t.Context(), "work", name)
		require.ErrorIs(t, err, merge.ErrNoBranch, name)
	}
}

func TestConflict(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	gittest.Commit(t, f.dir, "edited", "theirs\n")
	var conflict *merge.ConflictError
	require.ErrorAs(t, f.refused(), &conflict)
	require.Equal(t, []string{"edited"}, conflict.Files)

	gittest.Commit(t, f.dir, ".gitattributes", "edited merge=union\n")
	f.squash()
}

func TestCommitsCancelOut(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.sh("git switch work; git revert --no-edit HEAD; git switch main")
	f.req.Record = func(context.Context, merge.Move) error { return io.EOF }
	old := f.git("rev-parse", "main")
	result := f.squash()
	require.True(t, result.Empty)
	require.Equal(t, old+old, result.New+f.git("rev-parse", "main"))
}

func TestCallerRefuses(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.req.Record = func(context.Context, merge.Move) error { return io.EOF }
	require.ErrorIs(t, f.refused(), io.EOF)
	f.req.Check = func(context.Context, merge.Candidate) error { return io.ErrNoProgress }
	require.ErrorIs(t, f.refused(), io.ErrNoProgress)
}

func TestKeepHistory(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.req.KeepHistory = true
	require.Equal(t, f.git("rev-parse", "work"), f.squash().New, "a fast-forward")
	require.True(t, f.squash().Empty)

	old := gittest.Commit(t, f.dir, "same", "late\n")
	f.commitOn("work", "same")
	result := f.squash()
	require.False(t, result.Empty, "the history is news even where the files are not")
	require.Equal(t, old+"\n"+result.Source, f.git("rev-parse", "main^@"))
	require.Empty(t, f.git("status", "--porcelain"))
}

func TestOvertaken(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	for name, meanwhile := range map[string]func(fixture){
		"on the target": func(f fixture) { gittest.Commit(f, f.dir, "late", "late\n") },
		"on the source": func(f fixture) { f.commitOn("work", "late") },
		"and the checkout leaves": func(f fixture) {
			gittest.Commit(f, f.dir, "late", "late\n")
			f.git("switch", "-c", "elsewhere")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setUp(t)
			checks := 0
			f.req.Check = func(context.Context, merge.Candidate) error {
				checks++
				if checks == 1 {
					meanwhile(f)
				}
				return nil
			}
			f.squash()
			require.Equal(t, 2, checks)
			require.Equal(t, "late", f.git("show", "main:late"))
			f.requireLanded("")
		})
	}
}

func TestManyAtOnce(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	f := setUp(t)
	f.sh(`for i in 0 1 2 3; do git switch -c b$i main; echo x >f$i; git add .; git commit -m F; done; git switch main`)
	var all sync.WaitGroup
	for i := range 4 {
		all.Go(func() {
			_, err := f.repo.Squash(t.Context(), merge.Request{Source: fmt.Sprint("b", i), Target: "main", Message: "Land"})
			assert.NoError(t, err)
		})
	}
	all.Wait()
	require.Equal(t, "5\nf0\nf1\nf2\nf3", f.sh("git rev-list --count main; git status --porcelain; ls f?"))
}

func TestNoCommitSlipsInAfterTheMove(t *testing.T) {
	f := setUp(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer failpoint.Set("merge.moved", func() error {
		require.Error(t, gitcmd.In(f.dir).Run(ctx, "commit", "-m", "This would revert the merge"))
		cancel()
		return nil
	})()
	_, err := f.repo.Squash(ctx, f.req)
	require.NoError(t, err, "cancelling comes too late")
	f.requireLanded("")
}

func TestLayouts(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	for _, flag := range []string{"--object-format=sha256", "--ref-format=reftable"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			if gitcmd.In(t.TempDir()).Run(t.Context(), "init", flag) != nil {
				t.Skipf("this git has no %s", flag)
			}
			f := setUp(t, flag)
			require.True(t, f.resume(f.kill("moved")))
			f.requireLanded("")
		})
	}
	for name, c := range map[string]struct{ before, after string }{
		"not checked out":   {"git switch --detach", "test ! -e new"},
		"checked out twice": {"git worktree add -f ../twice main", `cd ../twice; test -z "$(git status -s)"`},
		"deleted by hand": {
			"git switch --detach; git worktree add ../gone main; rm -r ../gone",
			"test ! -e ../gone; git --git-dir=.git/worktrees/gone diff-index --cached --quiet main",
		},
		"sparse": {"git sparse-checkout set --sparse-index --skip-checks was-file", "test ! -e new; test -e was-file/file"},
		"settings": {
			`for key in submodule.recurse log.showSignature core.splitIndex core.untrackedCache merge.autoStash core.autocrlf diff.noprefix
			do git config $key true; done; git config color.ui always; git config merge.ff only; git status; touch -t 200001010000 edited`, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setUp(t)
			f.sh(c.before)
			f.squash()
			f.requireLanded("")
			f.sh(c.after)
		})
	}
	t.Run("bare", func(t *testing.T) {
		t.Parallel()
		f := setUp(t)
		f.sh("git clone --bare . ../bare; git -C ../bare branch copy main; git -C ../bare worktree add ../checkout main")
		f.repo.GitDir, f.dir = filepath.Join(f.dir, "../bare"), filepath.Join(f.dir, "../checkout")
		f.squash()
		f.requireLanded("")
		f.git("worktree", "remove", ".")
		f.req.Target = "copy"
		require.Equal(t, changedFiles, f.squash().Files)
	})
	t.Run("submodule", func(t *testing.T) {
		t.Parallel()
		f := setUp(t)
		f.sh(`git -c protocol.file.allow=always submodule add "$1" sub; git commit -m Sub; git switch work; git merge main -m Merge
			git -C sub commit --allow-empty -m Next; git commit -am Bump; git switch main
			git submodule update; git config submodule.recurse true; echo mine >sub/README`, gittest.Repo(t))
		f.squash()
		f.requireLanded(" M sub")
		require.Equal(t, "mine", f.sh("cat sub/README"))
	})
}

func TestInsideAHook(t *testing.T) {
	f, other := setUp(t), gittest.Repo(t)
	t.Setenv("GIT_DIR", filepath.Join(other, ".git"))
	t.Setenv("GIT_INDEX_FILE", filepath.Join(other, ".git", "index"))
	f.hook(".git/hooks/pre-commit", "git diff --cached --name-only | grep -q new/added")
	f.squash()
	f.requireLanded("")
	require.Empty(t, gittest.Git(t, other, "status", "--porcelain"))
}
