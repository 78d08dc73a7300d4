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
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/lease"
	"lodestar/merge"
	"lodestar/plan"
)

// planCode gives an exchange the branches of plans and tasks.
type planCode struct{ *Call }

// Open implements exchange.Code. A branch whose work is over is not carried, or every sync would bring it back.
func (c planCode) Open(branch string) (open bool) {
	_ = c.State.ViewPlan(plan.OfBranch(branch), func(p *state.Plan) error { // a plan that cannot be read has no open branch
		if p.Life.State.Over() || branch == p.Branch() {
			open = !p.Life.State.Over()
			return nil
		}
		t, err := workspace.TaskOfBranch(p, branch)
		open = t != nil && t.Progress.Landed == "" && !t.Progress.Status.Closed() && (t.Progress.Branch == branch || slices.Contains(t.Progress.Former, branch))
		return err
	})
	return open
}

// incomingBranch holds a remote's commit while it is merged. Exchanges take turns, so one name is enough.
const incomingBranch = "lodestar-incoming"

// Absorb implements exchange.Code. The branch's checkout follows, as it does in any other move.
func (c planCode) Absorb(branch string, commit gitstore.Hash) error {
	intent := filepath.Join(c.State.Git.LocalDir(), "absorbing")
	if err := c.resumeAbsorbing(intent); err != nil {
		return err
	}
	ours, err := c.State.Tip(workspace.BranchRefs + branch)
	if err != nil || ours == "" {
		return cmp.Or(err, c.State.Git.SetRef(c.Ctx, workspace.BranchRefs+branch, "", commit))
	}
	base, _ := c.Workspace().Git().Line(c.Ctx, "merge-base", string(ours), string(commit)) // without one, the merge says why
	if base == string(commit) {
		return nil
	}
	// Two clones that each claimed a task wrote two solutions, which must not be blended.
	if base != string(ours) && strings.HasPrefix(branch, plan.TaskBranchPrefix) {
		return Refuse(MergeConflict, "branch %s holds different work here and on the remote (%s): to keep this one, push it with git push --force; to take the other, rename this one",
			branch, phrase.Short(string(commit)))
	}
	if err := c.Workspace().Git().Run(c.Ctx, "update-ref", workspace.BranchRefs+incomingBranch, string(commit)); err != nil {
		return err
	}
	defer func() {
		_ = c.Workspace().Git().Run(context.WithoutCancel(c.Ctx), "update-ref", "-d", workspace.BranchRefs+incomingBranch)
	}()
	_, err = c.Workspace().Merger().Squash(c.Ctx, merge.Request{
		Source: incomingBranch, Target: branch, KeepHistory: true,
		Message: workspace.WithTrailers("Merge another clone's work on "+branch, "Lodestar-Plan: "+plan.OfBranch(branch)),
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
	if MessageHook(err) != "" {
		return c.syncMessageRefused(branch, string(commit), err)
	}
	refusal := Classify(err)
	if dir, _ := c.Workspace().CheckoutOf(c.Ctx, branch); dir != "" && refusal.Code == MergeConflict {
		return refusal.Try(GitCmd(dir, "merge", "--no-edit", string(commit)))
	}
	return refusal
}

// resumeAbsorbing brings along a checkout that an interrupted exchange left behind its branch.
func (c planCode) resumeAbsorbing(intent string) error {
	var move merge.Move
	if data, _ := os.ReadFile(intent); json.Unmarshal(data, &move) == nil {
		if _, err := c.Workspace().Merger().Resume(c.Ctx, move); err != nil && !HasCode(err, CodeMissing) {
			return err
		}
		return os.Remove(intent)
	}
	return nil
}

// PlanRenamed implements exchange.Code. The branches go with their plan, or the other plan would merge its code.
func (c planCode) PlanRenamed(from, to string) error {
	refs, err := c.State.Git.Refs(workspace.BranchRefs + plan.TaskBranchPrefix + from + "/")
	branches := []string{plan.BranchPrefix + from}
	for _, ref := range refs {
		branches = append(branches, strings.TrimPrefix(ref.Name, workspace.BranchRefs))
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
	_ = c.State.ViewPlanAt(planID, before, func(p *state.Plan) (err error) {
		ours, err = p.Task(o.Task)
		return err
	})
	_ = c.State.ViewPlan(planID, func(p *state.Plan) (err error) {
		now, err = p.Task(id)
		if err == nil && ours != nil {
			own := lastLease(ours)
			replaced = own != "" && !p.Foreign(own) && GrantedElsewhere(p, now) && !now.Progress.Released(&lease.Lease{ID: own})
		}
		return err
	})
	if ours == nil || now == nil || ours.UID != now.UID || !ours.Progress.Unlanded() {
		return nil
	}
	branch := ours.Progress.Branch
	tip, err := c.Workspace().Tip(branch)
	switch {
	case renamed:
		return c.renameBranch(branch, plan.RenamedTaskBranch(branch, o.Task, id))
	case replaced && branch == now.Progress.Branch:
		return c.renameBranch(branch, workspace.OverruledPrefix+planID+"/"+id+"-"+phrase.Short(tip))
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
	if tip, err := c.Workspace().Tip(from); tip == "" || from == to {
		return err
	}
	if err := c.Workspace().Git().Run(c.Ctx, "branch", "--move", from, to); err != nil {
		return err
	}
	c.Warn("the work that was on %s here is now on branch %s", from, to)
	old := c.Workspace().DefaultPath(from)
	if _, err := os.Stat(old); err == nil {
		move := GitCmd(old, "worktree", "move", old, old+"-aside")
		c.Warn("%s has that branch; to make room for the other clone's: %s", old, move.Cmd)
		c.Suggest(move)
	}
	return nil
}

// GrantedElsewhere reports whether a task's last lease came from another clone.
func GrantedElsewhere(p *state.Plan, t *plan.Task) bool {
	return lastLease(t) != "" && p.Foreign(lastLease(t))
}
