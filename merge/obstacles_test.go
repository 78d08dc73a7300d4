package merge_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
	"lodestar/merge"
	"lodestar/worktree"
)

func TestFilesInTheWay(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	for name, c := range map[string]struct {
		script string
		files  []string
	}{
		"unstaged":                   {"echo x >edited; echo x >deleted", []string{"deleted", "edited"}},
		"staged only":                {"echo x >edited; git add edited; echo old >edited", []string{"edited"}},
		"deleted":                    {"rm edited", []string{"edited"}},
		"mode":                       {"chmod +x edited", []string{"edited"}},
		"untracked and ignored":      {"mkdir new; echo x >new/added; echo x >forced.log", []string{"forced.log", "new/added"}},
		"hidden from status":         {"git update-index --assume-unchanged edited; git update-index --skip-worktree deleted; echo OLD | tee edited deleted", []string{"deleted", "edited"}},
		"file for a directory":       {"echo x >new", []string{"new"}},
		"link for a directory":       {"ln -s was-dir new", []string{"new"}},
		"directory for a file":       {"echo x >was-dir/my.log; mkdir -p new/added; echo x >new/added/a", []string{"new/added/a", "was-dir/my.log"}},
		"clashes in the index alone": {"echo x | tee new was-dir/a; git add .; rm new was-dir/a", []string{"new", "was-dir/a"}},
		"unmerged elsewhere":         {"echo a >other; git stash; echo b >other; git commit -am B; git stash pop || :", []string{"other"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setUp(t)
			f.sh(c.script)
			want := &merge.DirtyError{Dir: f.dir, Files: c.files}
			candidate, err := f.repo.Prepare(t.Context(), "work", "main")
			require.NoError(t, err)
			require.Equal(t, want, f.repo.Obstacles(t.Context(), candidate))
			require.Equal(t, want, f.refused())
		})
	}
}

func TestSameContentIsNotInTheWay(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.sh("seq 3000 >edited; rm deleted; mkdir new was-dir/empty; echo new >new/added; git add new")
	f.squash()
	f.requireLanded("")
}

func TestEditDuringTheCheck(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.req.Check = func(context.Context, merge.Candidate) error { f.sh("echo mine >forced.log"); return nil }
	_, err := f.repo.Squash(t.Context(), f.req)
	require.Equal(t, &merge.DirtyError{Dir: f.dir, Files: []string{"forced.log"}}, err)
	require.Equal(t, "mine\n1", f.sh("cat forced.log; git rev-list --count main"))
}

func TestTargetIsOccupied(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.sh("git switch -c rival; echo a >other; git commit -am A; git switch main; echo b >other; git commit -am B")
	for _, operation := range []string{"rebase", "merge", "cherry-pick"} {
		f.sh("! git $1 rival", operation)
		require.Equal(t, &merge.InProgressError{Dir: f.dir, Operation: operation}, f.refused())
		f.git(operation, "--abort")
	}
	f.sh("git switch --detach; git worktree add --lock ../drive main; mv ../drive ../unplugged")
	require.Equal(t, &worktree.UnreachableError{Branch: "main", Path: filepath.Join(f.dir, "../drive")}, f.refused())
}

func TestLocksAreNotStolen(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	for _, lock := range []string{"index.lock", "refs/heads/main.lock"} {
		t.Run(lock, func(t *testing.T) {
			t.Parallel()
			f := setUp(t)
			f.sh(`touch ".git/$1"`, lock)
			err := f.refused()
			require.ErrorIs(t, err, merge.ErrBusy)
			require.ErrorContains(t, err, lock)
		})
	}
}
