package gitstore

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/gitstore/internal/disk"
	"lodestar/internal/gitcmd"
	"lodestar/internal/gitcmd/gitconfig"
)

// layout says where a repository's parts are, by absolute paths without symbolic links.
type layout struct {
	gitDir, commonDir, workTree string
	// fixed is set if GIT_WORK_TREE named the work tree, which the configuration then cannot change.
	fixed bool
}

func discover(dir string) (layout, error) {
	start, err := realPath("", dir)
	if disk.Absent(err) {
		return layout{}, fmt.Errorf("%w: %w", ErrNotRepository, err)
	}
	if err != nil {
		return layout{}, err
	}
	var l layout
	if named := os.Getenv("GIT_DIR"); dir == "" && named != "" {
		l, err = openNamed(start, named)
	} else {
		l, err = searchUp(start)
	}
	if err != nil {
		return layout{}, err
	}
	if named := os.Getenv("GIT_WORK_TREE"); dir == "" && named != "" {
		l.fixed = true
		l.workTree, err = realPath(start, named)
	}
	return l, err
}

// openNamed follows GIT_DIR, with which git takes the current directory for the work tree.
func openNamed(cwd, named string) (layout, error) {
	if !filepath.IsAbs(named) {
		named = filepath.Join(cwd, named)
	}
	common := os.Getenv("GIT_COMMON_DIR")
	if common != "" && !filepath.IsAbs(common) {
		common = filepath.Join(cwd, common)
	}
	l, ok, err := probe(named, common)
	if err != nil {
		return layout{}, err
	}
	if !ok {
		return layout{}, fmt.Errorf("%w: GIT_DIR is %s", ErrNotRepository, named)
	}
	if cwd != l.gitDir {
		l.workTree = cwd
	}
	return l, nil
}

func searchUp(start string) (layout, error) {
	first, err := os.Stat(start)
	if err != nil {
		return layout{}, err
	}
	ceilings := ceilingDirs()
	across := gitconfig.True(os.Getenv("GIT_DISCOVERY_ACROSS_FILESYSTEM"))
	for dir, info := start, first; info.IsDir(); {
		l, ok, err := repositoryAt(dir)
		if err != nil {
			return layout{}, err
		}
		if ok {
			return l, checkOwner(dir, info, l.gitDir)
		}
		parent := filepath.Dir(dir)
		if parent == dir || slices.Contains(ceilings, parent) {
			break
		}
		info, err = os.Stat(parent)
		if err != nil {
			return layout{}, err
		}
		if !across && !disk.SameDevice(first, info) {
			break
		}
		dir = parent
	}
	return layout{}, fmt.Errorf("%w: %s", ErrNotRepository, start)
}

// repositoryAt reports whether dir is the root of a work tree, or else a git directory that may be used.
func repositoryAt(dir string) (layout, bool, error) {
	l, ok, err := probe(filepath.Join(dir, ".git"), "")
	if err != nil {
		return layout{}, false, err
	}
	if ok {
		l.workTree = dir
		return l, true, nil
	}
	l, ok, err = probe(dir, "")
	if err != nil || !ok {
		return layout{}, false, err
	}
	return l, true, checkBare(l.gitDir)
}

func ceilingDirs() []string {
	var dirs []string
	for _, dir := range filepath.SplitList(os.Getenv("GIT_CEILING_DIRECTORIES")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dirs = append(dirs, resolved)
		}
	}
	return dirs
}

// probe reports whether path is a git directory, or a file that names one.
func probe(path, common string) (l layout, ok bool, err error) {
	info, err := os.Stat(path)
	if disk.Absent(err) {
		return l, false, nil
	}
	if err != nil {
		return l, false, err
	}
	if !info.IsDir() {
		return probeLink(path, common)
	}
	if _, err := os.Lstat(filepath.Join(path, "HEAD")); err != nil {
		return l, false, unlessAbsent(err)
	}
	l.gitDir, err = realPath("", path)
	if err != nil {
		return l, false, err
	}
	if common == "" {
		common, err = readLine(filepath.Join(l.gitDir, "commondir"))
		if unlessAbsent(err) != nil {
			return l, false, err
		}
	}
	l.commonDir = l.gitDir
	if common != "" {
		l.commonDir, err = realPath(l.gitDir, common)
		if err != nil {
			return l, false, unlessAbsent(err)
		}
	}
	for _, name := range []string{"objects", "refs"} {
		if _, err := os.Stat(filepath.Join(l.commonDir, name)); err != nil {
			return l, false, unlessAbsent(err)
		}
	}
	return l, true, nil
}

