package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"lodestar/internal/gitcmd"
	"lodestar/worktree"
)

// workHead is where work stands.
type workHead struct {
	// commit is the newest commit, and files is that commit again, or a tree if there are uncommitted edits.
	commit, files string
	// history is commit, unless a merge is under way. Then it also has the history that is being merged.
	history string
}

func headAt(commit string) workHead { return workHead{commit: commit, files: commit, history: commit} }

// since returns the change from base to the head.
func (h workHead) since(base string) Change {
	return Change{Base: base, Head: h.files, Uncommitted: h.files != h.commit}
}

// headIn returns the work in the worktree at dir as a commit would take it, or the tip of its branch if dir is "". It
// leaves out others, which are edits that were there before, as far as they are untouched.
func (w *Workspace) headIn(ctx context.Context, dir, tip string, others worktree.Edits) (workHead, error) {
	if dir == "" {
		return headAt(tip), nil
	}
	// During a rebase, the files go with HEAD and not with the branch.
	commit, err := gitcmd.In(dir).Line(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return workHead{}, err
	}
	tree, err := w.snapshotWithout(ctx, dir, commit, others)
	if err != nil {
		return workHead{}, fmt.Errorf("read the edits in %s: %w", dir, err)
	}
	committed, err := w.TreeOf(ctx, commit)
	if err != nil {
		return workHead{}, err
	}
	head := headAt(commit)
	if tree != committed {
		head.files = tree
	}
	merging, err := gitcmd.In(dir).Line(ctx, "rev-parse", "--quiet", "--verify", "MERGE_HEAD")
	if gitcmd.ExitCode(err) == 1 {
		return head, nil
	}
	if err != nil {
		return workHead{}, err
	}
	head.history, err = w.Git().TrialCommit(ctx, tree, commit, merging)
	return head, err
}

func (w *Workspace) snapshotWithout(ctx context.Context, dir, commit string, others worktree.Edits) (string, error) {
	tree, err := worktree.SnapshotWithEnv(ctx, dir, w.objectsEnv())
	if err != nil || len(others) == 0 {
		return tree, err
	}
	now, err := worktree.PendingEdits(ctx, dir)
	if err != nil {
		return "", err
	}
	var untouched []string
	for path, digest := range now {
		if earlier, ok := others[path]; ok && earlier == digest {
			untouched = append(untouched, path)
		}
	}
	return w.takeFiles(ctx, tree, commit, untouched)
}

// EditRecordsDir returns the directory that has a file for each task that may have uncommitted edits in the plan's
// worktree at dir. The file lists the edits that were there at the task's claim.
func EditRecordsDir(dir string) string {
	return filepath.Join(worktree.GitDir(dir), "lodestar", "tasks")
}

// editsAtClaim reads a task's file in EditRecordsDir.
func editsAtClaim(dir, task string) (edits worktree.Edits, found bool, err error) {
	file := filepath.Join(EditRecordsDir(dir), task)
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	if err := json.Unmarshal(data, &edits); err != nil {
		return nil, false, fmt.Errorf("read %s: %w", file, err)
	}
	return edits, true, nil
}
