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

// submodule is a gitlink in a checkout's index. Its name is empty if .gitmodules gives it none that is usable.
type submodule struct{ name, path, commit string }

// submodulesIn lists the submodules of a checkout, without those that a sparse checkout leaves out.
func submodulesIn(ctx context.Context, dir string) ([]submodule, error) {
	if !exists(filepath.Join(dir, ".gitmodules")) {
		return nil, nil
	}
	git := gitcmd.In(dir)
	settings, err := git.Fields(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	if err != nil && gitcmd.ExitCode(err) != 1 {
		return nil, err
	}
	names := map[string]string{}
	for _, setting := range settings {
		key, path, _ := strings.Cut(setting, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		// The name becomes a directory, which must stay inside the repository.
		if filepath.IsLocal(name) && filepath.ToSlash(filepath.Clean(name)) == name && name != "." {
			names[path] = name
		}
	}
	rows, err := git.Fields(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	var all []submodule
	for _, row := range rows {
		entry, isGitlink := strings.CutPrefix(row, "160000 ")
		commit, path, merged := strings.Cut(entry, " 0\t")
		if isGitlink && merged && isRealDir(dir, path) {
			all = append(all, submodule{name: names[path], path: path, commit: commit})
		}
	}
	return all, nil
}

// isRealDir says whether a path below root is a directory that no link leads to.
func isRealDir(root, path string) bool {
	stat, err := os.Lstat(filepath.Join(root, path))
	return err == nil && stat.IsDir() && !behindNonDirectory(root, path)
}

// fillSubmodules checks out the submodules of a checkout that nobody has been given yet, and warns of those it cannot.
func (f family) fillSubmodules(ctx context.Context) error {
	all, err := submodulesIn(ctx, f.own.dir)
	if err != nil {
		warn(ctx, "the submodules of %s are not filled: %v", f.own.dir, err)
	}
	for _, module := range all {
		f.fillOrWarn(ctx, module)
	}
	return context.Cause(ctx)
}

func (f family) fillOrWarn(ctx context.Context, module submodule) {
	err := errors.New(".gitmodules does not name it")
	if module.name != "" {
		err = f.child(module).fill(ctx, module.commit)
	}
	if err != nil {
		warn(ctx, "submodule %s in %s is not filled (%v): run git submodule update --init --recursive there",
			module.path, f.own.dir, err)
	}
}

// fill checks out a submodule, and then its own submodules. The .git file comes last, and marks it as whole.
func (f family) fill(ctx context.Context, commit string) error {
	if f.own.isFilled() {
		return f.fillSubmodules(ctx)
	}
	if err := f.obtain(ctx, commit); err != nil {
		return err
	}
	git := offline(f.own.gitDir).WithEnv("GIT_WORK_TREE=" + f.own.dir)
	git.Dir = f.own.dir
	// A checkout that was deleted by hand comes back with what was staged and committed there.
	restored := exists(filepath.Join(f.own.gitDir, "index"))
	args := []string{"checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit, "--"}
	if restored {
		args = []string{"checkout-index", "--all", "--force", "--index"}
	}
	if err := git.Run(ctx, args...); err != nil {
		return err
	}
	if err := f.own.connect(ctx); err != nil {
		return err
	}
	if restored && hasUnpushed(ctx, f.own.gitDir, f.main.gitDir) {
		warn(ctx, "submodule %s has commits of its own, and was put back as it was left", f.own.dir)
	} else if restored {
		if err := f.switchTo(ctx, commit); err != nil {
			return err
		}
	}
	return f.fillSubmodules(ctx)
}

// switchTo checks out a commit. Git carries edits along, and refuses if it would overwrite one.
func (f family) switchTo(ctx context.Context, commit string) error {
	return gitcmd.In(f.own.dir).Run(ctx,
		"checkout", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules", "--detach", commit, "--")
}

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
	fields, err := gitcmd.In(dir).Fields(ctx, "diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames",
		"--ignore-submodules=none", "--end-of-options", from, to, "--")
	if err != nil {
		return nil, err
	}
	var changes []gitlinkChange
	for pair := range slices.Chunk(fields, 2) {
		raw := strings.Fields(pair[0][1:]) // :<mode> <mode> <id> <id> <status>
		change := gitlinkChange{path: pair[1]}
		if raw[0] == "160000" {
			change.from = raw[2]
		}
		if raw[1] == "160000" {
			change.to = raw[3]
		}
		if change.from == change.to {
			continue
		}
		change.replaced = change.to == "" && slices.ContainsFunc(fields, func(path string) bool {
			return strings.HasPrefix(path, change.path+"/")
		})
		changes = append(changes, change)
	}
	return changes, nil
}

func (f family) followSubmodules(ctx context.Context, from, to string) {
	changes, err := gitlinkChanges(ctx, f.own.dir, from, to)
	var all []submodule
	if err == nil && len(changes) > 0 {
		all, err = submodulesIn(ctx, f.own.dir)
	}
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

// reconnectSubmodules mends the relative paths between a moved checkout's submodules and their repositories.
func reconnectSubmodules(ctx context.Context, parent checkout) error {
	all, err := submodulesIn(ctx, parent.dir)
	if err != nil {
		return err
	}
	for _, module := range all {
		child := parent.absorbed(module)
		hasLink := readLine(child.dir, ".git") != ""
		if module.name == "" || !hasLink || !child.hasRepository() {
			continue
		}
		if err := child.connect(ctx); err != nil {
			return err
		}
		if err := reconnectSubmodules(ctx, child); err != nil {
			return err
		}
	}
	return nil
}
