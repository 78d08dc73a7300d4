package notify

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd/gitfile"
)

// The locks of senders. One compares at a time, and one more waits for its turn.
const (
	comparingLock = "notify/comparing"
	waitingLock   = "notify/waiting"
)

func path(git *gitstore.Store, name string) string {
	return filepath.Join(git.LocalDir(), "notify", name)
}

// Compare calls list with the keys of what was told of before, and stores in their place the keys that it returns.
// Senders take turns, so each key is new to one of them only. If another sender is waiting for its turn, list is not
// called: that one will see all that this one would have.
func Compare(ctx context.Context, git *gitstore.Store, list func(told map[string]bool) ([]string, error)) error {
	stopWaiting, first, err := git.TryLock(waitingLock)
	if !first {
		return err
	}
	unlock, err := git.Lock(ctx, comparingLock)
	stopWaiting()
	if err != nil {
		return err
	}
	defer unlock()
	file := path(git, "told")
	before, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	told := map[string]bool{}
	for key := range strings.SplitSeq(string(before), "\n") {
		told[key] = true
	}
	keys, err := list(told)
	if err != nil {
		return err
	}
	after := strings.Join(slices.Sorted(slices.Values(keys)), "\n")
	if after == string(before) {
		return nil
	}
	if err := gitfile.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	if err := gitfile.WriteFile(file+".new", []byte(after), 0o666); err != nil {
		return err
	}
	return os.Rename(file+".new", file)
}
