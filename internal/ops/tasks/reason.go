package tasks

import (
	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/state"
	"lodestar/plan"
)

// KeepReason keeps the reason that a task's status was just given, which the next change of status replaces.
func KeepReason(c *ops.Call, p *state.Plan, t *plan.Task, kind messages.ReasonKind) error {
	return messages.KeepReason(c, p, t.ID, messages.Reason{Kind: kind, Text: t.Progress.Reason})
}

// Hold is plan.Task.Hold, and keeps the reason. The caller saves the task.
func Hold(c *ops.Call, p *state.Plan, t *plan.Task, status plan.Status, reason string) error {
	repeated := t.Progress.Status == status && t.Progress.Reason == reason
	if err := t.Hold(status, reason); err != nil || repeated {
		return err
	}
	return KeepReason(c, p, t, messages.Hold)
}

// Reopen is plan.Task.Reopen, and keeps the reason. The caller saves the task.
func Reopen(c *ops.Call, p *state.Plan, t *plan.Task, reason string) error {
	if t.Progress.Status == plan.Ready {
		return nil
	}
	t.Reopen(reason)
	return KeepReason(c, p, t, messages.Reopening)
}
