package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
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
