package merges

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
	"lodestar/merge"
	"lodestar/plan"
)

// again returns the command for another run with the same choices.
func (m *merging) again(flags ...string) ops.Next {
	if m.req.Push && !slices.Contains(flags, "--pr") {
		flags = append(flags, "--push")
	}
	if m.req.As != "" {
		flags = append(flags, "--as="+m.req.As)
	}
	if m.req.Keep {
		flags = append(flags, "--keep")
	}
	if m.req.NoSquash {
		flags = append(flags, "--no-squash")
	}
	if m.req.Force {
		flags = append(flags, "--force")
	}
	flags = append(flags, ops.AllowFlags(m.allow)...)
	if m.req.Message != "" {
		flags = append(flags, "--message="+m.req.Message)
	}
	return m.Command("merge", append([]string{m.plan.ID}, flags...)...)
}

// alreadyMerged refuses a second merge.
func (m *merging) alreadyMerged(p *state.Plan) error {
	if err := plans.WarnOfSuccessor(m.Call, &p.Plan); err != nil {
		return err
	}
	commit := cmp.Or(phrase.Short(p.Life.Commit), "it changed nothing")
	has, err := m.TargetHasWork(&p.Plan)
	if err != nil {
		return err
	}
	if !has {
		return plans.LacksMerge(m.Call, &p.Plan, ops.AlreadyMerged)
	}
	return ops.Refuse(ops.AlreadyMerged, "plan %s is already merged into %s (%s); if that was undone, see plan reopen",
		p.ID, p.Life.Target, commit).
		With(ops.Details{Commit: p.Life.Commit}).Try(m.Command("plan.show", p.ID))
}

// incomplete names the tasks that keep the plan from being merged.
func (m *merging) incomplete(p *state.Plan) error {
	left := ops.NodeIDs(slices.DeleteFunc(p.Nodes(), func(n *plan.Node) bool { return n.Status().Closed() }))
	refusal := ops.Refuse(ops.PlanIncomplete, "cannot merge %s, which has %s to verify or cancel: %s",
		p.ID, phrase.Count(len(left), "task"), phrase.Few(left)).
		With(ops.Details{Remaining: new(len(left)), Tasks: lists.UpTo(left, 100)})
	if p.Life.State == plan.Validated {
		refusal.Message += "; it has not been started"
		refusal = refusal.Try(m.Command("plan.start", p.ID))
	}
	return refusal.Try(m.Command("plan.show", p.ID))
}

// cannotMerge adds the way out to an error of the squash. It passes nil and finished refusals on.
func (m *merging) cannotMerge(err error) error {
	if err == nil || ops.IsError[*ops.Error](err) {
		return err
	}
	if errors.Is(err, merge.ErrUnfinished) {
		return m.unfinished(err)
	}
	if refusal := m.target.Refusal(m.plan.ID, err); refusal != nil {
		return m.pushRefused(refusal, err)
	}
	wrapped := fmt.Errorf("cannot merge %s: %w", m.plan.ID, err)
	if ops.MessageHook(err) != "" {
		reworded := *m
		reworded.req.Message = "MESSAGE"
		reworded.req.NoSquash = false
		return ops.MessageRefused(wrapped, "run "+reworded.again().Cmd)
	}
	refusal := ops.Classify(wrapped)
	if ops.IsError[*merge.ConflictError](err) {
		refusal.Message = fmt.Sprintf("cannot merge %s: it conflicts with %s, and nothing was changed; "+
			"merge %s in the plan's worktree, resolve the conflicts and commit", m.plan.ID, m.res.Target, m.res.Target)
		if m.published {
			refusal.Message += "; if the forge has merged it with changes, name that commit with --as"
		}
		return refusal.Try(m.resolveHints()...)
	}
	if errors.Is(err, merge.ErrNoBranch) {
		refusal.Message += "; fetch it, or if it was renamed, name the new one with plan validate " +
			m.plan.ID + " --target"
	}
	if refusal.Code == ops.DirtyWorktree {
		refusal.Message += "; commit them or move them away, then merge again"
	}
	return refusal.Try(m.again())
}

// pushRefused points to a pull request, unless it was this clone's own hook that refused.
func (m *merging) pushRefused(refusal *ops.Error, err error) error {
	if refused, ok := errors.AsType[*exchange.RefusedError](err); ok && refused.ByHook {
		return refusal.Try(m.again())
	}
	refusal.Message += "; if " + m.target.Branch + " is protected, open a pull request with --pr"
	proposal := *m
	proposal.req.NoSquash = false
	return refusal.Try(proposal.again("--pr"))
}

// resolveHints is ResolveHints for the commit that the merge conflicts with, which may be the upstream's alone.
func (m *merging) resolveHints() []ops.Next {
	hints := m.ResolveHints(&m.plan)
	if m.target.OnRemote() && m.target.Upstream.Tip != "" {
		dir := cmp.Or(m.WorktreeForHint(m.plan.Branch()), m.Workspace().DefaultPath(m.plan.Branch()))
		hints[len(hints)-1] = ops.GitCmd(dir, "merge", "--no-edit", m.target.Upstream.Tracking)
	}
	return hints
}

// unfinished reports a failure after the target has moved.
func (m *merging) unfinished(err error) error {
	done := fmt.Sprintf("%s has the work of %s, but the merge is not finished", m.res.Target, m.plan.ID)
	return ops.StoppedAfter(done, err).Try(m.again("--continue"))
}
