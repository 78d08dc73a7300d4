package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd"
)

// A worktree stays locked until it is whole. The lock's reason, followed by the branch, tells a later call how far
// an interrupted one came.
const (
	reasonFilling   = "lodestar: checking out "
	reasonFinishing = "lodestar: setting up "
)

// Spec describes a branch and its worktree.
type Spec struct {
	Branch string
	// Start is the commit at which the branch is made, if it does not exist.
	Start string
	// Path is where the worktree goes, if the branch has none.
	Path string
	// IncludeFrom is a checkout whose .worktreeinclude, in gitignore syntax, names ignored files to copy into a new
	// worktree. Ignored hooks under a relative core.hooksPath are copied too. Empty means none.
	IncludeFrom string
	// Spares may have files to make a new worktree from.
	Spares Spares
}

// Created is the result of Ensure.
type Created struct {
	// Path is absolute. It differs from Spec.Path if a worktree elsewhere was adopted.
	Path    string
	Outcome Outcome
	// Included lists the files copied for .worktreeinclude.
	Included []string
	// Warning has a line for each thing that the worktree lacks: a submodule, its hooks, or the work of a post-checkout
	// hook that failed. As with git, the worktree stays.
	Warning string
}

// Ensure gives a branch a worktree. It makes the branch if it is absent, without an upstream, and never moves one
// that exists. A worktree that already has the branch is adopted untouched. One that was deleted by hand is rebuilt
// at Path from its index, so what was staged there comes back. One that was moved is repaired, as by Repair.
// Submodules are filled from the repositories that this clone has, without the network.
//
// It returns *OccupiedError if Path holds something else, and *UnreachableError if the branch's worktree is missing
// but may still exist; nothing has changed then. After any other failure, or a kill, calling it again finishes the job.
func (r Repo) Ensure(ctx context.Context, spec Spec) (Created, error) {
	unlock, err := r.lock(ctx)
	if err != nil {
		return Created{}, err
	}
	defer unlock()
	if err := r.dropStillborn(spec.Branch); err != nil {
		return Created{}, fmt.Errorf("clear an unfinished worktree: %w", err)
	}
	tip, err := r.tip(ctx, spec.Branch)
	if err != nil {
		return Created{}, err
	}
	holders, _, err := r.settle(ctx, spec.Branch, tip)
	if err != nil {
		return Created{}, err
	}
	info, found := foremost(holders)
	unfinished := found && isUnfinished(info)
	if found && info.Missing {
		info, err = repair(ctx, info, spec.Path)
		if err != nil {
			return Created{}, err
		}
	}
	if !found || info.Missing {
		spec.Path, err = r.vacant(spec.Path, info.GitDir)
		if err != nil {
			return Created{}, err
		}
	}
	if tip == "" {
		tip, err = r.makeBranch(ctx, spec)
		if err != nil {
			return Created{}, err
		}
	}

	outcome := OutcomeCreated
	switch {
	case !found:
		info, err = r.register(ctx, spec.Path, reasonFilling+spec.Branch, spec.Branch)
	case info.Missing:
		outcome, info.Path = OutcomeRecreated, spec.Path
		err = reattach(info)
	case !unfinished:
		return Created{Path: info.Path, Outcome: OutcomeAdopted}, nil
	}
	if err != nil {
		return Created{}, fmt.Errorf("add worktree %q: %w", spec.Path, err)
	}
	var from *taken
	if !found {
		from = spec.Spares.take(info)
	}
	created, err := r.finish(ctx, info, spec, tip, from)
	if err != nil {
		return Created{}, fmt.Errorf("fill worktree %q: %w", info.Path, err)
	}
	created.Outcome = outcome
	return created, nil
}

func isUnfinished(info Info) bool {
	reason := readLine(info.GitDir, "locked")
	return reason == reasonFilling+info.Branch || reason == reasonFinishing+info.Branch
}

