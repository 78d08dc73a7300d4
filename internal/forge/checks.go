package forge

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lodestar/internal/phrase"
	"lodestar/internal/secret"
)

// Outcome is how a check stands.
type Outcome string

// The outcomes of a check. One that was skipped, or may fail, is passing.
const (
	Passing Outcome = "passing"
	Pending Outcome = "pending"
	Failing Outcome = "failing"
)

// Check is one run of a job of CI, or one status of a commit.
type Check struct {
	// Name is the same for every run of the check.
	Name    string
	Outcome Outcome
	// Cancelled is true for a failing check that was stopped, and so says nothing of the code.
	Cancelled bool
	Summary   string
	URL       string
	// started orders the runs. It is zero for one that is still queued.
	started time.Time
	// log is the path of the run's log in the forge's API, if it has one.
	log string
}

// UnknownCI is the sum of checks that have not been read.
const UnknownCI = "unknown"

// CI sums the checks up as failing, pending, passing or none, or as unknown if they could not be read.
func (p *PullRequest) CI() string {
	if p.ChecksErr != nil {
		return UnknownCI
	}
	for _, outcome := range []Outcome{Failing, Pending, Passing} {
		if slices.ContainsFunc(p.Checks, func(check Check) bool { return check.Outcome == outcome }) {
			return string(outcome)
		}
	}
	return "none"
}

// latestRuns drops the runs that a later one of the same name has replaced. Of two that tie, the second stays.
func latestRuns[Run interface{ check() Check }](runs []Run) []Check {
	var latest []Check
	for _, reported := range runs {
		run := reported.check()
		i := slices.IndexFunc(latest, func(other Check) bool { return other.Name == run.Name })
		switch {
		case i < 0 || run.Name == "":
			latest = append(latest, run)
		case run.queued() || !latest[i].queued() && !run.started.Before(latest[i].started):
			latest[i] = run
		}
	}
	return latest
}

func (c Check) queued() bool { return c.Outcome == Pending && c.started.IsZero() }

// logTail is how many bytes of a log are kept.
const logTail = 8000

// failureText joins a check's summary and the last whole lines of its log.
func failureText(check Check, log []byte) string {
	text := secret.Mask(string(log)) // before the cut, which may fall inside a key
	if len(text) > logTail {
		tail := text[len(text)-logTail:]
		_, wholeLines, _ := strings.Cut(tail, "\n")
		text = cmp.Or(wholeLines, tail)
	}
	return strings.TrimSpace(phrase.PlainText(check.Summary + "\n\n" + strings.ToValidUTF8(text, "")))
}
