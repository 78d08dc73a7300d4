package plan

import (
	"fmt"
	"slices"
	"strings"
)

// StatusError refuses a change that the task's status does not allow.
type StatusError struct {
	Task   string
	Status Status
}

func (e *StatusError) Error() string { return fmt.Sprintf("%s is %s", e.Task, e.Status) }

// OpenItemsError refuses to finish a task whose checklist is not finished.
type OpenItemsError struct {
	Task  string
	Items Checklist
}

func (e *OpenItemsError) Error() string {
	return fmt.Sprintf("%s has %d unfinished checklist items", e.Task, len(e.Items))
}

func (t *Task) wrongStatus() error { return &StatusError{Task: t.ID, Status: t.Progress.Status} }

// CanFinish says why Finish would refuse: a *StatusError or an *OpenItemsError.
func (t *Task) CanFinish() error {
	if t.Progress.Status != Ready {
		return t.wrongStatus()
	}
	if open := slices.DeleteFunc(t.Checklist.Unfinished(), Item.awaitsRework); len(open) > 0 {
		return &OpenItemsError{Task: t.ID, Items: open}
	}
	return nil
}

// Finish marks the task done at a code commit, which may be empty, and ends its lease. It refuses as CanFinish
// does, and does not ask who holds the lease: call Progress.Fence first.
func (t *Task) Finish(by Stamp, commit string) error {
	if err := t.CanFinish(); err != nil {
		return err
	}
	t.Checklist.completeRejected(by.At)
	p := &t.Progress
	p.Release()
	p.Status, p.Reason, p.Done, p.Commit = Done, "", &by, commit
	return nil
}

// Verify accepts a task that is done, or returns a *StatusError.
func (t *Task) Verify(by Stamp) error {
	if t.Progress.Status != Done {
		return t.wrongStatus()
	}
	t.Progress.Status, t.Progress.Verified = Verified, &by
	t.Progress.Review = false
	return nil
}

// Reject returns a task that is done, or verified and still to be merged, to ready. It refuses with ErrNeedsReason or a
// *StatusError.
func (t *Task) Reject(reason string) error {
	if strings.TrimSpace(reason) == "" {
		return ErrNeedsReason
	}
	awaitsMerge := t.Progress.Status == Verified && t.Progress.AwaitsMerge()
	if t.Progress.Status != Done && !awaitsMerge {
		return t.wrongStatus()
	}
	t.Reopen(reason)
	return nil
}

// Reopen makes a task ready, from any other status. Its checklist and its unlanded branch stay.
func (t *Task) Reopen(reason string) {
	p := &t.Progress
	if p.Status == Ready {
		return
	}
	// Releasing a hold takes no work back, so it must not outrank work that another clone finished meanwhile.
	if p.Status == Done || p.Status.Closed() {
		p.Epoch++
	}
	p.Status, p.Reason, p.Done, p.Verified, p.Commit = Ready, reason, nil, nil, ""
	p.UnchangedAt = ""
	if p.Landed != "" {
		p.Branch, p.Move, p.Landed = "", nil, ""
		p.Target = nil
	}
}

// Hold keeps an unfinished task from being claimed, as Blocked with a reason or as Todo, and revokes its lease. The
// status must be one of those two. It refuses with ErrNeedsReason, or with a *StatusError for a task that is done or
// closed.
func (t *Task) Hold(status Status, reason string) error {
	p := &t.Progress
	if status == Blocked && strings.TrimSpace(reason) == "" {
		return ErrNeedsReason
	}
	if p.Status == Done || p.Status.Closed() {
		return t.wrongStatus()
	}
	p.Revoke()
	p.Status, p.Reason = status, reason
	return nil
}

// Cancel closes a task and revokes its lease. It returns a *StatusError for one that is closed already.
func (t *Task) Cancel(reason string) error {
	p := &t.Progress
	if p.Status.Closed() {
		return t.wrongStatus()
	}
	p.Revoke()
	p.Status, p.Reason = Cancelled, reason
	return nil
}
