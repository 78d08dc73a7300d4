package workspace

import (
	"bytes"
	"cmp"
	"context"

	"lodestar/internal/gitcmd"
	"lodestar/internal/state"
	"lodestar/plan"
)

// PlanPush describes pushing a plan's branch for a pull request.
type PlanPush struct {
	Remote, Branch, Tip string
	// Replace, if set, is the remote's tip that may be overwritten.
	Replace string
	// Unattended keeps git from asking for credentials.
	Unattended bool
}

// PlanPushError is a push of a plan's branch that failed.
type PlanPushError struct {
	// Rejected is true if the remote's branch has commits that the push would lose.
	Rejected bool
	Output   string
	Err      error
}

func (e *PlanPushError) Error() string { return e.Err.Error() }

func (e *PlanPushError) Unwrap() error { return e.Err }

// PushPlanBranch pushes a plan's branch. Its error is a *PlanPushError.
func (w *Workspace) PushPlanBranch(ctx context.Context, push PlanPush) error {
	git := w.Git()
	if dir := cmp.Or(w.state.Git.WorkTree(), w.MainDir()); dir != "" {
		git = gitcmd.In(dir) // a pre-push hook expects a checkout
	}
	if push.Unattended {
		git = git.Unattended()
	}
	ref := BranchRefs + push.Branch
	args := []string{"push", "--porcelain", "--no-follow-tags"}
	if push.Replace != "" {
		args = append(args, "--force-with-lease="+ref+":"+push.Replace)
	}
	args = append(args, "--", push.Remote, push.Tip+":"+ref)
	out, err := git.Output(ctx, args...)
	if err != nil {
		return &PlanPushError{Rejected: bytes.Contains(out, []byte("\t[rejected]")), Output: string(out), Err: err}
	}
	return nil
}

// RestorePlanBranch makes a plan's branch again at source, if the clean-up of a merge deleted it there.
func (w *Workspace) RestorePlanBranch(ctx context.Context, p *plan.Plan, source string) error {
	tip, err := w.Tip(p.Branch())
	if err != nil || tip != "" {
		return err
	}
	pinned, err := w.state.Tip(state.KeepPrefix + p.ID + "/branch")
	if err != nil || string(pinned) != source {
		return err
	}
	return w.Git().Run(ctx, "update-ref", "-m", "lodestar: restored", BranchRefs+p.Branch(), source, "")
}
