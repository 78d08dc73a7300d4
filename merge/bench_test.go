package merge_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
	"lodestar/merge"
	"lodestar/worktree"
)

// BenchmarkSquashAndRemove compares landing a branch of 50 changed files, in a tree of 20,000, with plain git.
func BenchmarkSquashAndRemove(b *testing.B) {
	dir := gittest.Repo(b)
	name := func(i int) string { return fmt.Sprintf("d%d/f%d", i%200, i) }
	for i := range 20_000 {
		gittest.Write(b, dir, name(i), name(i))
	}
	gittest.Git(b, dir, "config", "gc.auto", "0")
	gittest.Git(b, dir, "add", ".")
	gittest.Git(b, dir, "commit", "-qm", "Fill")
	repo, work, round := merge.Repo{GitDir: filepath.Join(dir, ".git")}, dir+"-work", 0
	timed := func(land func()) time.Duration {
		round++
		gittest.Git(b, dir, "worktree", "add", "-B", "work", work)
		for i := range 50 {
			gittest.Write(b, work, name(i), fmt.Sprint(round))
		}
		gittest.Git(b, work, "commit", "-qam", "Work")
		start := time.Now()
		land()
		return time.Since(start)
	}
	var ours, plain time.Duration
	for b.Loop() {
		ours += timed(func() {
			result, err := repo.Squash(b.Context(), merge.Request{Source: "work", Target: "main", Message: "Land"})
			require.NoError(b, err)
			removed, err := worktree.Repo(repo).Remove(b.Context(), worktree.Removal{Branch: "work", Merged: result.Source})
			require.NoError(b, err)
			require.Equal(b, worktree.OutcomeRemoved, removed.Outcome)
		})
		plain += timed(func() {
			gittest.Git(b, dir, "merge", "--squash", "work")
			gittest.Git(b, dir, "commit", "-qm", "Land")
			gittest.Git(b, dir, "worktree", "remove", work)
		})
	}
	b.ReportMetric(float64(ours)/float64(b.N), "ns/op")
	b.ReportMetric(float64(ours)/float64(plain), "x-git")
}
