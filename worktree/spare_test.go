package worktree_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
	"lodestar/worktree"
)

func (f fixture) sparesDir() string { return f.main + ".spares" }

// withSpares is started, for a repository with a few files whose worktrees are kept.
func withSpares(t *testing.T, keepIgnored bool) fixture {
	f := setUp(t)
	gittest.Write(t, f.main, ".gitignore", ".env\nbuild/\nnode_modules/\n.venv/\n*.local.js\n")
	gittest.Write(t, f.main, ".gitattributes", "*.bat text eol=crlf\n")
	for _, name := range []string{"lib/still.txt", "src/a.txt", "src/run.bat", "docs/b.txt"} {
		gittest.Write(t, f.main, name, "one\n")
	}
	f.git(f.main, "add", "-A")
	f.git(f.main, "commit", "-qm", "Add files")
	f.spec.Spares = worktree.Spares{Dir: f.sparesDir(), KeepIgnored: keepIgnored}
	f.ensure()
	return f
}

func (f fixture) shell(dir, script string) {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	require.NoError(f, err, "%s", out)
}

// retire removes the worktree, and offers it as a spare.
func (f fixture) retire() worktree.Removed {
	f.Helper()
	removed, err := f.repo.Remove(f.Context(), worktree.Removal{Branch: branch, Merged: f.tip(), Spares: f.spec.Spares})
	require.NoError(f, err)
	require.Equal(f, worktree.OutcomeRemoved, removed.Outcome, removed.Files)
	f.requireGone()
	return removed
}

func (f fixture) spares() int {
	entries, _ := os.ReadDir(f.sparesDir())
	return len(entries)
}

// describe returns what can be seen of the worktree.
func (f fixture) describe() []string {
	seen := []string{
		f.git(f.dir, "ls-files", "-v", "--stage"), f.git(f.dir, "status", "--porcelain", "--ignored"),
		f.git(f.dir, "config", "--list"), f.git(f.dir, "for-each-ref"), f.git(f.dir, "reflog", "--format=%gs"),
	}
	require.NoError(f, filepath.Walk(f.dir, func(path string, stat fs.FileInfo, err error) error {
		if err == nil {
			seen = append(seen, fmt.Sprint(path, " ", stat.Mode()))
		}
		if err == nil && stat.Mode().IsRegular() {
			seen = append(seen, f.read(path))
		}
		return err
	}))
	return seen
}

// requireAsNew checks that the worktree cannot be told from one that is made without a spare.
func (f fixture) requireAsNew() {
	f.Helper()
	reused := f.describe()
	f.spec.Spares = worktree.Spares{}
	f.retire()
	f.ensure()
	require.Equal(f, f.describe(), reused)
}

func TestAWorktreeFromASpareIsAsNew(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs permissions, links and pipes")
	}
	const commit = "; git add -A; git commit -qm Work"
	for name, c := range map[string]struct{ there, inMain string }{
		"commits":      {"echo two >src/a.txt; git rm -qr docs; echo c >src/c" + commit, "echo 3 >docs/b.txt" + commit},
		"leftovers":    {"mkdir build src/empty; echo x >build/out; mkfifo src/pipe; mkdir docs/.git", "echo new >.env"},
		"permissions":  {"chmod 600 src/a.txt; chmod 700 docs", ""},
		"line endings": {"echo one >src/run.bat; git add src", ""},
		"a link":       {"rm -r docs; ln -s lib docs" + commit, ""},
		"attributes":   {"", "echo '*.txt eol=crlf' >src/.gitattributes" + commit},
		"settings":     {"", "git config core.autocrlf true"},
		"sparse":       {"git sparse-checkout set src", ""},
		"sparse main":  {"", "git sparse-checkout set src"},
		"git's state": {"git update-index --assume-unchanged src/a.txt; git update-index --skip-worktree docs/b.txt; " +
			"rm docs/b.txt; git update-ref refs/worktree/mark HEAD; git update-index --split-index", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := withSpares(t, false)
			f.hook("post-checkout", `mkdir -p build; echo "$1" >>build/hook`)
			f.shell(f.dir, c.there)
			f.retire()
			require.Equal(t, 1, f.spares())
			f.shell(f.main, c.inMain)
			f.ensure()
			require.Zero(t, f.spares())
			f.requireAsNew()
		})
	}
}

func TestAFileThatNobodyTouchedIsNotWrittenAgain(t *testing.T) {
	t.Parallel()
	f := withSpares(t, false)
	held, err := os.Stat(filepath.Join(f.dir, "lib/still.txt"))
	require.NoError(t, err)
	f.retire()
	scratch := f.dir + "-scratch"
	remove, err := f.repo.ScratchFrom(t.Context(), f.spec.Spares, "main", scratch, f.main)
	require.NoError(t, err)
	require.NoError(t, remove())
	require.NoDirExists(t, scratch)
	f.ensure()
	now, err := os.Stat(filepath.Join(f.dir, "lib/still.txt"))
	require.NoError(t, err)
	require.Equal(t, held.ModTime(), now.ModTime())
}