// probeLink follows a .git file. A broken one ends the search, which would otherwise find an enclosing repository and
// write to that.
func probeLink(path, common string) (layout, bool, error) {
	line, err := readLine(path)
	if err != nil {
		return layout{}, false, err
	}
	if target, ok := strings.CutPrefix(line, "gitdir: "); ok {
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		if info, err := os.Stat(target); err == nil && info.IsDir() {
			if l, ok, err := probe(target, common); ok || err != nil {
				return l, ok, err
			}
		}
	}
	return layout{}, false, fmt.Errorf("%w: %s does not lead to one", ErrNotRepository, path)
}

// checkOwner lets git decide about another user's repository, whose configuration could name commands to run. Git
// skips that check once it is given GIT_DIR, as it is from here on.
func checkOwner(dir string, dirInfo fs.FileInfo, gitDir string) error {
	info, err := os.Stat(gitDir)
	if err != nil || disk.Owned(gitDir, info) && disk.Owned(dir, dirInfo) {
		return err
	}
	err = gitcmd.In(dir).Run(context.Background(), "rev-parse", "--git-dir")
	if gitcmd.ExitCode(err) > 0 {
		return fmt.Errorf("%w: %w", ErrNotRepository, err)
	}
	return err
}

// checkBare applies safe.bareRepository to a git directory that the search came upon by itself, which could be files
// that somebody committed. As in git, a checkout's own .git and the git directories in that are always allowed.
func checkBare(gitDir string) error {
	path := filepath.ToSlash(gitDir)
	inCheckout := strings.HasSuffix(path, "/.git") || strings.Contains(path, "/.git/worktrees/") ||
		strings.Contains(path, "/.git/modules/")
	if inCheckout {
		return nil
	}
	allowed, _, err := gitconfig.Lookup("", nil, "safe.bareRepository")
	if err != nil || allowed != "explicit" {
		return err
	}
	return fmt.Errorf("%w: %s is bare and safe.bareRepository is explicit, so GIT_DIR has to name it",
		ErrNotRepository, gitDir)
}

func (l layout) config() (gitconfig.Config, error) { return gitconfig.Own(l.commonDir, l.gitDir) }

// withWorkTree applies core.bare and core.worktree, which speak of the main worktree only, and finds the work tree of
// a search that started inside the git directory.
func (l layout) withWorkTree(config gitconfig.Config) layout {
	named := config.Value("core.worktree")
	switch {
	case l.fixed:
	case l.gitDir != l.commonDir:
		if l.workTree != "" {
			break
		}
		if link, err := readLine(filepath.Join(l.gitDir, "gitdir")); err == nil {
			l.workTree, _ = realPath(l.gitDir, filepath.Dir(link))
		}
	case gitconfig.True(config.Value("core.bare")):
		l.workTree = ""
	case named != "":
		l.workTree, _ = realPath(l.gitDir, named)
	case l.workTree == "" && filepath.Base(l.gitDir) == ".git":
		l.workTree = filepath.Dir(l.gitDir)
	}
	return l
}

// realPath resolves path from base, or from the current directory if base is empty.
func realPath(base, path string) (string, error) {
	if base == "" && !filepath.IsAbs(path) {
		var err error
		base, err = os.Getwd()
		if err != nil {
			return "", err
		}
		// $PWD may pass through a link, and ".." must leave the real directory.
		base, err = filepath.EvalSymlinks(base)
		if err != nil || path == "" {
			return base, err
		}
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	return filepath.EvalSymlinks(path)
}

func readLine(path string) (string, error) {
	data, err := disk.ReadFile(path)
	return strings.TrimRight(string(data), "\r\n"), err
}

func unlessAbsent(err error) error {
	if disk.Absent(err) {
		return nil
	}
	return err
}
