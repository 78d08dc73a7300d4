package tasks

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/workspace"
	"lodestar/worktree"
)

// Tasks without a worktree of their own follow each other in their plan's, and one may leave edits behind. So each has
// a file in that worktree's git directory from its claim until its edits are committed. The file lists the edits that
// were there at the claim.

// ThatMayHaveEdits returns the tasks, but for the given ones, that may have edits in the worktree at dir.
func ThatMayHaveEdits(dir string, but ...string) ([]string, error) {
	entries, err := os.ReadDir(workspace.EditRecordsDir(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var tasks []string
	for _, entry := range entries {
		if !slices.Contains(but, entry.Name()) {
			tasks = append(tasks, entry.Name())
		}
	}
	return tasks, err
}

// RemoveEditRecords notes that some tasks have no edits in the worktree at dir.
func RemoveEditRecords(dir string, tasks ...string) {
	for _, task := range tasks {
		_ = os.Remove(filepath.Join(workspace.EditRecordsDir(dir), task)) // one that stays costs a needless warning
	}
}

// recordEarlierEdits notes that a task is worked on in the worktree at dir, and which edits other tasks left
// there. live are the tasks that have live leases there.
func recordEarlierEdits(c *ops.Call, dir, task string, live []string) error {
	earlier, err := ThatMayHaveEdits(dir, append(live, task)...)
	if err != nil {
		return err
	}
	var edits worktree.Edits
	if len(earlier) > 0 {
		edits, err = worktree.PendingEdits(c.Ctx, dir)
		if err != nil {
			return err
		}
	}
	if len(edits) == 0 {
		RemoveEditRecords(dir, earlier...)
	} else {
		files := slices.Sorted(maps.Keys(edits))
		c.Warn("%s has edits that %s left uncommitted: %s", dir, phrase.Few(earlier), phrase.Few(files))
	}
	file := filepath.Join(workspace.EditRecordsDir(dir), task)
	if _, err := os.Stat(file); err == nil {
		return nil // some of the edits are the task's own
	}
	data, err := json.Marshal(edits)
	if err != nil {
		return err
	}
	if err := gitfile.MkdirAll(workspace.EditRecordsDir(dir), 0o777); err != nil {
		return err
	}
	return gitfile.WriteFile(file, data, 0o666)
}
