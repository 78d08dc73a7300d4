package worktree_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
	"lodestar/worktree"
)

func TestFollowSubmodulesKeepsTheUsersWork(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	bump := func(f fixture, sub string) {
		f.git(sub, "commit", "--allow-empty", "-m", "Unrelated")
		gittest.Write(f, sub, "file", "theirs")
		f.git(sub, "add", "--force", "file")
		f.git(sub, "commit", "-m", "Add a file")
		f.git(f.main, "commit", "-am", "Bump")
	}
	drop := func(f fixture, _ string) {
		f.git(f.main, "rm", "sub")
		f.git(f.main, "commit", "-m", "Drop")
	}
	untracked := func(f fixture, sub string) { gittest.Write(f, sub, "file", "mine") }
	ignored := func(f fixture, sub string) {
		gittest.Write(f, f.git(sub, "rev-parse", "--absolute-git-dir"), "info/exclude", "file\n")
		untracked(f, sub)
	}
	committed := func(f fixture, sub string) { gittest.Commit(f, sub, "file", "mine") }
	for name, c := range map[string]struct {
		change, work func(f fixture, sub string)
		warning      string
	}{
		"bumped over an untracked file": {bump, untracked, "was not moved"},
		"bumped over an ignored file":   {bump, ignored, "was not moved"},
		"bumped past a commit":          {bump, committed, "its checkout has been moved"},
		"removed with an ignored file":  {drop, ignored, "file is not committed"},
		"removed with a commit":         {drop, committed, "its checkout has been moved"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setUp(t)
			original := f.addSubmodule(f.main)
			require.Empty(t, f.ensure().Warning)
			before, sub := f.tip(), filepath.Join(f.dir, "sub")
			c.work(f, sub)
			c.change(f, original)
			f.git(f.dir, "merge", "--ff-only", "main")

			var warnings []string
			ctx := worktree.WithWarnings(t.Context(), func(warning string) { warnings = append(warnings, warning) })
			f.repo.FollowSubmodules(ctx, f.dir, before, "main")
			require.Len(t, warnings, 1)
			require.Contains(t, warnings[0], c.warning)
			require.Equal(t, "mine", f.read(sub, "file"))
			require.Equal(t, worktree.OutcomeDirty, f.remove(f.tip()).Outcome)
		})
	}
}

func TestScratchDoesNotKeepASubmodulesCommit(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	original := f.addSubmodule(f.main)
	f.ensure()
	private := gittest.Commit(f, filepath.Join(f.dir, "sub"), "file", "mine")
	f.git(f.dir, "commit", "-am", "Bump")

	scratch := f.dir + "-scratch"
	remove, err := f.repo.Scratch(t.Context(), "main", scratch, "")
	require.NoError(t, err)
	f.git(scratch, "read-tree", "--reset", "-u", f.tip())
	f.repo.FollowSubmodules(t.Context(), scratch, "main", f.tip())
	require.Equal(t, "mine", f.read(scratch, "sub", "file"))
	require.NoError(t, remove())
	f.stop(original, "cat-file", "-e", private)
}
