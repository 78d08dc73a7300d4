package cli

import "lodestar/internal/ops"

// commands lists every command.
func commands() []command {
	return append([]command{
		bind(&ops.Init, renderInit),
		bind(&ops.Status, renderStatus),

		bind(&ops.AgentJoin, renderAgentJoin),

		bind(&ops.PlanCreate, renderPlanCreate),
		bind(&ops.PlanAdd, renderRevision),
		bind(&ops.PlanLint, renderPlanLint),
		bind(&ops.PlanValidate, renderPlanValidate),
		bind(&ops.PlanStart, renderPlanStart),
		bind(&ops.PlanShow, renderPlanShow),
		bind(&ops.PlanList, renderPlanList),

		bind(&ops.TaskCreate, renderTaskCreate),
		bind(&ops.TaskList, renderTaskList),
		bind(&ops.TaskShow, renderTaskShow),
		bind(&ops.TaskNext, renderTaskNext),
		bind(&ops.TaskClaim, renderTaskClaim),
		bind(&ops.TaskRenew, renderTaskRenew),
		bind(&ops.TaskRelease, renderTaskStatus("Released")),
		bind(&ops.TaskTick, renderTaskTick),
		bind(&ops.TaskDone, renderTaskDone),
		bind(&ops.TaskVerify, renderTaskDone),

		bind(&ops.Merge, renderMerge),
	}, upkeepCommands()...)
}

func groupSummary(noun string) string {
	switch noun {
	case "agent":
		return "Join, and see who else is here"
	case "plan":
		return "Add, validate, start and inspect plans"
	case "task":
		return "Find, claim and finish tasks"
	}
	return ""
}
