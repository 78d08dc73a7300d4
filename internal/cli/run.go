package cli

import (
	"github.com/spf13/cobra"

	"lodestar/internal/ops"
	"lodestar/internal/runner"
)

// runCommand is lodestar run. It is a front end, not an operation.
type runCommand struct{}

func (runCommand) info() ops.Info {
	return ops.Info{
		Name: "run", Effect: ops.Destroys, Summary: "Take a plan to its end with a team of workers",
		Explain: `Each task gets a worktree and a worker: the program named by --host, or the command after --, with the brief on its standard input.
When a worker exits 0 its edits are committed, judged and landed; failures go back to a worker, and after three the task is held for a person.
It exits 0 when the plan is finished, 4 when it is held or over budget, and 6 when it was interrupted or paused. Running it again resumes.`,
	}
}

func (c runCommand) build(a *app, cmd *cobra.Command) {
	define[runner.Request, runner.Event](a, cmd, c.info(), func(cmd *cobra.Command, req runner.Request) {
		view := newRunView(newPrinter(a.out))
		env := a.env()
		report := view.show
		if a.json {
			env.Confirm = nil
			report = func(e runner.Event) { a.printJSON(success(&e)) }
		}
		if err := runner.Run(cmd.Context(), env, req, report); err != nil {
			show(a, ops.Refusal[runner.Event](err), nil)
		}
	})
}
