package torture

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/gitcmd"
	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

var carelessRuns = flag.Int("careless", 16, "how many plans careless workers take towards main")

// carelessWorld is one plan with three tasks, and a person who works on main meanwhile.
//
// The expected tree is worked out without git's merge. It is the person's files as they last left them, each verified
// task's own file, and in the two files that tasks contend for, what one of them wrote.
type carelessWorld struct {
	t    *testing.T
	rng  *rand.Rand
	main string
	// commits are the person's, oldest first, each with the files that main had after it.
	commits []map[string]string
	// written has the files of the verified tasks, and contended all that any task wrote to the files they share.
	written   map[string]string
	contended map[string][]string
	// verified has the commit that was reported for each task.
	verified []string
	serial   int
}

type carelessTask struct {
	id, dir string
	files   map[string]string
}

func TestCarelessWorkersCannotSpoilMain(t *testing.T) {
	t.Parallel()
	merged := make([]bool, *carelessRuns)
	t.Run("run", func(t *testing.T) {
		for run := range merged {
			t.Run(fmt.Sprint(run), func(t *testing.T) {
				t.Parallel()
				merged[run] = newCarelessWorld(t, run).play()
			})
		}
	})
	count := len(slices.DeleteFunc(slices.Clone(merged), func(ok bool) bool { return !ok }))
	t.Logf("%d of %d plans were merged, and the rest refused", count, len(merged))
	if flag.Lookup("test.run").Value.String() == "" {
		require.Greater(t, count, len(merged)/3, "refusing everything is no proof")
	}
}

func newCarelessWorld(t *testing.T, run int) *carelessWorld {
	w := &carelessWorld{
		t: t, rng: random(1000 + run), main: gittest.Repo(t), written: map[string]string{},
		contended: map[string][]string{"shared.txt": {"first\n"}, "shared.bin": {"\x00first"}, ".gitignore": {".env\n"}},
	}
	for name, versions := range w.contended {
		gittest.Write(t, w.main, name, versions[0])
	}
	gittest.Commit(t, w.main, ".worktreeinclude", ".env\n")
	gittest.Write(t, w.main, ".env", "KEY=secret\n")
	w.git(w.main, "add", "-A")
	w.git(w.main, "commit", "-qm", "Begin")
	w.commits = []map[string]string{{"README": "hello\n", ".worktreeinclude": ".env\n"}}
	w.personActs()
	apptest.Do(t, w.main, "init")
	apptest.Do(t, w.main, "agent", "join", "--name", "ada")
	file := filepath.Join(t.TempDir(), "p.md")
	gittest.Write(t, filepath.Dir(file), "p.md", "# Plan\n### Step 1: A {#a}\n### Step 2: B {#b}\n### Step 3: C {#c}\n")
	apptest.StartPlan(t, w.main, "p", file)
	return w
}

// git runs a command whose failure is part of the game, and reports whether it succeeded.
func (w *carelessWorld) git(dir string, args ...string) bool {
	err := gitcmd.In(dir).WithEnv("GIT_EDITOR=true").Run(w.t.Context(), args...)
	w.t.Logf("%s: git %s: %v", filepath.Base(dir), strings.Join(args, " "), err)
	return err == nil
}

func (w *carelessWorld) lodestar(dir string, args ...string) ops.Reply[json.RawMessage] {
	reply := apptest.Try[json.RawMessage](dir, append(args, "--agent", "ada")...)
	w.t.Logf("%s: lodestar %s: %v %v", filepath.Base(dir), strings.Join(args, " "), reply.Error, reply.Warnings)
	if reply.Error != nil {
		require.NotEqual(w.t, ops.Internal, reply.Error.Code, reply.Error.Message)
	}
	return reply
}

