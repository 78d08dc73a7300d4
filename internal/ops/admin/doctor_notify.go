package admin

import (
	"fmt"

	"lodestar/internal/notify"
	"lodestar/internal/phrase"
)

// checkNotifier reports the failures of the notifier, which runs where nobody sees them.
func (d *checkup) checkNotifier() error {
	if notify.Command(d.State.Git) == "" {
		return nil
	}
	failures, err := notify.Failures(d.State.Git)
	if len(failures) == 0 {
		return err
	}
	log, times := notify.LogPath(d.State.Git), phrase.Count(len(failures), "time")
	d.report(Finding{
		Code: "notify_failed", Severity: SeverityWarning, Path: log,
		Message: fmt.Sprintf("%s failed %s, last at %s", notify.Setting, times, failures[len(failures)-1]),
		Remedy:  "Mend the command in git's configuration. Then delete " + log + ", which lists the failures.",
	})
	return err
}
