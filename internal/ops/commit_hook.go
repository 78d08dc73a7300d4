package ops

import (
	"errors"
	"fmt"
	"strings"

	"lodestar/merge"
	"lodestar/plan"
	"lodestar/worktree"
)

// messageHook returns the name of the hook that refused a commit's message, or "" if err is anything else.
func messageHook(err error) string {
	var hook string
	if refused, ok := errors.AsType[*worktree.CommitError](err); ok {
		hook = refused.Hook
	} else if refused, ok := errors.AsType[*merge.HookError](err); ok {
		hook = refused.Hook
	}
	if hook != "commit-msg" && hook != "prepare-commit-msg" {
		return ""
	}
	return hook
}

// messageRefused reports a hook's refusal of a message, with the remedy. It offers no command to run as it is, since
// only a person or an agent can word the new message.
func messageRefused(err error, remedy string) *Error {
	refusal := Classify(err)
	refusal.Details.Hook = messageHook(err)
	refusal.Message += fmt.Sprintf("\nThe %s hook has to accept the message: %s", refusal.Details.Hook, remedy)
	return refusal
}

// commitLineRemedy says how a step gets another commit message.
func (c *call) commitLineRemedy(p *plan.Plan, t *plan.Task) string {
	file := "FILE"
	if p.Source != nil && p.Source.Path != "" {
		file = p.Source.Path
	}
	return fmt.Sprintf("give step %s a line \"**Commit:** MESSAGE\" (commit_message in a YAML plan), and run %s",
		t.ID, c.cmd("plan.update", p.ID, file).Cmd)
}

// taskMessageRefused is messageRefused for the commit of a task's worktree.
func (c *call) taskMessageRefused(w work, dir string, err error) *Error {
	err = fmt.Errorf("commit %s: %w", w.task.ID, err)
	if c.actsUnderRun() && !c.inFlow && w.message == "" {
		c.rememberFinished(w.ref)
	}
	if !c.env.Supervised {
		remedy := "run task done again with --message MESSAGE"
		if w.message == "" && w.task.Origin != "" && !w.plan.IsBacklog() {
			remedy += ", or " + c.commitLineRemedy(&w.plan, &w.task)
		}
		return messageRefused(err, remedy)
	}
	remedy := c.commitLineRemedy(&w.plan, &w.task)
	if w.task.Origin == "" { // no file defines the task
		remedy = "commit the work with " + gitCmd(dir, "add", "--all").Cmd + " && " + gitCmd(dir, "commit").Cmd
	}
	return messageRefused(err, remedy+"; then run the plan again, which goes on from the work that is kept in "+dir)
}

// landingMessageRefused is messageRefused for a landing. Details.Commit is the work that was to land.
func (c *call) landingMessageRefused(w *work, err error) *Error {
	if c.actsUnderRun() && !c.env.Supervised && w.message == "" {
		c.rememberFinished(w.ref)
	}
	progress := w.task.Progress
	// The lease's id lets task done be repeated, with another message, also after the lease has ended.
	args := []string{w.ref.String(), "--verify"}
	if progress.Lease != nil {
		args = append(args, "--lease", progress.Lease.ID)
	} else if len(progress.Past) > 0 {
		args = append(args, "--lease", progress.Past[len(progress.Past)-1].ID)
	}
	remedy := "run " + c.cmd("task.done", append(args, "--message", "MESSAGE")...).Cmd
	if w.message == "" && w.task.Origin != "" {
		remedy = c.commitLineRemedy(&w.plan, &w.task) + "; or " + remedy
	}
	tip, tipErr := c.tip(progress.Branch)
	if tipErr != nil {
		return Classify(tipErr)
	}
	refusal := messageRefused(fmt.Errorf("cannot land %s on %s: %w", w.task.ID, w.plan.Branch(), err), remedy)
	refusal.Details.Commit = tip
	return refusal
}

// squashMessageRefused is messageRefused for a plan's merge.
func (m *merging) squashMessageRefused(err error) *Error {
	reworded := *m
	reworded.req.Message = "MESSAGE"
	return messageRefused(fmt.Errorf("cannot merge %s: %w", m.plan.ID, err), "run "+reworded.again().Cmd)
}

// refreshMessageRefused is messageRefused for merging a plan's target into its branch.
func (c *call) refreshMessageRefused(p *plan.Plan, err error) *Error {
	var commands []string
	for _, hint := range c.resolveHints(p) {
		commands = append(commands, hint.Cmd)
	}
	remedy := fmt.Sprintf("run %s -m MESSAGE && %s", strings.Join(commands, " && "), c.cmd("plan.refresh", p.ID).Cmd)
	return messageRefused(fmt.Errorf("cannot refresh %s: %w", p.ID, err), remedy)
}

// planFileMessageRefused is messageRefused for the commit of a plan's file.
func planFileMessageRefused(target, file string, err error) *Error {
	remedy := fmt.Sprintf("commit %s on %s yourself, and validate the plan again without --commit", file, target)
	return messageRefused(fmt.Errorf("commit %s on %s: %w", file, target, err), remedy)
}

// syncMessageRefused is messageRefused for merging a remote's commit into a plan's branch.
func (c *call) syncMessageRefused(branch, commit string, err error) error {
	dir, findErr := c.checkoutOf(branch)
	if findErr != nil {
		return findErr
	}
	var commands []string
	if dir == "" {
		dir = c.defaultPath(branch)
		commands = append(commands, c.cmd("plan.start", plan.OfBranch(branch)).Cmd)
	}
	commands = append(commands, gitCmd(dir, "merge", commit, "-m", "MESSAGE").Cmd)
	return messageRefused(err, "run "+strings.Join(commands, " && ")+", and sync again")
}
