package cli

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"lodestar/internal/apikey"
	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/runner"
)

// runCommand is lodestar run. It is a front end, not an operation.
type runCommand struct{}

func (runCommand) info() ops.Info {
	return ops.Info{
		Name: "run", Effect: ops.Destroys, Summary: "Have a team of agents work through a plan",
		Explain: `Each task gets a git worktree and a worker: the agent program named by --host, or the command after --, with the task's instructions on its standard input.
When a worker exits 0 its edits are committed, checked and landed, which means added to the plan's branch. The target branch, such as main, changes only with --merge or "merge".
Failures go back to a worker, and after three the task is held: it waits for a person.
It exits 0 when the plan is finished, 4 when it is held or over budget, and 6 when it was interrupted or paused. Running it again resumes.
With --review each task waits before it lands, until a person approves it or sends it back with "review".
Given a file, it first sets Lodestar up, adds or updates the plan and validates it. On a terminal it shows the steps and the proposed checks, and asks.`,
	}
}

func (c runCommand) build(a *app, cmd *cobra.Command) {
	define[runner.Request, runner.Event](a, cmd, c.info(), func(cmd *cobra.Command, req runner.Request) {
		if err := a.runPlan(cmd.Context(), req); err != nil {
			show(a, ops.Refusal[runner.Event](err), nil)
		}
	})
}

// withdrawKeysInWorker keeps a supervised worker's keys from the checks and hooks of the commands that it calls, its
// MCP server among them. They then come out as they will for the supervisor.
func (a *app) withdrawKeysInWorker(cmd *cobra.Command, _ []string) error {
	if os.Getenv("LODESTAR_ATTEMPT") == "" {
		return nil
	}
	return apikey.Withdraw(cmd.Context(), a.dir(), apikey.Variables())
}

// withdrawKeys takes the keys out of the supervisor's environment. Only what has to reach a model is handed them.
func withdrawKeys(ctx context.Context, env ops.Env, req runner.Request) error {
	var args []string
	for _, arg := range req.HostArgs {
		args = append(args, strings.TrimPrefix(arg, "builtin="))
	}
	variables := apikey.Variables()
	// Without a repository there are no settings, and the run is about to be refused for that.
	if _, local, err := env.Directories(); err == nil {
		variables = append(variables, apikey.Chosen(local, args)...)
	}
	return apikey.Withdraw(ctx, env.Dir, variables)
}

// runPlan stores the plan if it is given as a file, and supervises it.
func (a *app) runPlan(ctx context.Context, req runner.Request) error {
	env := a.env()
	if a.json {
		env.Confirm = nil
	}
	if err := req.Check(env.Dir); err != nil {
		return err
	}
	if err := withdrawKeys(ctx, env, req); err != nil {
		return err
	}
	// In JSON every line is an event, so the warnings about the file come with the first.
	var warnings []string
	if req.Goal == "" {
		person := env
		person.Agent, person.Elsewhere = "", true
		person.Notify = nil // the plan waits for nobody: it is about to be started
		prepared := plans.Prepare.Do(ctx, person, plans.PrepareRequest{File: req.Plan, Yes: req.Yes})
		if !prepared.OK {
			show(a, prepared, nil)
			return nil
		}
		if prepared.Data.PlanID != "" && !a.json {
			show(a, prepared, renderPlanAdd)
		} else if !a.json {
			show(a, prepared, func(*printer, *plans.PlanAddResult) {}) // There may be warnings.
		}
		req.Plan = cmp.Or(prepared.Data.PlanID, req.Plan)
		warnings = prepared.Warnings
	}
	if !a.json {
		return supervise(ctx, env, req, newRunView(newPrinter(a.out)).show)
	}
	return supervise(ctx, env, req, func(e runner.Event) {
		reply := success(&e)
		reply.Warnings = append(reply.Warnings, warnings...)
		warnings = nil
		a.printJSON(reply)
	})
}
