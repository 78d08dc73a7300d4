package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/watch"
)

type watchRequest struct {
	Plan string `json:"plan,omitempty" cli:"arg" jsonschema:"open at this plan's tasks"`
}

// watchCommand is lodestar watch. It is a front end, not an operation.
type watchCommand struct{}

func (watchCommand) info() ops.Info {
	return ops.Info{
		Name: "watch", Effect: ops.Reads, Summary: "Show plans, tasks and agents live in the terminal",
		Explain: `Fills the terminal and follows every change. Enter goes from plans to tasks to a task's checklist, thread, handoffs
and verdicts. Keys show the diff, approve, send back, answer, hold, release and merge; ? lists them.
With --json it prints the overview on one line, and again after each change, until interrupted.`,
	}
}

func (c watchCommand) build(a *app, cmd *cobra.Command) {
	define[watchRequest, report.Overview](a, cmd, c.info(), func(cmd *cobra.Command, req watchRequest) {
		if !a.json && (!isTerminal(a.in) || !isTerminal(a.out) || os.Getenv("TERM") == "dumb") {
			const message = "cannot watch without a terminal to draw on and read keys from"
			refusal := ops.Refusal[report.Overview](&ops.Error{Code: ops.Usage, Message: message})
			refusal.Next = []ops.Next{
				{Intent: "status", Cmd: "lodestar status"},
				{Intent: "log", Cmd: "lodestar log --follow"},
				{Intent: "watch", Cmd: "lodestar watch --json"},
			}
			show(a, refusal, nil)
			return
		}
		if err := a.watch(cmd.Context(), req); err != nil && cmd.Context().Err() == nil {
			show(a, ops.Refusal[report.Overview](err), nil)
		}
	})
}

func (a *app) watch(ctx context.Context, req watchRequest) error {
	observer, err := report.Observe(ctx, a.env())
	if err != nil {
		return err
	}
	defer observer.Close()
	if req.Plan != "" {
		if _, err := observer.Task(ctx, req.Plan, "", ""); err != nil {
			return err
		}
	}
	if !a.json {
		return a.watchInTerminal(ctx, observer, req.Plan)
	}
	return watch.Stream(ctx, observer, req.Plan, func(o report.Overview) bool {
		show(a, success(&o), nil)
		return a.exit == 0
	})
}

// watchInTerminal runs the live view. Its keys act from the main checkout, since they may remove any other, and no
// operation may use the terminal.
func (a *app) watchInTerminal(ctx context.Context, observer *report.Observer, planID string) error {
	env := a.env()
	git, err := ops.OpenLasting(env.Dir)
	if err != nil {
		return err
	}
	defer func() { _ = git.Close() }() // everything written is already durable
	env.Git, env.Elsewhere = git, true
	env.Stdin, env.Confirm, env.Edit = nil, nil, nil
	return watch.Run(ctx, observer, env, planID, a.in, a.out)
}
