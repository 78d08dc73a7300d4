package ops

import (
	"errors"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
	"lodestar/internal/workspace"
	"lodestar/plan"
	"lodestar/worktree"
)

// explain adds the way out to errors that any operation can meet.
func (c *Call) explain(err error) error {
	if missing, ok := errors.AsType[*state.NotFoundError](err); ok && missing.Kind == "plan" {
		return c.noSuchPlan(missing.ID)
	}
	if wrong, ok := errors.AsType[*plan.StateError](err); ok {
		return c.WrongState(wrong, WrongState)
	}
	causeUnknown := HasCode(err, Internal) || IsError[*worktree.CommitError](err) && !workspace.OutOfSpace(err)
	if causeUnknown && c.State != nil && c.Workspace().DiskFull() {
		return Refuse(DiskFull, "%v: %v", gitstore.ErrDiskFull, err)
	}
	switch e := Classify(err); e.Code {
	case NotInitialized:
		return e.Try(c.Command("init"))
	case NotARepository:
		if refusal := c.refuseRemovedDir(); refusal != nil {
			return refusal
		}
		return Refuse(NotARepository, "%v: run lodestar inside one, or make one with git init", err)
	case CodeMissing:
		if len(e.Hints) == 0 && c.State != nil {
			return e.Try(c.PullCodeHints()...)
		}
	case RemoteRewound:
		e.Message += "; a sync restores it from here"
		return e.Try(c.Command("sync"))
	case RemoteRefused:
		if refused, ok := errors.AsType[*exchange.RefusedError](e.Cause); ok && refused.OtherCause {
			return err
		}
		config, openErr := c.Open()
		if openErr == nil && !config.Sync.Branches && refusedState(e) {
			e.Message += "; if it accepts only branches, carry the state on branches with the setting sync.branches"
			return e.Try(c.Command("config.set", "sync.branches", "true"))
		}
	case CorruptState, Busy:
		if c.OpName != "doctor" && len(e.Hints) == 0 {
			return e.Try(c.Command("doctor"))
		}
	}
	return err
}

// refusedState reports whether what a remote refused includes a ref of the state, rather than only branches.
func refusedState(e *Error) bool {
	isState := func(ref string) bool { return strings.HasPrefix(ref, state.RefPrefix) }
	if refused, ok := errors.AsType[*exchange.RefusedError](e.Cause); ok && isState(refused.Ref) {
		return true
	}
	return slices.ContainsFunc(e.Details.Refs, isState)
}
