package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
)

// Changes lists the staged, unstaged and untracked paths of the worktree that holds dir, sorted and relative to its
// top, whatever the user's status settings. What was Provided is no change. It writes nothing and takes no lock.
func Changes(ctx context.Context, dir string) ([]string, error) {
	return status(ctx, gitcmd.In(dir), "none")
}

func status(ctx context.Context, git gitcmd.Git, ignoreSubmodules string) ([]string, error) {
	// The setting reaches the status that git runs inside each submodule, where the flag does not.
	rows, err := git.WithEnv("GIT_OPTIONAL_LOCKS=0").WithConfig("status.showUntrackedFiles=all").Fields(ctx,
		"status", "--porcelain=v1", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules="+ignoreSubmodules)
	if err != nil {
		return nil, fmt.Errorf("list the changes in %q: %w", git.Dir, err)
	}
	if len(rows) == 0 {
		return nil, nil
	}
	top, err := topOf(ctx, git.Dir)
	if err != nil {
		return nil, err
	}
	provided, err := ProvidedIn(top)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, row := range rows {
		inIndex, name := row[0], row[len("XY "):]
		unstaged := inIndex == ' ' || inIndex == '?'
		if !unstaged || !provided.isNoWork(top, name, inIndex == '?') {
			paths = append(paths, name)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// topOf returns the top of the worktree that holds dir.
func topOf(ctx context.Context, dir string) (string, error) {
	if exists(filepath.Join(dir, ".git")) && filepath.IsAbs(dir) {
		return dir, nil
	}
	top, err := gitcmd.In(dir).Line(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", fmt.Errorf("find the worktree of %q: %w", dir, err)
	}
	return top, nil
}

// atRisk lists what would be lost with a linked worktree. Ignored files are not listed, except changed copies.
func atRisk(ctx context.Context, info Info) ([]string, error) {
	if info.Missing {
		if err := requireDeleted(info); err != nil {
			return nil, err
		}
	}
	files, err := unpushedModules(ctx, info)
	if err != nil {
		return nil, err
	}
	finders := []func() ([]string, error){
		func() ([]string, error) { return Changes(ctx, info.Path) },
		func() ([]string, error) { return hiddenEdits(ctx, info.Path) },
		func() ([]string, error) { return nestedWork(ctx, info) },
		func() ([]string, error) { return changedCopies(info) },
	}
	if info.Missing {
		finders = []func() ([]string, error){func() ([]string, error) { return staged(ctx, info) }}
	}
	found := make([][]string, len(finders))
	scans := make([]func() error, len(finders))
	for i, find := range finders {
		scans[i] = func() (err error) {
			found[i], err = find()
			return err
		}
	}
	if err := together(scans...); err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(found...) {
		files = append(files, strings.TrimSuffix(name, "/"))
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// staged lists the work that a missing worktree's index still holds.
func staged(ctx context.Context, info Info) ([]string, error) {
	if info.Head == "" {
		return nil, nil
	}
	return gitcmd.At(info.GitDir).Fields(ctx,
		"diff-index", "--cached", "-z", "--name-only", "--diff-filter=d", info.Head, "--")
}

// hiddenEdits lists what git status does not look at: edits to files marked assume-unchanged or skip-worktree, and
// files in the directory of a submodule that is not initialised.
func hiddenEdits(ctx context.Context, dir string) ([]string, error) {
	entries, err := gitcmd.In(dir).Fields(ctx, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return nil, err
	}
	var found, marked []string
	for _, line := range entries {
		tag, entry, _ := strings.Cut(line, " ")
		_, name, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(entry, "160000 ") {
			if inside, _ := os.ReadDir(filepath.Join(dir, name)); len(inside) > 0 && !exists(filepath.Join(dir, name, ".git")) {
				found = append(found, name)
			}
		} else if tag != "H" && tag != "M" && exists(filepath.Join(dir, name)) { // status does show M, a conflict
			marked = append(marked, entry)
		}
	}
	if len(marked) == 0 {
		return found, nil
	}
	git, remove, err := gitcmd.In(dir).WithTempIndex()
	if err != nil {
		return nil, err
	}
	defer remove()
	if err := git.WithFields(marked).Run(ctx, "update-index", "-z", "--index-info"); err != nil {
		return nil, err
	}
	edited, err := git.Fields(ctx, "ls-files", "-z", "--modified")
	return append(found, edited...), err
}

// nestedWork lists the repositories inside a worktree, ignored ones and submodules too, that hold work of their own.
func nestedWork(ctx context.Context, info Info) ([]string, error) {
	var found []string
	// Unlike filepath.WalkDir, this neither sorts the files nor builds a path for each.
	var visit func(dir string) error
	visit = func(dir string) error {
		entries, err := readUnsorted(dir)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		for _, entry := range entries {
			switch {
			case entry.Name() != ".git":
				if entry.IsDir() {
					err = errors.Join(err, visit(filepath.Join(dir, entry.Name())))
				}
			case dir != info.Path && containsWork(ctx, info, dir):
				name, _ := filepath.Rel(info.Path, dir)
				found = append(found, filepath.ToSlash(name))
			}
		}
		return err
	}
	err := visit(info.Path)
	return found, errors.Join(err, ctx.Err())
}

// containsWork says whether deleting the checkout at dir could lose something. What cannot be read counts as work.
func containsWork(ctx context.Context, info Info, dir string) bool {
	gitDir := gitDirOf(dir)
	if !exists(gitDir) {
		return true
	}
	if _, err := os.Stat(filepath.Join(gitDir, "HEAD")); err != nil {
		return false // some package managers leave an empty .git as a marker
	}
	if exists(filepath.Join(gitDir, "commondir")) {
		return true // somebody's linked worktree
	}
	changes, errChanges := Changes(ctx, dir)
	hidden, errHidden := hiddenEdits(ctx, dir)
	if errChanges != nil || errHidden != nil || len(changes)+len(hidden) > 0 {
		return true
	}
	return hasUnpushed(ctx, gitDir, mainModule(info, gitDir))
}

// mainModule returns the main checkout's counterpart of a repository in a worktree's git directory, or "".
func mainModule(info Info, gitDir string) string {
	name, err := filepath.Rel(physicalPath(info.GitDir), physicalPath(gitDir))
	if err != nil || !filepath.IsLocal(name) {
		return ""
	}
	common := filepath.Dir(filepath.Dir(info.GitDir))
	if absorbed := filepath.Join(common, name); exists(absorbed) {
		return absorbed
	}
	// A clone that was added as a submodule keeps its repository in its checkout, and has its path for a name.
	return filepath.Join(filepath.Dir(common), strings.TrimPrefix(name, "modules"), ".git")
}

// hasUnpushed says whether a repository has a commit or a stash that none of its remotes is known to have, and that
// no ref reaches in the repository at backup, if there is one.
func hasUnpushed(ctx context.Context, gitDir, backup string) bool {
	unpushed, err := offline(gitDir).Line(ctx,
		"rev-list", "--exclude=refs/tags/*", "--exclude="+keptCommits+"*", "--all", "--not", "--remotes")
	if err != nil || unpushed == "" {
		return err != nil
	}
	if backup == "" {
		return true
	}
	lacking, err := offline(backup).WithInput(unpushed+"\n").Line(ctx,
		"rev-list", "--max-count=1", "--stdin", "--not", "--all")
	return err != nil || lacking != ""
}

// unpushedModules lists submodules with unpushed commits. Their repositories live in the worktree's git directory
// and go with it, also after their checkouts were removed.
func unpushedModules(ctx context.Context, info Info) ([]string, error) {
	var found []string
	var visit func(dir, name string) error
	visit = func(dir, name string) error {
		if exists(filepath.Join(dir, "HEAD")) && exists(filepath.Join(dir, "objects")) {
			if hasUnpushed(ctx, dir, mainModule(info, dir)) {
				found = append(found, filepath.ToSlash(name))
			}
			dir = filepath.Join(dir, "modules")
		}
		entries, err := os.ReadDir(dir)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		for _, entry := range entries {
			if entry.IsDir() && !strings.HasPrefix(entry.Name(), partialModule) {
				err = errors.Join(err, visit(filepath.Join(dir, entry.Name()), filepath.Join(name, entry.Name())))
			}
		}
		return err
	}
	err := visit(filepath.Join(info.GitDir, "modules"), "")
	return found, err
}
