package workspace

import (
	"cmp"
	"context"
	"strings"

	"lodestar/internal/gitcmd"
)

// RemoteNames lists the repository's remotes.
func (w *Workspace) RemoteNames(ctx context.Context) ([]string, error) {
	out, err := w.Git().Line(ctx, "remote")
	return strings.Fields(out), err
}

// GitForRemotes returns the git that fetches and pushes. Unless a person is there to answer, it never prompts.
func (w *Workspace) GitForRemotes(attended bool) gitcmd.Git {
	git := gitcmd.State(w.state.Git.CommonDir())
	git.Dir = cmp.Or(w.MainDir(), git.Dir) // a remote's relative path starts there
	if !attended {
		return git.Unattended()
	}
	git.OwnGroup = false
	return git
}
