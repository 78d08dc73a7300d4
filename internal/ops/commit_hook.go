package ops

import (
	"errors"
	"fmt"
	"strings"

	"lodestar/merge"
	"lodestar/plan"
	"lodestar/worktree"
)

// MessageHook returns the name of the hook that refused a commit's message, or "" if err is anything else.
func MessageHook(err error) string {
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

// MessageRefused reports a hook's refusal of a message, with the remedy. It offers no command to run as it is, since
// only a person or an agent can word the new message.
func MessageRefused(err error, remedy string) *Error {
	refusal := Classify(err)
	refusal.Details.Hook = MessageHook(err)
	refusal.Message += fmt.Sprintf("\nThe %s hook has to accept the message: %s", refusal.Details.Hook, remedy)
	return refusal
}

// PlanFileMessageRefused is MessageRefused for the commit of a plan's file.
func PlanFileMessageRefused(target, file string, err error) *Error {
	remedy := fmt.Sprintf("commit %s on %s yourself, and validate the plan again without --commit", file, target)
	return MessageRefused(fmt.Errorf("commit %s on %s: %w", file, target, err), remedy)
}

// syncMessageRefused is MessageRefused for merging a remote's commit into a plan's branch.
func (c *Call) syncMessageRefused(branch, commit string, err error) error {
	dir, findErr := c.Workspace().CheckoutOf(c.Ctx, branch)
	if findErr != nil {
		return findErr
	}
	var commands []string
	if dir == "" {
		dir = c.Workspace().DefaultPath(branch)
		commands = append(commands, c.Command("plan.start", plan.OfBranch(branch)).Cmd)
	}
	commands = append(commands, GitCmd(dir, "merge", commit, "-m", "MESSAGE").Cmd)
	return MessageRefused(err, "run "+strings.Join(commands, " && ")+", and sync again")
}
