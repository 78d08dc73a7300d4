package gitcmd

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"
)

// HalfMadeWorktreeError means that a fetch failed on what git keeps about one of this clone's worktrees.
type HalfMadeWorktreeError struct {
	// Record is the worktree's directory within the git directory.
	Record string
	Err    *Error
}

func (e *HalfMadeWorktreeError) Error() string {
	return fmt.Sprintf("git cannot fetch while %s in this clone's git directory is half made or damaged; "+
		"if a git worktree add was cut short, move that directory away: %v", e.Record, e.Err)
}

func (e *HalfMadeWorktreeError) Unwrap() error { return e.Err }

// worktreeFile finds the files in git's message, whose names are the same in every language.
var worktreeFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(worktrees/[^/\s]+)/(?:HEAD|commondir)\b`)
})

// RetryFetch calls fetch, and calls it again while it fails on a worktree that is being added.
//
// Git checks what it has fetched against the HEAD of every worktree. For a moment, git worktree add leaves a HEAD of
// zeros or an empty commondir, and the check dies of either and blames the remote. No lock could prevent that, since
// users and agents add worktrees too. No ref has moved by then, so fetching again is safe.
func RetryFetch(ctx context.Context, fetch func() error) error {
	const longestWait = time.Second
	for wait := 50 * time.Millisecond; ; wait *= 2 {
		err := fetch()
		failed, ok := errors.AsType[*Error](err)
		if !ok {
			return err
		}
		named := worktreeFile().FindStringSubmatch(failed.Stderr)
		if named == nil {
			return err
		}
		if wait > longestWait {
			return &HalfMadeWorktreeError{Record: named[1], Err: failed}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(wait):
		}
	}
}
