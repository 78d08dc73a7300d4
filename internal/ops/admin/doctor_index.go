package admin

import (
	"errors"
	"fmt"
	"time"

	"lodestar/internal/gitcmd/indexlock"
	"lodestar/worktree"
)

// checkIndexLocks names each checkout's index.lock that outlasts a moment, and says whether its owner may be alive.
func (d *checkup) checkIndexLocks() error {
	if d.res.GitVersion == "" {
		return nil // the checkouts cannot be listed, and checkGit has said why
	}
	checkouts, err := d.Workspace().Worktrees().List(d.Ctx)
	if err != nil {
		d.Warn("could not look for index locks: %v", err)
		return nil
	}
	var locked []worktree.Info
	for _, info := range checkouts {
		if abandoned, err := indexlock.Inspect(d.Ctx, info.GitDir); abandoned || err != nil {
			locked = append(locked, info)
		}
	}
	if len(locked) == 0 {
		return nil
	}
	// A git at work holds a lock for a moment only.
	select {
	case <-time.After(200 * time.Millisecond):
	case <-d.Ctx.Done():
		return d.Ctx.Err()
	}
	for _, info := range locked {
		if err := d.reportIndexLock(info); err != nil {
			return err
		}
	}
	return nil
}

func (d *checkup) reportIndexLock(info worktree.Info) error {
	lock := indexlock.Path(info.GitDir)
	abandoned, err := indexlock.Inspect(d.Ctx, info.GitDir)
	if held, ok := errors.AsType[*indexlock.HeldError](err); ok {
		finding := Finding{
			Code: "foreign_lock", Severity: SeverityError, Path: lock,
			Message: lock + " may have a live owner, and nothing can be staged in " + info.Path + " while it is there",
			Remedy:  "Wait for any git that is running in that checkout. If there is none, delete the file.",
		}
		if held.PID != 0 {
			finding.Severity = SeverityWarning
			finding.Remedy = fmt.Sprintf("Let process %d, which is working in that checkout, finish.", held.PID)
		}
		d.report(finding)
		return nil
	}
	if abandoned {
		d.report(Finding{
			Code: "stale_lock", Severity: SeverityWarning, Path: lock,
			Message: lock + " was left by a process that has ended, and git can stage nothing in " + info.Path,
			Remedy:  "Lodestar removes it when it next needs that index. It is safe to delete.",
		})
	}
	return err
}