func TestKeptIgnoredFilesPassOnButSourceAndCopiesDoNot(t *testing.T) {
	t.Parallel()
	f := withSpares(t, true)
	require.NoError(t, worktree.Provide(t.Context(), f.dir, func() error {
		for _, name := range []string{"node_modules/a/index.js", ".venv/pyvenv.cfg", "build/out", "src/set.local.js"} {
			gittest.Write(t, f.dir, name, "made\n")
		}
		gittest.Write(t, f.dir, "env/.gitignore", "*\n")
		gittest.Write(t, f.dir, "env/pyvenv.cfg", "")
		return nil
	}))
	gittest.Write(t, f.dir, "src/mine.local.js", "work\n")
	removed := f.retire()
	require.Equal(t, []string{"src/mine.local.js"}, removed.Ignored)
	require.Equal(t, "work\n", f.read(removed.SavedIn, "src/mine.local.js"))

	gittest.Commit(t, f.main, ".gitignore", ".env\nnode_modules/\n.venv/\n*.local.js\n")
	gittest.Write(t, f.main, ".env", "newer\n")
	f.ensure()
	left := f.git(f.dir, "status", "--porcelain", "--ignored")
	require.Equal(t, "!! .env\n!! node_modules/\n!! src/set.local.js", strings.TrimSpace(left))
	require.Equal(t, "newer\n", f.read(f.dir, ".env"))
	provided, err := worktree.ProvidedIn(f.dir)
	require.NoError(t, err)
	require.True(t, provided.Has("node_modules/a/index.js"))
	require.False(t, provided.Has("build/new.go"))
	require.Empty(t, f.retire().Ignored)
}

func TestKeptIgnoredFilesDoNotEndUpInANewSubmodule(t *testing.T) {
	for _, module := range []string{"build", "build/module"} {
		t.Run(module, func(t *testing.T) {
			t.Parallel()
			f := withSpares(t, true)
			gittest.Write(t, f.dir, module+"/left", "built\n")
			f.retire()
			f.git(f.main, "-c", "protocol.file.allow=always", "submodule", "add", "-q", "-f", gittest.Repo(t), module)
			f.git(f.main, "commit", "-qm", "Add a submodule")
			f.ensure()
			f.requireAsNew()
		})
	}
}

func TestACheckoutThatAProcessWorksInIsNotKept(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("such a checkout cannot be removed")
	}
	t.Parallel()
	f := withSpares(t, true)
	sleeper := exec.Command("sleep", "60")
	sleeper.Dir = filepath.Join(f.dir, "src")
	require.NoError(t, sleeper.Start())
	t.Cleanup(func() { _, _ = sleeper.Process.Kill(), sleeper.Wait() })
	f.retire()
	require.Zero(t, f.spares())
}

func TestSparesAreBoundedAndCanBeDropped(t *testing.T) {
	t.Parallel()
	f := withSpares(t, false)
	var removals []func() error
	for i := range 10 {
		remove, err := f.repo.ScratchFrom(t.Context(), f.spec.Spares, "main", fmt.Sprint(f.dir, i), "")
		require.NoError(t, err)
		removals = append(removals, remove)
	}
	for _, remove := range removals {
		require.NoError(t, remove())
	}
	require.Equal(t, 8, f.spares())
	require.NoError(t, f.repo.DropSpares(t.Context(), f.sparesDir()))
	require.NoDirExists(t, f.sparesDir())
}

func TestAKillAroundASpareIsRecoveredByRunningAgain(t *testing.T) {
	for _, point := range []string{"worktree.spare-stored", "worktree.spare-taken", "worktree.spare-switched"} {
		t.Run(point, func(t *testing.T) {
			t.Parallel()
			f := withSpares(t, false)
			gittest.Commit(t, f.dir, "src/earlier.txt", "work\n")
			gittest.Write(t, f.dir, "build/out", "built\n")
			if point == "worktree.spare-stored" {
				f.kill("remove", point, "VICTIM_SPARES="+f.sparesDir(), "VICTIM_TIP="+f.tip())
			} else {
				f.retire()
				f.kill("ensure", point, "VICTIM_SPARES="+f.sparesDir())
			}
			f.ensure()
			f.requireWhole()
			f.requireAsNew()
			f.retire()
			f.ensure()
			require.Zero(t, f.spares(), "what the kill left is cleared away")
		})
	}
}

func TestSubmodulesAndLFSFilesFromASpareAreAsNew(t *testing.T) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("git-lfs is not installed")
	}
	t.Parallel()
	f := withSpares(t, false)
	f.retire()
	f.git(f.main, "-c", "protocol.file.allow=always", "submodule", "add", "-q", gittest.Repo(t), "lib/module")
	f.shell(f.main, "git lfs install --local; git lfs track '*.bin'; echo big >lib/a.bin; git add -A; git commit -qm Add")
	f.ensure()
	f.shell(f.dir, "git show HEAD:lib/a.bin >lib/a.bin; git add lib/a.bin; git -C lib/module config left.over true")
	f.retire()
	require.Equal(t, 1, f.spares())
	f.ensure()
	require.Equal(t, "big\n", f.read(f.dir, "lib/a.bin"))
	require.NotContains(t, f.git(filepath.Join(f.dir, "lib/module"), "config", "--list"), "left.over")
	f.requireAsNew()
}
