package ops

import (
	"errors"

	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/internal/workspace/admission"
	"lodestar/plan"
)

// absorbStanding brings a remote's commit into a branch, but for solutions that were overruled.
// In shared mode no two clones hold one task, so the tasks need not be read.
func (c planCode) absorbStanding(branch, commit string) error {
	if c.State.Shared() {
		return c.Workspace().Absorb(c.Ctx, branch, commit)
	}
	var rivals admission.Rivals
	var owner *plan.Task
	var heldHere bool
	err := c.State.ViewPlan(plan.OfBranch(branch), func(p *state.Plan) (err error) {
		if branch != p.Branch() {
			owner, err = workspace.TaskOfBranch(p, branch)
			heldHere = owner != nil && !GrantedElsewhere(p, owner)
			return err
		}
		tasks, err := p.Tasks()
		if err != nil {
			return err
		}
		rivals, err = c.Workspace().Rivals(&p.Plan, tasks)
		return err
	})
	switch {
	case err != nil:
		return err
	case len(rivals.Solutions) > 0:
		return c.Workspace().AbsorbWithout(c.Ctx, branch, commit, rivals)
	case owner != nil && owner.Progress.Branch == branch && owner.Progress.IsContested():
		return c.absorbContested(owner, commit, heldHere)
	}
	return c.Workspace().Absorb(c.Ctx, branch, commit)
}

// absorbContested takes the remote's commit for a branch that two holders used, only if it goes on from work that is
// known to be the winner's.
func (c planCode) absorbContested(t *plan.Task, commit string, heldHere bool) error {
	branch := t.Progress.Branch
	ours, err := c.Workspace().Tip(branch)
	if err != nil {
		return err
	}
	winners := t.Progress.WorkCommit()
	if start := t.Progress.Start; heldHere && winners == "" && start != nil && ours != start.Tip {
		winners = ours
	}
	follows, err := c.Workspace().IsAncestor(c.Ctx, winners, commit)
	if err != nil {
		return err
	}
	if follows {
		return c.Workspace().Absorb(c.Ctx, branch, commit)
	}
	if !heldHere || winners == "" {
		return nil
	}
	ahead, err := c.Workspace().IsAncestor(c.Ctx, commit, ours)
	if err != nil || ahead {
		return err
	}
	return c.refuseOverruledBranch(t, commit)
}

// refuseOverruledBranch keeps the loser's commit, which is in the way on the remote, and says how to replace it.
func (c planCode) refuseOverruledBranch(t *plan.Task, commit string) error {
	branch := t.Progress.Branch
	kept := overruledBranch(plan.OfBranch(branch), t.ID, commit)
	if err := c.Workspace().Absorb(c.Ctx, kept, commit); err != nil {
		return err
	}
	refusal := Refuse(MergeConflict, "on the remote, %s holds an overruled solution of %s, which is kept here as %s: "+
		"replace it with the one that stands, or land that", branch, t.ID, kept)
	remote, err := c.RemoteThatHas(branch, commit)
	if err != nil || remote == "" {
		return errors.Join(refusal, err)
	}
	replace := GitCmd(c.Workspace().LastingDir(), "push", "--force-with-lease="+branch+":"+commit, remote, branch)
	return refusal.Try(replace, c.Command("sync", "--code", "--remote", remote))
}

func overruledBranch(planID, task, tip string) string {
	return workspace.OverruledPrefix + planID + "/" + task + "-" + phrase.Short(tip)
}

// warnOfOverruledMerge tells of a backlog task's solution that lost after it was merged into this clone's target.
// Only merge moves that branch, so taking the solution out is left to the user.
func (c planCode) warnOfOverruledMerge(ours, now *plan.Task) {
	merged := ours.Progress.LandingCommit()
	if ours.Progress.Target == nil || merged == "" {
		return
	}
	for _, s := range now.Progress.Overruled {
		if s.Commit == merged && !s.Reinstated {
			c.Warn("two clones solved %s, and the solution that lost is on %s here: before pulling or pushing that "+
				"branch, take it out with git revert %s", now.ID, ours.Progress.Target.Branch, phrase.Short(merged))
		}
	}
}