// dropStillborn forgets a worktree that was begun for this branch and has no files yet. Git may have been stopped
// while registering it, and such a half-written entry can break every git worktree command.
func (r Repo) dropStillborn(branch string) error {
	for _, info := range r.registered() {
		if readLine(info.GitDir, "locked") != reasonFilling+branch || exists(filepath.Join(info.GitDir, "index")) {
			continue
		}
		if entries, _ := os.ReadDir(info.Path); len(entries) == 1 && entries[0].Name() == ".git" {
			if err := os.Remove(filepath.Join(info.Path, ".git")); err != nil {
				return err
			}
		} else if len(entries) > 0 {
			continue
		}
		if err := r.unregister(info); err != nil {
			return err
		}
	}
	return nil
}

// vacant checks that a worktree can go at path, and returns the path as git will list it. The registration in own,
// if any, does not count as being in the way.
func (r Repo) vacant(path, own string) (string, error) {
	if path == "" {
		return "", errors.New("no path was given for the worktree")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if stat, err := os.Lstat(path); err == nil {
		if entries, err := os.ReadDir(path); !stat.IsDir() || err != nil || len(entries) > 0 {
			return "", &OccupiedError{Path: path}
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("add worktree: %w", err)
	}
	path = physicalPath(path)
	for _, other := range r.registered() {
		// Another branch's missing worktree may have staged work in its index.
		if other.Path == path && other.GitDir != own {
			return "", &OccupiedError{Path: path}
		}
	}
	return path, nil
}

func (r Repo) makeBranch(ctx context.Context, spec Spec) (tip string, err error) {
	tip, err = r.git().Line(ctx, "rev-parse", "--verify", "--end-of-options", spec.Start+"^{commit}")
	if err == nil {
		// The empty old value asserts that the branch is absent.
		err = r.updateRef(ctx, "-m", "lodestar: created", heads+spec.Branch, tip, "")
	}
	if err != nil {
		return "", fmt.Errorf("make branch %q at %q: %w", spec.Branch, spec.Start, err)
	}
	return tip, failpoint.Hit("worktree.branched")
}

// register adds a locked worktree without files.
func (r Repo) register(ctx context.Context, path, reason, rev string, flags ...string) (Info, error) {
	git := r.git()
	git.OwnGroup = true
	args := append([]string{"worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", reason}, flags...)
	if err := git.Run(ctx, append(args, "--", path, rev)...); err != nil {
		return Info{}, err
	}
	return Info{Path: path, GitDir: gitDirOf(path)}, failpoint.Hit("worktree.registered")
}

// reattach gives a missing worktree a new, empty directory. Registering it afresh would discard its index and the
// repositories of its submodules.
func reattach(info Info) error {
	if err := replaceFile(filepath.Join(info.GitDir, "locked"), reasonFilling+info.Branch); err != nil {
		return err
	}
	return link(info)
}

// finish takes a registered worktree through the remaining steps, and unlocks it.
func (r Repo) finish(ctx context.Context, info Info, spec Spec, tip string, from *taken) (created Created, err error) {
	created.Path = info.Path
	var warnings []string
	ctx = WithWarnings(ctx, func(warning string) { warnings = append(warnings, warning) })
	anchor(info)
	locked := filepath.Join(info.GitDir, "locked")
	if readLine(locked) == reasonFilling+spec.Branch {
		if err := r.fill(ctx, info, spec.Spares, from); err != nil {
			return created, err
		}
		if err := replaceFile(locked, reasonFinishing+spec.Branch); err != nil {
			return created, err
		}
	}
	if err := failpoint.Hit("worktree.filled"); err != nil {
		return created, err
	}
	if err := r.familyOf(info.Path).fillSubmodules(ctx); err != nil {
		return created, err
	}
	created.Included, err = copyIncluded(ctx, spec.IncludeFrom, info)
	if err != nil {
		return created, fmt.Errorf("copy the files in %s: %w", includeFile, err)
	}
	if err := failpoint.Hit("worktree.included"); err != nil {
		return created, err
	}
	noCommit := strings.Repeat("0", len(tip))
	err = gitcmd.In(info.Path).Run(ctx, "hook", "run", "--ignore-missing", "post-checkout", "--", noCommit, tip, "1")
	if failed, ok := errors.AsType[*gitcmd.Error](err); ok {
		warn(ctx, "%s", strings.TrimSuffix("the post-checkout hook failed: "+failed.Stderr, ": "))
	} else if err != nil {
		return created, err
	}
	created.Warning = strings.Join(warnings, "\n")
	return created, os.Remove(locked)
}
