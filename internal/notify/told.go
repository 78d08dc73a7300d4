package notify

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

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

// Told has the key of each thing that was told of and still waits, with a note of the caller's.
type Told map[string]string

// Compare calls update with what was told before, and stores what that returns. Senders take turns, so each key is new
// to one of them only. If another sender is waiting for its turn, update is not called: that one will see all that
// this one would have.
func Compare(ctx context.Context, git *gitstore.Store, update func(before Told) (Told, error)) error {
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
	file := path(git, "told.json")
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var before Told
	_ = json.Unmarshal(data, &before) // without a whole file, things are told once more
	after, err := update(before)
	if err != nil || maps.Equal(after, before) {
		return err
	}
	return store(file, after)
}

func store(file string, told Told) error {
	data, err := json.Marshal(told)
	if err != nil {
		return err
	}
	if err := gitfile.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return gitfile.Replace(file, data)
}
