package worktree

import (
	"context"
	"path/filepath"
	"strings"

	"lodestar/internal/gitcmd"
)

// operation names what a worktree is in the middle of, and the branch that it will return to if it has left one.
func operation(ctx context.Context, gitDir string) (name, branch string) {
	has := func(file string) bool { return exists(filepath.Join(gitDir, file)) }
	if has("rebase-apply/applying") {
		return "am", ""
	}
	for _, dir := range []string{"rebase-merge", "rebase-apply"} {
		if has(dir) {
			if branch, ok := strings.CutPrefix(readLine(gitDir, dir, "head-name"), heads); ok {
				return "rebase", branch
			}
			return "rebase", ""
		}
	}
	switch todo := readLine(gitDir, "sequencer", "todo"); {
	case has("MERGE_HEAD"):
		return "merge", ""
	case has("REVERT_HEAD"), strings.HasPrefix(todo, "revert "):
		return "revert", ""
	case has("CHERRY_PICK_HEAD"), todo != "":
		return "cherry-pick", ""
	case has("BISECT_LOG"):
		start := readLine(gitDir, "BISECT_START")
		if len(start) >= 40 && strings.Trim(start, "0123456789abcdef") == "" {
			start = "" // begun on a detached HEAD
		}
		return "bisect", start
	case has("reftable") && has("MERGE_MSG"):
		// Reftable keeps these two as refs. A stopped pick always leaves MERGE_MSG, so other worktrees cost no process.
		git := gitcmd.At(gitDir)
		if git.Run(ctx, "rev-parse", "--quiet", "--verify", "CHERRY_PICK_HEAD") == nil {
			return "cherry-pick", ""
		}
		if git.Run(ctx, "rev-parse", "--quiet", "--verify", "REVERT_HEAD") == nil {
			return "revert", ""
		}
	}
	return "", ""
}
