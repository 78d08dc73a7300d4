package cli

import (
	"context"
	"fmt"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/runner"
)

// supervise is runner.Run, and has the notifier told of what the run leaves to a person and of its end.
func supervise(ctx context.Context, env ops.Env, req runner.Request, show func(runner.Event)) error {
	notices, err := report.OpenRunNotices(&env)
	if err != nil {
		return runner.Run(ctx, env, req, show) // it says why the repository does not open
	}
	var last runner.Event
	err = runner.Run(ctx, env, req, func(e runner.Event) {
		if e.Kind == runner.Begun {
			notices.Begin(ctx, e.Plan)
		}
		if e.Kind == runner.Ended {
			last = e
		}
		show(e)
	})
	notices.End(runEnd(last, err))
	return err
}

// runEnd describes the last event of a run for the notifier.
func runEnd(last runner.Event, cause error) report.RunEnd {
	outcome := string(last.Outcome)
	text := fmt.Sprintf("the run ended (%s); %s", strings.ReplaceAll(outcome, "_", " "), last.Text)
	if last.Outcome == runner.Failed {
		text += fmt.Sprintf("; %.300v", cause)
	}
	return report.RunEnd{Plan: last.Plan, Outcome: outcome, Text: text}
}
