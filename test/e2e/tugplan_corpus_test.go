package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/merges"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
)

// tugplanCounts holds what was counted in a real plan, independently of this program.
type tugplanCounts struct {
	File, Format string
	Tasks        int
	Edges        int      `json:"dependency_edges"`
	Children     int      `json:"child_tasks"`
	Items        int      `json:"checklist_items"`
	Checked      int      `json:"checked_items"`
	FirstReady   []string `json:"first_ready"`
}

func TestRealTugplansReachMain(t *testing.T) {
	t.Parallel()
	corpus := gittest.Corpus(t)
	data, err := os.ReadFile(filepath.Join(corpus, "expected.json"))
	require.NoError(t, err)
	var all []tugplanCounts
	require.NoError(t, json.Unmarshal(data, &all))
	all = slices.DeleteFunc(all, func(c tugplanCounts) bool { return c.Format != "tugplan" })
	require.NotEmpty(t, all)
	for _, want := range all {
		t.Run(filepath.Base(want.File), func(t *testing.T) {
			t.Parallel()
			dir := apptest.Repo(t, "ada")
			gittest.Git(t, dir, "config", "core.fsync", "none")
			base := gittest.Git(t, dir, "rev-parse", "main")
			apptest.Do(t, dir, "plan", "add", filepath.Join(corpus, want.File), "--id", "real")
			apptest.Do(t, dir, "plan", "validate", "real")
			worktree := apptest.Run[plans.PlanStartResult](t, dir, "plan", "start", "real").Worktree
			want.check(t, dir)

			files := workThrough(t, worktree)
			assert.Equal(t, base, gittest.Git(t, dir, "rev-parse", "main"))
			squash := apptest.Run[merges.MergeResult](t, dir, "merge", "real").Commit

			assert.Equal(t, squash+" "+base, gittest.Git(t, dir, "rev-list", "--parents", base+"..main"))
			assert.ElementsMatch(t, files, strings.Fields(gittest.Git(t, dir, "diff", "--name-only", base, "main")))
			assert.Empty(t, gittest.Git(t, dir, "status", "--porcelain", "--ignored"))
			assert.Empty(t, gittest.Git(t, dir, "branch", "--list", "lodestar/*"))
			assert.NoDirExists(t, worktree)
			assert.Empty(t, gittest.Git(t, dir, "fsck", "--strict", "--no-dangling"))
			message := gittest.Git(t, dir, "log", "-1", "--format=%B")
			for _, file := range files {
				assert.Contains(t, message, "- "+strings.TrimSuffix(file, ".txt")+": ")
			}
		})
	}
}

func (want tugplanCounts) check(t *testing.T, dir string) {
	got := tugplanCounts{File: want.File, Format: want.Format}
	for _, task := range apptest.Run[tasks.TaskListResult](t, dir, "task", "list", "--limit", "0").Tasks {
		got.Tasks++
		got.Edges += len(task.DependsOn)
		if task.Parent != "" {
			got.Children++
		} else if task.Status == plan.Ready {
			got.FirstReady = append(got.FirstReady, task.ID)
		}
		for _, item := range apptest.Run[tasks.TaskShowResult](t, dir, "task", "show", task.ID).Checklist {
			got.Items++
			if item.State == plan.Completed {
				got.Checked++
			}
		}
	}
	assert.Equal(t, want, got)
}

// workThrough does every task of the worktree's plan, and returns the files that it wrote.
func workThrough(t *testing.T, worktree string) (files []string) {
	for {
		reply := apptest.Try[tasks.TaskClaimResult](worktree, "task", "claim", "--next", "--agent", "ada")
		if !reply.OK {
			require.Equal(t, ops.NothingReady, reply.Error.Code, reply.Error.Message)
			require.Zero(t, *reply.Error.Details.Remaining)
			return files
		}
		id, lease := reply.Data.TaskID, reply.Data.LeaseID
		files = append(files, id+".txt")
		gittest.Write(t, worktree, id+".txt", reply.Data.Title+"\n")
		apptest.Do(t, worktree, "task", "tick", id, "--all", "--lease", lease)
		apptest.Do(t, worktree, "task", "done", id, "--commit", "--verify", "--lease", lease)
	}
}
