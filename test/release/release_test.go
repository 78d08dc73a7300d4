//go:build unix

package release

import (
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
)

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		fmt.Println("skipped: -short leaves out the tests of the built program")
		return
	}
	gittest.Isolate()
	// make hands its variables down, and these would override the clone's own.
	for _, name := range []string{"MAKEFLAGS", "VERSION", "COMMIT"} {
		_ = os.Unsetenv(name)
	}
	m.Run()
}

func TestInstallFromAClone(t *testing.T) {
	clone, bin := cloneOfTheWorkingTree(t), filepath.Join(t.TempDir(), "go bin")
	gittest.Git(t, clone, "tag", "v1.2.3")
	run(t, clone, "env", "GOBIN="+bin, "make", "install")
	holdInstallation(t, clone, bin, "1.2.3")
}

func TestInstallFromAnArchive(t *testing.T) {
	need(t, "goreleaser")
	clone := cloneOfTheWorkingTree(t)
	gittest.Git(t, clone, "remote", "remove", "origin")
	run(t, clone, "make", "dist-here")
	assert.Empty(t, gittest.Git(t, clone, "status", "--porcelain"))

	installed := installWithTheAction(t, filepath.Join(clone, "dist"), "0.0.0-dev")
	home, name := filepath.Split(installed)
	for _, file := range []string{
		"LICENSE", "docs/commands.md", "docs/guides/unattended.md", "docs/board.png",
		"man/man1/lodestar.1.gz", "man/man1/lodestar-task-claim.1.gz",
	} {
		assert.FileExists(t, filepath.Join(home, name, file))
	}
	assert.Contains(t, read(t, home, name, "licenses", "preact", "LICENSE"), "MIT")
	for _, program := range programs(t, clone) {
		build, err := buildinfo.ReadFile(filepath.Join(installed, program))
		require.NoError(t, err)
		for _, module := range build.Deps {
			assert.DirExists(t, filepath.Join(installed, "licenses", module.Path))
		}
	}
	for _, file := range []string{"lodestar.bash", "_lodestar", "lodestar.fish", "lodestar.ps1"} {
		assert.Contains(t, read(t, home, name, "completions", file), "__complete")
	}

	t.Run("deb", func(t *testing.T) {
		need(t, "dpkg-deb")
		if runtime.GOOS != "linux" {
			t.Skip("a .deb is built only for Linux")
		}
		deb, root := checkedArtifact(t, clone, name+".deb"), t.TempDir()
		assert.Contains(t, run(t, root, "dpkg-deb", "--field", deb, "Depends"), "git")
		run(t, root, "dpkg-deb", "--extract", deb, root)
		for _, program := range programs(t, clone) {
			run(t, root, "cmp", filepath.Join("usr", "bin", program), filepath.Join(home, name, program))
		}
		for _, file := range []string{"man/man1/lodestar.1.gz", "bash-completion/completions/lodestar", "doc/lodestar/copyright"} {
			assert.FileExists(t, filepath.Join(root, "usr", "share", file))
		}
		run(t, root, "diff", "-r", "usr/share/doc/lodestar/licenses", filepath.Join(installed, "licenses"))
	})
	holdInstallation(t, clone, installed, "0.0.0-dev")
}

func TestDistSaysWhatItLacks(t *testing.T) {
	cmd := exec.Command(need(t, "make"), "-C", "../..", "dist")
	cmd.Env = append(os.Environ(), "PATH="+t.TempDir())
	out, err := cmd.CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(out), "make dist needs goreleaser")
}

// holdInstallation removes the clone, and has the programs in bin take a plan from a file to main.
func holdInstallation(t *testing.T, clone, bin, version string) {
	t.Helper()
	for _, program := range programs(t, clone) {
		assert.FileExists(t, filepath.Join(bin, program))
	}
	commit, examples := gittest.Git(t, clone, "rev-parse", "HEAD"), filepath.Join(t.TempDir(), "examples")
	require.NoError(t, errors.Join(os.Rename(filepath.Join(clone, "examples"), examples), os.RemoveAll(clone)))
	t.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))

	assert.Contains(t, run(t, examples, "lodestar", "--version"), "lodestar "+version+" (commit "+commit+",")
	var reply struct {
		Data struct{ Version, Commit string }
	}
	require.NoError(t, json.Unmarshal([]byte(run(t, examples, "lodestar", "--version", "--json")), &reply))
	assert.Equal(t, []string{version, commit}, []string{reply.Data.Version, reply.Data.Commit})

	// A released program ignores failpoints.
	assert.Contains(t, run(t, examples, "env", "LODESTAR_FAILPOINT=ref-rename=error", "sh", "demo.sh"), "Bonjour, world")
}

// cloneOfTheWorkingTree goes by the files, since the checkout may have changes that are not committed, or no .git.
func cloneOfTheWorkingTree(t *testing.T) string {
	t.Helper()
	need(t, "make")
	tree, err := filepath.Abs("../..")
	require.NoError(t, err)
	dir := t.TempDir()
	snapshot := []string{"--git-dir", filepath.Join(dir, "lodestar.git"), "--work-tree", tree, "-c", "core.looseCompression=1"}
	gittest.Git(t, dir, "init", "-q", "--bare", "-b", "main", "lodestar.git")
	gittest.Git(t, tree, append(snapshot, "add", "--all")...)
	gittest.Git(t, tree, append(snapshot, "commit", "-q", "-m", "Take a snapshot")...)
	// Go caches a test's result until a file changes that the test's own process has looked at.
	for name := range strings.SplitSeq(gittest.Git(t, tree, append(snapshot, "ls-files", "-z")...), "\x00") {
		_, _ = os.Stat(filepath.Join(tree, name))
	}
	gittest.Git(t, dir, "clone", "-q", "file://"+filepath.Join(dir, "lodestar.git"), "clone")
	return filepath.Join(dir, "clone")
}

func programs(t *testing.T, clone string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Join(clone, "cmd"))
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// checkedArtifact returns the path of a file in dist/, which must have the checksum that is listed for it.
func checkedArtifact(t *testing.T, clone, name string) string {
	t.Helper()
	line := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, clone, "dist", name))), name)
	assert.Contains(t, read(t, clone, "dist", "checksums.txt"), line)
	return filepath.Join(clone, "dist", name)
}

func need(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skip(program, "is not on PATH")
	}
	return path
}

func run(t *testing.T, dir string, argv ...string) string {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", strings.Join(argv, " "), out)
	return string(out)
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(data)
}
