package ops

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/state"
	"lodestar/lease"
	"lodestar/merge"
	"lodestar/plan"
)

// overruledPrefix starts the branches that keep the work of a claim that lost to another clone's.
const overruledPrefix = "lodestar-overruled/"

// planCode gives an exchange the branches of plans and tasks.
type planCode struct{ *call }

// Open implements exchange.Code. A branch whose work is over is not carried, or every sync would bring it back.
func (c planCode) Open(branch string) (open bool) {
	_ = c.state.ViewPlan(plan.OfBranch(branch), func(p *state.Plan) error { // a plan that cannot be read has no open branch
		if p.Life.State.Over() || branch == p.Branch() {
			open = !p.Life.State.Over()
			return nil
		}
		t, err := taskOfBranch(p, branch)
		open = t != nil && t.Progress.Landed == "" && !t.Progress.Status.Closed() && (t.Progress.Branch == branch || slices.Contains(t.Progress.Former, branch))
		return err
	})
	return open
}

// incomingBranch holds a remote's commit while it is merged. Exchanges take turns, so one name is enough.
const incomingBranch = "lodestar-incoming"

// Absorb implements exchange.Code. The branch's checkout follows, as it does in any other move.
func (c planCode) Absorb(branch string, commit gitstore.Hash) error {
	intent := filepath.Join(c.state.Git.LocalDir(), "absorbing")
	if err := c.resumeAbsorbing(intent); err != nil {
		return err
	}
	ours, err := c.state.Tip(branchRefs + branch)
	if err != nil || ours == "" {
		return cmp.Or(err, c.state.Git.SetRef(c.ctx, branchRefs+branch, "", commit))
	}
	base, _ := c.git().Line(c.ctx, "merge-base", string(ours), string(commit)) // without one, the merge says why
	if base == string(commit) {
		return nil
	}
	// Two clones that each claimed a task wrote two solutions, which must not be blended.
	if base != string(ours) && strings.HasPrefix(branch, plan.TaskBranchPrefix) {
		return refuse(MergeConflict, "branch %s holds different work here and on the remote (%s): to keep this one, push it with git push --force; to take the other, rename this one",
			branch, Short(string(commit)))
	}
	if err := c.git().Run(c.ctx, "update-ref", branchRefs+incomingBranch, string(commit)); err != nil {
		return err
	}
	defer func() { _ = c.git().Run(context.WithoutCancel(c.ctx), "update-ref", "-d", branchRefs+incomingBranch) }()
	_, err = c.merger().Squash(c.ctx, merge.Request{
		Source: incomingBranch, Target: branch, KeepHistory: true,
		Message: withTrailers("Merge another clone's work on "+branch, "Lodestar-Plan: "+plan.OfBranch(branch)),
		Record: func(_ context.Context, move merge.Move) error {
			data, err := json.Marshal(move)
			if err != nil {
				return err
			}
			return gitfile.WriteFile(intent, data, 0o666)
		},
	})
	if err == nil {
		_ = os.Remove(intent) // resuming a finished move changes nothing
		return nil
	}
	err = fmt.Errorf("cannot bring the remote's %s here: %w", branch, err)
	if messageHook(err) != "" {
		return c.syncMessageRefused(branch, string(commit), err)
	}
	refusal := Classify(err)
	if dir, _ := c.checkoutOf(branch); dir != "" && refusal.Code == MergeConflict {
		return refusal.try(gitCmd(dir, "merge", "--no-edit", string(commit)))
	}
	return refusal
}

// resumeAbsorbing brings along a checkout that an interrupted exchange left behind its branch.
func (c planCode) resumeAbsorbing(intent string) error {
	var move merge.Move
	if data, _ := os.ReadFile(intent); json.Unmarshal(data, &move) == nil {
		if _, err := c.merger().Resume(c.ctx, move); err != nil && !hasCode(err, CodeMissing) {
			return err
		}
		return os.Remove(intent)
	}
	return nil
}

// PlanRenamed implements exchange.Code. The branches go with their plan, or the other plan would merge its code.
func (c planCode) PlanRenamed(from, to string) error {
	refs, err := c.state.Git.Refs(branchRefs + plan.TaskBranchPrefix + from + "/")
	branches := []string{plan.BranchPrefix + from}
	for _, ref := range refs {
		branches = append(branches, strings.TrimPrefix(ref.Name, branchRefs))
	}
	for _, branch := range branches {
		err = cmp.Or(err, c.renameBranch(branch, plan.RenamedBranch(branch, from, to)))
	}
	return err
}

// TaskOverruled implements exchange.Code. Two clones that claim a task, or make tasks of one id, give their branches
// the same name. The loser's makes way, or its commits would be pushed to the winner's, or landed in their place.
func (c planCode) TaskOverruled(planID string, o state.Overruling, before gitstore.Hash) error {
	id, renamed := strings.CutPrefix(o.What, "renamed ")
	if !renamed {
		id = o.Task
	}
	var ours, now *plan.Task
	var replaced bool
	// A task that cannot be read on either side has no branch in the way.
	_ = c.state.ViewPlanAt(planID, before, func(p *state.Plan) (err error) {
		ours, err = p.Task(o.Task)
		return err
	})
	_ = c.state.ViewPlan(planID, func(p *state.Plan) (err error) {
		if now, err = p.Task(id); err == nil && ours != nil {
			own := lastLease(ours)
			replaced = own != "" && !p.Foreign(own) && grantedElsewhere(p, now) && !now.Progress.Released(&lease.Lease{ID: own})
		}
		return err
	})
	if ours == nil || now == nil || ours.UID != now.UID || !ours.Progress.Unlanded() {
		return nil
	}
	branch := ours.Progress.Branch
	tip, err := c.tip(branch)
	switch {
	case renamed:
		return c.renameBranch(branch, plan.RenamedTaskBranch(branch, o.Task, id))
	case replaced && branch == now.Progress.Branch:
		return c.renameBranch(branch, overruledPrefix+planID+"/"+id+"-"+Short(tip))
	}
	return err
}

// lastLease returns the id of the lease that a task has, or had last.
func lastLease(t *plan.Task) string {
	if held := t.Progress.Lease; held != nil {
		return held.ID
	}
	if past := t.Progress.Past; len(past) > 0 {
		return past[len(past)-1].ID
	}
	return ""
}

// renameBranch renames a branch if it is here. Its worktree stays where it is, since someone may be working there.
func (c planCode) renameBranch(from, to string) error {
	if tip, err := c.tip(from); tip == "" || from == to {
		return err
	}
	if err := c.git().Run(c.ctx, "branch", "--move", from, to); err != nil {
		return err
	}
	c.warn("the work that was on %s here is now on branch %s", from, to)
	old := c.defaultPath(from)
	if _, err := os.Stat(old); err == nil {
		move := gitCmd(old, "worktree", "move", old, old+"-aside")
		c.warn("%s has that branch; to make room for the other clone's: %s", old, move.Cmd)
		c.suggest(move)
	}
	return nil
}

// grantedElsewhere reports whether a task's last lease came from another clone.
func grantedElsewhere(p *state.Plan, t *plan.Task) bool {
	return lastLease(t) != "" && p.Foreign(lastLease(t))
}
