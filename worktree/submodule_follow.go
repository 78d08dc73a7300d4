package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
)

// FollowSubmodules brings along the submodules of the checkout at dir, whose files and index have gone from one
// commit or tree to another. It fills new ones, moves those that were at the old commit, and deletes the files of
// removed ones, at any depth and without the network. Calling it again changes nothing.
//
// A submodule that is not initialised stays so. One that the user has moved, or whose edits are in the way, stays as
// it is, with a warning: see WithWarnings.
func (r Repo) FollowSubmodules(ctx context.Context, dir, from, to string) {
	f := r.familyOf(dir)
	f.landed = readLine(f.own.gitDir, "locked") != reasonScratch
	f.followSubmodules(ctx, from, to)
}

// gitlinkChange is a path whose submodule differs between two trees. A side without a submodule is empty.
type gitlinkChange struct {
	path, from, to string
	// replaced means that ordinary files have taken the submodule's place.
	replaced bool
}

func gitlinkChanges(ctx context.Context, dir, from, to string) ([]gitlinkChange, error) {
	all, err := gitcmd.In(dir).Diff(ctx, from, to)
	if err != nil {
		return nil, err
	}
	var changes []gitlinkChange
	for _, c := range all {
		change := gitlinkChange{path: c.Path}
		if c.From.IsSubmodule() {
			change.from = c.From.ID()
		}
		if c.To.IsSubmodule() {
			change.to = c.To.ID()
		}
		if change.from == change.to {
			continue
		}
		isBelow := func(other gitcmd.Change) bool { return strings.HasPrefix(other.Path, c.Path+"/") }
		change.replaced = change.to == "" && slices.ContainsFunc(all, isBelow)
		changes = append(changes, change)
	}
	return changes, nil
}

func (f family) followSubmodules(ctx context.Context, from, to string) {
	changes, err := gitlinkChanges(ctx, f.own.dir, from, to)
	if err != nil {
		warn(ctx, "the submodules of %s may be out of date: %v", f.own.dir, err)
		return
	}
	if len(changes) == 0 {
		return
	}
	all, err := submodulesIn(ctx, f.own.dir)
	if err != nil {
		warn(ctx, "the submodules of %s may be out of date: %v", f.own.dir, err)
		return
	}
	// Removals come first, since a renamed submodule keeps its repository.
	for _, change := range changes {
		if change.to != "" || !isRealDir(f.own.dir, change.path) {
			continue
		}
		if err := clearSubmodule(ctx, filepath.Join(f.own.dir, change.path), change); err != nil {
			warn(ctx, "%s in %s is no longer a submodule, and was left there: %v", change.path, f.own.dir, err)
		}
	}
	for _, change := range changes {
		i := slices.IndexFunc(all, func(m submodule) bool { return m.path == change.path && m.commit == change.to })
		if i < 0 {
			continue
		}
		if err := f.follow(ctx, all[i], change.from); err != nil {
			warn(ctx, "submodule %s in %s was not moved to %.12s (%v): save its work, then run git submodule update",
				change.path, f.own.dir, change.to, err)
		}
	}
}

// follow takes one submodule from the commit that the index had, if any, to the one that it has now.
func (f family) follow(ctx context.Context, module submodule, from string) error {
	child := f.child(module)
	if !child.own.isFilled() {
		if from != "" {
			return nil
		}
		if inside, err := os.ReadDir(child.own.dir); err != nil || len(inside) > 0 {
			return errors.Join(errors.New("other files are in its place"), err)
		}
		f.fillOrWarn(ctx, module)
		return nil
	}
	at, err := gitcmd.In(child.own.dir).Line(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return err
	}
	// Even a checkout that stays gets the commit, since the worktree that has it may be about to go.
	if err := child.obtain(ctx, module.commit); err != nil {
		return err
	}
	if at != module.commit && at != from {
		return fmt.Errorf("its checkout has been moved to %.12s", at)
	}
	if at != module.commit {
		if err := child.switchTo(ctx, module.commit); err != nil {
			return err
		}
	}
	if from != "" {
		child.followSubmodules(ctx, from, module.commit)
	}
	return nil
}

// clearSubmodule deletes the checkout of a removed submodule if its repository, which stays, has all that is there.
func clearSubmodule(ctx context.Context, dir string, change gitlinkChange) error {
	link := filepath.Join(dir, ".git")
	if !exists(link) {
		return nil
	}
	at, err := gitcmd.In(dir).Line(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return err
	}
	if at != change.from {
		return fmt.Errorf("its checkout has been moved to %.12s", at)
	}
	if change.replaced && gitDirOf(dir) != link {
		return os.Remove(link)
	}
	if err := requireOnlyTracked(ctx, dir); err != nil {
		return err
	}
	return removeTree(dir)
}

// requireOnlyTracked fails if a submodule's checkout holds anything but committed files, even an ignored one.
func requireOnlyTracked(ctx context.Context, dir string) error {
	if gitDirOf(dir) == filepath.Join(dir, ".git") {
		return errors.New("it holds a repository")
	}
	changed, errChanged := Changes(ctx, dir)
	hidden, errHidden := hiddenEdits(ctx, dir)
	others, errOthers := gitcmd.In(dir).Fields(ctx, "ls-files", "-z", "--others")
	nested, errNested := submodulesIn(ctx, dir)
	if err := errors.Join(errChanged, errHidden, errOthers, errNested); err != nil {
		return err
	}
	if files := slices.Concat(changed, hidden, others); len(files) > 0 {
		return fmt.Errorf("%s is not committed", files[0])
	}
	for _, module := range nested {
		if !exists(filepath.Join(dir, module.path, ".git")) {
			continue
		}
		if err := requireOnlyTracked(ctx, filepath.Join(dir, module.path)); err != nil {
			return err
		}
	}
	return nil
}
