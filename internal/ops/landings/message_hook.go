package landings

import (
	"fmt"

	"lodestar/internal/ops"
	"lodestar/plan"
)

// commitLineRemedy says how a step gets another commit message.
func commitLineRemedy(c *ops.Call, p *plan.Plan, t *plan.Task) string {
	file := "FILE"
	if p.Source != nil && p.Source.Path != "" {
		file = p.Source.Path
	}
	return fmt.Sprintf("give step %s a line \"**Commit:** MESSAGE\" (commit_message in a YAML plan), and run %s",
		t.ID, c.Command("plan.update", p.ID, file).Cmd)
}

// taskMessageRefused is ops.MessageRefused for the commit of a task's worktree.
func taskMessageRefused(c *ops.Call, w *Work, dir string, err error) *ops.Error {
	err = fmt.Errorf("commit %s: %w", w.task.ID, err)
	if c.ActsUnderRun() && !c.InFlow && w.message == "" {
		RememberFinished(c, w.Ref)
	}
	if !c.Env.Supervised {
		remedy := "run task done again with --message MESSAGE"
		if w.message == "" && w.task.Origin != "" && !w.plan.IsBacklog() {
			remedy += ", or " + commitLineRemedy(c, &w.plan, &w.task)
		}
		return ops.MessageRefused(err, remedy)
	}
	remedy := commitLineRemedy(c, &w.plan, &w.task)
	if w.task.Origin == "" || w.plan.IsBacklog() { // no plan file defines the task
		remedy = "commit the work with " + ops.GitCmd(dir, "add", "--all").Cmd + " && " + ops.GitCmd(dir, "commit").Cmd
	}
	return ops.MessageRefused(err, remedy+"; then run the plan again, which goes on from the work that is kept in "+dir)
}

// landingMessageRefused is ops.MessageRefused for a landing. Details.Commit is the work that was to land.
func landingMessageRefused(c *ops.Call, w *Work, err error) *ops.Error {
	if c.ActsUnderRun() && !c.Env.Supervised && w.message == "" {
		RememberFinished(c, w.Ref)
	}
	progress := w.task.Progress
	// The lease's id lets task done be repeated, with another message, also after the lease has ended.
	args := []string{w.Ref.String(), "--verify"}
	if progress.Lease != nil {
		args = append(args, "--lease", progress.Lease.ID)
	} else if len(progress.Past) > 0 {
		args = append(args, "--lease", progress.Past[len(progress.Past)-1].ID)
	}
	remedy := "run " + c.Command("task.done", append(args, "--message", "MESSAGE")...).Cmd
	if w.merge != nil {
		remedy = "run " + mergeAgain(c, w, "MESSAGE").Cmd
	} else if w.message == "" && w.task.Origin != "" {
		remedy = commitLineRemedy(c, &w.plan, &w.task) + "; or " + remedy
	}
	tip, tipErr := c.Workspace().Tip(progress.Branch)
	if tipErr != nil {
		return ops.Classify(tipErr)
	}
	refusal := ops.MessageRefused(w.landingError(err), remedy)
	refusal.Details.Commit = tip
	return refusal
}