// personActs commits a file to main, reverts the last commit, takes it off, or does nothing.
func (w *carelessWorld) personActs() {
	last := len(w.commits) - 1
	switch choice := w.rng.IntN(8); {
	case choice < 3:
		w.serial++
		name, content := fmt.Sprintf("person-%d.txt", w.serial), fmt.Sprintf("the person's text %d\n", w.serial)
		w.t.Log("the person commits", name, gittest.Commit(w.t, w.main, name, content))
		files := maps.Clone(w.commits[last])
		files[name] = content
		w.commits = append(w.commits, files)
	case choice == 3 && last > 0:
		require.True(w.t, w.git(w.main, "revert", "--no-edit", "HEAD"))
		w.commits = append(w.commits, w.commits[last-1])
	case choice == 4 && last > 0:
		require.True(w.t, w.git(w.main, "reset", "-q", "--hard", "HEAD~1"))
		w.commits = w.commits[:last]
	case choice == 5:
		w.lodestar(w.main, "plan", "refresh", "p")
	}
}

// workerActs does one careless thing in a task's worktree.
func (w *carelessWorld) workerActs(task *carelessTask) {
	dir := task.dir
	other := []string{"main", "lodestar/impl/p"}[w.rng.IntN(2)]
	commitAll := func(flags ...string) {
		w.git(dir, "add", "-A")
		w.git(dir, append([]string{"commit", "-q", "-m", "Work"}, flags...)...)
	}
	switch w.rng.IntN(14) {
	case 0:
		w.git(dir, "reset", "-q", []string{"--hard", "--soft", "--mixed"}[w.rng.IntN(3)], other)
	case 1:
		commitAll()
		for tries := 0; !w.git(dir, "rebase", other) && tries < 1; tries++ {
			w.git(dir, "add", "-A")
			if !w.git(dir, "rebase", "--continue") {
				w.git(dir, "rebase", "--abort")
			}
		}
	case 2:
		commitAll("--amend")
	case 3:
		if w.git(dir, "stash", "push", "--include-untracked") {
			w.git(dir, "merge", "--no-edit", other)
			w.git(dir, "stash", "pop")
			w.git(dir, "stash", "clear")
		}
	case 4, 5:
		commitAll()
		w.git(dir, "merge", "--no-edit", other)
		w.git(dir, "add", "-A")
	case 6:
		w.git(dir, "clone", "-q", w.main, "vendor/copy")
	case 7:
		w.contend(task, ".gitignore", "node_modules\n")
	case 8:
		w.contend(task, "shared.txt", "written by "+task.id+"\n")
	case 9:
		w.contend(task, "shared.bin", "\x00"+task.id)
	case 10:
		commitAll()
	default:
		w.writeOwn(task)
	}
}

func (w *carelessWorld) contend(task *carelessTask, name, content string) {
	gittest.Write(w.t, task.dir, name, content)
	w.contended[name] = append(w.contended[name], content)
}

func (w *carelessWorld) writeOwn(task *carelessTask) {
	for name, content := range task.files {
		gittest.Write(w.t, task.dir, name, content)
	}
}

func (w *carelessWorld) claim(id string, own bool) *carelessTask {
	args := []string{"task", "claim", "p/" + id, "--agent", "ada"}
	if own {
		args = append(args, "--worktree")
	}
	dir := apptest.Run[tasks.TaskClaimResult](w.t, w.main, args...).Worktree
	return &carelessTask{id: id, dir: dir, files: map[string]string{"task-" + id + ".txt": "the work of " + id + "\n"}}
}

