package ops

import (
	"context"
	"sync"
	"time"

	"lodestar/gitstore"
)

// How long a live view waits between fetches. The wait doubles while they fail.
const (
	shortestFetchWait = 3 * time.Second
	longestFetchWait  = time.Minute
)

// KeepFetching brings in the remote's state for a live view, whenever the repository is in shared mode, until stop is
// called. It pushes nothing, asks for no credentials, and is silent about failure.
func KeepFetching(ctx context.Context, git *gitstore.Store) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var fetcher sync.WaitGroup
	fetcher.Go(func() {
		op := Op[struct{}, struct{}]{Info: Info{Name: "sync"}, Func: fetchIfStale}
		wait := shortestFetchWait
		for {
			if op.Do(ctx, Env{Git: git, Elsewhere: true}, struct{}{}).OK {
				wait = shortestFetchWait
			} else {
				wait = min(2*wait, longestFetchWait)
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(wait):
			}
		}
	})
	return func() {
		cancel()
		fetcher.Wait()
	}
}

// fetchIfStale leaves out a fetch that another view or a supervisor of this clone has just made.
func fetchIfStale(c *Call, _ struct{}) (none struct{}, err error) {
	if _, err := c.Open(); err != nil || !c.State.Shared() {
		return none, err
	}
	_, fetched := c.State.LastFetched()
	if age := c.Now().Sub(fetched); age >= 0 && age < shortestFetchWait {
		return none, nil
	}
	remote, err := c.sharedRemote()
	if err != nil {
		return none, err
	}
	// These programs prompt without a terminal, as with a dialog box. An empty GIT_ASKPASS also overrides core.askPass.
	remote.Git = remote.Git.WithEnv("GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never")
	return none, remote.CatchUp(c.Ctx)
}
