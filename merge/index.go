package merge

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"lodestar/internal/gitcmd"
	"lodestar/worktree"
)

const (
	// lockMark is written into an index.lock that is held for us, to tell it from anybody else's after a power cut.
	lockMark = "held for lodestar\n"
	// lockPatience is how long another process's index.lock is waited for.
	lockPatience = 2 * time.Second
	pollInterval = 10 * time.Millisecond
)

// tempIndex returns git with a new, empty index outside the repository.
func tempIndex(git gitcmd.Git) (_ gitcmd.Git, remove func(), err error) {
	dir, err := os.MkdirTemp("", "lodestar-")
	if err != nil {
		return git, nil, err
	}
	git = git.WithEnv("GIT_INDEX_FILE="+filepath.Join(dir, "index")).WithConfig(
		"core.ignoreStat=false", "core.splitIndex=false", "core.fsmonitor=false", "core.sparseCheckout=false", "core.hooksPath="+os.DevNull)
	return git, func() { _ = os.RemoveAll(dir) }, nil
}

// stage puts the result of each change into the index, and touches no file.
func stage(ctx context.Context, git gitcmd.Git, changes []change) error {
	if len(changes) == 0 {
		return nil
	}
	rows := make([]string, len(changes))
	for i, c := range changes {
		if rows[i] = string(c.to) + "\t" + c.path; c.to == "" {
			rows[i] = "0 " + c.from.id() + "\t" + c.path
		}
	}
	return git.WithInput(nulJoin(rows)).Run(ctx, "update-index", "-z", "--index-info")
}

// heldIndex is a checkout whose index is locked. Changes go to a draft, which install makes the index in one step.
//
// The lock is taken before the branch moves: a commit made between the move and the update of the index would
// silently revert the merge.
type heldIndex struct {
	worktree.Info
	// git works on the draft, out of reach of Ctrl-C.
	git     gitcmd.Git
	draft   string
	release func()
}

func holdIndex(ctx context.Context, info worktree.Info) (_ *heldIndex, err error) {
	// Our own processes queue here, so whoever gets through knows that any draft or marked lock is a dead one's.
	queue := flock.New(filepath.Join(info.GitDir, "lodestar-index-queue"))
	if _, err := queue.TryLockContext(ctx, pollInterval); err != nil {
		return nil, fmt.Errorf("lock the index of %q: %w", info.Path, err)
	}
	defer func() {
		if err != nil {
			_ = queue.Unlock()
		}
	}()
	h := &heldIndex{Info: info, draft: filepath.Join(info.GitDir, "lodestar-index")}
	h.git = inCheckout(info).WithEnv("GIT_INDEX_FILE=" + h.draft)
	h.git.OwnGroup = true
	if err := h.clearLeftovers(); err != nil {
		return nil, err
	}
	unlock, err := lockIndex(ctx, info)
	if err != nil {
		return nil, err
	}
	h.release = func() {
		_ = os.Remove(h.draft) // gone already if it was installed
		unlock()
		_ = queue.Unlock()
	}
	return h, nil
}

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
			err = fmt.Errorf("%w: %q exists; if no git process is running, delete it", ErrBusy, lock)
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

// begin makes the draft a copy of the index.
func (h *heldIndex) begin() error {
	index := filepath.Join(h.GitDir, "index")
	stat, err := os.Stat(index)
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(h.draft)
	} else if err != nil {
		return err
	}
	content, err := os.ReadFile(index)
	if err != nil {
		return err
	}
	if err := os.WriteFile(h.draft, content, stat.Mode().Perm()); err != nil {
		return err
	}
	// With a newer time, git would trust the cached state of files edited just as the index was written.
	return os.Chtimes(h.draft, stat.ModTime(), stat.ModTime())
}

func (h *heldIndex) install() error { return os.Rename(h.draft, filepath.Join(h.GitDir, "index")) }

// hold locks every checkout of a target, and returns errMoved if those are no longer the ones in s.
func (r Repo) hold(ctx context.Context, s site, target string) (held []*heldIndex, release func(), err error) {
	release = func() {
		for _, h := range held {
			h.release()
		}
	}
	for _, info := range s.checkouts {
		h, err := holdIndex(ctx, info)
		if err != nil {
			release()
			return nil, nil, err
		}
		held = append(held, h)
	}
	// A checkout that has switched to another branch must not be given this one's files.
	now, err := r.locate(ctx, "", target)
	if err == nil {
		err = now.blocked
	}
	if err == nil && !s.sameCheckouts(now) {
		err = errMoved
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return held, release, nil
}
