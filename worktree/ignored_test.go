package worktree_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
	"lodestar/worktree"
)

// withIgnoredSource is started with every directory named lib ignored, and one source file in such a directory.
func withIgnoredSource(t *testing.T) fixture {
	f := started(t)
	gittest.Write(f, f.repo.GitDir, "info/exclude", "lib/\n")
	gittest.Write(f, f.dir, "src/lib/util.ts", "code\n")
	return f
}

func TestRemoveSavesOnlySourceMadeByHand(t *testing.T) {
	t.Parallel()
	f := withIgnoredSource(t)
	others := []string{"lib/set-up/a.py", "lib/set up.py", "lib/env/pyvenv.cfg", "lib/env/a.py", "lib/notes"}
	for _, name := range others {
		gittest.Write(f, f.dir, name, "text\n")
	}
	gittest.Write(f, f.dir, "lib/deploy", "#!/bin/sh\n")
	gittest.Write(f, f.dir, "lib/video.ts", "G\x00\x01")
	gitDir := f.git(f.dir, "rev-parse", "--absolute-git-dir")
	gittest.Write(f, gitDir, "lodestar-provided", "lib/set-up/\x00lib/set up.py\x00")

	removed := f.remove(f.tip())
	require.Equal(t, []string{"lib/deploy", "src/lib/util.ts"}, removed.Ignored)
	require.Equal(t, "code\n", f.read(removed.SavedIn, "src/lib/util.ts"))
	f.requireGone()
}

func TestRemoveSavesIgnoredSourceInASubmodule(t *testing.T) {
	t.Parallel()
	f := started(t)
	sub := f.addSubmodule(f.dir)
	gittest.Write(f, f.git(sub, "rev-parse", "--absolute-git-dir"), "info/exclude", "lib/\n")
	gittest.Write(f, sub, "lib/util.c", "code\n")
	require.Equal(t, []string{"sub/lib/util.c"}, f.remove(f.tip()).Ignored)
}

func TestAFinishedRemovalNamesWhatWasSaved(t *testing.T) {
	t.Parallel()
	f := withIgnoredSource(t)
	tip := f.tip()
	f.kill("remove", "worktree.unbranched", "VICTIM_TIP="+tip)
	removed := f.remove(tip)
	require.Equal(t, []string{"src/lib/util.ts"}, removed.Ignored)
	require.Equal(t, "code\n", f.read(removed.SavedIn, "src/lib/util.ts"))
}

func TestSavedCopiesAreBounded(t *testing.T) {
	t.Parallel()
	f := withIgnoredSource(t)
	grow := func(dir, name string, size int64) {
		gittest.Write(f, dir, name, strings.Repeat("text\n", 200))
		require.NoError(t, os.Truncate(filepath.Join(dir, name), size))
	}
	grow(f.dir, "lib/huge.sql", 33<<20)
	removed := f.remove(f.tip())
	require.Equal(t, worktree.OutcomeDirty, removed.Outcome)
	require.Contains(t, removed.Files, "lib/huge.sql")

	require.NoError(t, os.Remove(filepath.Join(f.dir, "lib/huge.sql")))
	grow(f.repo.SavedDir(), "2001/old.sql", 200<<20)
	grow(f.repo.SavedDir(), "2002/later.sql", 200<<20)
	require.DirExists(t, f.remove(f.tip()).SavedIn)
	require.NoDirExists(t, filepath.Join(f.repo.SavedDir(), "2001"))
	require.DirExists(t, filepath.Join(f.repo.SavedDir(), "2002"))
}
