package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/state"
	"lodestar/plan"
)

const trackingRefs = "refs/remotes/"

// Upstream is a branch of a remote. The zero value stands for none.
type Upstream struct {
	// Ref is its full name on Remote, and Tracking the ref that remembers it here.
	Remote, Ref, Tracking string
	// Tip is its commit as it was last fetched, or "".
	Tip string
}

// String returns the name that git shows, such as origin/main.
func (u Upstream) String() string { return strings.TrimPrefix(u.Tracking, trackingRefs) }

// BranchOn returns a remote's branch of a given name.
func (w *Workspace) BranchOn(remote, branch string) (Upstream, error) {
	return w.withTip(Upstream{Remote: remote, Ref: BranchRefs + branch, Tracking: trackingRefs + remote + "/" + branch})
}

func (w *Workspace) withTip(u Upstream) (Upstream, error) {
	tip, err := w.state.Tip(u.Tracking)
	u.Tip = string(tip)
	return u, err
}

// Upstream returns the remote's branch that a target follows: the one that git pull would use, or else the one of the
// same name on the project's remote. A plan's branch has none, since sync carries those.
func (w *Workspace) Upstream(ctx context.Context, branch string) (Upstream, error) {
	if branch == "" || plan.OfBranch(branch) != "" {
		return Upstream{}, nil
	}
	config := w.state.Git.Config
	remote, _ := config("branch." + branch + ".remote")
	if ref, tracks := config("branch." + branch + ".merge"); tracks {
		tracking, err := w.Git().Line(ctx, "for-each-ref", "--format=%(upstream)", BranchRefs+branch)
		if err != nil {
			return Upstream{}, err
		}
		if strings.HasPrefix(tracking, trackingRefs) {
			return w.withTip(Upstream{Remote: remote, Ref: ref, Tracking: tracking})
		}
	}
	chosen, _ := config("lodestar.remote")
	remote = cmp.Or(chosen, "origin")
	_, known := config("remote." + remote + ".url")
	validName := state.CheckBranch(remote) == nil
	if !known || !validName {
		return Upstream{}, nil
	}
	return w.BranchOn(remote, branch)
}

// UpstreamTip returns the commit of a branch's upstream as it was last fetched, or "" if it has none.
func (w *Workspace) UpstreamTip(ctx context.Context, branch string) (string, error) {
	upstream, err := w.Upstream(ctx, branch)
	return upstream.Tip, err
}

// Fetch brings one remote branch up to date with the given git, and returns it with its new tip.
func (w *Workspace) Fetch(ctx context.Context, git gitcmd.Git, u Upstream) (Upstream, error) {
	// Of two fetches that update one ref at once, git fails one.
	unlock, err := w.state.Git.Lock(ctx, "upstream")
	if err != nil {
		return u, err
	}
	defer unlock()
	err = gitcmd.RetryFetch(ctx, func() error {
		return git.Run(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-gc",
			"--recurse-submodules=no", "--refmap=", "--", u.Remote, "+"+u.Ref+":"+u.Tracking)
	})
	if err != nil {
		return u, err
	}
	return w.withTip(u)
}

// NotePushed returns a remote branch at the commit that was pushed to it. Git itself remembers that only for the
// branches that the clone is set to fetch.
func (w *Workspace) NotePushed(ctx context.Context, u Upstream, commit string) (Upstream, error) {
	err := w.state.Git.SetRef(ctx, u.Tracking, gitstore.Hash(u.Tip), gitstore.Hash(commit))
	u.Tip = commit
	if errors.Is(err, gitstore.ErrMoved) {
		return u, nil
	}
	return u, err
}

// Distance counts the commits that only ours has, and those that only theirs has.
func (w *Workspace) Distance(ctx context.Context, ours, theirs string) (ahead, behind int, err error) {
	if ours == theirs || ours == "" || theirs == "" {
		return 0, 0, nil
	}
	out, err := w.Git().Line(ctx, "rev-list", "--left-right", "--count", ours+"..."+theirs, "--")
	if err != nil {
		return 0, 0, err
	}
	_, err = fmt.Sscan(out, &ahead, &behind)
	return ahead, behind, err
}

// HalfMadeWorktreeError is a fetch that failed on one of this clone's worktrees, and not on the remote.
type HalfMadeWorktreeError = gitcmd.HalfMadeWorktreeError
