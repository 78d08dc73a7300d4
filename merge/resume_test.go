package merge_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/failpoint"
	"lodestar/internal/testutil/gittest"
	"lodestar/merge"
)

func TestKillAtEveryStep(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	for point, lands := range map[string]bool{
		"prepared": false, "committed": false, "checked": false, "recorded": false, "locked": false,
		"moved": true, "files-written": true, "followed": true,
	} {
		t.Run(point, func(t *testing.T) {
			t.Parallel()
			f := setUp(t)
			intact := f.editUnrelated()
			before := f.snapshot()
			if move := f.kill(point); move.New != "" {
				require.Equal(t, lands, f.resume(move))
			}
			if !lands {
				require.Equal(t, before, f.snapshot())
				f.squash()
			}
			f.requireLanded(unrelatedEdits)
			intact()
		})
	}
}

func TestFailureIsUndone(t *testing.T) {
	f := setUp(t)
	f.editUnrelated()
	f.sh("echo new >forced.log") // the user's, though it equals what the merge brings
	fail := func(point string) func() { return failpoint.Set("merge."+point, func() error { return io.EOF }) }
	for _, point := range []string{"recorded", "locked", "moved", "files-written"} {
		restore := fail(point)
		err := f.refused()
		restore()
		require.ErrorIs(t, err, io.EOF, point)
	}

	restoreMoved, restoreUndoing := fail("moved"), fail("undoing")
	result, err := f.repo.Squash(t.Context(), f.req)
	restoreMoved()
	restoreUndoing()
	require.ErrorIs(t, err, merge.ErrUnfinished)
	require.True(t, f.resume(result.Move))
	f.requireLanded(unrelatedEdits)
}

func TestGitFailsAmongTheFiles(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	f.editUnrelated()
	f.sh(`echo 'new/added filter=broken' >.git/info/attributes
		git config filter.broken.smudge false; git config filter.broken.required true`)
	require.ErrorContains(t, f.refused(), "new/added")
}

func TestResumeAmongTheFiles(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	f := setUp(t)
	intact := f.editUnrelated()
	move := f.kill("moved")
	// What a power cut leaves: both locks, some files gone, one whole, one empty and one cut short.
	f.sh(`echo 'held for lodestar' >.git/index.lock; touch .git/lodestar-index.lock
		rm -r deleted was-dir was-file; echo new >was-dir; : >new/added; seq 3000 | head -c 8192 >edited`)
	require.True(t, f.resume(move))
	f.requireLanded(unrelatedEdits)
	intact()
}

func TestResumeAfterTheUser(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	t.Run("edited a file that had not followed", func(t *testing.T) {
		t.Parallel()
		f := setUp(t)
		move := f.kill("moved")
		f.sh("seq 10 >edited; echo mine >was-file")
		landed, err := f.repo.Resume(t.Context(), move)
		require.True(t, landed)
		var dirty *merge.DirtyError
		require.ErrorAs(t, err, &dirty)
		require.Equal(t, []string{"edited", "was-file", "was-file/file"}, dirty.Files)
		require.Equal(t, "10\nmine\nnew", f.sh("tail -1 edited; cat was-file new/added"))

		f.sh("rm was-file")
		require.True(t, f.resume(move))
		f.requireLanded(" M edited")
	})
	t.Run("edited files that had followed", func(t *testing.T) {
		t.Parallel()
		f := setUp(t)
		move := f.kill("followed")
		f.sh("echo old >edited; rm new/added")
		before := f.snapshot()
		require.True(t, f.resume(move))
		require.Equal(t, before, f.snapshot())
	})
	t.Run("committed one file", func(t *testing.T) {
		t.Parallel()
		f := setUp(t)
		move := f.kill("moved")
		f.sh("echo mine >other; git commit -m Mine other")
		require.True(t, f.resume(move))
		f.requireLanded("")
	})
	t.Run("committed the stale index", func(t *testing.T) {
		t.Parallel()
		f := setUp(t)
		move := f.kill("moved")
		f.sh("echo mine >other; git commit -am Mine")
		require.False(t, f.resume(move), "that commit reverted the merge")
		require.Equal(t, changedFiles, f.squash().Files)
	})
	t.Run("moved on and pruned a commit that never landed", func(t *testing.T) {
		t.Parallel()
		f := setUp(t)
		move := f.kill("recorded")
		f.sh("git commit --allow-empty -m Mine")
		require.False(t, f.resume(move))
		f.git("prune")
		require.False(t, f.resume(move))
	})
}
