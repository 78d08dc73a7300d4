package merges

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"lodestar/internal/forge"
	"lodestar/internal/ops"
	"lodestar/internal/ops/targets"
	"lodestar/internal/workspace"
)

// This file has the pull request of a backlog task. The state keeps no record of it: the forge finds it by its branch,
// and its merge is known by what the upstream holds.

// Review is what has become of a branch that may have been proposed.
type Review struct {
	// Tip is that of the remote's branch as it was last seen, or "" if it never was.
	Tip string
	// Deleted is true if the remote had the branch, and no longer has.
	Deleted bool
	// Merge is the commit that brought the work to the upstream, with any commits of a reviewer's, or "".
	Merge string
}

// ReadReview fetches the remote's copy of a branch, and looks for its work on the upstream.
func ReadReview(c *ops.Call, t *targets.Target, source Source) (review Review, err error) {
	w := c.Workspace()
	remote, err := c.RemoteName("")
	if err != nil {
		return review, err
	}
	theirs, err := w.BranchOn(remote, source.Branch)
	if err != nil {
		return review, err
	}
	theirs, err = targets.FetchBranch(c, theirs, ops.UnattendedTimeout)
	if err != nil {
		return review, err
	}
	review.Tip, err = w.SeenOn(remote, source.Branch)
	if err != nil || t.Upstream.Tip == "" {
		return review, err
	}
	review.Deleted = theirs.Tip == "" && review.Tip != ""
	review.Merge, err = mergeOf(c, t, source.Tip)
	if err != nil || review.Merge != "" {
		return review, err
	}
	extends, err := w.IsAncestor(c.Ctx, source.Tip, review.Tip)
	if extends {
		review.Merge, err = mergeOf(c, t, review.Tip)
	}
	return review, err
}

// mergeOf returns the commit of the upstream that completed the changes of tip, or "" if it lacks them.
func mergeOf(c *ops.Call, t *targets.Target, tip string) (string, error) {
	commit, contained, err := c.Workspace().Merger().ContainsCommit(c.Ctx, tip, t.Upstream.Tip)
	if err != nil || !contained {
		return "", err
	}
	return cmp.Or(commit, t.Upstream.Tip), nil
}

// Propose pushes a branch and the state, and opens or updates a pull request with the text of a commit's message.
func Propose(c *ops.Call, t *targets.Target, source Source, review Review, message string, res *MergeResult) error {
	remote, err := c.RemoteName("")
	if err != nil {
		return err
	}
	host, err := targets.ForgeOf(c, t.Branch)
	if err != nil {
		return err
	}
	if err := pushState(c, remote); err != nil {
		c.Warn("the state on %s is behind, so other clones may not see that %s is done: %v", remote, source.Name, err)
	}
	there, err := c.Workspace().IsAncestor(c.Ctx, source.Tip, review.Tip)
	if err == nil && (!there || review.Deleted) {
		err = pushForReview(c, workspace.PlanPush{Remote: remote, Branch: source.Branch, Tip: source.Tip}, "pull them")
	}
	if err != nil {
		return err
	}
	res.Pushed = source.Branch
	title, body, _ := strings.Cut(message, "\n")
	return openUnrecorded(c, host, forge.Proposal{
		Head: source.Branch, Base: t.Branch, Title: fmt.Sprintf("%.*s", longestTitle, title), Body: section(body) + "\n",
	}, res)
}

// openUnrecorded opens or updates a pull request. Without a client it says where a person can.
func openUnrecorded(c *ops.Call, host forge.Forge, proposal forge.Proposal, res *MergeResult) error {
	address, err := host.Propose(c.Ctx, proposal)
	if noClient, is := errors.AsType[*forge.NoClientError](err); is {
		res.OpenURL = host.ProposalPage(proposal)
		c.Warn("no pull request was opened: %v", noClient)
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s was pushed, but has no up-to-date pull request: %w", proposal.Head, err)
	}
	res.PRURL, res.CIStatus = address, forge.UnknownCI
	if pr, err := host.View(c.Ctx, address); err == nil {
		res.CIStatus = pr.CI()
	}
	return nil
}
