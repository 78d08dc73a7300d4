package merge

import (
	"bufio"
	"context"
	"fmt"
	"strings"
	"time"

	"lodestar/internal/gitcmd/indexlock"
	"lodestar/worktree"
)

const pollInterval = 10 * time.Millisecond

// lockIndex takes index.lock, waiting for a moment if another process has it. It never takes it from a live owner.
func lockIndex(ctx context.Context, info worktree.Info, turn *indexlock.Turn) (unlock func(), err error) {
	if err := turn.Clear(ctx); err != nil {
		return nil, err
	}
	deadline := time.Now().Add(indexlock.Patience)
	for {
		unlock, err := startLockHolder(ctx, info)
		if err == nil {
			_ = turn.Mark() // without the mark, a lock that a power cut leaves may be reported instead of cleared
			return unlock, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		// Another git may have been quicker.
		if err := turn.Clear(ctx); err != nil {
			return nil, err
		}
		if time.Now().After(deadline) {
			return nil, err
		}
		time.Sleep(pollInterval)
	}
}

// startLockHolder has a git child hold index.lock until its input closes, so that the lock goes away even if this
// process is killed. git checkout-index takes the lock before it reads a path. Given one that no index can hold, it
// complains, which shows that it has the lock, and at the end of its input gives up without writing.
func startLockHolder(ctx context.Context, info worktree.Info) (unlock func(), err error) {
	const impossible = ".git/lodestar-lock-holder"
	git := inCheckout(info)
	git.OwnGroup = true
	cmd := git.Command(context.WithoutCancel(ctx), "checkout-index", "--index", "-z", "--stdin")
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	unlock = func() {
		_ = input.Close()
		_ = cmd.Wait() // it always exits with a failure
	}
	_, _ = input.Write([]byte(impossible + "\x00")) // if git has died, its output says why
	var said []string
	for lines := bufio.NewScanner(output); lines.Scan(); said = append(said, lines.Text()) {
		if strings.Contains(lines.Text(), impossible) {
			return unlock, nil
		}
	}
	unlock()
	return nil, fmt.Errorf("lock the index of %q: %s", info.Path, strings.Join(said, "\n"))
}
