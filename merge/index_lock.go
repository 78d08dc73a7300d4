package merge

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lodestar/worktree"
)

const (
	// lockMark is written into an index.lock that is held for us, to tell it from anybody else's after a power cut.
	lockMark = "held for lodestar\n"
	// lockPatience is how long another process's index.lock is waited for.
	lockPatience = 2 * time.Second
	pollInterval = 10 * time.Millisecond
)

// clearLeftovers deletes the locks of a killed process, after giving its git children time to end by themselves.
func (h *heldIndex) clearLeftovers() error {
	lock := filepath.Join(h.GitDir, "index.lock")
	deadline := time.Now().Add(lockPatience)
	for {
		var left []string
		if _, err := os.Lstat(h.draft + ".lock"); err == nil {
			left = append(left, h.draft+".lock")
		}
		if content, _ := os.ReadFile(lock); string(content) == lockMark {
			left = append(left, lock)
		}
		if len(left) == 0 || time.Now().After(deadline) {
			var err error
			for _, name := range left {
				err = errors.Join(err, os.RemoveAll(name))
			}
			return err
		}
		time.Sleep(pollInterval)
	}
}

// lockIndex takes index.lock, waiting for a moment if another process has it. It never steals it.
func lockIndex(ctx context.Context, info worktree.Info) (unlock func(), err error) {
	lock := filepath.Join(info.GitDir, "index.lock")
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(pollInterval) {
		_, statErr := os.Lstat(lock)
		if statErr == nil {
			err = lockedBy(lock)
		} else if unlock, err = startLockHolder(ctx, info); err == nil {
			if mark, err := os.OpenFile(lock, os.O_WRONLY, 0); err == nil {
				_, _ = mark.WriteString(lockMark) // without the mark, a stale lock is reported instead of cleared
				_ = mark.Close()
			}
			return unlock, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if time.Now().After(deadline) {
			return nil, err
		}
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
