package worktree_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/failpoint"
	"lodestar/internal/testutil/gittest"
	"lodestar/worktree"
)

func TestRemoveKeepsWork(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	hidden := func(flag string) func(fixture) {
		return func(f fixture) {
			f.git(f.dir, "update-index", flag, "README", ".gitignore")
			gittest.Write(f, f.dir, "README", "HELLO\n")
		}
	}
	for name, c := range map[string]struct {
		file    string
		arrange func(f fixture)
	}{
		"untracked, though not shown": {"new/file", func(f fixture) {
			f.git(f.main, "config", "status.showUntrackedFiles", "no")
			gittest.Write(f, f.dir, "new/file", "x")
		}},
		"edited":           {"README", func(f fixture) { gittest.Write(f, f.dir, "README", "x") }},
		"changed copy":     {".env", func(f fixture) { gittest.Write(f, f.dir, ".env", "x") }},
		"assume-unchanged": {"README", hidden("--assume-unchanged")},
		"skip-worktree":    {"README", hidden("--skip-worktree")},
		"staged in a missing worktree": {"new", func(f fixture) {
			gittest.Write(f, f.dir, "new", "x")
			f.git(f.dir, "add", "new")
			require.NoError(f, os.RemoveAll(f.dir))
		}},
		"ignored repository": {"build/dep", func(f fixture) {
			f.git(f.dir, "clone", f.main, "build/dep")
			gittest.Commit(f, filepath.Join(f.dir, "build/dep"), "fix", "x")
		}},
		"ignored worktree": {"build/agent", func(f fixture) { f.git(f.dir, "worktree", "add", "build/agent") }},
		"submodule with an untracked file": {"sub", func(f fixture) {
			gittest.Write(f, f.addSubmodule(f.dir), "new", "x")
			f.git(f.main, "config", "submodule.sub.ignore", "all")
		}},
		"submodule with an unpushed commit, deinitialised": {"sub", func(f fixture) {
			gittest.Commit(f, f.addSubmodule(f.dir), "fix", "x")
			f.git(f.dir, "commit", "-am", "Bump")
			f.git(f.dir, "submodule", "deinit", "sub")
		}},
		"file in a submodule's empty place": {"sub", func(f fixture) {
			sub := f.addSubmodule(f.dir)
			f.git(f.dir, "submodule", "deinit", "sub")
			gittest.Write(f, sub, "new", "x")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := started(t)
			c.arrange(f)
			tip := f.tip()
			require.Equal(t, worktree.Removed{Path: f.dir, Tip: tip, Outcome: worktree.OutcomeDirty, Files: []string{c.file}}, f.remove(tip))
			require.Equal(t, tip, f.tip())
			require.Contains(t, f.git(f.main, "worktree", "list"), branch)
		})
	}
}

func TestRemoveOutcomes(t *testing.T) {
	t.Parallel()
	f := started(t)
	tip := f.tip()
	require.Equal(t, worktree.OutcomeUnmerged, f.remove("").Outcome)
	require.Equal(t, worktree.OutcomeUnmerged, f.remove(f.git(f.main, "rev-parse", "main~")).Outcome)
	f.git(f.main, "worktree", "lock", f.dir)
	require.Equal(t, worktree.OutcomeLocked, f.remove(tip).Outcome)
	f.git(f.main, "worktree", "unlock", f.dir)
	for name, want := range map[string]worktree.Outcome{"main": worktree.OutcomeMain, "impl": worktree.OutcomeAbsent, branch: worktree.OutcomeRemoved} {
		removed, err := f.repo.Remove(t.Context(), worktree.Removal{Branch: name, Merged: tip, DryRun: name == branch})
		require.NoError(t, err)
		require.Equal(t, want, removed.Outcome)
	}
	f.requireWhole()

	require.NoError(t, os.RemoveAll(f.dir))
	require.Equal(t, worktree.OutcomeRemoved, f.remove(tip).Outcome, "a missing worktree")
	f.git(f.main, "branch", branch)
	require.Equal(t, worktree.Removed{Tip: tip, Outcome: worktree.OutcomeRemoved}, f.remove(tip), "a branch alone")
	f.requireGone()
}

func TestRemoveTakesWhatCanBeRebuilt(t *testing.T) {
	t.Parallel()
	f := started(t)
	outside := t.TempDir()
	gittest.Write(t, outside, "data", "precious")
	f.addSubmodule(f.dir)
	f.git(f.dir, "clone", f.main, "build/dep")
	gittest.Write(t, f.dir, "build/cache/.git", "")
	require.NoError(t, os.Symlink(outside, filepath.Join(f.dir, "build/link")))
	require.NoError(t, os.Chmod(filepath.Join(f.dir, "build/cache"), 0o500))
	f.git(f.dir, "update-index", "--assume-unchanged", "README")
	gittest.Write(t, f.main, ".env", "rotated")

	require.Equal(t, worktree.OutcomeRemoved, f.remove(f.tip()).Outcome)
	f.requireGone()
	require.Equal(t, "precious", f.read(outside, "data"))
}

func TestRemoveAfterAKill(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	for _, point := range []string{"judged", "set-aside", "unbranched", "deleted"} {
		t.Run(point, func(t *testing.T) {
			t.Parallel()
			f := started(t)
			tip := f.tip()
			f.kill("remove", "worktree."+point, "VICTIM_TIP="+tip)
			f.ensure()
			f.requireWhole()
			f.kill("remove", "worktree."+point, "VICTIM_TIP="+tip)
			require.Equal(t, worktree.OutcomeRemoved, f.remove(tip).Outcome)
			f.requireGone()
		})
	}
}

func TestRemoveLooksAgain(t *testing.T) {
	for want, meanwhile := range map[worktree.Outcome]func(fixture){
		worktree.OutcomeDirty:    func(f fixture) { gittest.Write(f, f.dir, "late", "x") },
		worktree.OutcomeUnmerged: func(f fixture) { gittest.Commit(f, f.dir, "late", "x") },
	} {
		f := started(t)
		restore := failpoint.Set("worktree.judged", func() error { meanwhile(f); return nil })
		removed := f.remove(f.tip())
		restore()
		require.Equal(t, want, removed.Outcome)
		require.Equal(t, f.tip(), removed.Tip)
		require.Equal(t, "x", f.read(f.dir, "late"))
	}
}
