package mcp

import (
	"context"
	"slices"

	"lodestar/internal/agentcmd"
	"lodestar/internal/ops"
	"lodestar/internal/ops/review"
)

// supervisedInstructions are for a run's worker, whose environment names its agent and its lease.
const supervisedInstructions = `You work on one task for a Lodestar run, which has given you the task and records and lands the work when you end. Nobody is watching.
Leave out "agent": this server knows who you are. "task" is PLAN/ID or a bare id.
agent_brief gives your instructions again, task_tick and task_save report progress, and check runs the project's checks. If only a person can decide how to go on, call task_ask and end.
Each "next" entry names a tool: intent task.show is task_show. A flag in a message is an argument: --next-action is next_action.`

// servesWorker reports whether the server was started for a run's worker.
func servesWorker(ctx context.Context, env ops.Env) bool {
	if env.Agent == "" {
		return false
	}
	c := ops.NewCall(ctx, env, "mcp.serve")
	defer c.Close()
	_ = c.Identify() // the server starts for an agent that has yet to join, and each call says what is wrong
	return c.ActsUnderRun()
}

// supervisedTools returns the tools that a run's worker may call.
func supervisedTools() []tool {
	allowed := agentcmd.WorkerTools()
	tools := append(workerTools(), offer(&review.Diff, "The whole change of a task or a plan"))
	return slices.DeleteFunc(tools, func(t tool) bool { return !slices.Contains(allowed, t.name()) })
}
