package worktree_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
	"lodestar/worktree"
)

func TestACommitIsWholeOnlyIfASnapshotWouldFindNothingMore(t *testing.T) {
	for _, left := range []string{"nothing", "pre-commit", "post-commit", "others"} {
		t.Run(left, func(t *testing.T) {
			t.Parallel()
			f := withSpares(t, false)
			work := worktree.Work{Message: "Work"}
			var err error
			switch left {
			case "pre-commit", "post-commit":
				f.hook(left, "echo more >>src/a.txt")
			case "others":
				gittest.Write(t, f.dir, "docs/b.txt", "theirs\n")
				work.Others, err = worktree.PendingEdits(t.Context(), f.dir)
				require.NoError(t, err)
			}
			gittest.Write(t, f.dir, "src/a.txt", "work\n")
			gittest.Write(t, f.dir, "build/out", "built\n")
			committed, err := worktree.CommitWork(t.Context(), f.dir, work)
			require.NoError(t, err)
			require.Equal(t, left == "nothing", committed.Whole)
			tree, err := worktree.Snapshot(t.Context(), f.dir)
			require.NoError(t, err)
			require.Equal(t, committed.Whole, tree == f.git(f.dir, "rev-parse", "HEAD^{tree}"))
		})
	}
}
