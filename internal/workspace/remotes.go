package workspace

import (
	"cmp"
	"context"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/internal/lists"
	"lodestar/internal/state"
	"lodestar/plan"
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

// SeenOn returns the tip at which this clone last saw a branch of Lodestar's on a remote, or "" if it never has.
func (w *Workspace) SeenOn(remote, branch string) (string, error) {
	for _, ref := range copiesOf(remote, branch) {
		if tip, err := w.state.Tip(ref); tip != "" || err != nil {
			return string(tip), err
		}
	}
	return "", nil
}

// ForgetOn forgets a branch that a remote no longer has.
func (w *Workspace) ForgetOn(ctx context.Context, remote, branch string) error {
	var commands strings.Builder
	for _, ref := range copiesOf(remote, branch) {
		commands.WriteString("delete " + ref + "\n")
	}
	return w.Git().WithInput(commands.String()).Run(ctx, "update-ref", "--stdin")
}

// PlansSeenOn returns the ids of the plans that had a branch on a remote at the last sync of code.
func (w *Workspace) PlansSeenOn(remote string) ([]string, error) {
	mirrors := codeMirrors(remote)
	refs, err := w.state.Git.Refs(mirrors)
	var ids []string
	for _, ref := range refs {
		ids = append(ids, plan.OfBranch(ownBranches+strings.TrimPrefix(ref.Name, mirrors)))
	}
	return lists.Unique(ids), err
}

// ownBranches starts the name of every branch of a plan or a task.
const ownBranches = "lodestar/"

func codeMirrors(remote string) string { return state.RemotesPrefix + remote + "/code/" }

// copiesOf names the refs in which git and sync remember a remote's branch.
func copiesOf(remote, branch string) []string {
	return []string{trackingRefs + remote + "/" + branch, codeMirrors(remote) + strings.TrimPrefix(branch, ownBranches)}
}
