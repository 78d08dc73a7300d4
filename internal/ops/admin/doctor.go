package admin

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/workspace"
)

// DoctorRequest examines the repository.
type DoctorRequest struct {
	Fix bool `json:"fix,omitempty" jsonschema:"restore damaged records and refs from history, and rebuild indexes"`
}

// Severity says whether a finding makes commands fail or mislead.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// Finding is one thing that is wrong, with the way out.
type Finding struct {
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	// Remedy says what to do, or what was done if Fixed is set. Cmd, if there is one, does it.
	Remedy string `json:"remedy"`
	Cmd    string `json:"cmd,omitempty"`
	Fixed  bool   `json:"fixed,omitempty"`
	Ref    string `json:"ref,omitempty"`
	// Path is a file in Ref's tree, or on disk if there is no Ref.
	Path  string   `json:"path,omitempty"`
	Tasks []string `json:"tasks,omitempty"`
}

// DoctorResult lists what was found.
type DoctorResult struct {
	// Healthy is true if no finding is left unfixed.
	Healthy  bool      `json:"healthy"`
	Findings []Finding `json:"findings"`
	// Refs counts the state refs that were checked.
	Refs       int    `json:"refs"`
	Backend    string `json:"backend"`
	GitVersion string `json:"git_version,omitempty"`
}

// Doctor finds, explains and mends damage.
var Doctor = ops.Op[DoctorRequest, DoctorResult]{Info: ops.Info{
	Name: "doctor", Effect: ops.Writes, Summary: "Find and explain what is wrong with Lodestar's data",
	ReportsWorktrees: true,
	Explain: `Checks every record and index, and looks for cycles, foreign locks, missing worktrees, unfinished merges and an old git.
It exits 0 whatever it finds: read data.healthy and data.findings. Without --fix it changes nothing.
--fix restores damaged state from history by new commits, and lost objects also from the remote.
It recreates a plan's worktree that is gone. It never removes a lock, and changes no code.`,
}, Func: runDoctor}

// checkup is one run of doctor.
type checkup struct {
	*ops.Call
	fix bool
	res DoctorResult
}

func runDoctor(c *ops.Call, req DoctorRequest) (DoctorResult, error) {
	if err := c.OpenRepository(); err != nil {
		return DoctorResult{}, err
	}
	d := &checkup{Call: c, fix: req.Fix, res: DoctorResult{Findings: []Finding{}, Backend: c.State.Git.Backend()}}
	d.checkGit()
	if d.res.GitVersion != "" || d.res.Backend == "native" {
		checks := []func() error{d.checkLocks, d.checkIndexLocks, d.checkRefs, d.checkPlans, d.checkNotifier}
		for _, check := range checks {
			if err := check(); err != nil {
				return DoctorResult{}, err
			}
		}
	}
	d.res.Healthy = !slices.ContainsFunc(d.res.Findings, func(f Finding) bool { return !f.Fixed })
	return d.res, nil
}

// report adds a finding, with the command that deals with it if there is one.
func (d *checkup) report(f Finding, next ...ops.Next) {
	const mostHints = 5
	for _, way := range next {
		f.Cmd = way.Cmd
		if len(d.Next) < mostHints && !slices.Contains(d.Next, way) {
			d.Suggest(way)
		}
	}
	d.res.Findings = append(d.res.Findings, f)
}

func (d *checkup) checkGit() {
	const major, minor = 2, 38 // for merge-tree --write-tree
	remedy := fmt.Sprintf("Install git %d.%d or later: worktrees, merges and packing need it.", major, minor)
	version, err := workspace.GitVersion(d.Ctx)
	if errors.Is(err, exec.ErrNotFound) {
		err = errors.New("there is none on PATH")
	}
	if err != nil {
		message := "cannot run git: " + err.Error()
		d.report(Finding{Code: "git_missing", Severity: SeverityError, Message: message, Remedy: remedy})
		return
	}
	d.res.GitVersion = version
	have := make([]int, 2)
	if _, err := fmt.Sscanf(version, "%d.%d", &have[0], &have[1]); err != nil {
		return // a version of an unknown form is not known to be old
	}
	if slices.Compare(have, []int{major, minor}) < 0 {
		message := "git " + version + " is too old"
		d.report(Finding{Code: "git_too_old", Severity: SeverityError, Message: message, Remedy: remedy})
	}
}

// checkLocks reports lock files of git's, and never removes one: its owner may be alive, and would then overwrite
// whatever was written meanwhile.
func (d *checkup) checkLocks() error {
	locks, err := d.foreignLocks()
	if len(locks) == 0 {
		return err
	}
	// A git at work holds a lock for a moment only.
	select {
	case <-time.After(200 * time.Millisecond):
	case <-d.Ctx.Done():
		return d.Ctx.Err()
	}
	still, err := d.foreignLocks()
	for _, lock := range locks {
		if slices.Contains(still, lock) {
			d.report(Finding{
				Code: "foreign_lock", Severity: SeverityError, Path: lock,
				Message: lock + " was not made by Lodestar, and what needs that lock fails while it is there",
				Remedy: "Wait for any git that is running in this repository. If there is none, a git was killed: " +
					"delete the file.",
			})
		}
	}
	return err
}
