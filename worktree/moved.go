package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// anchorFile, in a worktree's git directory, is a hard link to its .git file. While that file has a second name the
// worktree exists somewhere, which tells one that was moved from one that was deleted.
const anchorFile = "lodestar-anchor"

// The search for a moved worktree looks this many levels down from each place, and into this many directories in all.
const (
	searchDepth = 3
	searchLimit = 2000
)

func anchor(info Info) {
	// Where no link can be made, as across file systems, only the search finds a moved worktree.
	_ = os.Remove(filepath.Join(info.GitDir, anchorFile))
	_ = os.Link(filepath.Join(info.Path, ".git"), filepath.Join(info.GitDir, anchorFile))
}

// IsRegistered says whether git records the checkout at dir as being there. It starts no process.
func IsRegistered(dir string) bool {
	gitDir := gitDirOf(dir)
	link := readLine(gitDir, "gitdir")
	return link == "" || physicalPath(filepath.Dir(resolve(gitDir, link))) == physicalPath(dir)
}

// Repair reconnects a missing worktree if it, the repository or both were moved, and returns it as it then is. It
// tries the likely places that it is given, and searches near the repository and the old path.
//
// A worktree that is still Missing was deleted. If it may exist but cannot be found or read, the error is
// *UnreachableError.
func (r Repo) Repair(ctx context.Context, info Info, likely ...string) (Info, error) {
	if !info.Missing {
		return info, nil
	}
	path, err := whereabouts(info, likely...)
	if path == "" {
		return info, err
	}
	unlock, err := r.lock(ctx)
	if err != nil {
		return info, err
	}
	defer unlock()
	return repair(ctx, info, path)
}

// repair is Repair for a caller that holds the lock. It does not use git worktree repair, which in a copy of a
// repository would also take over the original's worktrees.
func repair(ctx context.Context, info Info, likely ...string) (Info, error) {
	path, err := whereabouts(info, likely...)
	if path == "" {
		return info, err
	}
	info.Path, info.Missing = physicalPath(path), false
	if err := link(info); err != nil {
		return info, fmt.Errorf("repair worktree %q: %w", path, err)
	}
	if err := reconnectSubmodules(ctx, checkout{info.Path, info.GitDir}); err != nil {
		return info, fmt.Errorf("repair the submodules of %q: %w", path, err)
	}
	return info, nil
}

// link points a worktree's directory and its git directory at each other.
func link(info Info) error {
	file := filepath.Join(info.Path, ".git")
	if err := replaceFile(filepath.Join(info.GitDir, "gitdir"), filepath.ToSlash(file)+"\n"); err != nil {
		return err
	}
	if err := os.MkdirAll(info.Path, 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, []byte("gitdir: "+filepath.ToSlash(info.GitDir)+"\n"), 0o666)
}

// whereabouts returns where a missing worktree is now, or "" if it was deleted or is being made or removed.
func whereabouts(info Info, likely ...string) (string, error) {
	unreachable := &UnreachableError{Branch: info.Branch, Path: info.Path}
	if info.Main {
		return "", unreachable
	}
	if exists(aside(info)) {
		return "", nil
	}
	for _, dir := range append([]string{info.Path}, likely...) {
		if dir != "" && (belongsTo(dir, info.GitDir) || formerGitDir(dir, info) != "") {
			return dir, nil
		}
	}
	if isUnfinished(info) {
		return "", nil
	}
	if info.Locked {
		return "", unreachable // its owner has said that it will come back
	}
	if dir := search(info); dir != "" {
		return dir, nil
	}
	if mayContainWork(info.Path) {
		return "", unreachable
	}
	if hasSecondName(filepath.Join(info.GitDir, anchorFile)) {
		unreachable.Moved = true
		return "", unreachable
	}
	return "", nil
}

// mayContainWork says whether a missing worktree's directory cannot be read, or has lost only its .git file.
func mayContainWork(dir string) bool {
	entries, err := os.ReadDir(dir)
	return errors.Is(err, fs.ErrPermission) || len(entries) > 0 && !exists(filepath.Join(dir, ".git"))
}

// formerGitDir returns the git directory that dir points to, if that is gone and had the name of info's.
func formerGitDir(dir string, info Info) string {
	gitDir := gitDirOf(dir)
	named := filepath.Base(gitDir) == filepath.Base(info.GitDir) && filepath.Base(filepath.Dir(gitDir)) == "worktrees"
	if !named || exists(gitDir) {
		return ""
	}
	return gitDir
}

// isMovedTo says whether dir is info's worktree. A name alone is no proof, since other repositories may have moved too.
func isMovedTo(info Info, dir string) bool {
	if belongsTo(dir, info.GitDir) {
		return true
	}
	former := formerGitDir(dir, info)
	if former == "" {
		return false
	}
	movedTogether := relative(former, info.Path) == relative(physicalPath(info.GitDir), physicalPath(dir))
	return movedTogether || sameFile(filepath.Join(dir, ".git"), filepath.Join(info.GitDir, anchorFile))
}

// search looks for a worktree around its old path and around the repository, nearest first. It enters no checkout.
func search(info Info) string {
	common := filepath.Dir(filepath.Dir(info.GitDir))
	beside := filepath.Dir(common)
	if filepath.Base(common) == ".git" {
		beside = filepath.Dir(beside)
	}
	level := []string{filepath.Dir(info.Path), beside}
	budget := searchLimit
	for range searchDepth {
		var next []string
		for _, parent := range level {
			entries, _ := os.ReadDir(parent) // the anchor speaks for what cannot be searched
			for _, entry := range entries {
				if !entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
					continue
				}
				budget--
				if budget < 0 {
					return ""
				}
				dir := filepath.Join(parent, entry.Name())
				if !exists(filepath.Join(dir, ".git")) {
					next = append(next, dir)
				} else if isMovedTo(info, dir) {
					return dir
				}
			}
		}
		level = next
	}
	return ""
}

// requireDeleted fails unless a missing worktree is known to be gone.
func requireDeleted(info Info) error {
	path, err := whereabouts(info)
	if path != "" {
		return &UnreachableError{Branch: info.Branch, Path: info.Path, Moved: true}
	}
	return err
}
