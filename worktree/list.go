package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lodestar/internal/gitcmd"
)

// Info describes one worktree.
type Info struct {
	// Path is absolute.
	Path string
	// Branch is the branch that is checked out, being rebased or being bisected, and otherwise empty.
	Branch string
	// Head is the commit that is checked out, and empty on a branch without commits.
	Head string
	// GitDir holds this worktree's HEAD and index.
	GitDir string
	// Main marks the first worktree, which in a Bare repository has no files.
	Main, Bare bool
	// Locked is set by git worktree lock, for a scratch checkout, and until Ensure has finished.
	Locked bool
	// Missing means that git lists the worktree but it is not at Path.
	Missing bool
	// Operation is "rebase", "merge", "cherry-pick", "revert", "bisect", "am" or "".
	Operation string
}

// List returns every worktree, the main one first. It writes nothing and takes no lock.
func (r Repo) List(ctx context.Context) ([]Info, error) {
	fields, err := r.git().Fields(ctx, "worktree", "list", "--porcelain", "-z")
	for try := 0; gitcmd.ExitCode(err) > 0 && try < 3; try++ {
		// Git dies on a worktree that another process is just registering.
		time.Sleep(20 * time.Millisecond)
		fields, err = r.git().Fields(ctx, "worktree", "list", "--porcelain", "-z")
	}
	if err != nil {
		return nil, fmt.Errorf("list worktrees: %w", err)
	}
	gitDirs := map[string]string{}
	for _, linked := range r.registered() {
		gitDirs[linked.Path] = linked.GitDir
	}
	var all []Info
	for _, info := range parseList(fields) {
		if info.Main {
			info.GitDir = r.GitDir
			if !info.Bare {
				info.Path, info.Missing = r.findMain(ctx, info.Path)
			}
		} else {
			info.GitDir = gitDirs[info.Path]
			if info.GitDir == "" {
				continue // removed since git listed it
			}
			info.Missing = !belongsTo(info.Path, info.GitDir)
		}
		if !info.Bare {
			var branch string
			info.Operation, branch = operation(ctx, info.GitDir)
			if info.Branch == "" {
				info.Branch = branch
			}
		}
		all = append(all, info)
	}
	return all, nil
}

// Find returns the worktree that has a branch, preferring one that is not missing, or false if none has it. It writes
// nothing and takes no lock.
func (r Repo) Find(ctx context.Context, branch string) (Info, bool, error) {
	holders, err := r.holders(ctx, branch)
	info, found := foremost(holders)
	return info, found, err
}

// foremost picks one of a branch's worktrees, and prefers one that is not missing.
func foremost(holders []Info) (Info, bool) {
	if len(holders) == 0 {
		return Info{}, false
	}
	for _, info := range holders {
		if !info.Missing {
			return info, true
		}
	}
	return holders[0], true
}

func (r Repo) holders(ctx context.Context, branch string) ([]Info, error) {
	all, err := r.List(ctx)
	var holders []Info
	for _, info := range all {
		if branch != "" && info.Branch == branch {
			holders = append(holders, info)
		}
	}
	return holders, err
}

func parseList(fields []string) []Info {
	var all []Info
	for _, field := range fields {
		key, value, _ := strings.Cut(field, " ")
		if key == "worktree" {
			all = append(all, Info{Path: filepath.Clean(value), Main: len(all) == 0})
		}
		if len(all) == 0 {
			continue
		}
		switch info := &all[len(all)-1]; key {
		case "HEAD":
			if strings.Trim(value, "0") != "" {
				info.Head = value
			}
		case "branch":
			info.Branch = strings.TrimPrefix(value, heads)
		case "bare":
			info.Bare = true
		case "locked":
			info.Locked = true
		}
	}
	return all
}

// registered returns the GitDir and Path of each linked worktree, as gitrepository-layout(5) describes them. Path is
// empty where git was stopped before it wrote one.
func (r Repo) registered() []Info {
	entries, _ := os.ReadDir(filepath.Join(r.GitDir, "worktrees"))
	var all []Info
	for _, entry := range entries {
		info := Info{GitDir: filepath.Join(r.GitDir, "worktrees", entry.Name())}
		if link := readLine(info.GitDir, "gitdir"); link != "" {
			info.Path = filepath.Dir(resolve(info.GitDir, link))
		}
		all = append(all, info)
	}
	return all
}

// findMain locates the main checkout. Where .git is a file, as in a submodule, git lists the git directory instead.
func (r Repo) findMain(ctx context.Context, listed string) (path string, missing bool) {
	if belongsTo(listed, r.GitDir) {
		return listed, false
	}
	if r.MainDir != "" && belongsTo(r.MainDir, r.GitDir) {
		return r.MainDir, false
	}
	if dir, err := r.git().Line(ctx, "config", "--get", "core.worktree"); err == nil {
		dir = resolve(r.GitDir, dir)
		return dir, !exists(dir)
	}
	return listed, true
}
