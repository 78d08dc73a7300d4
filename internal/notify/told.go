package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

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

// TakeTurn waits until no other sender compares. If mayLeave is set and another sender is waiting already, it returns
// no function and no error: that one will see all that this one would have.
func TakeTurn(ctx context.Context, git *gitstore.Store, mayLeave bool) (done func(), err error) {
	if mayLeave {
		stopWaiting, first, err := git.TryLock(waitingLock)
		if !first {
			return nil, err
		}
		defer stopWaiting()
	}
	return git.Lock(ctx, comparingLock)
}

// Compare calls list with the keys of what was told of before, and stores in their place the keys that it returns.
// It is for the sender whose turn it is, so that each key is new to one sender only.
func Compare(git *gitstore.Store, list func(told map[string]bool) ([]string, error)) error {
	file := path(git, "told")
	before, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	told := map[string]bool{}
	for _, key := range decodeKeys(before) {
		told[key] = true
	}
	keys, err := list(told)
	if err != nil {
		return err
	}
	after, err := json.Marshal(slices.Sorted(slices.Values(keys)))
	if err != nil || bytes.Equal(after, before) {
		return err
	}
	if err := gitfile.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	if err := gitfile.WriteFile(file+".new", after, 0o666); err != nil {
		return err
	}
	return os.Rename(file+".new", file)
}

func decodeKeys(stored []byte) (keys []string) {
	_ = json.Unmarshal(stored, &keys) // a damaged file only has things told once more
	return keys
}