// finish reports whether the task was verified. A worker whose landing conflicts merges, and stages whatever it finds.
func (w *carelessWorld) finish(task *carelessTask) bool {
	w.writeOwn(task)
	done := []string{"task", "done", "p/" + task.id, "--commit", "--verify"}
	if w.rng.IntN(3) == 0 {
		w.git(task.dir, "add", "-A")
		w.git(task.dir, "commit", "-qm", "Finish")
		done = slices.DeleteFunc(done, func(arg string) bool { return arg == "--commit" })
	}
	before := w.filesIn(task.dir)
	reply := w.lodestar(task.dir, done...)
	if !reply.OK && reply.Error.Code == ops.MergeConflict {
		require.Equal(w.t, before, w.filesIn(task.dir), "a refusal loses nothing")
		w.git(task.dir, "merge", "--no-edit", "lodestar/impl/p")
		w.git(task.dir, "add", "-A")
		before = w.filesIn(task.dir)
		reply = w.lodestar(task.dir, "task", "done", "p/"+task.id, "--commit", "--verify")
	}
	for tries := 0; !reply.OK && tries < 2; tries++ {
		require.Equal(w.t, before, w.filesIn(task.dir), "a refusal loses nothing")
		require.NoError(w.t, os.RemoveAll(filepath.Join(task.dir, "vendor")))
		w.followHints(reply)
		before = w.filesIn(task.dir)
		reply = w.lodestar(task.dir, "task", "done", "p/"+task.id, "--commit", "--verify")
	}
	if !reply.OK {
		require.Equal(w.t, before, w.filesIn(task.dir), "a refusal loses nothing")
		return false
	}
	var result tasks.TaskDoneResult
	require.NoError(w.t, json.Unmarshal(*reply.Data, &result))
	w.verified = append(w.verified, result.Commit)
	maps.Copy(w.written, task.files)
	return true
}

// followHints runs the git commands that a refusal offers.
func (w *carelessWorld) followHints(refusal ops.Reply[json.RawMessage]) {
	for _, hint := range refusal.Next {
		if strings.HasPrefix(hint.Intent, "git.") {
			out, err := exec.Command("sh", "-c", hint.Cmd).CombinedOutput()
			w.t.Logf("%s: %v %s", hint.Cmd, err, out)
		}
	}
}

// play reports whether the plan was merged.
func (w *carelessWorld) play() bool {
	waiting := []string{"a", "b", "c"}
	var working []*carelessTask
	for len(waiting)+len(working) > 0 {
		w.personActs()
		if len(waiting) > 0 && (len(working) == 0 || w.rng.IntN(2) == 0) {
			shared := len(working) == 0 && w.rng.IntN(2) == 0
			working, waiting = append(working, w.claim(waiting[0], !shared)), waiting[1:]
			continue
		}
		i := w.rng.IntN(len(working))
		w.workerActs(working[i])
		if w.rng.IntN(2) == 0 {
			continue
		}
		if !w.finish(working[i]) {
			return w.requireNothingLost()
		}
		working = slices.Delete(working, i, i+1)
	}
	w.personActs()
	reply := w.lodestar(w.main, "merge", "p")
	if !reply.OK {
		w.requireNothingLost()
		w.followHints(reply)
		reply = w.lodestar(w.main, "merge", "p")
	}
	if !reply.OK {
		return w.requireNothingLost()
	}
	want := maps.Clone(w.commits[len(w.commits)-1])
	maps.Copy(want, w.written)
	w.requireMain(want, true)
	return true
}

// requireNothingLost checks a run that ended in a refusal, and returns false.
func (w *carelessWorld) requireNothingLost() bool {
	w.requireMain(w.commits[len(w.commits)-1], false)
	for _, commit := range w.verified {
		require.NotEmpty(w.t, gittest.Git(w.t, w.main, "for-each-ref", "--contains", commit), "a ref keeps verified work")
	}
	return false
}

func (w *carelessWorld) requireMain(want map[string]string, merged bool) {
	changes, err := gitcmd.In(w.main).Diff(w.t.Context(), gittest.Git(w.t, w.main, "mktree"), "main")
	require.NoError(w.t, err)
	got := map[string]string{}
	for _, change := range changes {
		require.True(w.t, change.To.IsBlob(), "%s is a link to another repository", change.Path)
		content, err := gitcmd.In(w.main).Output(w.t.Context(), "cat-file", "blob", change.To.ID())
		require.NoError(w.t, err)
		got[change.Path] = string(content)
	}
	for name, versions := range w.contended {
		if !merged {
			versions = versions[:1]
		}
		require.Contains(w.t, versions, got[name], name)
		delete(got, name)
	}
	require.Equal(w.t, want, got)
}

// filesIn reads the files at the top of a worktree.
func (w *carelessWorld) filesIn(dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	require.NoError(w.t, err)
	files := map[string]string{}
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(dir, entry.Name())) // a directory has none
		files[entry.Name()] = string(content)
	}
	return files
}
