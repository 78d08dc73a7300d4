package flows

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lodestar/internal/flow"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/phrase"
	"lodestar/internal/settings"
	"lodestar/lease"
	"lodestar/plan"
)

// testChecks returns the project's command checks as a stage wants them, without those that only a merge has to pass.
// Only tests are expected to fail: the first check with "test" in its name, or else the first of all.
func (r *Run) testChecks(want flow.Tests) ([]settings.Check, error) {
	checks, err := checks.At(r.Call, r.Ref, "")
	if err != nil {
		return nil, err
	}
	checks = slices.DeleteFunc(checks, func(check settings.Check) bool {
		forMerge := r.Ref.Task != "" && !check.Applies(settings.AtDone) && !check.Applies(settings.AtVerify)
		return want == "" || check.Run == "" || check.MustFail || forMerge || !check.Level().Decisive()
	})
	if want != flow.TestsFail {
		return checks, nil
	}
	if len(checks) == 0 {
		const noTests = "the flow depends on tests, and no required check runs any: add one with config import"
		return nil, ops.Refuse(ops.InvalidInput, noTests).Try(r.Command("config.get", "checks"))
	}
	namedTest := func(check settings.Check) bool { return strings.Contains(strings.ToLower(check.Name), "test") }
	red := checks[0]
	if i := slices.IndexFunc(checks, namedTest); i >= 0 {
		red = checks[i]
	}
	red.MustFail = true
	return []settings.Check{red}, nil
}

// note records what a gate saw and did not refuse. The next stage's prompt has it.
func (s *submission) note(format string, args ...any) {
	s.step.Notes = append(s.step.Notes, fmt.Sprintf(format, args...))
	s.Warn(format, args...)
}

// judgeCode holds the work against the stage's gates.
func (s *submission) judgeCode() error {
	if s.sendsBack() {
		return nil
	}
	tests, err := s.testChecks(s.stage.Tests)
	if err != nil {
		return err
	}
	if s.stage.Tests == flow.TestsPass && len(tests) == 0 {
		s.note("no tests were run at stage %s, since no required check runs a command", s.stage.Name)
	}
	checks := slices.Concat(s.stage.Checks, tests)
	kept := slices.ContainsFunc(s.Definition.Stages, func(other flow.Stage) bool { return other.Keeps == s.stage.Name })
	if len(checks) == 0 && !kept && !s.stage.Changes && s.stage.Keeps+s.stage.Expects == "" {
		return nil
	}
	e, err := s.Target()
	if err != nil {
		return err
	}
	s.step.Tree = e.TreeID
	if err := s.compareFiles(e, kept); err != nil {
		return err
	}
	if err := s.requireKept(e); err != nil {
		return err
	}
	if len(checks) == 0 {
		return nil
	}
	return s.runChecks(e, checks)
}

func (s *submission) runChecks(e *checks.Target, selected []settings.Check) error {
	var held *lease.Lease
	if s.Task != nil && s.Task.Progress.Lease.Live(s.State.Now()) {
		held = s.Task.Progress.Lease
	}
	// How red tests failed matters, and a result that is reused has no output.
	red := s.stage.Tests == flow.TestsFail
	e.Fresh = red
	j, err := checks.RunChecks(s.Call, e, selected, s.stage.Name, held)
	s.step.Judged, s.results = j.ID, j.Results
	for _, failure := range j.Failures() {
		s.fault("check %s failed\n%s", failure.Name, failure.Output)
	}
	for _, result := range j.Results {
		if red && j.Passed && result.Name == selected[len(selected)-1].Name && flow.DidNotBuild(result.Output) {
			s.fault("the tests do not build, and they have to run and fail\n%s", result.Output)
		}
	}
	return err
}

// compareFiles holds the files that answers name against those that the work changed.
func (s *submission) compareFiles(e *checks.Target, kept bool) error {
	changed, err := e.Changed()
	if err != nil {
		return err
	}
	present, err := e.Read(s.step.Files...)
	if kept {
		s.step.Digests = map[string]string{}
	}
	for _, file := range s.step.Files {
		switch content, exists := present[file]; {
		case (kept || s.stage.Changes) && !exists:
			s.fault("the answer lists %s, which is not the path of a file from the top of the worktree", file)
		case s.stage.Changes && !slices.Contains(changed, file):
			s.fault("the answer lists %s, which the work has not changed", file)
		case kept:
			s.step.Digests[file] = fileDigest(content)
		}
	}
	if s.stage.Expects != "" {
		expected := s.History.Accepted(s.stage.Expects).Files
		drift := slices.DeleteFunc(changed, func(file string) bool { return plan.Covers(expected, file) })
		if len(drift) > 0 {
			s.note("drift: the work changed %s, which stage %s did not expect", phrase.Few(drift), s.stage.Expects)
		}
	}
	return err
}

// requireKept keeps a stage from passing its tests by changing them.
func (s *submission) requireKept(e *checks.Target) error {
	digests := s.History.Accepted(s.stage.Keeps).Digests
	if len(digests) == 0 {
		return nil
	}
	files := slices.Sorted(maps.Keys(digests))
	present, err := e.Read(files...)
	for _, file := range files {
		if content, exists := present[file]; !exists || fileDigest(content) != digests[file] {
			s.fault("%s has changed since stage %s, and has to stay as it was", file, s.stage.Keeps)
		}
	}
	return err
}

func fileDigest(content []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(content)) }
