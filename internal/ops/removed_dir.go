package ops

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"lodestar/internal/phrase"
)

// goTo returns the command with which a shell leaves a directory that is gone.
func goTo(dir string) Next { return Next{Intent: "cd", Cmd: phrase.ShellLine("cd", dir)} }

// refuseRemovedDir says that the caller's directory is gone and where to go, or returns nil if it is there.
func (c *Call) refuseRemovedDir() *Error {
	_, err := os.Getwd()
	if err != nil && !filepath.IsAbs(c.Env.Dir) {
		refusal := Refuse(NotARepository,
			"the current directory has been removed, as a worktree is once its work has landed: go to the main checkout")
		if dir := checkoutNear(os.Getenv("PWD")); dir != "" {
			return refusal.Try(goTo(dir))
		}
		return refusal
	}
	if _, err := os.Stat(cmp.Or(c.Env.Dir, ".")); err == nil {
		return nil
	}
	refusal := Refuse(NotARepository, "there is no directory %s", c.Env.Dir)
	if dir := checkoutNear(c.Env.Dir); dir != "" {
		return refusal.Try(CmdIn(dir, "status"))
	}
	return refusal
}

// checkoutNear returns the checkout whose worktrees are kept above a removed directory, or that held it, or "".
func checkoutNear(removed string) string {
	for dir := removed; filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		candidate := strings.TrimSuffix(dir, ".worktrees")
		if _, err := os.Stat(filepath.Join(candidate, ".git")); err == nil {
			return candidate
		}
	}
	return ""
}
