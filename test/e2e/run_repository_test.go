//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// furnish gives a repository a submodule from $1, a file in LFS, generated hooks that log to $2, and a secret.
const furnish = `
git -c protocol.file.allow=always submodule -q add "$1" lib
git config core.hooksPath .husky/_
mkdir -p .husky/_
echo '*' >.husky/_/.gitignore
printf '#!/bin/sh\nexec sh -e .husky/pre-commit\n' >.husky/_/pre-commit
chmod +x .husky/_/pre-commit
echo "test -f lib/README; git diff --cached --name-only >>'$2'" >.husky/pre-commit
git lfs install --local
echo "# by husky" >>.husky/_/pre-push
git lfs track '*.bin'
echo large >base.bin
echo .env | tee .gitignore >.worktreeinclude
echo secret >.env
git add --all
git commit -qm 'Furnish the repository'
`

// realWork needs all that furnish provides. The first step also moves the submodule on.
const realWork = `set -e
test "$(cat .env base.bin)" = "$(printf 'secret\nlarge')"
test -f lib/README
if [ $T = step-0 ]; then git -c protocol.file.allow=always submodule -q update --remote; fi
test -f lib/new
echo $T >$T.txt
echo $T >$T.bin
lodestar task tick $T --all
`

func TestRealPlanRunsToMainInARealRepository(t *testing.T) {
	file := filepath.Join(gittest.Corpus(t), "tugplan", "tugplan-plan-quality-split.md")
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("needs git-lfs")
	}
	p := newProject(t)
	library := gittest.Repo(t)
	setUp := exec.Command("sh", "-ec", furnish, "sh", library, filepath.Join(p.notes, "hooked"))
	setUp.Dir = p.dir
	out, err := setUp.CombinedOutput()
	require.NoError(t, err, string(out))
	gittest.Commit(t, library, "new", "new\n")
	base := p.git("rev-parse", "main")

	p.do("plan", "add", file, "--id", "p")
	p.do("plan", "validate", "p")
	tasks := apptest.Run[tasks.TaskListResult](t, p.dir, "task", "list").Tasks
	require.Len(t, tasks, 5)
	p.start(realWork, "--json", "--merge").exits(0, "")

	// The same changes, made with plain git in another worktree, give the tree that main must have.
	plain := filepath.Join(t.TempDir(), "plain")
	p.git("worktree", "add", "--detach", plain, base)
	for _, task := range tasks {
		for _, name := range []string{task.ID + ".txt", task.ID + ".bin"} {
			gittest.Write(t, plain, name, task.ID+"\n")
			gittest.Git(t, plain, "add", name)
			content, err := os.ReadFile(filepath.Join(p.dir, name))
			require.NoError(t, err)
			assert.Equal(t, task.ID+"\n", string(content))
			// The hook saw the task's commit, its landing and the merge.
			assert.Equal(t, 3, strings.Count(p.note("hooked"), name+"\n"), name)
		}
	}
	gittest.Git(t, plain, "update-index", "--cacheinfo", "160000,"+gittest.Git(t, library, "rev-parse", "HEAD")+",lib")
	assert.Equal(t, gittest.Git(t, plain, "write-tree"), p.git("rev-parse", "main^{tree}"))
	assert.Equal(t, base, p.git("rev-parse", "main^"))
	assert.Contains(t, p.git("cat-file", "blob", "main:step-0.bin"), "oid sha256:")
	assert.FileExists(t, filepath.Join(p.dir, "lib", "new"))
	assert.Empty(t, p.git("status", "--porcelain"))
	assert.Empty(t, p.git("branch", "--list", "lodestar/*"))
}
