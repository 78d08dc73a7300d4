package admission

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"lodestar/internal/gitcmd"
)

// findBadSubmodules looks for links to other repositories that no clone could fill, or that move back.
func (e *examination) findBadSubmodules(ctx context.Context) error {
	for _, change := range e.changes {
		if !change.To.IsSubmodule() {
			continue
		}
		if err := e.examineSubmodule(ctx, change); err != nil {
			return err
		}
	}
	return nil
}

func (e *examination) examineSubmodule(ctx context.Context, change gitcmd.Change) error {
	name, err := e.submoduleName(ctx, change.Path)
	if err != nil {
		return err
	}
	upstream, err := e.isFromUpstream(ctx, change)
	if err != nil {
		return err
	}
	if name == "" {
		if !upstream {
			e.report(Problem{Kind: NoSubmodule, Path: change.Path})
		}
		return nil
	}
	commit := change.To.ID()
	// The main checkout's copy of the submodule outlasts every worktree, so it is asked first.
	mainCopy := filepath.Join(e.GitDir, "modules", name)
	module := gitcmd.At(mainCopy).WithEnv("GIT_WORK_TREE=" + mainCopy)
	inMain, err := hasCommit(ctx, module, filepath.Join(mainCopy, "HEAD"), commit)
	if err != nil {
		return err
	}
	if !inMain && e.Checkout == "" {
		return nil
	}
	if !inMain {
		dir := filepath.Join(e.Checkout, change.Path)
		module = gitcmd.In(dir)
		here, err := hasCommit(ctx, module, filepath.Join(dir, ".git"), commit)
		if err != nil || !here {
			return err // a commit that is not here was not made here
		}
		fetched, err := module.Line(ctx, "for-each-ref", "--count=1", "--contains="+commit, "refs/remotes", "refs/tags")
		if err != nil {
			return err
		}
		if fetched == "" && !upstream {
			e.report(Problem{Kind: LocalCommit, Path: change.Path, Commit: commit})
		}
	}
	if !change.From.IsSubmodule() {
		return nil
	}
	known, err := module.HasCommit(ctx, change.From.ID())
	if err != nil || !known {
		return err
	}
	back, err := module.IsAncestor(ctx, commit, change.From.ID())
	if back {
		e.report(Problem{Kind: MovedBack, Path: change.Path, Commit: change.From.ID()})
	}
	return err
}

// hasCommit reports whether there is a repository, which the file sign shows, and whether it has a commit.
func hasCommit(ctx context.Context, module gitcmd.Git, sign, commit string) (bool, error) {
	_, err := os.Stat(sign)
	if os.IsNotExist(err) {
		return false, nil
	}
	return module.HasCommit(ctx, commit)
}

// submoduleName returns the name under which the candidate's .gitmodules describes a path and its URL, or "".
func (e *examination) submoduleName(ctx context.Context, path string) (string, error) {
	file, err := e.git.EntryAt(ctx, e.Tree, ".gitmodules")
	if err != nil || !file.IsBlob() {
		return "", err
	}
	rows, err := e.git.Fields(ctx, "config", "-z", "--blob="+file.ID(), "--list")
	if gitcmd.ExitCode(err) > 0 {
		return "", nil // a file that git cannot parse describes nothing
	}
	settings := map[string]string{}
	for _, row := range rows {
		key, value, _ := strings.Cut(row, "\n")
		settings[key] = value
	}
	for key, value := range settings {
		section, isPath := strings.CutSuffix(key, ".path")
		name := strings.TrimPrefix(section, "submodule.")
		if isPath && value == path && settings[section+".url"] != "" && filepath.IsLocal(name) {
			return name, nil
		}
	}
	return "", err
}
