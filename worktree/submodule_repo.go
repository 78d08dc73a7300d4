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
	"lodestar/internal/gitcmd/gitfile"
)

// keptCommits is where a submodule's repository keeps the commits that it was given by another checkout.
const keptCommits = "refs/lodestar-keep/"

// partialModule begins the name of a directory in which a submodule's repository is being made.
const partialModule = ".lodestar-partial-"

// checkout is a directory and its git directory. Either may not exist yet, and dir is empty if it is not known.
type checkout struct{ dir, gitDir string }

// family is a checkout, with its counterparts in the main checkout and in the linked worktrees. Git gives each
// worktree a repository of its own for each submodule, so commits have to be carried between them.
type family struct {
	own, main checkout
	linked    []checkout
	// landed means that own's commits are on a branch that has moved. Only such commits are put in the main checkout's
	// repositories, which outlast the others. A commit that is merely being judged must not come to look accepted.
	landed bool
}

func (r Repo) familyOf(dir string) family {
	f := family{own: checkout{dir, gitDirOf(dir)}, main: checkout{gitDir: r.GitDir}}
	for _, main := range []string{r.MainDir, filepath.Dir(r.GitDir)} {
		if main != "" && belongsTo(main, r.GitDir) {
			f.main.dir = main
		}
	}
	for _, info := range r.registered() {
		f.linked = append(f.linked, checkout{info.Path, info.GitDir})
	}
	return f
}

func (f family) child(module submodule) family {
	child := family{own: f.own.child(module), main: f.main.child(module), landed: f.landed}
	for _, linked := range f.linked {
		child.linked = append(child.linked, linked.child(module))
	}
	return child
}

// child returns where a submodule's checkout and repository are, or would be.
func (c checkout) child(module submodule) checkout {
	child := c.absorbed(module)
	if child.isFilled() && exists(gitDirOf(child.dir)) {
		child.gitDir = gitDirOf(child.dir)
	}
	return child
}

// absorbed returns a submodule's checkout with the repository in git's usual place for it.
func (c checkout) absorbed(module submodule) checkout {
	child := checkout{gitDir: filepath.Join(c.gitDir, "modules", module.name)}
	if c.dir != "" {
		child.dir = filepath.Join(c.dir, module.path)
	}
	return child
}

func (c checkout) isFilled() bool { return c.dir != "" && exists(filepath.Join(c.dir, ".git")) }

func (c checkout) hasRepository() bool { return exists(filepath.Join(c.gitDir, "HEAD")) }

func (c checkout) hasCommit(ctx context.Context, commit string) bool {
	return c.hasRepository() && offline(c.gitDir).Run(ctx, "cat-file", "-e", commit+"^{commit}") == nil
}

// connect points a submodule's checkout and its repository at each other, by relative paths as git does.
func (c checkout) connect(ctx context.Context) error {
	dir, gitDir := physicalPath(c.dir), physicalPath(c.gitDir)
	err := gitcmd.In(filepath.Dir(dir)).Run(ctx,
		"config", "--file", filepath.Join(gitDir, "config"), "core.worktree", relative(gitDir, dir))
	if err != nil {
		return err
	}
	return replaceFile(filepath.Join(dir, ".git"), "gitdir: "+relative(dir, gitDir)+"\n")
}

// relative returns the way from one directory to another, which across drives is the absolute path.
func relative(from, to string) string {
	if path, err := filepath.Rel(from, to); err == nil {
		return filepath.ToSlash(path)
	}
	return filepath.ToSlash(to)
}

// offline runs git in a submodule's repository, and lets it reach only repositories on this machine. GIT_WORK_TREE
// overrides a core.worktree that points to a checkout which is gone.
func offline(gitDir string) gitcmd.Git {
	return gitcmd.At(gitDir).WithEnv("GIT_WORK_TREE="+gitDir, "GIT_ALLOW_PROTOCOL=file")
}

