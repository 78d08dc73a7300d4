package merge

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/worktree"
)

const (
	preCommit        = "pre-commit"
	prepareCommitMsg = "prepare-commit-msg"
	commitMsg        = "commit-msg"
	postCommit       = "post-commit"
	signing          = "signing"
)

// committer makes a commit as git commit would, with hooks and signing, but from a tree.
type committer struct {
	repo     Repo
	location location
	sign     bool
	// hooksDir is absolute, since a relative core.hooksPath often names ignored files that a scratch checkout lacks.
	hooksDir string
	hooks    map[string]bool
}

func (r Repo) newCommitter(ctx context.Context, s location) (committer, error) {
	c := committer{repo: r, location: s, hooksDir: filepath.Join(r.GitDir, "hooks"), hooks: map[string]bool{}}
	settings, err := s.git.Fields(ctx, "config", "-z", "--type=bool-or-str", "--get-regexp",
		`^(commit\.gpgsign|core\.hookspath|hook\..*\.event)$`)
	if err != nil && gitcmd.ExitCode(err) != 1 {
		return c, fmt.Errorf("read git's settings: %w", err)
	}
	for _, setting := range settings {
		switch key, value, _ := strings.Cut(setting, "\n"); key {
		case "commit.gpgsign":
			c.sign = value != "false"
		case "core.hookspath":
			c.hooksDir, err = worktree.HooksDir(ctx, s.git.Dir)
			if err != nil {
				return c, fmt.Errorf("find the hooks: %w", err)
			}
		default:
			c.hooks[value] = true // newer versions of git also take hooks from settings
		}
	}
	for _, name := range []string{preCommit, prepareCommitMsg, commitMsg, postCommit} {
		// Whether the file can be run is for git to say.
		for _, suffix := range []string{"", ".exe"} {
			if _, err := os.Stat(filepath.Join(c.hooksDir, name+suffix)); err == nil {
				c.hooks[name] = true
			}
		}
	}
	return c, nil
}

// commit returns a new commit and its tree, which differs from the given one if pre-commit staged something.
func (c committer) commit(
	ctx context.Context, tree string, parents []string, message string,
) (commit, finalTree string, err error) {
	if strings.TrimSpace(message) == "" {
		return "", "", errors.New("the commit message is empty")
	}
	if !strings.HasSuffix(message, "\n") {
		message += "\n"
	}
	if c.hooks[preCommit] || c.hooks[prepareCommitMsg] || c.hooks[commitMsg] {
		if c.location.git.LacksIdentity(ctx) {
			return "", "", ErrNoIdentity
		}
		tree, message, err = c.runEarlyHooks(ctx, parents[0], tree, message)
		if err != nil {
			return "", "", err
		}
	}
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	if c.sign {
		args = append(args, "-S") // commit-tree does not read commit.gpgsign
	}
	commit, err = c.location.git.WithInput(message).Line(ctx, args...)
	if err == nil {
		return commit, tree, nil
	}
	if c.location.git.LacksIdentity(ctx) {
		return "", "", ErrNoIdentity
	}
	if failed, ok := errors.AsType[*gitcmd.Error](err); ok && c.sign {
		return "", "", &HookError{Hook: signing, Output: failed.Stderr}
	}
	return "", "", fmt.Errorf("make the commit: %w", err)
}

// runEarlyHooks runs the hooks that come before a commit, and returns the tree and the message that they leave.
func (c committer) runEarlyHooks(ctx context.Context, parent, tree, message string) (_, _ string, err error) {
	dir := c.location.targetDir()
	// pre-commit hooks stash, format and stage files, so they get a checkout that holds nothing of the user's.
	if c.hooks[preCommit] || dir == "" {
		scratch, remove, err := c.scratch(ctx, parent)
		if err != nil {
			return "", "", err
		}
		defer remove()
		git := gitcmd.In(scratch)
		if err := git.Run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree); err != nil {
			return "", "", fmt.Errorf("stage the result for the hooks: %w", err)
		}
		worktree.Repo(c.repo).FollowSubmodules(ctx, scratch, parent, tree)
		if err := c.run(ctx, git, preCommit); err != nil {
			return "", "", err
		}
		tree, err = git.Line(ctx, "write-tree")
		if err != nil {
			return "", "", fmt.Errorf("read what the hooks staged: %w", err)
		}
		if dir == "" {
			dir = scratch
		}
	}
	if c.hooks[prepareCommitMsg] || c.hooks[commitMsg] {
		message, err = c.editMessage(ctx, dir, tree, message)
	}
	return tree, message, err
}

// editMessage runs the message hooks in dir, where they find the branch and the user's tools, with tree staged in an
// index of their own.
func (c committer) editMessage(ctx context.Context, dir, tree, message string) (string, error) {
	temp, err := os.MkdirTemp("", "lodestar-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	git := gitcmd.In(dir).WithEnv("GIT_INDEX_FILE=" + filepath.Join(temp, "index"))
	if err := git.Run(ctx, "read-tree", "--no-recurse-submodules", tree); err != nil {
		return "", fmt.Errorf("stage the result for the hooks: %w", err)
	}
	file := filepath.Join(temp, "COMMIT_EDITMSG")
	if err := os.WriteFile(file, []byte(message), 0o600); err != nil {
		return "", err
	}
	if err := c.run(ctx, git, prepareCommitMsg, file, "message"); err != nil {
		return "", err
	}
	if err := c.run(ctx, git, commitMsg, file); err != nil {
		return "", err
	}
	edited, err := os.ReadFile(file)
	if err == nil && strings.TrimSpace(string(edited)) == "" {
		err = &HookError{Hook: commitMsg, Output: "the hooks left the message empty"}
	}
	return string(edited), err
}

// runPostCommit runs post-commit. As in git, nothing that goes wrong here affects the commit.
func (c committer) runPostCommit(ctx context.Context, commit string) {
	if !c.hooks[postCommit] {
		return
	}
	dir := c.location.targetDir()
	if dir == "" {
		scratch, remove, err := c.scratch(ctx, commit)
		if err != nil {
			return
		}
		defer remove()
		dir = scratch
	}
	_ = c.run(ctx, gitcmd.In(dir), postCommit)
}

func (c committer) scratch(ctx context.Context, commit string) (dir string, remove func(), err error) {
	dir = filepath.Join(c.repo.GitDir, "lodestar", "hooks-"+strings.ToLower(rand.Text()[:10]))
	discard, err := worktree.Repo(c.repo).Scratch(ctx, commit, dir, c.location.home)
	// What cannot be deleted now is deleted with the next scratch checkout.
	return dir, func() { _ = discard() }, err
}

func (c committer) run(ctx context.Context, git gitcmd.Git, hook string, args ...string) error {
	if !c.hooks[hook] {
		return nil
	}
	git = git.WithConfig("core.hooksPath=" + c.hooksDir).WithEnv("GIT_EDITOR=:")
	out, err := git.Output(ctx, append([]string{"hook", "run", "--ignore-missing", hook, "--"}, args...)...)
	if failed, ok := errors.AsType[*gitcmd.Error](err); ok {
		return &HookError{Hook: hook, Output: strings.TrimSpace(string(out) + failed.Stderr)}
	}
	return err
}
