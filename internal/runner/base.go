package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"lodestar/internal/judge"
	"lodestar/internal/ops"
	"lodestar/internal/ops/team"
	"lodestar/internal/phrase"
	"lodestar/internal/shell"
)

// failedChecks knows which tasks have failed each check in this run.
type failedChecks struct {
	sync.Mutex
	tasks map[string][]string
}

// add notes a failure. If it is the task's first of that check, it returns all the tasks that have failed the check.
func (f *failedChecks) add(check, task string) []string {
	f.Lock()
	defer f.Unlock()
	if slices.Contains(f.tasks[check], task) {
		return nil
	}
	if f.tasks == nil {
		f.tasks = map[string][]string{}
	}
	f.tasks[check] = append(f.tasks[check], task)
	return slices.Sorted(slices.Values(f.tasks[check]))
}

// requireSoundBase returns the error that ends the job if several tasks have failed one of these checks, and it also
// fails without their work. One task alone may be meant to mend the check.
func (j *job) requireSoundBase(ctx context.Context, failed []judge.Result) error {
	for _, result := range failed {
		tasks := j.failedChecks.add(result.Name, j.task)
		if len(tasks) < 2 {
			continue
		}
		j.say(Doing, "running check %s on the base", result.Name)
		stopKeeping := j.keepLease(ctx)
		request := team.BaseRequest{TaskRequest: j.asHolder().TaskRequest, Check: result.Name}
		onBase, err := do(ctx, j, team.TeamCheckBase, request)
		stopKeeping()
		if err != nil {
			j.say(Warning, "check %s could not be run on the base: %v", result.Name, err)
			continue
		}
		if len(onBase) == 0 {
			continue
		}
		const format = "check %s failed for %s, and also fails on the untouched base: " +
			"mend the check, the base or the worktrees' set-up command, and run again"
		problem := fmt.Sprintf(format, result.Name, phrase.Few(tasks))
		decision := j.decide(team.Failure{Kind: team.BaseFails, Problem: problem})
		cause := refusal(ops.CheckFailed, "%s", decision.Reason).With(ops.Details{Results: onBase})
		return &decidedError{action: decision.Action, cause: cause}
	}
	return nil
}

// endsOfOutput returns the last lines that each of the checks printed, each on a new line behind the check's name.
func endsOfOutput(failed []judge.Result) string {
	const mostLines = 10
	var text strings.Builder
	for _, result := range failed {
		for line := range strings.Lines(lastBytes(shell.LastLines(result.Output, mostLines), longestText)) {
			text.WriteString("\n" + result.Name + ": " + strings.TrimRight(line, "\r\n"))
		}
	}
	return text.String()
}