// obtain sees to it that a submodule has a repository with a commit.
func (f family) obtain(ctx context.Context, commit string) error {
	candidates := append([]checkout{f.main, f.own}, f.linked...)
	i := slices.IndexFunc(candidates, func(c checkout) bool { return c.hasCommit(ctx, commit) })
	if i < 0 && !f.main.hasRepository() {
		return errors.New("the main checkout has not initialised it")
	} else if i < 0 {
		return fmt.Errorf("commit %.12s has not been fetched", commit)
	}
	source := candidates[i]
	if f.landed && source != f.main {
		if err := copyCommit(ctx, source, f.main, commit); err != nil {
			return err
		}
	}
	if f.own.hasCommit(ctx, commit) {
		return nil
	}
	return copyCommit(ctx, source, f.own, commit)
}

func copyCommit(ctx context.Context, from, to checkout, commit string) error {
	if !to.hasRepository() {
		if err := cloneModule(ctx, from.gitDir, to.gitDir); err != nil {
			return err
		}
	}
	return offline(to.gitDir).Run(ctx, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc",
		"--no-write-fetch-head", "--update-shallow", "--", from.gitDir, commit+":"+keptCommits+commit)
}

// cloneModule makes a repository that looks like a clone of source's remotes, with hard links to source's objects.
// It appears at target whole or not at all.
func cloneModule(ctx context.Context, source, target string) error {
	if err := gitfile.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	temp, err := os.MkdirTemp(filepath.Dir(target), partialModule)
	if err != nil {
		return err
	}
	defer func() { _ = removeTree(temp) }()
	draft := filepath.Join(temp, "repository")
	// Unlike a plain clone, a mirror does not pass source's unpushed branches off as a remote's.
	git := gitcmd.In(temp).WithEnv("GIT_ALLOW_PROTOCOL=file").WithConfig("clone.defaultRemoteName=origin")
	if err := git.Run(ctx, "clone", "--quiet", "--mirror", "--", source, draft); err != nil {
		return err
	}
	if err := trimRefs(ctx, source, draft); err != nil {
		return err
	}
	if err := copySettings(ctx, source, draft); err != nil {
		return err
	}
	if err := copyKeys(source, draft); err != nil {
		return err
	}
	if err := os.Rename(draft, target); err != nil && !exists(filepath.Join(target, "HEAD")) {
		return err
	}
	return nil
}

// trimRefs leaves a mirror only source's tags and remote-tracking refs, and makes origin/HEAD symbolic again.
func trimRefs(ctx context.Context, source, mirror string) error {
	refs, err := offline(source).Line(ctx, "for-each-ref", "--format=%(refname) %(symref)")
	if err != nil {
		return err
	}
	var deletions strings.Builder
	for line := range strings.Lines(refs) {
		name, target, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !strings.HasPrefix(name, "refs/remotes/") && !strings.HasPrefix(name, "refs/tags/") {
			deletions.WriteString("delete " + name + "\n")
		} else if target != "" {
			if err := offline(mirror).Run(ctx, "symbolic-ref", name, target); err != nil {
				return err
			}
		}
	}
	return offline(mirror).WithInput(deletions.String()).Run(ctx, "update-ref", "--no-deref", "--stdin")
}

// copySettings gives a mirror source's remotes, filters and identity in place of its own remote.
func copySettings(ctx context.Context, source, mirror string) error {
	settings, err := offline(source).Fields(ctx, "config", "--local", "-z", "--list")
	if err != nil {
		return err
	}
	edits := [][]string{{"--remove-section", "remote.origin"}, {"core.bare", "false"}}
	for _, setting := range settings {
		key, value, hasValue := strings.Cut(setting, "\n")
		if !hasValue {
			value = "true"
		}
		section, _, _ := strings.Cut(key, ".")
		if !slices.Contains([]string{"core", "extensions", "branch"}, section) {
			edits = append(edits, []string{"--add", "--", key, value})
		}
	}
	for _, edit := range edits {
		if err := offline(mirror).Run(ctx, append([]string{"config", "--local"}, edit...)...); err != nil {
			return err
		}
	}
	return nil
}
