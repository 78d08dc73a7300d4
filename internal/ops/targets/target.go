package targets

import (
	"context"
	"fmt"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// GlanceTimeout bounds a fetch that a command can do without.
const GlanceTimeout = 30 * time.Second

// Target is the branch that a plan or a backlog task is merged into, here and on the remote.
type Target struct {
	c      *ops.Call
	planID string
	Branch string
	// Via is the way that the merge takes.
	Via settings.Via
	// Upstream is the zero value if the branch has none.
	Upstream workspace.Upstream
}

// Find reads what this clone knows of a target. The way to it is the one that was asked for, if any, or else
// the project's. A merge into another plan's branch is a step on that plan's way, and so is made here.
func Find(c *ops.Call, planID, branch string, asked settings.Via) (*Target, error) {
	config, err := c.State.Settings()
	if err != nil {
		return nil, err
	}
	t := &Target{c: c, planID: planID, Branch: branch, Via: config.Effective().Merge.Via}
	isPlanBranch := plan.OfBranch(branch) != ""
	switch {
	case asked == settings.ViaPush && isPlanBranch:
		return nil, ops.Refuse(ops.Usage, "%s is a plan's branch, which sync --code carries: merge without --push", branch)
	case asked != "":
		t.Via = asked
	case isPlanBranch:
		t.Via = settings.ViaLocal
	}
	t.Upstream, err = c.Workspace().Upstream(c.Ctx, branch)
	return t, err
}

// OnRemote reports whether it is the remote's branch that the merge moves.
func (t *Target) OnRemote() bool { return t.Via != settings.ViaLocal }

// Has reports whether a commit is in the history of the target, here or on its upstream.
func (t *Target) Has(commit string) (bool, error) {
	w := t.c.Workspace()
	found, err := w.IsAncestor(t.c.Ctx, commit, t.Upstream.Tip)
	if found || err != nil {
		return found, err
	}
	local, err := w.Tip(t.Branch)
	if err != nil {
		return false, err
	}
	return w.IsAncestor(t.c.Ctx, commit, local)
}

// Update fetches the upstream as far as the merge needs it. published says that others may have merged this very work.
func (t *Target) Update(published bool) error {
	if t.Via == settings.ViaPush {
		return t.fetch()
	}
	t.glance(published)
	return nil
}

// fetch brings the upstream up to date, or fails.
func (t *Target) fetch() (err error) {
	if t.Upstream.Remote == "" {
		name, err := t.c.RemoteName("")
		if err != nil {
			return err
		}
		t.Upstream, err = t.c.Workspace().BranchOn(name, t.Branch)
		if err != nil {
			return err
		}
	}
	t.Upstream, err = FetchBranch(t.c, t.Upstream, ops.UnattendedTimeout)
	if err == nil && t.Upstream.Tip == "" {
		push := ops.GitCmd(t.c.Workspace().LastingDir(), "push", t.Upstream.Remote, t.Branch+":"+t.Upstream.Ref)
		return ops.Refuse(ops.BaseMissing, "%s does not exist: push %s first", t.Upstream, t.Branch).Try(push)
	}
	return err
}

// glance fetches the upstream if others are likely to have moved it: the project works through its remote, or this
// plan's branch has been there. Any other project stays off the network. A failure is a warning.
func (t *Target) glance(published bool) {
	if t.Upstream.Remote == "" || !published && !t.OnRemote() && !t.c.State.Shared() {
		return
	}
	fetched, err := FetchBranch(t.c, t.Upstream, GlanceTimeout)
	if err != nil {
		t.c.Warn("could not fetch %s, so it is taken as it was last seen: %v", t.Upstream, err)
		return
	}
	t.Upstream = fetched
}

// FetchBranch fetches a remote's branch. Its Tip is then "" if the remote has no such branch.
func FetchBranch(c *ops.Call, branch workspace.Upstream, timeout time.Duration) (workspace.Upstream, error) {
	remote, err := c.NewRemote(branch.Remote, timeout)
	if err != nil {
		return branch, err
	}
	fetched, fetchErr := fetchWithin(c, remote, branch)
	if fetchErr == nil || c.Ctx.Err() != nil || ops.IsError[*workspace.HalfMadeWorktreeError](fetchErr) {
		return fetched, fetchErr
	}
	tips, err := remote.Look(c.Ctx, branch.Ref)
	if err != nil {
		return branch, err
	}
	if tips[branch.Ref] != "" {
		return branch, fmt.Errorf("%w: %s: %w", state.ErrUnreachable, branch.Remote, fetchErr)
	}
	branch.Tip = ""
	return branch, nil
}

func fetchWithin(c *ops.Call, remote *exchange.Remote, branch workspace.Upstream) (workspace.Upstream, error) {
	ctx := c.Ctx
	if remote.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, remote.Timeout)
		defer cancel()
	}
	return c.Workspace().Fetch(ctx, remote.Git, branch)
}

// WarnIfStale says that a merge here is about to be made on a branch that is behind its upstream.
func (t *Target) WarnIfStale() error {
	return t.WarnIfBehind("so a merge on it cannot be pushed as it is")
}

// WarnIfBehind says that the local branch lacks commits of its upstream, and what follows from that.
func (t *Target) WarnIfBehind(consequence string) error {
	local, err := t.c.Workspace().Tip(t.Branch)
	if err != nil {
		return err
	}
	_, behind, err := t.c.Workspace().Distance(t.c.Ctx, local, t.Upstream.Tip)
	if behind > 0 {
		t.c.Warn("%s is %s behind %s, %s; to bring it up to date: %s",
			t.Branch, phrase.Count(behind, "commit"), t.Upstream, consequence, t.Pull().Cmd)
	}
	return err
}

// Pull returns the command that brings the local branch up to date.
func (t *Target) Pull() ops.Next {
	if dir := t.c.WorktreeForHint(t.Branch); dir != "" {
		return ops.GitCmd(dir, "pull", "--rebase", t.Upstream.Remote, t.Upstream.Ref)
	}
	return ops.GitCmd(t.c.Workspace().LastingDir(), "fetch", t.Upstream.Remote, t.Upstream.Ref+":"+t.Branch)
}

// CompareWithUpstream warns if a command is about to use a target that is behind its upstream.
func CompareWithUpstream(c *ops.Call, planID, branch, consequence string) error {
	t, err := Find(c, planID, branch, "")
	if err != nil {
		return err
	}
	t.glance(false)
	return t.WarnIfBehind(consequence)
}
